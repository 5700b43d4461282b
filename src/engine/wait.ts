import type { Place } from "../admission/admission"
import type { Model } from "../core/catalog"
import { type Decision, stay } from "../core/decision"
import { keepsCompactionModel } from "../core/pick"
import { nameOf, type Ref } from "../options/ref"
import { Attempt } from "./attempt"
import { decide, decisionOf, prepareAgain } from "./decide"
import type { Project } from "./project"
import type { Run, Tracked } from "./sessions"

/** Another process may end a cooldown, and the clock may jump. */
const LOOK_AGAIN_MS = 1000

/** A request that the host has prepared. */
export type Request = {
  sessionID: string
  model: Ref
  agent?: string
  compaction: boolean
  history?: unknown
  /** The history holds an earlier answer. */
  answered?: boolean
  /** False where a return in mid-turn would use up what the host allows a turn. */
  mayReturn?: boolean
  /** After this time the host has to prepare the request again, as when its login may have run out. */
  expiresAt?: number
}

/** Holds a request until its model can take it, or until the host has to do something else. */
export async function waitUntilSendable(
  project: Project,
  tracked: Tracked,
  run: Run,
  request: Request,
  model: Model,
): Promise<Attempt | Decision> {
  const { admission, clock } = project.machine
  const { id } = tracked.session
  const claim = () => project.claim(tracked.session, model)
  let queued = false

  await admission.prepare(claim())
  while (!run.ending.signal.aborted) {
    const own = request.compaction && !run.outdated && keepsCompactionModel(project.candidates(tracked.session), model)
    const decision = own ? decisionOf(tracked) : decide(project, tracked, request.model)
    if (decision?.type === "wait" && !run.outdated) {
      const left = decision.until - clock.now()
      // A model that is waited for serves nobody, so its slot is of no use. A short pause is not worth the cache.
      if (left > 2 * LOOK_AGAIN_MS) admission.leave(id)
      await sleep(project, tracked, run, Math.min(left, LOOK_AGAIN_MS))
      continue
    }
    if (decision) return decision
    if (clock.now() > (request.expiresAt ?? Infinity)) return prepareAgain(project, tracked)

    const place = admission.acquire(claim())
    if (place.is === "permit") return new Attempt(project, tracked, run, model, place)
    if (!queued) announceLine(project, tracked, model, place)
    queued = true
    project.dispatch(tracked, { is: "queued", line: place })
    const phase = tracked.session.turn?.phase
    if (phase?.is !== "queued") {
      admission.leave(id)
      // The host takes a while to switch, and the next subagent must find this slot taken.
      const target = phase?.is === "switching" && project.catalog.get(phase.move.to)
      if (target) admission.reserve(project.claim(tracked.session, target), false)
      return decisionOf(tracked) ?? stay()
    }
    await sleep(project, tracked, run, phase.lookAgainMs)
  }
  return stay("the turn has ended")
}

/** Resolves on anything that could change the answer. */
async function sleep(project: Project, tracked: Tracked, run: Run, ms?: number): Promise<void> {
  const { waiters, cooldowns, admission, store } = project.machine
  const [session, options, revision] = [tracked.session, project.options, cooldowns.revision]
  const inLine = session.turn?.phase.is === "queued"
  const changed = (): boolean =>
    tracked.session !== session || project.options !== options || cooldowns.revision !== revision
  const ready = (): boolean =>
    run.ending.signal.aborted || run.outdated === true || changed() || (inLine && !admission.isQueued(session.id))
  await waiters.until({ ready, ms, inLine })
  store.refresh()
}

function announceLine({ journal }: Project, { session }: Tracked, model: Model, place: Place): void {
  if (place.provider) return void journal.providerFull(session, model)
  journal.trace(session, `queued for a slot on ${nameOf(model)}`, "gate")
  journal.oncePerBurst(session, "queue", `Subagents are queued for a slot on ${nameOf(model)}`)
}
