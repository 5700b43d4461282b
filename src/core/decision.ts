import type { Kind } from "../options/kinds"
import type { Ref } from "../options/ref"

/** Why a model cannot take work. */
export type Reason = {
  kind: Kind | "missing" | "unavailable" | "local_only" | "budget" | "unfit" | "full" | "loading" | "reserved"
  /** The provider's words, or ours. */
  text?: string
  /** When it is expected back. Absent when time alone will not bring it back. */
  until?: number
  /** When it is next tried, which may be sooner. Only a cooldown has this. */
  probeAt?: number
  /** The provider stated no wait, so the times are our own. */
  guessed?: boolean
  /** No connection was made, or the provider said that it is busy. */
  detail?: "offline" | "busy"
}

/** The names are those that `model_fallback_control` reports. */
export type Cause = "fallback" | "unavailable" | "recovery" | "reroute"

export type Move = { type: "move"; from: Ref; to: Ref; cause: Cause; reason?: Reason }
/** A limit that would end the turn, unless the user says how to go on. */
export type Question = { model: Ref; reason: Reason; resetsAt?: number; seen?: boolean }
/** The step is tried again. `to` is the model that it waits for. With a `question`, it waits for the user. */
export type Wait = { type: "wait"; to: Ref; until: number; reason: Reason; question?: Question }
export type Stop = { type: "deny" | "give-up"; message: string }
/** The host does what it would do without the plugin. */
export type Stay = { type: "stay"; why?: string }

export type Action = Move | Wait | Stop
export type Decision = Stay | Action

/** A decision that took effect, as the log keeps it. */
export type Entry = Action & { sessionID: string; at: number }

export const stay = (why?: string): Stay => ({ type: "stay", why })

export const isStop = (decision: { type: string }): decision is Stop =>
  decision.type === "deny" || decision.type === "give-up"

/** The time until the first of these cooldowns ends, or Infinity if none is running. */
export const untilNextProbe = (rows: { reason?: Reason }[], now: number): number =>
  Math.min(...rows.map(({ reason }) => (reason?.probeAt ?? 0) - now).filter((ms) => ms > 0))
