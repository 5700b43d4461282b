import type { SessionHooks } from "@opencode/plugin/promise/session"
import { type Action, isStop } from "../../core/decision"
import { explain } from "../../core/explain"
import type { Engine } from "../../engine/engine"
import type { Evidence } from "../../failure/failure"
import type { Kind } from "../../options/kinds"
import { nameOf, type Ref, sameModel } from "../../options/ref"
import { guard } from "../runtime"
import { summarize } from "../summary"
import type { Context } from "./context"
import { runningCompaction, switchModelOn } from "./host"
import { lingers, mustEndStep } from "./lingering"
import { EXPIRED } from "./requests"
import { stepOf } from "./step"
import type { Timeouts } from "./timeouts"

type Retry = SessionHooks["retry"]

/** The host calls `retry` at most ten times a step. These are the `attempt` of the first call and of the last. */
const FIRST_ATTEMPT = 2
const LAST_ATTEMPT = 11

const HINTS: Record<string, Kind> = {
  "provider.rate-limit": "rate_limit",
  "provider.quota": "quota",
  "provider.auth": "auth",
  "provider.transport": "unreachable",
  "provider.invalid-output": "unreachable",
  "provider.timeout": "stall",
  "provider.content-filter": "content_policy",
}

/** All that the host says when its header timeout ends a request of an AI SDK provider, such as GitHub Copilot. */
const SDK_TIMEOUT = "All fibers interrupted without error"

const evidenceOf = ({ type, message, status, response, retryAfterMs }: Retry["error"]): Evidence => ({
  status,
  body: response?.body,
  headers: retryAfterMs === undefined ? undefined : { "retry-after-ms": String(retryAfterMs) },
  error: message === SDK_TIMEOUT ? "Response headers timed out" : message,
  hint: HINTS[type],
})

/** Answers the host's question of what to do about a failed request. Every wait happens in the next request's hook. */
export async function retry(ctx: Context, engine: Engine, timeouts: Timeouts, e: Retry): Promise<void> {
  // The host never retries that by itself, so an earlier hook has refreshed the login, as Snowflake Cortex's does.
  if (e.error.status === EXPIRED && e.decision.retry && e.attempt === FIRST_ATTEMPT) return
  const { sessionID } = e
  const { refusal } = stepOf(sessionID)
  if (refusal) {
    e.decision = { retry: false }
    return word(e, refusal)
  }
  const { turn, placed } = engine.session(sessionID) ?? {}
  const attempt = engine.attempt(sessionID)
  const first = engine.failed(sessionID, evidenceOf(e.error))
  // The host has not recognised it, or it would be compacting by now.
  if (attempt?.overflow && e.attempt < LAST_ATTEMPT) {
    stepOf(sessionID).overflow = attempt.overflow
    e.decision = { retry: true, delay: 0 }
    return word(e, attempt.overflow)
  }
  if (first.type !== "stay" && !isStop(first) && mustEndStep(ctx, engine, sessionID)) {
    stepOf(sessionID).endedIn = ctx.location
    answer(e, first)
    return renewStep(ctx, sessionID)
  }
  const decision =
    first.type === "stay" ? first : await engine.applyDecision(sessionID, first, switchModelOn(ctx, sessionID))
  await guard(engine, "setting timeouts", () => timeouts.suit(sessionID))()
  if (decision.type === "stay") return
  const sameAgain =
    decision.type === "wait" &&
    decision.reason.guessed &&
    sameModel(decision.to, e.model) &&
    !lingers(ctx) &&
    e.attempt < LAST_ATTEMPT - 1
  if (turn?.asked.compacting && !isStop(decision) && !sameAgain)
    return retryCompaction(ctx, engine, e, decision, placed)
  answer(e, decision)
  if (e.attempt >= LAST_ATTEMPT && !isStop(decision) && !turn?.asked.compacting) await renewStep(ctx, sessionID)
}

/** Even a turn that must fail is retried: only a request that we answer ourselves fails in our words. */
function answer(e: Retry, decision: Action): void {
  e.decision = { retry: true, delay: 0 }
  // Clients show this beside the retry for as long as it lasts, so it holds no countdown.
  word(e, explain(decision))
}

/** Clients word some types of error themselves. */
const word = ({ error }: Retry, text: string): void =>
  void Object.assign(error, { type: "provider.error", message: text.replaceAll("\n", " · ") })

/** Ends the step with an empty reply and a message that is waiting, so that the turn goes on in a new one. */
async function renewStep(ctx: Context, sessionID: string): Promise<void> {
  await ctx.session.synthetic({ sessionID, text: "Continue.", resume: false })
  stepOf(sessionID).canned = ""
}

/** The host retries a compaction on the model that failed, whatever the session's is by then. */
async function retryCompaction(ctx: Context, engine: Engine, e: Retry, decision: Action, from?: Ref): Promise<void> {
  const { sessionID } = e
  const step = stepOf(sessionID)
  const prompt = step.instruction
  step.summarizing = true
  const ask = async (): Promise<string> => (await ctx.session.generate({ sessionID, prompt: prompt ?? "" })).text
  const summary = prompt ? await summarize(engine, sessionID, switchModelOn(ctx, sessionID), ask) : undefined
  step.summarizing = false
  if (typeof summary === "string") {
    step.canned = summary
    // The step goes on in its old project, which may not know the stand-in.
    if (from && lingers(ctx)) await engine.switchHost(sessionID, from, switchModelOn(ctx, sessionID))
    return answer(e, decision)
  }
  if (summary && isStop(summary)) return answer(e, summary)
  // The request that is sent again sits the wait out, and comes back here if the session has to move after all.
  if (decision.type !== "move") return answer(e, decision)
  e.decision = { retry: false }
  word(e, `Compaction failed on ${nameOf(e.model)}\n${explain(decision)}`)
  await runAgain(ctx, engine, sessionID, nameOf(decision.to))
}

/** The last resort: this run fails with its history whole, and a new one compacts on the stand-in. */
async function runAgain(ctx: Context, engine: Engine, sessionID: string, standIn: string): Promise<void> {
  const session = engine.session(sessionID)
  const step = stepOf(sessionID)
  // Once on each model, since a compaction model of its own fails the same way in every run.
  if (!session?.turn || session.parentID || step.ranOn?.includes(standIn)) return
  step.ranOn = [...(step.ranOn ?? []), standIn]
  if ((await runningCompaction(ctx, sessionID))?.reason === "manual")
    return void (await ctx.session.compact({ sessionID }))
  await ctx.session.synthetic({ sessionID, text: "Continue." })
  step.resumed = true
}
