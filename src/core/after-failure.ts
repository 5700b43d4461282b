import type { Failure } from "../failure/failure"
import { nameOf, type Ref, sameModel } from "../options/ref"
import { mayAsk } from "./ask"
import type { Candidates } from "./candidates"
import type { Model } from "./catalog"
import { type Change, type Effect, only, withStep, withTurn } from "./change"
import { guessedCooldown, isRemembered, mayPass, reasonOf, statedCooldown, statedWaitOf } from "./cooldown"
import type { Reason } from "./decision"
import { explainModel } from "./explain"
import { PATIENCE_MS, patienceFor, waitLeft } from "./pick"
import { currentOf, type Session } from "./session"

/** The pauses before the same model is tried again, for a failure that may pass. */
const RETRY_PAUSES_MS = [400, 1500]
/** A failure that took this long to come is tried again only once. */
const SLOW_FAILURE_MS = 5000
export const LONG_PATIENCE_MS = 120_000

export type FailureEvent = { is: "failed"; model: Model; failure: Failure; tookMs: number }

/** 1 s, 2 s, 4 s, then 8 s. */
const backoff = (times: number): number => (times < 1 ? 0 : 1000 * 2 ** Math.min(times - 1, 3))

/** Notes what a failure means for the step and for other sessions. `pick` then says where the step goes. */
export function afterFailure(candidates: Candidates, event: FailureEvent): Change {
  const { session, effects } = judge(candidates, event)
  const name = nameOf(event.model)
  const { failureCounts } = session.tally
  const tally = { ...session.tally, failureCounts: { ...failureCounts, [name]: (failureCounts[name] ?? 0) + 1 } }
  const phase = session.turn?.phase
  const what = explainModel(event.model, reasonOf(event.failure), candidates.facts.now)
  const text = phase?.is === "left-to-host" ? `${what}; staying: ${phase.why}` : what
  return only({ ...session, tally }, { do: "trace", text }, ...effects)
}

function judge(candidates: Candidates, event: FailureEvent): Change {
  const { failure } = event
  const { session, inactive } = candidates
  if (!failure.moves && failure.detail !== "rejected") return only(leaveToHost(session, "not retryable"))
  const waitMs = failure.scope === "request" ? undefined : statedWaitOf(failure)
  if (waitMs !== undefined && candidates.enabled) return afterStatedWait(candidates, event, waitMs)
  if (inactive && failure.kind === "quota" && mayAsk(candidates)) return only(noteFailure(candidates, event, {}))
  if (inactive) return withoutFailover(candidates, event, inactive)
  if (failure.scope === "request" && failure.detail !== "loading") return afterRejection(candidates, event)
  const pauseMs = retryPause(candidates, event)
  return pauseMs === undefined ? leave(candidates, event) : only(noteFailure(candidates, event, { pauseMs }))
}

function afterStatedWait(candidates: Candidates, event: FailureEvent, waitMs: number): Change {
  const { model, failure } = event
  const { facts, options, turn, inactive } = candidates
  const cooldown = statedCooldown(failure, waitMs, facts.now, options.cooldown_ms)
  const cool: Effect = { do: "cool", model, wholeProvider: failure.scope === "provider", cooldown }
  if (inactive && (turn.suspended || waitMs > waitLeft(candidates)) && !mayAsk(candidates)) {
    const { session, effects } = withoutFailover(candidates, event, inactive)
    return only(session, cool, ...effects)
  }
  // A provider that keeps stating a tiny wait must not be asked in a hot loop.
  const pauseMs = backoff(triesOf(candidates, model) - 1)
  const stays = inactive || Math.max(waitMs, pauseMs, 1) <= patienceFor(candidates, model)
  if (stays) return only(noteFailure(candidates, event, { pauseMs }), cool)
  const session = noteFailure(candidates, event, { pauseMs, leaves: true })
  return only(withSetback(candidates, session, event, { shared: true }).session, cool)
}

function withoutFailover(candidates: Candidates, { model, failure }: FailureEvent, why: string): Change {
  const { session, enabled, options, facts } = candidates
  const suggests = failure.moves && enabled && options.fallback_models.length === 0
  const told = explainModel(model, { kind: failure.kind }, facts.now)
  return { session: leaveToHost(session, why), effects: suggests ? [{ do: "suggest-chain", failure: told }] : [] }
}

/** The model will not take this request, however often it is asked. Another may. */
function afterRejection(candidates: Candidates, event: FailureEvent): Change {
  const { model, failure } = event
  const { session, turn } = candidates
  const isChosen = sameModel(model, session.chosen)
  if (failure.detail === "rejected" && isChosen && !session.answered)
    return only(leaveToHost(session, "not retryable, since no model has answered in this session"))
  // The host can still make such a request smaller.
  if (failure.kind === "context_overflow" && !candidates.list().some((ref) => candidates.isAlternative(ref)))
    return only(leaveToHost(session, "no other model can take this request"))
  const rejected = { ...turn.rejected, [nameOf(model)]: reasonOf(failure) }
  return only(withTurn(noteFailure(candidates, event, { leaves: true }), { rejected }))
}

