import { formatRef, nameOf, type Ref, sameModel } from "../options/ref"
import { afterFailure, type FailureEvent } from "./after-failure"
import { type Answer, applyAnswer } from "./ask"
import { Candidates, type Facts } from "./candidates"
import { announceMove, type Change, type Effect, moveOf, only, recordMove, withStep, withTurn } from "./change"
import { choose, queue } from "./choose"
import { isRemembered, isRunning } from "./cooldown"
import { pick } from "./pick"
import { type Asked, currentOf, isUnderway, NEW_STEP, NEW_TALLY, NEW_TURN, type Phase, type Session } from "./session"
import type { Line } from "./when-full"

/** After this many answers, a model that the session had left counts as well again. */
const STEADY_ANSWERS = 5

export type Event =
  | { is: "described"; agent?: string; inheritsLocalOnly?: boolean; answered?: boolean }
  /** The host holds this model for the session. `clientFollows` says that the client shows the stand-in. */
  | { is: "host-has"; model: Ref; clientFollows: boolean }
  /** A turn may also start with no prompt, as when a background subagent reports back. */
  | { is: "prompted" | "resumed" }
  | { is: "admitted" }
  | { is: "requested"; asked: Asked }
  | { is: "choosing"; asked: Ref }
  | { is: "queued"; line: Line }
  /** `failedProbes` is set if the machine's cooldown of the model has ended, and this request tests it. */
  | { is: "sent"; model: Ref; failedProbes?: number }
  | { is: "content" | "answered" | "checked" | "switched"; model: Ref }
  | FailureEvent
  | { is: "user-answered"; answer: Answer }
  /** What the turn has found out about the models may no longer hold. */
  | { is: "starting-over" }
  | { is: "switch-failed" | "ended" | "enable" | "disable" | "reset" | "retry" }

/** The only writer of a session and its turn. */
export function next(session: Session, event: Event, facts: Facts): Change {
  const candidates = new Candidates(session, facts)
  switch (event.is) {
    case "described":
      return only({
        ...session,
        agent: event.agent ?? session.agent,
        inheritsLocalOnly: session.inheritsLocalOnly || event.inheritsLocalOnly === true,
        picks: facts.parent?.picks ?? session.picks,
        answered: session.answered || event.answered === true,
      })
    case "host-has":
      return hostHas(candidates, event.model, event.clientFollows)
    case "prompted":
    case "resumed":
      return isUnderway(session) && candidates.turn.phase.is !== "stopped"
        ? only(promptedInMidTurn(candidates))
        : begin(new Candidates({ ...session, turn: undefined }, facts), event.is === "prompted")
    case "admitted":
      return only(withTurn(session, { admitted: true }))
    case "requested":
      return only(
        candidates.turn.phase.is === "stopped"
          ? session
          : withTurn(session, { phase: { is: "ready" }, asked: event.asked }),
      )
    case "choosing":
      return candidates.turn.phase.is === "stopped" ? only(session) : choose(candidates, event.asked)
    case "queued":
      return queue(candidates, event.line)
    case "sent":
      return sent(candidates, event.model, event.failedProbes)
    case "content":
      return content(candidates, event.model)
    case "answered":
      return answered(candidates, event.model)
    case "checked": {
      const { [nameOf(event.model)]: _, ...setbacks } = session.setbacks
      return only({ ...session, setbacks })
    }
    case "failed":
      return afterFailure(candidates, event)
    case "user-answered":
      return only(applyAnswer(candidates, event.answer))
    case "starting-over":
      return startOver(candidates)
    case "switched":
      return only({ ...session, placed: event.model })
    case "switch-failed":
      return only(leftWhereItIs(session))
    case "ended":
      return only({ ...session, turn: undefined })
    case "enable":
    case "disable":
      return only({ ...session, override: event.is === "enable" })
    case "reset": {
      const lifts = [...candidates.chain(), currentOf(session)].map((model): Effect => ({ do: "lift", model }))
      return only({ ...session, override: undefined, tally: NEW_TALLY, setbacks: {} }, ...lifts)
    }
    case "retry":
      return only({ ...session, tryChosen: true })
  }
}

/** Tells the user's pick from our own stand-in coming back to us. */
function hostHas({ session, facts }: Candidates, model: Ref, clientFollows: boolean): Change {
  const { placed, chosen } = session
  const ours = !sameModel(placed, chosen)
  // A subagent that is continued may be handed its parent's stand-in afresh.
  const parents = sameModel(facts.parent?.standIn?.model, model) && sameModel(facts.parent?.chosen, chosen)
  if ((ours && sameModel(model, placed)) || parents) return only({ ...session, placed: model })
  const same = { ...session, placed: model, chosen: model }
  // Where the client shows the stand-in, naming the chosen model again is a pick too.
  if (sameModel(model, chosen) && !(ours && clientFollows)) return only(same)
  const picked = { ...same, standIn: undefined, tryChosen: true, tally: { ...session.tally, attempts: [] } }
  const afresh = withTurn(picked, { step: NEW_STEP, suspended: undefined, unannounced: undefined })
  return only(afresh, { do: "trace", text: `the user picked ${formatRef(model)}` })
}

