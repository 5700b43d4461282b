import type { Candidates } from "../core/candidates"
import type { Reason, Wait } from "../core/decision"
import type { Session } from "../core/session"
import { type Ref, sameModel } from "../options/ref"
import { modelInUse } from "./chain"
import type { LimitRow } from "./limits"

/** When work on a stand-in goes back to the chosen model. `when-back` and `prompt-when-back` follow its cooldown. */
export type Return = "when-back" | "prompt-when-back" | "next-step" | "next-prompt" | "when-room" | "never"

/** A session that is not simply at work on its chosen model. */
export type SessionView = {
  chosen: Ref
  standIn?: Ref
  reason?: Reason
  returns?: Return
  waiting?: Wait
  /** `mayReroute` says that a reroute model would have spared it the line. */
  inLine?: { model: Ref; place: number; limit: string; mayReroute: boolean }
}

export const isWorthShowing = ({ turn, standIn, parentID }: Session): boolean =>
  turn?.phase.is === "waiting" || turn?.phase.is === "queued" || (!!standIn && (!!turn || !parentID))

export function sessionView(candidates: Candidates, limits: LimitRow[]): SessionView {
  const { chosen, standIn, turn } = candidates.session
  // Between turns, a stand-in is worth showing only if the next prompt would go to one again.
  const inUse = modelInUse(candidates) ?? standIn?.model
  const past = standIn?.reason && { kind: standIn.reason.kind }
  return {
    chosen,
    standIn: sameModel(inUse, chosen) ? undefined : inUse,
    reason: candidates.obstacle(chosen) ?? past,
    returns: returnOf(candidates),
    waiting: turn?.phase.is === "waiting" ? turn.phase.wait : undefined,
    inLine: placeInLine(candidates, limits),
  }
}

function returnOf(candidates: Candidates): Return | undefined {
  const { session, turn, options } = candidates
  if (session.standIn?.cause === "reroute") return undefined
  if (options.recover_original_model === false) return "never"
  const inMidTurn = options.recover_original_model === true && (!session.turn || turn.asked.mayReturn)
  const obstacle = candidates.obstacle(session.chosen)
  if (obstacle) return obstacle.probeAt === undefined ? undefined : inMidTurn ? "when-back" : "prompt-when-back"
  if (!inMidTurn) return "next-prompt"
  return candidates.hasRoom(session.chosen) ? "next-step" : "when-room"
}

function placeInLine({ session, turn, options }: Candidates, limits: LimitRow[]): SessionView["inLine"] {
  const line = limits.find(({ waiting }) => waiting.includes(session.id))
  if (!line || turn.phase.is !== "queued") return undefined
  const mayReroute = !line.cloud && !options.local_only && options.reroute_model.length === 0
  return { model: turn.phase.model, place: line.waiting.indexOf(session.id) + 1, limit: line.limit, mayReroute }
}
