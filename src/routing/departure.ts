import { accountOf, type Model } from "../core/catalog"
import { nameOf, type Ref, sameModel } from "../options/ref"
import type { Choice } from "./choice"
import { type Decision, stay, type Wait } from "./decision"
import { atRequest } from "./failover"
import { Flight } from "./flight"
import { enter } from "./gate"
import { discover } from "./pools"
import type { Project } from "./project"
import { currentOf, type Session, type Turn } from "./session"

/** A probe's process may die, and the clock may jump, with nothing written to say so. */
const LOOK_AGAIN_MS = 1000
/** V2 renews a login only as it prepares a request, and then only in its last five minutes. */
const LOGIN_LASTS_MS = 4 * 60_000

export type Request = { sessionID: string; model: Ref; agent?: string; compaction: boolean; history?: unknown }

/**
 * Holds a request until its model is healthy and has a slot, or until the work has to go elsewhere. A `wait` comes back
 * when the host has to prepare the request again.
 */
export async function depart(
  project: Project,
  session: Session,
  turn: Turn,
  request: Request,
): Promise<Flight | Decision> {
  const { machine, journal } = project
  const { slots, health, clock } = machine
  const choose = (): Choice => project.choice(session)
  if (session.cache) machine.lending.paused(session.cache, clock.uptime())
  const afterLoan = slots.ticket(session.id)?.state === "away"
  const prepared = { at: clock.now(), model: choose().catalog.get(request.model) }
  let queued = false
  let waited: Wait | undefined

  /** Resolves on anything that could change the answer. */
  const sleep = (changed: () => boolean, ms: number | undefined): Promise<void> => {
    const [nudges, options, revision] = [turn.nudges, project.options, health.revision]
    const stirred = () => turn.nudges !== nudges || project.options !== options || health.revision !== revision
    return machine.waiters.until(() => stirred() || changed(), ms === Infinity ? undefined : ms)
  }
  const show = (wait: Wait | undefined): void => {
    waited = wait ?? waited
    if (turn.waiting?.until === wait?.until) return
    turn.waiting = wait
    project.host.changed()
  }

  for (;;) {
    if (session.turn !== turn) return stay("the turn has ended")
    if (waited && turn.outdated) return waited
    const paused = (turn.pause?.due ?? 0) - clock.uptime()
    if (turn.pause && paused > 0) {
      show(turn.pause.wait)
      await sleep(() => false, paused)
      continue
    }

    const own = request.compaction && hasOwnModel(choose(), turn, request.model)
    const decision = own ? stay() : atRequest(choose(), turn)
    if (decision.type === "wait") {
      // A model that is waited for serves nobody, so its slot is of no use either.
      slots.free(session.id)
      if (!turn.waiting && decision.until - clock.now() > LOOK_AGAIN_MS) journal.record(session, decision)
      show(decision)
      const left = decision.until - clock.now()
      await sleep(() => false, left > 0 ? Math.min(left, LOOK_AGAIN_MS) : LOOK_AGAIN_MS)
      continue
    }
    show(undefined)
    if (decision.type !== "stay") return decision
    const ref = own ? request.model : currentOf(session)
    if (!sameModel(ref, request.model)) return { type: "move", cause: "fallback", from: request.model, to: ref }

    const model = choose().catalog.get(ref)
    if (!model) return stay("the model is not in the host's catalog")
    const nudges = turn.nudges
    await discover(choose(), ref)
    if (turn.nudges !== nudges) continue
    const entry = enter(choose(), turn, ref)
    if (entry.type === "queued") {
      if (!queued) announceQueue(project, session, ref)
      queued = true
      await sleep(() => !slots.isQueued(session.id), entry.ms)
      continue
    }
    if (entry.type !== "stay") return entry
    if (mayHaveLapsed(prepared, model, clock.now()))
      return waited ?? { type: "wait", to: ref, until: clock.now(), reason: { kind: "full" } }

    const known = health.depart(model, session.id, own || choose().ignoresHealth(ref))
    if (!known) continue
    if (!own && turn.pending && turn.pending.cause !== "recovery") {
      journal.record(session, turn.pending)
      turn.pending = undefined
    }
    Object.assign(turn, { started: true, pass: own && turn.pass, pause: undefined })
    session.billed = session.standIn !== undefined
    return new Flight(choose, journal, turn, { model, known, compaction: request.compaction, afterLoan })
  }
}

/** Whether the key or token that the host put on the request may no longer be the model's. */
function mayHaveLapsed(prepared: { at: number; model?: Model }, model: Model, now: number): boolean {
  if (accountOf(prepared.model ?? model) !== accountOf(model)) return true
  return model.login !== undefined && now - prepared.at > LOGIN_LASTS_MS
}

/** The user may have given compaction a model of its own, which serves for as long as it is well. */
function hasOwnModel(choice: Choice, turn: Turn, ref: Ref): boolean {
  const { session, catalog, machine } = choice
  const model = catalog.get(ref)
  if (!model || sameModel(ref, session.placed) || choice.isUnavailable(ref)) return false
  if (choice.chain().some((candidate) => sameModel(candidate, ref)) && turn.pending) return false
  return !choice.protects || (!turn.failed.has(nameOf(ref)) && !machine.health.obstacle(model, session.id))
}

function announceQueue({ journal }: Project, session: Session, ref: Ref): void {
  journal.trace(session, `queued for a slot on ${nameOf(ref)}`, "gate")
  journal.oncePerBurst(session, "queue", `Subagents are queued for a slot on ${nameOf(ref)}`)
}
