import { splitTitle } from "../core/explain"
import type { App, Context } from "./link"

export type Subagent = {
  id: string
  title: string
  state: "running" | "queued" | "finished"
  /** Its place in line, while it is queued. */
  place?: number
  /** The model that does its work, when that is not its own. */
  movedTo?: string
}

const titleOf = (ctx: Context, id: string): string =>
  splitTitle(ctx.data.session.get(id)?.title ?? "").title || "Untitled"

/** Every session below `sessionID`, newest first. */
export function descendants({ data: { session } }: Context, sessionID: string): string[] {
  const below = (id: string): boolean => {
    const parentID = session.get(id)?.parentID
    return parentID !== undefined && (parentID === sessionID || below(parentID))
  }
  const created = (id: string): number => session.get(id)?.time.created ?? 0
  return session
    .family(sessionID)
    .filter(below)
    .toReversed()
    .sort((a, b) => created(b) - created(a))
}

export function subagentsOf({ ctx, snapshot }: App, sessionID: string): Subagent[] {
  return descendants(ctx, sessionID).map((id) => {
    const place = snapshot()?.queue[id]
    const state = place ? "queued" : ctx.data.session.status(id) === "running" ? "running" : "finished"
    const { routedTo } = splitTitle(ctx.data.session.get(id)?.title ?? "")
    return { id, title: titleOf(ctx, id), state, place, movedTo: snapshot()?.sessions[id]?.standIn?.id ?? routedTo }
  })
}

/** At most `limit` of them, in their order. Those that run are kept first, then the front of the line. */
export function foremost(subagents: Subagent[], limit: number): Subagent[] {
  const rank = ({ state, place }: Subagent): number => (state === "running" ? 0 : (place ?? Number.MAX_SAFE_INTEGER))
  const kept = new Set(subagents.toSorted((a, b) => rank(a) - rank(b)).slice(0, limit))
  return subagents.filter((subagent) => kept.has(subagent))
}
