import type { Evidence } from "../../failure/failure"
import type { Ref } from "../../options/ref"
import { type Decision, isStop, stay } from "../../routing/decision"
import type { Flight } from "../../routing/flight"
import type { Router } from "../../routing/router"
import { systemClock } from "../../support/clock"
import { canAnswer, cannedReply, eventStream, plainError, unknownFinish } from "../../wire/answer"
import { lastMessageText } from "../../wire/text"
import { type Ending, readError, stallTimer, type Watcher, watch } from "../../wire/watch"
import { guard } from "../runtime"
import { summarize } from "../summary"
import type { Call } from "./fetch"
import type { Message } from "./host"
import type { Messages } from "./messages"
import type { Writers } from "./writers"

/** A request between `chat.headers` and its response. */
export type Step = {
  sessionID: string
  message: Message
  outcome: Flight | Decision
  /** A `summary` is our own request for the text of a failed compaction. */
  kind: "primary" | "compaction" | "summary"
}

/** Turns what the router decides into the responses that make V1 do it. */
export class Steps {
  constructor(
    readonly router: Router,
    readonly messages: Messages,
    readonly writers: Writers,
  ) {}

  async respond(step: Step, call: Call): Promise<Response> {
    const { outcome } = step
    const carryOut = guard(this.router, "a failover", (decision: Decision) => this.#carryOut(step, call, decision))
    const aborter = new AbortController()
    if (outcome.type !== "flight") return (await carryOut(outcome)) ?? call.send(aborter.signal)

    outcome.watched = true
    const fail = guard(this.router, "a failure", (evidence: Evidence) => {
      const { aborted, reason } = call.signal ?? {}
      // The host's own timeouts abort a request too, but only an interrupt does so with an AbortError.
      if (aborted && reason?.name === "AbortError") return stay()
      return outcome.fail(aborted ? { observed: "stall", error: reason } : evidence)
    })
    const answer = async (evidence: Evidence): Promise<Response | undefined> =>
      carryOut((await fail(evidence)) ?? stay())
    const watcher: Watcher = {
      attempt: outcome,
      clock: systemClock,
      fault: (error) => this.router.project.journal.fault("a stream", error),
      failed: guard(this.router, "a stream", async (evidence) =>
        this.#endStream(step, call, (await fail(evidence)) ?? stay(), evidence),
      ),
    }

    let stall: Evidence | undefined
    const timer = guard(this.router, "a stall", () =>
      stallTimer(watcher, (evidence) => {
        stall = evidence
        aborter.abort(new Error(`Request timed out: ${evidence.error}`))
      }),
    )()
    const sent = await call.send(aborter.signal).catch((error: unknown) => ({ error }))
    ;(await timer)?.stop()
    if (!(sent instanceof Response)) {
      const response = await answer(stall ?? { error: sent.error, hint: "unreachable" })
      return response ?? Promise.reject(sent.error)
    }
    if (sent.ok) return (await guard(this.router, "a stream", watch)(sent, watcher)) ?? sent
    const { evidence, response } = await readError(sent, systemClock)
    return (await answer(evidence)) ?? response
  }

  /** The response that stands for a request which failed or must not leave. With none, the host gets the real one. */
  async #carryOut(step: Step, call: Call, first: Decision): Promise<Response | undefined> {
    if (first.type === "stay") return undefined
    if (step.kind === "summary") return plainError("The summary is asked of another model")
    if (step.kind === "compaction" && !canAnswer(call.url) && !isStop(first)) return undefined
    const place = this.messages.place(step.message)
    const decision = await this.router.follow(step.sessionID, first, place)
    if (isStop(decision)) return refusal(decision.message)
    // With no move behind it, an empty reply would have the host ask the same model again at once, without end.
    if (decision.type === "stay") return undefined
    if (step.kind === "primary") return eventStream(unknownFinish(call.url))

    // An empty reply would be taken for the summary.
    const prompt = await lastMessageText(call.body())
    const ask = (model: Ref): Promise<string> => this.writers.write(step.sessionID, "compaction", model, prompt)
    const summary = await summarize(this.router, step.sessionID, place, ask)
    if (typeof summary === "string") return cannedReply(call.url, summary)
    return isStop(summary) ? refusal(summary.message) : undefined
  }

  async #endStream(step: Step, call: Call, first: Decision, evidence: Evidence): Promise<Ending> {
    // A summary that is cut short must fail, or the host would keep it in place of the history.
    const cut = evidence.observed ? retried(`Connection lost: ${evidence.error}`) : "pass"
    if (step.kind === "summary") return first.type === "stay" ? cut : new Error("The summary is asked of another model")
    if (first.type === "stay") return step.kind === "compaction" ? cut : "pass"
    const decision = await this.router.follow(step.sessionID, first, this.messages.place(step.message))
    if (decision.type === "stay") return cut
    if (isStop(decision)) return retried(decision.message)
    // The host retries such an error, and that request gets the summary.
    return step.kind === "compaction"
      ? retried("Connection lost during compaction")
      : { close: unknownFinish(call.url) }
  }
}

/** Newer SDKs put words of their own in place of a stream's error, and the host then retries it only for its code. */
const retried = (message: string): Error => Object.assign(new Error(message), { code: "EPIPE" })

/** The host retries any error that mentions a rate limit, five times. Those retries never leave, and need no delay. */
const refusal = (message: string): Response => plainError(message, { "retry-after-ms": "0" })
