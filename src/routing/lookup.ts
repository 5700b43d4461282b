import { nameOf, type Ref, sameModel } from "../options/ref"
import type { Description, Project } from "./project"
import { newSession, type Selection, type Session } from "./session"

/** The session's record, made from the host's description of it and of the sessions above it when it is new to us. */
export async function lookUp(project: Project, id: string, model: Ref, given?: Description): Promise<Session> {
  const { sessions } = project.machine
  await sessions.get(id)?.placing
  const session = sessions.get(id) ?? (await create(project, id, model, given ?? (await project.host.describe(id))))
  session.directory = project.directory
  const parent = sessions.get(session.parentID)
  session.inheritsLocalOnly ||= parent !== undefined && project.choice(parent).options.local_only
  sessions.keep(session)
  return session
}

async function create(project: Project, id: string, model: Ref, description: Description): Promise<Session> {
  const { sessions } = project.machine
  const { parentID, agent } = description
  if (parentID && !sessions.get(parentID)) {
    const above = await project.host.describe(parentID)
    await lookUp(project, parentID, above.model ?? model, above)
  }
  const selection = sessions.savedSelection(id) ?? inherit(project, model, description)
  return sessions.get(id) ?? { ...newSession(id, project.directory, selection), parentID, agent }
}

/** A new session that was handed another's stand-in takes over that one's chosen model, not the stand-in. */
function inherit(project: Project, model: Ref, { parentID, inherits, forkOf }: Description): Selection {
  const { sessions } = project.machine
  const parent = sessions.get(parentID)
  const named = parent?.turn?.launches.some((launch) => launch.model?.split("#")[0] === nameOf(model))
  const source = parentID ? inherits && !named && parent : (sessions.get(forkOf) ?? project.handover)
  if (!parentID) project.handover = undefined
  const standIn = source && sameModel(source.standIn?.model, model) ? source.standIn : undefined
  if (!source || !standIn) return { chosen: model, placed: model }
  return { chosen: source.chosen, placed: model, standIn: parent && standIn.cause !== "reroute" ? standIn : undefined }
}
