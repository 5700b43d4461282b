import type { SessionHooks } from "@opencode/plugin/promise/session"
import { isStop } from "../../core/decision"
import type { Engine } from "../../engine/engine"
import type { Evidence } from "../../failure/failure"
import { systemClock } from "../../support/clock"
import { canAnswer, cannedReply, overflowError, plainError } from "../../wire/answer"
import { readError } from "../../wire/refusal"
import { Reply } from "../../wire/reply"
import { lastMessageText } from "../../wire/text"
import { type Ending, watch } from "../../wire/watch"
import { guard, Refusal } from "../runtime"
import { toRef } from "../translate"
import type { Context } from "./context"
import { NOWHERE, switchModelOn } from "./host"
import { mustEndStep } from "./lingering"
import type { SideRequests } from "./side-requests"
import { bookSpend } from "./spend"
import { isAnswered, stepOf } from "./step"

/** Stands in for an error that the host would not show to `retry`, such as one that reads like a context overflow. */
export const TAKEN = "opencode-spillover is handling this failure"

/** The status of a login that has run out. */
export const EXPIRED = 401

/** The host renews a login only as it prepares a request, and then only in its last five minutes. */
const LOGIN_LASTS_MS = 4 * 60_000

const LIKE_OVERFLOW = /^$|token|context|length|too.(long|large)|exceeds/i

/** Should `retry` meet a fault of ours, the host tries again by itself. It must not for our own `generate`. */
const taken = ({ kind }: Addressed): Response => plainError(TAKEN, { "x-should-retry": String(kind !== "generate") })

/**
 * `opencode run` is sure to exit 1 only if a message of the turn holds the error, and one that a hook throws is stored
 * nowhere. So the request is made to fail instead. A compaction has no such message.
 */
function refuse(sessionID: string, kind: Addressed["kind"], message: string): false {
  if (kind !== "primary") throw new Refusal(message)
  stepOf(sessionID).refusal = message
  return false
}

export type Addressed = Pick<SessionHooks["model.request"], "sessionID" | "agent" | "model" | "kind">

/** The hooks that a turn's request passes on its way out and back. */
export class Requests {
  constructor(
    readonly ctx: Context,
    readonly engine: Engine,
    readonly sideRequests: SideRequests,
  ) {}

  context(e: SessionHooks["context"]): void {
    const answered = e.messages.some(({ role }) => role === "assistant")
    Object.assign(stepOf(e.sessionID), { history: [e.system, e.tools, e.messages], answered })
  }

