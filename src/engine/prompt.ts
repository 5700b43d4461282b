import { pick } from "../core/pick"
import { currentOf, isUnderway } from "../core/session"
import type { Ref } from "../options/ref"
import type { Project } from "./project"
import type { Run, Tracked } from "./sessions"

/** Decides where a prompt's turn starts, and for a subagent, whether it has a slot there. It waits for neither. */
export async function beginTurn(project: Project, tracked: Tracked, run: Run, prompt: unknown): Promise<void> {
  askStandIns(project, tracked)
  if (!isUnderway(tracked.session)) await loadHistory(project, tracked, run, prompt)
  if (run.ending.signal.aborted) return
  project.dispatch(tracked, { is: "prompted" })
  const { session } = tracked
  if (isUnderway(session)) return
  const picked = pick(project.candidates(session))
  // The host fails a missing model before any request, so this is the only time to say why.
  if ("message" in picked && !project.catalog.get(currentOf(session))) project.journal.problems([picked.message])
  if (session.parentID && picked.type === "use") await reserveSlot(project, tracked, run)
}

/** A stand-in's server may give it less context than its config says. Nothing waits for the answers. */
function askStandIns(project: Project, { session }: Tracked): void {
  for (const ref of project.candidates(session).chain().slice(1)) {
    const model = project.catalog.get(ref)
    if (model) void project.machine.admission.gate.prepare(project.claim(session, model))
  }
}

/** The history is loaded only when a stand-in may have to fit it. */
async function loadHistory(project: Project, tracked: Tracked, run: Run, prompt: unknown): Promise<void> {
  const { session } = tracked
  const candidates = project.candidates(session)
  const mayReroute = session.parentID && candidates.options.reroute_model.length > 0
  if (!mayReroute && !session.standIn && !candidates.obstacle(session.chosen)) return
  const { content, tokens } = await project.host.history(session.id)
  run.history = [content, prompt]
  run.needs = undefined
  tracked.reportedTokens = tokens
}

async function reserveSlot(project: Project, tracked: Tracked, run: Run): Promise<void> {
  const { admission, sessions } = project.machine
  const claimsOn = (refs: Ref[]) =>
    refs.flatMap((ref) => project.catalog.get(ref) ?? []).map((model) => project.claim(tracked.session, model))
  const { reroute_model } = project.candidates(tracked.session).options
  const targets = reroute_model.map((name) => project.catalog.resolve(name))
  await Promise.all(claimsOn([currentOf(tracked.session), ...targets]).map((claim) => admission.prepare(claim)))
  if (run.ending.signal.aborted) return

  const parentWaits = sessions.get(tracked.session.parentID)?.run?.launches.some(({ waits }) => waits) ?? false
  const reserve = () => claimsOn([currentOf(tracked.session)]).map((claim) => admission.reserve(claim, parentWaits))[0]
  const line = reserve()
  project.dispatch(tracked, line ? { is: "queued", line } : { is: "admitted" })
  // It was rerouted, and the next subagent must find this slot taken.
  if (line && tracked.session.turn?.admitted) reserve()
}
