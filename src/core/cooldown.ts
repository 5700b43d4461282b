import type { Failure } from "../failure/failure"
import type { Kind } from "../options/kinds"
import type { Reason } from "./decision"

const MINUTE = 60_000
/** The first cooldown and the longest, when the provider states no wait. */
const MAY_PASS = { first: 5000, longest: 5 * MINUTE }
const WILL_NOT_PASS = { first: MINUTE, longest: 30 * MINUTE }
/** Long limits often lift early. */
const PROBE_EVERY_MS = 30 * MINUTE
/** A cooldown is this many times as long as the probe that failed, so that probes take under a tenth of a turn. */
const PER_PROBE = 12
/** A failure this long after a cooldown's end has nothing to do with it. */
const REMEMBERED_MS = 10 * MINUTE

/** A time in which a model gets no request. */
export type Cooldown = Reason & { kind: Kind; since: number; probeAt: number; failedProbes: number }

/** What makes a cooldown longer than the first. */
export type Growth = { failedProbes: number; probeMs: number }

export const mayPass = ({ kind }: Pick<Reason, "kind">): boolean =>
  kind !== "quota" && kind !== "auth" && kind !== "model_unavailable"

/** A bad key is not mended by the wait that its error may state. */
export const statedWaitOf = ({ heals, waitMs }: Failure): number | undefined => (heals ? waitMs : undefined)

export function reasonOf({ kind, text, detail }: Failure): Reason & { kind: Kind } {
  return { kind, text, ...((detail === "offline" || detail === "busy") && { detail }) }
}

export function statedCooldown(failure: Failure, waitMs: number, now: number, cooldownMs = 0): Cooldown {
  const probeAt = now + Math.min(waitMs, Math.max(PROBE_EVERY_MS, cooldownMs))
  return { ...reasonOf(failure), since: now, until: now + waitMs, probeAt, failedProbes: 0 }
}

export function guessedCooldown(failure: Failure, growth: Growth, now: number, cooldownMs?: number): Cooldown {
  const { failedProbes, probeMs } = growth
  const usual = mayPass(failure) ? MAY_PASS : WILL_NOT_PASS
  const first = cooldownMs ?? usual.first
  // A `cooldown_ms` of 0 has to grow too.
  const doubled = failedProbes > 0 ? Math.max(first, 500) * 2 ** Math.min(failedProbes, 30) : first
  const ms = Math.max(first, Math.min(doubled, usual.longest), Math.min(PER_PROBE * probeMs, PROBE_EVERY_MS))
  const until = failure.heals ? now + ms : undefined
  return { ...reasonOf(failure), guessed: true, since: now, until, probeAt: now + ms, failedProbes }
}

/** A cooldown from the future means that the clock was set back, and its times mean nothing. */
export const isRunning = ({ since, probeAt }: Cooldown, now: number): boolean => now < probeAt && since <= now + 1000

export const isRemembered = ({ probeAt, until = 0 }: Cooldown, now: number): boolean =>
  now < Math.max(probeAt, until) + REMEMBERED_MS

/** Requests that were out together are one failure, unless a later one is told of a longer wait. */
export function replaces(fresh: Cooldown, before: Cooldown | undefined): boolean {
  if (!before || !isRunning(before, fresh.since)) return true
  if (fresh.guessed) return before.guessed === true && fresh.failedProbes > before.failedProbes
  return before.guessed === true || (fresh.until ?? 0) > (before.until ?? 0)
}

export function asReason({ kind, text, until, probeAt, guessed, detail }: Cooldown): Reason {
  return { kind, text, until, probeAt, guessed, detail }
}