/** Waiting and giving up are left to the first request. Until then the session only has to be on a model. */
function begin(candidates: Candidates, prompted: boolean): Change {
  const { session } = candidates
  const picked = pick(candidates)
  const tries = picked.type !== "use" && prompted && mayTryChosen(candidates)
  const to = "to" in picked && !tries ? picked.to : session.chosen
  return recordMove({ ...session, turn: NEW_TURN, tryChosen: tries || session.tryChosen }, moveOf(candidates, to))
}

function promptedInMidTurn(candidates: Candidates): Session {
  const { session, turn } = candidates
  const endsWait = turn.phase.is === "waiting" && mayTryChosen(candidates)
  return withTurn(endsWait ? { ...session, tryChosen: true } : session, {
    rejected: {},
    step: endsWait ? NEW_STEP : turn.step,
  })
}

/** Rather than wait, the user's prompt tries the chosen model once: they may have mended the cause. */
const mayTryChosen = (candidates: Candidates): boolean =>
  !candidates.session.parentID && !candidates.ban(candidates.session.chosen)

function sent({ session, turn, facts }: Candidates, model: Ref, failedProbes: number | undefined): Change {
  const setback = session.setbacks[nameOf(model)]
  const ended = setback?.binds && !isRunning(setback.cooldown, facts.now) && isRemembered(setback.cooldown, facts.now)
  const isRetry = nameOf(model) in turn.step.failed
  const probe = isRetry ? undefined : (failedProbes ?? (ended ? setback.cooldown.failedProbes : undefined))
  const tryChosen = session.tryChosen && !sameModel(model, session.chosen)
  const sending = withTurn({ ...session, tryChosen }, { phase: { is: "sending", model, probe }, admitted: true })
  const left = withStep(sending, { queuedSince: undefined, freshFailure: false })
  // A return, and a move to a model that has just failed, are news only if the model answers.
  const isNews = !isRetry && sameModel(model, turn.unannounced?.to) && turn.unannounced?.cause !== "recovery"
  return isNews ? announceMove(left, facts.now) : only(left)
}

function content({ session, turn, facts }: Candidates, model: Ref): Change {
  // An auth plugin may have mended the failure that the turn was to wait for.
  const phase: Phase = turn.phase.is === "waiting" ? { is: "sending", model } : turn.phase
  const produced = withTurn(session, { phase, produced: turn.produced || !turn.asked.compacting })
  const change = sameModel(model, turn.unannounced?.to) ? announceMove(produced, facts.now) : only(produced)
  const recovered = sameModel(model, session.chosen) && !session.setbacks[nameOf(model)]?.flapping
  return recovered ? only(change.session, ...change.effects, { do: "tell-recovered" }) : change
}

function answered({ session }: Candidates, model: Ref): Change {
  const { [nameOf(model)]: setback, ...setbacks } = session.setbacks
  const answers = (setback?.answers ?? 0) + 1
  const kept = setback && answers < STEADY_ANSWERS && { [nameOf(model)]: { ...setback, binds: false, answers } }
  return only(
    withTurn(
      { ...session, setbacks: { ...setbacks, ...kept }, answered: true },
      { phase: { is: "ready" }, step: NEW_STEP },
    ),
  )
}

/** Goes back to where the host would be without the plugin. Any stand-in may be gone. */
function startOver(candidates: Candidates): Change {
  const { session, facts } = candidates
  const to = facts.catalog.get(session.chosen) ? session.chosen : currentOf(session)
  const moved = recordMove({ ...session, setbacks: {} }, moveOf(candidates, to))
  return {
    ...moved,
    session: withStep(withTurn(moved.session, { phase: { is: "ready" } }), { failed: {}, freshFailure: false }),
  }
}

function leftWhereItIs(session: Session): Session {
  const { placed, chosen } = session
  const why = "the host could not switch models"
  const standIn = sameModel(placed, chosen) ? undefined : ({ cause: "fallback", model: placed } as const)
  const phase = isUnderway(session) ? ({ is: "left-to-host", why } as const) : NEW_TURN.phase
  return withTurn({ ...session, standIn }, { phase, step: NEW_STEP, suspended: why, unannounced: undefined })
}
