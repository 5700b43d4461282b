import type { Clock } from "../support/clock"

/** How soon a change by another process reaches a waiter. */
const POLL_MS = 25

/** Everything that waits in this process. Other processes are polled only while something does. */
export class Waiters {
  readonly #waiting = new Map<() => void, () => boolean>()
  #stopPolling?: () => void
  #checking = false

  constructor(
    readonly clock: Clock,
    readonly poll: () => void,
  ) {}

  /** Resolves once `ready`, which must be cheap, or after `ms`. */
  until(ready: () => boolean, ms?: number): Promise<void> {
    if (ready()) return Promise.resolve()
    return new Promise((resolve) => {
      const done = (): void => {
        cancel?.()
        this.#waiting.delete(done)
        if (this.#waiting.size === 0) this.#pause()
        resolve()
      }
      const cancel = ms === undefined ? undefined : this.clock.after(ms, done)
      this.#waiting.set(done, ready)
      this.#resume()
    })
  }

  /** Checks every waiter once the caller's own changes are complete. */
  notify(): void {
    if (this.#checking || this.#waiting.size === 0) return
    this.#checking = true
    queueMicrotask(() => {
      this.#checking = false
      for (const [done, ready] of this.#waiting) if (holds(ready)) done()
    })
  }

  #resume(): void {
    this.#stopPolling ??= this.clock.after(POLL_MS, () => {
      this.#stopPolling = undefined
      this.#resume()
      try {
        this.poll()
      } catch {
        // Nothing may throw from a timer. The waiters meet the fault again, where it can be handled.
        for (const done of this.#waiting.keys()) done()
      }
    })
  }

  #pause(): void {
    this.#stopPolling?.()
    this.#stopPolling = undefined
  }
}

/** A fault wakes the waiter, which meets it again where it can be handled. */
function holds(ready: () => boolean): boolean {
  try {
    return ready()
  } catch {
    return true
  }
}
