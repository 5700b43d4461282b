import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import { createSignal } from "solid-js"
import type { SessionInfo, Shell } from "../shell"

type Info = { id: string; title: string; parentID?: string; agent?: string; time: { created: number } }

/** What V1 adds to the title of every subagent. */
const SUFFIX = / \(@\S+ subagent\)/
/** The server half asks for titles and summaries through child sessions, which are no subagents. */
const WRITERS = ["title", "compaction"]

/** V1's UI can look a session up but not list any, so each one's children are followed here. */
export function followSessions(api: TuiPluginApi): Pick<Shell, "session" | "loadSession" | "family"> {
  const known = new Map<string, SessionInfo>()
  const [sessions, changed] = createSignal(known, { equals: false })
  const listed = new Set<string>()

  function note({ id, title, parentID, agent = "", time }: Info): void {
    if (WRITERS.includes(agent)) known.delete(id)
    else known.set(id, { title: title.replace(SUFFIX, ""), parentID, created: time.created })
    changed(known)
  }

  async function listChildren(sessionID: string): Promise<void> {
    if (listed.has(sessionID)) return
    listed.add(sessionID)
    const { data = [] } = await api.client.session.children({ sessionID })
    for (const child of data) note(child)
    await Promise.all(data.map(({ id }) => listChildren(id)))
  }

  api.event.on("session.created", ({ properties }) => note(properties.info))
  api.event.on("session.updated", ({ properties }) => note(properties.info))
  api.event.on("session.deleted", ({ properties }) => known.delete(properties.info.id) && changed(known))
  return {
    session: (id) => sessions().get(id),
    loadSession(sessionID) {
      api.client.session.get({ sessionID }).then(
        ({ data }) => data && note(data),
        () => {},
      )
    },
    family(id) {
      listChildren(id).catch(() => listed.delete(id))
      return [...sessions().keys()]
    },
  }
}
