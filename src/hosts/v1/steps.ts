import { type Decision, isStop, stay } from "../../core/decision"
import { explain } from "../../core/explain"
import type { Attempt } from "../../engine/attempt"
import type { Engine } from "../../engine/engine"
import type { Evidence } from "../../failure/failure"
import { type Ref, sameModel } from "../../options/ref"
import { systemClock } from "../../support/clock"
import { canAnswer, cannedReply, eventStream, plainError, unknownFinish } from "../../wire/answer"
import { readError } from "../../wire/refusal"
import { stallTimer } from "../../wire/stall"
import { lastMessageText } from "../../wire/text"
import { type Ending, type Watcher, watch } from "../../wire/watch"
import { guard } from "../runtime"
import { summarize } from "../summary"
import type { Call } from "./fetch"
import type { Message } from "./host"
import { mended } from "./mend"
import type { Messages } from "./messages"
import type { Repeats } from "./repeats"
import type { Writers } from "./writers"

const HOST_TRIES = 6
const AT_ONCE = { "retry-after-ms": "0" }

/** A request between `chat.headers` and its response. */
export type Step = {
  sessionID: string
  message: Message
  model: Ref
  /** Counts the requests of this step, which the host sends at most six of. */
  tries: number
  outcome: Attempt | Decision
  /** A `summary` is our own request for the text of a failed compaction. */
  kind: "primary" | "compaction" | "summary"
  repeats: Repeats
  /** The request has got as far as our `fetch`. */
  seen?: boolean
  /** We gave the host an ending after which it takes another step. */
  endedByUs?: boolean
}

/** Turns what the engine decides into the responses that make V1 do it. */
export class Steps {
  constructor(
    readonly engine: Engine,
    readonly messages: Messages,
    readonly writers: Writers,
  ) {}

  /** An auth plugin may send a failed request once more, for another account. That call is its own affair. */
  responder(step: Step): (call: Call) => Promise<Response> {
    let calls = 0
    return async (given) => {
      step.seen = true
      const call = mended(this.engine, step.sessionID, step.model.providerID, given)
      if (calls++ === 0 || step.outcome.type !== "attempt") return this.#respond(step, call)
      const response = await call.send(new AbortController().signal)
      if (response.ok) step.outcome.mended()
      return response
    }
  }

  async #respond(step: Step, call: Call): Promise<Response> {
    const { outcome } = step
    const carryOut = guard(this.engine, "a failover", (decision: Decision) => this.#carryOut(step, call, decision))
    const aborter = new AbortController()
    if (outcome.type !== "attempt") return (await carryOut(outcome)) ?? call.send(aborter.signal)

    outcome.watch()
    const fail = guard(this.engine, "a failure", (evidence: Evidence) => {
      const { aborted, reason } = call.signal ?? {}
      // The host's own timeouts abort a request too, but only an interrupt does so with an AbortError.
      if (aborted && reason?.name === "AbortError") return stay()
      return outcome.fail(aborted ? { observed: "stall", error: reason } : evidence)
    })
    const watcher: Watcher = {
      url: call.url,
      attempt: outcome,
      clock: systemClock,
      fault: (error) => this.engine.fault("a stream", error),
      failed: guard(this.engine, "a stream", async (evidence) =>
        this.#endStream(step, call, (await fail(evidence)) ?? stay(), evidence),
      ),
    }

    let stall: Evidence | undefined
    const timer = guard(this.engine, "a stall", () =>
      stallTimer(watcher, (evidence) => {
        stall = evidence
        aborter.abort(new Error(`Request timed out: ${evidence.error}`))
      }),
    )()
    const sent = await call.send(aborter.signal).catch((error: unknown) => ({ error }))
    ;(await timer)?.stop()
    if (!(sent instanceof Response)) {
      const response = await carryOut((await fail(stall ?? { error: sent.error, hint: "unreachable" })) ?? stay())
      return response ?? Promise.reject(sent.error)
    }
    if (sent.ok) return (await guard(this.engine, "a stream", watch)(sent, watcher)) ?? sent
    const { evidence, whole, cut } = await readError(sent, systemClock)
    const decision = (await fail(evidence)) ?? stay()
    // With no chain, the real 429 goes to any auth plugin and then to the host, whose retry waits for the reset.
    const handsOn =
      decision.type === "wait" && decision.reason.kind !== "full" && sent.status === 429 && step.tries < HOST_TRIES
    if (handsOn && !this.engine.failoverActive(step.sessionID))
      return decision.question ? retriedAtOnce(whole()) : whole()
    const ours = outcome.overflow ? step.repeats.compact(outcome.overflow) : await carryOut(decision)
    if (ours) cut()
    return ours ?? whole()
  }

