import { type Ref, sameModel, sameRef } from "../options/ref"
import type { SwitchModel } from "./host"
import type { Project } from "./project"
import type { Tracked } from "./sessions"

/** Points the host at `ref`, and says whether that worked. Without `always`, a host that is there is left alone. */
export async function switchHostModel(
  project: Project,
  tracked: Tracked,
  ref: Ref,
  switchModel: SwitchModel,
  always = false,
): Promise<boolean> {
  const { sessions } = project.machine
  const standsIn = !sameModel(ref, tracked.session.chosen)
  // Saved first: should the process die in between, the stand-in must not pass for the user's pick.
  if (standsIn) sessions.save({ ...tracked.session, placed: ref })
  const switches = always || !sameRef(tracked.session.placed, ref)
  if (tracked.run) tracked.run.steered ||= standsIn || switches
  if (switches) {
    const switching = switchModel(ref).then(
      () => {
        project.dispatch(tracked, { is: "switched", model: ref })
        return true
      },
      (error) => void project.journal.fault("switching models", error),
    )
    tracked.switching = switching
    const switched = await switching
    if (tracked.switching === switching) tracked.switching = undefined
    if (!switched) return false
  }
  if (!standsIn) sessions.save(tracked.session)
  return true
}
