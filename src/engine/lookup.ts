import { newSession, type Selection } from "../core/session"
import { nameOf, type Ref, sameModel } from "../options/ref"
import type { Description } from "./host"
import type { Project } from "./project"
import type { Tracked } from "./sessions"

/** The session's record. For one that is new to us, it is made from the host's description. */
export async function lookUp(project: Project, id: string, model: Ref, given?: Description): Promise<Tracked> {
  const { sessions } = project.machine
  await sessions.get(id)?.switching
  const tracked = sessions.get(id) ?? (await create(project, id, model, given ?? (await project.host.describe(id))))
  tracked.directory = project.directory
  sessions.keep(tracked)
  const parent = sessions.get(tracked.session.parentID)?.session
  const inheritsLocalOnly = parent && project.candidates(parent).options.local_only
  project.dispatch(tracked, { is: "described", agent: given?.agent, inheritsLocalOnly })
  return tracked
}

/** The record of a session that the user asks about, which may not have run in this process yet. */
export async function findSession(project: Project, sessionID: string): Promise<Tracked | undefined> {
  await project.ready()
  const known = project.machine.sessions.get(sessionID)
  if (known) return known
  const description = await project.host.describe(sessionID)
  return description.model && lookUp(project, sessionID, description.model, description)
}

async function create(project: Project, id: string, model: Ref, description: Description): Promise<Tracked> {
  const { sessions } = project.machine
  const { parentID, agent } = description
  if (parentID && !sessions.get(parentID)) {
    const above = await project.host.describe(parentID)
    await lookUp(project, parentID, above.model ?? model, above)
  }
  const selection = sessions.savedSelection(id) ?? inherit(project, model, description)
  const session = { ...newSession(id, selection), parentID, agent }
  return sessions.get(id) ?? { session, directory: project.directory, reportedTokens: 0 }
}

/** A new session that was handed another's stand-in takes over that one's chosen model, not the stand-in. */
function inherit(project: Project, model: Ref, { parentID, inherits, copyOf }: Description): Selection {
  const parent = project.machine.sessions.get(parentID)
  const named = parent?.run?.launches.some((launch) => launch.model?.split("#")[0] === nameOf(model))
  const source = parentID ? inherits && !named && parent?.session : copyOf
  const standIn = source && sameModel(source.standIn?.model, model) ? source.standIn : undefined
  if (!source || !standIn) return { chosen: model, placed: model }
  return { chosen: source.chosen, placed: model, standIn: parent && standIn.cause !== "reroute" ? standIn : undefined }
}
