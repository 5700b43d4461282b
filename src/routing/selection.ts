import { formatRef, type Ref, sameModel, sameRef } from "../options/ref"
import { isStop, type Move } from "./decision"
import { tagTitle } from "./explain"
import type { Project } from "./project"
import { currentOf, type Session, type Turn } from "./session"

/** Points the host at a model for the session's next request. */
export type Place = (ref: Ref) => Promise<unknown>

/**
 * Tells the user's pick from our own stand-in coming back to us. Where the client shows the stand-in (`clientFollows`),
 * naming the chosen model again is a pick too.
 */
export function observe(project: Project, session: Session, model: Ref, clientFollows: boolean): void {
  const { placed, chosen } = session
  const ours = !sameModel(placed, chosen)
  session.placed = model
  if (ours && sameModel(model, placed)) return
  // A subagent that is continued may be handed its parent's stand-in afresh.
  const parent = project.machine.sessions.get(session.parentID)
  if (sameModel(parent?.standIn?.model, model) && sameModel(parent?.chosen, chosen)) return
  session.chosen = model
  if (sameModel(model, chosen) && !(ours && clientFollows)) return
  session.attempts = []
  retryChosen(project, session)
  project.journal.trace(session, `the user picked ${formatRef(model)}`)
}

/** Gives the chosen model one real try, cooling or not, and ends any wait. */
export function retryChosen(project: Project, session: Session): void {
  session.standIn = undefined
  if (!session.turn) return
  Object.assign(session.turn, { pass: true, released: false, pause: undefined, pending: undefined, failed: new Map() })
  if (session.turn.verdict && isStop(session.turn.verdict)) session.turn.verdict = undefined
  nudge(project, session.turn)
}

export function nudge(project: Project, turn: Turn): void {
  turn.nudges++
  project.machine.waiters.notify()
}

/** Makes a move the session's own. It is announced later, once its request leaves. */
export function take(project: Project, session: Session, turn: Turn, move: Move): void {
  const { to, cause } = move
  const before = session.standIn
  if (sameModel(to, currentOf(session))) return
  const { from, reason } = turn.pending?.cause === "recovery" || !turn.pending ? move : turn.pending
  // A probe that fails leaves the session where it was, which is no news.
  turn.pending = sameModel(turn.pending?.from, to) ? undefined : { ...move, from, reason }
  const rerouted = cause === "reroute" || before?.cause === "reroute"
  session.standIn = sameModel(to, session.chosen)
    ? undefined
    : { model: to, cause: rerouted ? "reroute" : cause, reason: before?.reason ?? move.reason }
  if (!rerouted) return
  const tag = session.standIn?.model
  session.titling = Promise.resolve(session.titling)
    .then(() => project.host.retitle(session.id, (title) => tagTitle(title, tag)))
    .catch((error) => project.journal.fault("retitling", error))
}

/** Points the host at `ref`, and says whether that worked. */
export async function point(
  project: Project,
  session: Session,
  ref: Ref,
  place: Place,
  always: boolean,
): Promise<boolean> {
  const { sessions } = project.machine
  const standsIn = !sameModel(ref, session.chosen)
  // Saved first: should the process die in between, the stand-in must not pass for a pick.
  if (standsIn) sessions.save({ ...session, placed: ref })
  const moves = always || !sameRef(session.placed, ref)
  if (session.turn) session.turn.steered ||= standsIn || moves
  if (moves) {
    const placing = place(ref).then(
      () => {
        session.placed = ref
        return true
      },
      (error) => void project.journal.fault("switching models", error),
    )
    session.placing = placing
    const placed = await placing
    if (session.placing === placing) session.placing = undefined
    if (!placed) return false
  }
  if (!standsIn) sessions.save(session)
  project.host.changed()
  return true
}
