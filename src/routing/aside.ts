import { classify } from "../failure/classify"
import type { Evidence } from "../failure/failure"
import { type Ref, sameModel } from "../options/ref"
import { explainModel } from "./explain"
import type { Project } from "./project"

/**
 * The model for a small request beside the turn, such as a title: `model` itself, a stand-in while that is cooling or
 * after it gave `failure`, or none. Such a request is never a probe.
 */
export function modelForAside(project: Project, sessionID: string, model: Ref, failure?: Evidence): Ref | undefined {
  const { sessions, health, clock } = project.machine
  const session = sessions.get(sessionID)
  if (!session) return model
  const choice = project.choice({ ...session, turn: undefined, reportedTokens: 0 })
  const healthy = (ref: Ref): boolean => {
    const known = project.catalog.get(ref)
    return !known || health.healthy(known)
  }
  const failing = failure ? classify(failure, model.providerID, choice.options, clock.now()).moves : !healthy(model)
  if (!choice.isUnavailable(model) && !(choice.protects && failing)) return model
  return choice.chain().find((ref) => !sameModel(ref, model) && healthy(ref) && !choice.obstacle(ref))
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
