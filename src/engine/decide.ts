import { type Decision, stay, type Wait } from "../core/decision"
import { currentOf } from "../core/session"
import type { Ref } from "../options/ref"
import type { Project } from "./project"
import type { Tracked } from "./sessions"

/** Asks the core where the step goes. Gives nothing if it may be sent to `asked` now. */
export function decide(project: Project, tracked: Tracked, asked: Ref): Decision | undefined {
  if (!tracked.run?.outdated || tracked.session.turn?.phase.is === "stopped") {
    project.dispatch(tracked, { is: "choosing", asked })
    return decisionOf(tracked)
  }
  // Nothing is decided by models that have changed. The next request is judged by the new ones.
  project.dispatch(tracked, { is: "starting-over" })
  return prepareAgain(project, tracked)
}

/** What the turn's phase asks of the host. */
export function decisionOf({ session }: Tracked): Decision | undefined {
  const phase = session.turn?.phase
  switch (phase?.is) {
    case "waiting":
      return phase.wait
    case "switching":
      return phase.move
    case "stopped":
      return phase.stop
    case "left-to-host":
      return stay(phase.why)
    default:
      return undefined
  }
}

/** Has the host prepare the step's request once more, with no delay. */
export function prepareAgain({ machine }: Project, { session }: Tracked): Wait {
  const last = Object.values(session.turn?.step.failed ?? {}).at(-1)
  return { type: "wait", to: currentOf(session), until: machine.clock.now(), reason: last?.reason ?? { kind: "full" } }
}
