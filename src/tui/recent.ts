import type { Entry } from "../core/decision"
import { splitTitle } from "../core/explain"
import type { App } from "./link"
import type { Item } from "./menu"
import { ago } from "./text"

/** Decisions may be about sessions that this window has not loaded. Their titles fill in as they arrive. */
export function loadSessions({ ctx }: App, entries: Entry[]): void {
  for (const id of new Set(entries.map(({ sessionID }) => sessionID)))
    if (!ctx.data.session.get(id)) ctx.data.session.sync(id).catch(() => {})
}

/** A row for a past decision, which opens its session. */
export function entryItem({ ctx }: App, { sessionID, at, type }: Entry, what: string, category: string): Item {
  const session = ctx.data.session.get(sessionID)
  return {
    id: `${type} ${sessionID} ${at}`,
    category,
    title: session ? splitTitle(session.title ?? "").title || "Untitled" : "Unknown session",
    description: what,
    ending: ` · ${ago(at)}`,
    run() {
      if (!session) return ctx.ui.toast.show({ message: "That session was deleted, or belongs to another OpenCode." })
      ctx.ui.router.navigate({ type: "session", sessionID })
      return "close"
    },
  }
}
