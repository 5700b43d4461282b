import type { SessionHooks } from "@opencode/plugin/promise/session"
import type { Engine } from "../../engine/engine"
import { mayRunBeside } from "../../engine/side-requests"
import { sameModel } from "../../options/ref"
import { bound } from "../../support/bounded"
import { Refusal } from "../runtime"
import type { Context } from "./context"
import { runningCompaction } from "./host"

const GIVEN_UP = "The summary is left until it is needed"

/**
 * With `experimental.background_compaction` the host writes a summary ahead of need, beside the session's own steps or
 * after them. Throwing ends it without a retry, and the host then compacts as usual when it must.
 */
export class BackgroundSummaries {
  /** The sessions whose latest summary is of that kind. */
  readonly #sessions = new Set<string>()

  constructor(
    readonly ctx: Context,
    readonly engine: Engine,
  ) {}

  /** Its hooks look like any compaction's. Only one that the session waits for is in its history as running. */
  async compaction({ sessionID }: SessionHooks["compaction"]): Promise<void> {
    this.#sessions.delete(sessionID)
    if (!(await runningCompaction(this.ctx, sessionID))) this.#sessions.add(sessionID)
    bound(this.#sessions, 1000)
  }

  owns({ kind, sessionID }: Pick<SessionHooks["model.request"], "kind" | "sessionID">): boolean {
    return kind === "compaction" && this.#sessions.has(sessionID)
  }

  httpRequest({ sessionID, model }: SessionHooks["http.request"]): void {
    if (!mayRunBeside(this.engine, sessionID, model)) throw new Refusal(GIVEN_UP)
  }

  /** `retry` is not told whose failure it has, and would take this one for the step's. */
  httpResponse({ sessionID, response }: SessionHooks["http.response"]): void {
    if (response.ok || !this.engine.failoverActive(sessionID)) return
    response.body?.cancel().catch(() => {})
    throw new Refusal(GIVEN_UP)
  }

  /** A lost connection still gets there. It says nothing of the step's model if summaries have one of their own. */
  ownsFailure({ sessionID, model }: SessionHooks["retry"]): boolean {
    const attempt = this.engine.attempt(sessionID)
    return this.#sessions.has(sessionID) && attempt !== undefined && !sameModel(attempt.model, model)
  }
}