  /** The response that stands for a request which failed or must not leave. With none, the host gets the real one. */
  async #carryOut(step: Step, call: Call, first: Decision): Promise<Response | undefined> {
    if (first.type === "stay") return undefined
    if (step.kind === "summary") return plainError("The summary is asked of another model")
    // The host's own retry takes none of the agent's steps, and leaves no message behind.
    const sameAgain = first.type === "wait" && sameModel(first.to, step.model)
    if (sameAgain && step.tries < HOST_TRIES) return plainError(explain(first), AT_ONCE, 503)
    if (step.kind === "compaction" && !canAnswer(call.url) && !isStop(first)) return undefined
    const switchModel = this.messages.switcher(step.message)
    const decision = await this.engine.applyDecision(step.sessionID, first, switchModel)
    if (isStop(decision)) return refusal(decision.message)
    // With no move behind it, an empty reply would have the host ask the same model again at once, without end.
    if (decision.type === "stay") return undefined
    if (step.kind === "primary") return eventStream(endStep(step, call))

    // An empty reply would be taken for the summary.
    const prompt = await lastMessageText(call.body())
    const ask = (model: Ref): Promise<string> => this.writers.write(step.sessionID, "compaction", model, prompt)
    const summary = await summarize(this.engine, step.sessionID, switchModel, ask)
    if (typeof summary === "string") return cannedReply(call.url, summary)
    return isStop(summary) ? refusal(summary.message) : undefined
  }

  async #endStream(step: Step, call: Call, first: Decision, evidence: Evidence): Promise<Ending> {
    // A summary that is cut short must fail, or the host would keep it in place of the history.
    const cut = evidence.observed ? retried(`Connection lost: ${evidence.error}`) : "pass"
    if (step.kind === "summary") return first.type === "stay" ? cut : new Error("The summary is asked of another model")
    // The next step is answered with an overflow, which is where the host looks for one.
    if (step.outcome.type === "attempt" && step.outcome.overflow) return { close: endStep(step, call) }
    if (first.type === "stay") return step.kind === "compaction" ? cut : "pass"
    const decision = await this.engine.applyDecision(step.sessionID, first, this.messages.switcher(step.message))
    if (decision.type === "stay") return cut
    if (isStop(decision)) return retried(decision.message)
    // The host retries such an error, and that request gets the summary.
    return step.kind === "compaction" ? retried("Connection lost during compaction") : { close: endStep(step, call) }
  }
}

/** The last event of a reply after which the host takes another step. */
function endStep(step: Step, call: Call): string {
  step.endedByUs = true
  return unknownFinish(call.url)
}

/** The question holds the host's next request, which therefore must not wait for the reset. */
const retriedAtOnce = ({ body, status, headers }: Response): Response =>
  new Response(body, { status, headers: { ...Object.fromEntries(headers), ...AT_ONCE } })

/** Newer SDKs put words of their own in place of a stream's error, and the host then retries it only for its code. */
const retried = (message: string): Error => Object.assign(new Error(message), { code: "EPIPE" })

/** The host retries any error that mentions a rate limit, five times. Those retries never leave, and need no delay. */
const refusal = (message: string): Response => plainError(message, AT_ONCE)