/** The pause before the same model is tried again, if it is. */
function retryPause(candidates: Candidates, { model, failure, tookMs }: FailureEvent): number | undefined {
  const { session, turn, options, troubleMs } = candidates
  if (!sameModel(model, currentOf(session)) || turn.step.failed[nameOf(model)]?.rounds) return undefined
  const tries = triesOf(candidates, model)
  if (failure.detail === "loading") {
    const pauseMs = Math.min(backoff(tries + 1), 4000)
    return troubleMs + pauseMs <= (options.patience_ms ?? LONG_PATIENCE_MS) ? pauseMs : undefined
  }
  if (!mayPass(failure) || failure.kind === "stall" || failure.detail === "forced" || isProbe(candidates))
    return undefined
  // A second model with no connection points at the network, and the chosen model is the one to wait on.
  if (failure.detail === "offline" && candidates.list().some((ref) => isOffline(candidates, ref, model)))
    return undefined
  const pauseMs = tookMs > SLOW_FAILURE_MS && tries > 0 ? undefined : RETRY_PAUSES_MS[tries]
  return pauseMs !== undefined && troubleMs + pauseMs <= (options.patience_ms ?? PATIENCE_MS) ? pauseMs : undefined
}

/** The step gives up on the model. Everyone avoids it only if the fault cannot be this conversation's. */
function leave(candidates: Candidates, event: FailureEvent): Change {
  const { model, failure } = event
  const rounds = (candidates.turn.step.failed[nameOf(model)]?.rounds ?? 0) + 1
  const noted = noteFailure(candidates, event, { pauseMs: failure.heals ? backoff(rounds) : undefined, leaves: true })
  const others = candidates.list().filter((ref) => !sameModel(ref, model) && !candidates.ban(ref))
  if (failure.detail === "offline" && others.every((ref) => isOffline(candidates, ref, model))) {
    const setbacks = Object.entries(noted.setbacks).filter(([, { cooldown }]) => cooldown.detail !== "offline")
    const lifts = others.map((ref): Effect => ({ do: "lift", model: ref }))
    return only({ ...noted, setbacks: Object.fromEntries(setbacks) }, ...lifts)
  }
  const loading = failure.detail === "loading"
  const shared = !loading && (!mayPass(failure) || !!failure.detail || candidates.facts.failsForOthers(model))
  const { session, cooldown } = withSetback(candidates, noted, event, { shared })
  const suspect: Effect[] = loading || !mayPass(failure) ? [] : [{ do: "suspect", model }]
  const cool: Effect[] = shared ? [{ do: "cool", model, wholeProvider: failure.scope === "provider", cooldown }] : []
  return only(session, ...suspect, ...cool)
}

/** Each failed probe doubles the cooldown, and so does each failure soon after a return. Retries do not. */
function withSetback(candidates: Candidates, session: Session, event: FailureEvent, { shared }: { shared: boolean }) {
  const { model, failure, tookMs } = event
  const { facts, options, turn } = candidates
  const known = session.setbacks[nameOf(model)]
  const before = known && isRemembered(known.cooldown, facts.now) ? known : undefined
  const isRetry = !!turn.step.failed[nameOf(model)]?.rounds
  const own = before ? before.cooldown.failedProbes + (isRetry ? 0 : 1) : 0
  const probed = turn.phase.is === "sending" ? (turn.phase.probe ?? -1) + 1 : 0
  const growth = { failedProbes: Math.max(own, probed), probeMs: isProbe(candidates) ? tookMs : 0 }
  const stated = statedWaitOf(failure) !== undefined
  const cooldown = guessedCooldown(
    stated ? { ...failure, kind: "rate_limit" } : failure,
    growth,
    facts.now,
    options.cooldown_ms,
  )
  const flapping = before !== undefined && (before.flapping || before.answers > 0)
  const binds = !shared || flapping || (stated && own > 0)
  const setback = { cooldown: { ...cooldown, kind: failure.kind }, binds, flapping, answers: 0 }
  return { session: { ...session, setbacks: { ...session.setbacks, [nameOf(model)]: setback } }, cooldown }
}

function noteFailure(
  candidates: Candidates,
  { model, failure, tookMs }: FailureEvent,
  { pauseMs, leaves = false }: { pauseMs?: number; leaves?: boolean },
): Session {
  const { session, turn, facts } = candidates
  const { [nameOf(model)]: before, ...others } = turn.step.failed
  const kind = failure.detail === "loading" ? "loading" : failure.kind
  const reason: Reason = { ...reasonOf(failure), kind, guessed: statedWaitOf(failure) === undefined }
  const rounds = (before?.rounds ?? 0) + Number(leaves)
  const retryAt = pauseMs === undefined ? undefined : facts.uptime + pauseMs
  return withStep(withTurn(session, { phase: { is: "ready" } }), {
    failed: {
      ...others,
      [nameOf(model)]: { reason, tries: (before?.tries ?? 0) + 1, rounds, retryAt, slow: tookMs > SLOW_FAILURE_MS },
    },
    troubleSince: turn.step.troubleSince ?? facts.uptime,
    freshFailure: !isProbe(candidates) && !before?.rounds,
  })
}

const leaveToHost = (session: Session, why: string): Session =>
  withTurn(session, { phase: { is: "left-to-host", why } })

const triesOf = ({ turn }: Candidates, model: Model): number => turn.step.failed[nameOf(model)]?.tries ?? 0

const isProbe = ({ turn }: Candidates): boolean => turn.phase.is === "sending" && turn.phase.probe !== undefined

/** Whether a model other than `failing` had no connection when it was last asked. */
function isOffline(candidates: Candidates, ref: Ref, failing: Model): boolean {
  const reason = candidates.turn.step.failed[nameOf(ref)]?.reason ?? candidates.cooldown(ref)
  return !sameModel(ref, failing) && reason?.detail === "offline"
}
