import { classify } from "../failure/classify"
import type { Evidence } from "../failure/failure"
import { type Ref, sameModel } from "../options/ref"
import type { Choice } from "./choice"
import { explainModel } from "./explain"
import { poolOf, UNLIMITED } from "./pools"
import type { Project } from "./project"

/** Whether a small request beside the turn, such as a title, needs another model: `model` is out, or gave `failure`. */
export function mustMoveAside(project: Project, sessionID: string, model: Ref, failure?: Evidence): boolean {
  const choice = choiceAside(project, sessionID)
  if (!choice) return false
  const now = project.machine.clock.now()
  const failing = failure ? classify(failure, model.providerID, choice.options, now).moves : !isHealthy(project, model)
  return choice.isUnavailable(model) || (choice.protects && failing)
}

/** The model that takes such a request. It is never a probe, so it lets the turn find out first which models answer. */
export async function standInAside(project: Project, sessionID: string, model: Ref): Promise<Ref | undefined> {
  const session = project.machine.sessions.get(sessionID)
  await project.machine.waiters.until(() => !session?.turn || session.turn.produced)
  const choice = choiceAside(project, sessionID)
  const usable = (ref: Ref): boolean => isHealthy(project, ref) && !choice?.obstacle(ref)
  return choice?.chain().find((ref) => !sameModel(ref, model) && usable(ref))
}

/** Why a request beside the turn must not leave, when it cannot be sent to another model. */
export function refusalOfAside(project: Project, sessionID: string, model: Ref): string | undefined {
  const { sessions, store, clock } = project.machine
  const session = sessions.get(sessionID)
  if (!session || !sameModel(model, session.chosen)) return undefined
  store.refresh()
  const reason = project.choice(session).obstacle(model)
  return reason && reason.kind !== "missing" ? explainModel(model, reason, clock.now()) : undefined
}

/** Whether work that can wait may go to `model` while the session's own runs. Under a cap it would need a second slot. */
export function mayRunBeside(project: Project, sessionID: string, model: Ref): boolean {
  const choice = choiceAside(project, sessionID)
  const limit = (choice && poolOf(choice, model)?.limit) ?? UNLIMITED
  return limit === UNLIMITED && !mustMoveAside(project, sessionID, model)
}

/** Such a request carries none of the session's history. */
function choiceAside(project: Project, sessionID: string): Choice | undefined {
  const session = project.machine.sessions.get(sessionID)
  return session && project.choice({ ...session, turn: undefined, reportedTokens: 0 })
}

function isHealthy({ catalog, machine }: Project, ref: Ref): boolean {
  const model = catalog.get(ref)
  return !model || machine.health.healthy(model)
}
