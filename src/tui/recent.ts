import type { Entry } from "../core/decision"
import { splitTitle } from "../core/explain"
import type { App } from "./link"
import type { Item } from "./menu"
import { ago } from "./text"

/** Decisions may be about sessions that this window has not loaded. Their titles fill in as they arrive. */
export function loadSessions({ shell }: App, entries: Entry[]): void {
  for (const id of new Set(entries.map(({ sessionID }) => sessionID))) if (!shell.session(id)) shell.loadSession(id)
}

/** A row for a past decision, which opens its session. */
export function entryItem({ shell, toast }: App, { sessionID, at, type }: Entry, what: string, category: string): Item {
  const session = shell.session(sessionID)
  return {
    id: `${type} ${sessionID} ${at}`,
    category,
    title: session ? splitTitle(session.title).title || "Untitled" : "Unknown session",
    description: what,
    ending: ` · ${ago(at)}`,
    run() {
      if (!session) return toast({ message: "That session was deleted, or belongs to another OpenCode." })
      shell.openSession(sessionID)
      return "close"
    },
  }
}
