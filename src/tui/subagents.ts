import { splitTitle } from "../core/explain"
import type { App } from "./link"
import type { Shell } from "./shell"

export type Subagent = {
  id: string
  title: string
  state: "running" | "queued" | "finished"
  /** Its place in line, while it is queued. */
  place?: number
  /** A reroute model would have spared it the line. */
  mayReroute?: boolean
  /** The model that does its work, when that is not its own. */
  movedTo?: string
}

/** Every session below `sessionID`, newest first. */
export function descendants(shell: Shell, sessionID: string): string[] {
  const below = (id: string): boolean => {
    const parentID = shell.session(id)?.parentID
    return parentID !== undefined && (parentID === sessionID || below(parentID))
  }
  const created = (id: string): number => shell.session(id)?.created ?? 0
  return shell
    .family(sessionID)
    .filter(below)
    .toReversed()
    .sort((a, b) => created(b) - created(a))
}

export function subagentsOf({ shell, snapshot }: App, sessionID: string): Subagent[] {
  const views = snapshot()?.sessions ?? {}
  // Without the gate, a subagent is our business only while it waits or is on a stand-in.
  const shown = descendants(shell, sessionID).filter((id) => snapshot()?.gated || views[id])
  return shown.map((id) => {
    const { place, mayReroute } = views[id]?.inLine ?? {}
    const state = place ? "queued" : shell.isRunning(id) ? "running" : "finished"
    const { title, routedTo } = splitTitle(shell.session(id)?.title ?? "")
    return { id, title: title || "Untitled", state, place, mayReroute, movedTo: views[id]?.standIn?.id ?? routedTo }
  })
}

/** At most `limit` of them, in their order. Those that run are kept first, then the front of the line. */
export function foremost(subagents: Subagent[], limit: number): Subagent[] {
  const rank = ({ state, place }: Subagent): number => (state === "running" ? 0 : (place ?? Number.MAX_SAFE_INTEGER))
  const kept = new Set(subagents.toSorted((a, b) => rank(a) - rank(b)).slice(0, limit))
  return subagents.filter((subagent) => kept.has(subagent))
}
