import { nameOf, type Ref, sameModel } from "../options/ref"
import type { Candidates } from "./candidates"
import type { Model } from "./catalog"
import type { Cooldown } from "./cooldown"
import type { Action, Cause, Move, Reason } from "./decision"
import { currentOf, type Session, type Step, type Turn } from "./session"

const KEPT_SWITCHES = 20

/** What the engine does for the core. */
export type Effect =
  /** To the log, and to the user. */
  | { do: "record"; action: Action }
  | { do: "tell-recovered" }
  | { do: "suggest-chain"; failure: string }
  | { do: "trace"; text: string }
  | { do: "cool"; model: Model; wholeProvider: boolean; cooldown: Cooldown }
  | { do: "lift"; model: Ref }
  /** Lets the next session that gives up on the model know that it is not alone. */
  | { do: "suspect"; model: Model }
  | { do: "retitle"; routedTo?: Ref }

/** A session after an event, and what follows from it. */
export type Change = { session: Session; effects: Effect[] }

export const only = (session: Session, ...effects: Effect[]): Change => ({ session, effects })

export const withTurn = (session: Session, changes: Partial<Turn>): Session =>
  session.turn ? { ...session, turn: { ...session.turn, ...changes } } : session

export const withStep = (session: Session, changes: Partial<Step>): Session =>
  session.turn ? withTurn(session, { step: { ...session.turn.step, ...changes } }) : session

/** The move from the present model to `to`, with its cause and reason. */
export function moveOf(candidates: Candidates, to: Ref, from = currentOf(candidates.session)): Move {
  const { session, turn } = candidates
  const reason: Reason | undefined =
    candidates.obstacle(from) ?? turn.step.failed[nameOf(from)]?.reason ?? candidates.obstacle(session.chosen)
  const gone = reason?.kind === "unavailable" || reason?.kind === "missing"
  const cause: Cause = sameModel(to, session.chosen) ? "recovery" : gone ? "unavailable" : "fallback"
  return { type: "move", from, to, cause, reason }
}

/** Puts the session's work on the move's target. The host is told separately. */
export function recordMove(session: Session, move: Move): Change {
  const { to, cause } = move
  if (sameModel(to, currentOf(session))) return only(session)
  const [before, earlier] = [session.standIn, session.turn?.unannounced]
  const { from, reason } = earlier && earlier.cause !== "recovery" ? earlier : move
  // A probe that fails leaves the session where it was, which is no news.
  const unannounced = sameModel(earlier?.from, to) ? undefined : { ...move, from, reason }
  const rerouted = cause === "reroute" || before?.cause === "reroute"
  const standIn: Session["standIn"] = sameModel(to, session.chosen)
    ? undefined
    : { model: to, cause: rerouted ? "reroute" : cause, reason: before?.reason ?? move.reason }
  const effects: Effect[] = rerouted ? [{ do: "retitle", routedTo: standIn?.model }] : []
  return { session: withTurn({ ...session, standIn }, { unannounced }), effects }
}

export function announceMove(session: Session, at: number): Change {
  const move = session.turn?.unannounced
  if (!move) return only(session)
  const entry = { from: nameOf(move.from), to: nameOf(move.to), reason: move.cause, at }
  const tally = { ...session.tally, switches: [...session.tally.switches, entry].slice(-KEPT_SWITCHES) }
  return only(withTurn({ ...session, tally }, { unannounced: undefined }), { do: "record", action: move })
}
