import type { SessionHooks } from "@opencode/plugin/promise/session"
import type { Engine } from "../../engine/engine"
import { needsStandIn, refusalOf, standInFor } from "../../engine/side-requests"
import type { Ref } from "../../options/ref"
import { bound } from "../../support/bounded"
import { systemClock } from "../../support/clock"
import { cannedReply, plainError } from "../../wire/answer"
import { readError } from "../../wire/refusal"
import { textOf } from "../../wire/text"
import { toRef } from "../translate"
import type { Context } from "./context"
import { NOWHERE } from "./host"

/** Requests beside the turn: titles, and other clients' side questions. Neither reaches `retry`. */
export class SideRequests {
  readonly #prompts = new Map<string, string>()
  readonly #refusals = new WeakMap<Request, string>()

  constructor(
    readonly ctx: Context,
    readonly engine: Engine,
  ) {}

  async title(e: SessionHooks["title"]): Promise<void> {
    const prompt = textOf([e.system, e.messages])
    if (needsStandIn(this.engine, e.sessionID, e.model)) {
      e.result = await this.#fromStandIn(e.sessionID, e.model, prompt)
      return
    }
    this.#prompts.set(e.sessionID, prompt)
    // A request that gets no response leaves its prompt behind.
    bound(this.#prompts, 100)
  }

  httpRequest(e: SessionHooks["http.request"]): void {
    const refusal = e.kind === "generate" && refusalOf(this.engine, e.sessionID, toRef(e.model))
    if (!refusal) return
    e.request = new Request(NOWHERE)
    this.#refusals.set(e.request, refusal)
  }

  async httpResponse(e: SessionHooks["http.response"]): Promise<void> {
    const refusal = this.#refusals.get(e.request)
    if (refusal) e.response = plainError(refusal, { "x-should-retry": "false" })
    if (e.kind !== "title") return
    const prompt = this.#prompts.get(e.sessionID)
    this.#prompts.delete(e.sessionID)
    if (e.response.ok || !prompt) return
    const { evidence, cut } = await readError(e.response, systemClock)
    // The host shows nobody why a title failed.
    e.response = cut()
    if (!needsStandIn(this.engine, e.sessionID, e.model, evidence)) return
    const title = await this.#fromStandIn(e.sessionID, e.model, prompt)
    e.response = (title && cannedReply(e.request.url, title)) || e.response
  }

  /** An empty title is none, and the host asks again at the next prompt. */
  async #fromStandIn(sessionID: string, failing: Ref, prompt: string): Promise<string> {
    const ref = await standInFor(this.engine, sessionID, failing)
    const model = ref && { providerID: ref.providerID, id: ref.id }
    const reply = model && (await this.ctx.generate.text({ model, prompt }).catch(() => undefined))
    return reply?.text.trim().split("\n")[0] ?? ""
  }
}
