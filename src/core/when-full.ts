import { nameOf } from "../options/ref"
import { LONG_PATIENCE_MS } from "./after-failure"
import type { Candidates } from "./candidates"
import type { Move, Stop } from "./decision"
import { denial } from "./explain"
import { currentOf } from "./session"

/** A target may cool, recover or find room while a request is in line. */
const LOOK_AGAIN_MS = 1000

/** What the core needs to know of the line that a request has joined. */
export type Line = {
  active: number
  limit: number
  /** The limit is a provider's, not one on subagents. */
  provider?: boolean
  /** The likely wait that is left. */
  expectedMs?: number
  /** When the line last moved. */
  advancedAt?: number
}

export type KeepPlace = { type: "keep-place"; lookAgainMs?: number }

/** Whether a request that has been in line for `queuedMs` keeps its place. */
export function whenFull(candidates: Candidates, line: Line, queuedMs: number): KeepPlace | Move | Stop {
  if (line.provider) return inProviderLine(candidates, line, queuedMs)
  const { admitted, asked } = candidates.turn
  return admitted || asked.compacting ? { type: "keep-place" } : overflow(candidates, line, queuedMs)
}

/** A subagent that starts when no slot is free. */
function overflow(candidates: Candidates, { active, limit }: Line, queuedMs: number): KeepPlace | Move | Stop {
  const { options, session } = candidates
  const to = candidates.rerouteTarget()
  const left = (to ? options.reroute_after_ms : (options.deny_after_ms ?? Infinity)) - queuedMs
  if (left > 0) {
    const ms = Math.min(left, options.reroute_model.length > 0 ? LOOK_AGAIN_MS : Infinity)
    return { type: "keep-place", lookAgainMs: Number.isFinite(ms) ? ms : undefined }
  }
  if (!to) return { type: "deny", message: denial(active, limit) }
  return { type: "move", cause: "reroute", from: currentOf(session), to, reason: { kind: "full" } }
}

function inProviderLine(candidates: Candidates, line: Line, queuedMs: number): KeepPlace | Move | Stop {
  const { options, session, turn, facts } = candidates
  const from = currentOf(session)
  const impatient = queuedMs + (line.expectedMs ?? 0) >= (options.patience_ms ?? LONG_PATIENCE_MS)
  const to =
    impatient &&
    candidates.failoverActive &&
    candidates
      .list()
      .find((ref) => candidates.isAlternative(ref) && !turn.step.failed[nameOf(ref)] && candidates.hasRoom(ref))
  if (to) {
    const cause = nameOf(to) === nameOf(session.chosen) ? "recovery" : "fallback"
    return { type: "move", cause, from, to, reason: { kind: "full" } }
  }
  // Time in a line that is advancing does not count as waiting.
  const stuckMs = Math.min(queuedMs, facts.now - (line.advancedAt ?? facts.now))
  if (stuckMs <= options.max_wait_ms || line.active > 0) return { type: "keep-place", lookAgainMs: LOOK_AGAIN_MS }
  return { type: "give-up", message: `No model can take this turn.\n${nameOf(from)}: its provider stays full` }
}
