import type { Evidence } from "../failure/failure"
import type { Clock } from "../support/clock"
import { duration } from "../support/duration"

/** A model that hides its thinking sends only keep-alives, for this many times the limit at most. */
const THINKING_FACTOR = 6
const MAX_TICK_MS = 1000

export type Timed = {
  attempt: { readonly stallMs: number; mayEndForStall(): boolean }
  clock: Clock
  fault(error: unknown): void
}

/** Calls `stalled` once `attempt.stallMs` has passed since the last `heard()`, if the attempt may be ended for it. */
export function stallTimer({ attempt, clock, fault }: Timed, stalled: (evidence: Evidence) => void) {
  const limit = attempt.stallMs
  const tick = Math.min(MAX_TICK_MS, limit / 10)
  let ticked = { awake: 0, at: clock.uptime() }
  // A tick that comes late shows that the process was frozen, and it could hear nothing meanwhile.
  const awake = (): number => ticked.awake + Math.min(clock.uptime() - ticked.at, 2 * tick)
  let worked = 0
  let pinged = 0
  const check = (): void => {
    const now = awake()
    ticked = { awake: now, at: clock.uptime() }
    const left = Math.min(pinged + limit, worked + THINKING_FACTOR * limit) - now
    try {
      if (left > 0 || !attempt.mayEndForStall()) cancel = clock.after(left > 0 ? Math.min(left, tick) : tick, check)
      else stalled({ observed: "stall", error: `Silent for ${duration(pinged > worked ? now - worked : limit)}` })
    } catch (error) {
      fault(error)
    }
  }
  let cancel = limit > 0 ? clock.after(tick, check) : () => {}
  return {
    heard(keepAlive?: true): void {
      pinged = awake()
      if (!keepAlive) worked = pinged
    },
    stop: (): void => cancel(),
  }
}
