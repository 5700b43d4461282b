import { createSignal } from "solid-js"
import type { Reason } from "../core/decision"

const [tick, setTick] = createSignal(0)
let pending = false

/** The time, for a view that counts down. Each tick is asked for by a read, so none comes once the view is gone. */
export function now(): number {
  tick()
  if (!pending) {
    pending = true
    setTimeout(() => {
      pending = false
      setTick((count) => count + 1)
    }, 1000).unref()
  }
  return Date.now()
}

/** Ticks only while `reason` has something to count down to. */
export const nowFor = ({ until = 0, probeAt = 0 }: Reason): number =>
  Math.max(until, probeAt) > Date.now() ? now() : Date.now()