  /** Waiting here is outside the provider's timeouts, and does not hold up a background subagent's parent. */
  async modelRequest(e: SessionHooks["model.request"]): Promise<void> {
    if (!this.isOurs(e)) return
    const step = stepOf(e.sessionID)
    Object.assign(step, { held: false, refusal: undefined })
    if (this.#isCanned(e) || (await this.#mayLeave(e))) return
    // The host would retry a skipped `generate` on the same model, without asking us.
    if (e.kind === "generate") throw new Refusal(TAKEN)
    // A refusal is answered over HTTP, which a WebSocket with no address would never get to.
    if (step.refusal === undefined) e.baseURL = NOWHERE
    // An auth plugin may put an address of its own back.
    step.held = true
  }

  async httpRequest(e: SessionHooks["http.request"]): Promise<void> {
    if (!this.isOurs(e)) return this.sideRequests.httpRequest(e)
    const step = stepOf(e.sessionID)
    const { request } = e
    const leaves = await this.leaves(e)
    step.skipped = leaves ? undefined : request.url
    if (!leaves) e.request = new Request(NOWHERE)
    else this.engine.attempt(e.sessionID)?.watch()
    if (e.kind === "compaction")
      step.instruction = canAnswer(request.url) ? await lastMessageText(request.clone()) : undefined
  }

  async httpResponse(e: SessionHooks["http.response"]): Promise<void> {
    if (!this.isOurs(e)) return this.sideRequests.httpResponse(e)
    const step = stepOf(e.sessionID)
    if (step.skipped) {
      const canned = step.canned === undefined ? undefined : cannedReply(step.skipped, step.canned)
      // Whatever its words, the host takes no 5xx for a context overflow.
      const refusal = step.refusal === undefined ? undefined : plainError(step.refusal, {}, 503)
      e.response = step.overflow ? overflowError(step.overflow) : (canned ?? refusal ?? taken(e))
      step.canned = undefined
      step.overflow = undefined
      return
    }
    const attempt = this.engine.attempt(e.sessionID)
    if (!attempt?.open) return
    if (!e.response.ok) {
      const { status } = e.response
      const { evidence, whole, cut } = await readError(e.response, systemClock)
      e.response = whole()
      // A provider's own `retry` hook may yet mend it.
      if (status === EXPIRED && e.kind !== "generate") return
      if (attempt.fail(evidence).type === "stay") return
      const hidden = e.kind === "generate" || (status < 500 && LIKE_OVERFLOW.test(evidence.body ?? ""))
      e.response = cut()
      if (hidden) e.response = taken(e)
      return
    }
    const failed = async (evidence: Evidence, broken: boolean): Promise<Ending> => {
      // An interrupt breaks the stream too. Only the host can tell, and it calls `retry` when it was no interrupt.
      if (broken) return "pass"
      // The host does not compact for an overflow that follows any output, so that goes by way of `retry` too.
      return attempt.fail(evidence).type === "stay" && !attempt.overflow ? "pass" : new Error(TAKEN)
    }
    const fault = (error: unknown): void => this.engine.fault("a stream", error)
    e.response = watch(e.response, {
      url: e.request.url,
      attempt,
      clock: systemClock,
      failed: guard(this.engine, "a stream", failed),
      fault,
    })
  }

  /** Only HTTP can be answered in the provider's place, and a session whose socket fails to open goes over to it. */
  socketHandshake(e: SessionHooks["experimental.ws.handshake"]): void {
    if (this.#isCanned(e) || (this.isOurs(e) && stepOf(e.sessionID).refusal)) e.url = NOWHERE
  }

  /** WebSocket requests skip the HTTP hooks. */
  socketSend(e: SessionHooks["experimental.ws.send"]): void {
    const attempt = this.isOurs(e) ? this.engine.attempt(e.sessionID) : undefined
    if (!attempt) return
    attempt.watch()
    stepOf(e.sessionID).socket = new Reply(attempt, () => {})
  }

  socketReceive(e: SessionHooks["experimental.ws.receive"]): void {
    const attempt = this.isOurs(e) ? this.engine.attempt(e.sessionID) : undefined
    const reply = stepOf(e.sessionID).socket
    if (!attempt?.open || !reply) return
    const evidence = reply.event(e.frame)
    if (reply.whole) attempt.end(true)
    // The host mends a lost connection state by itself, by sending the request again.
    if (!evidence || /previous_response_not_found|websocket_connection_limit/.test(e.frame)) return
    if (attempt.fail(evidence).type !== "stay")
      e.frame = JSON.stringify({ type: "error", status: 400, error: { type: "spillover", message: TAKEN } })
  }

  isOurs({ kind, sessionID }: Addressed): boolean {
    return kind === "generate" ? stepOf(sessionID).summarizing === true : kind !== "title"
  }

  /** Returns false if the request must be blocked. */
  async leaves(e: Addressed): Promise<boolean> {
    const step = stepOf(e.sessionID)
    const held = step.held || (isAnswered(step) && e.kind !== "generate")
    step.held = false
    // A compaction is sent again with no new `model.request`. So is our `generate`, which has to fail instead.
    const resent = e.kind !== "primary" && this.engine.attempt(e.sessionID)?.watched !== false
    return !held && (!resent || (e.kind === "compaction" && (await this.#mayLeave(e))))
  }

  #isCanned({ kind, sessionID }: Addressed): boolean {
    return kind === "primary" && isAnswered(stepOf(sessionID))
  }

  async #mayLeave({ sessionID, agent, model, kind }: Addressed): Promise<boolean> {
    const { engine } = this
    const { history, answered } = stepOf(sessionID)
    const expiresAt = engine.model(model)?.login ? Date.now() + LOGIN_LASTS_MS : undefined
    await bookSpend(this.ctx, engine, sessionID)
    const outcome = await engine.request({
      sessionID,
      agent,
      model: toRef(model),
      compaction: kind !== "primary",
      history: kind === "primary" ? history : undefined,
      answered,
      expiresAt,
    })
    if (outcome.type === "attempt" || outcome.type === "stay") return true
    if (isStop(outcome)) return refuse(sessionID, kind, outcome.message)
    if (mustEndStep(this.ctx, engine, sessionID)) return false
    // The switch counts from the next request, so this one is skipped, but only once the switch has worked.
    return (await engine.applyDecision(sessionID, outcome, switchModelOn(this.ctx, sessionID))).type === "stay"
  }
}
