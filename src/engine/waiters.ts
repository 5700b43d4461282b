import type { Clock } from "../support/clock"

/** How soon a slot that another process frees reaches a waiter. */
const POLL_MS = 25

type Waiter = { ready(): boolean; ms?: number; inLine?: boolean }

/** Everything that waits in this process. Other processes are polled only while something waits in a line. */
export class Waiters {
  readonly #waiting = new Map<() => void, Waiter>()
  #stopPolling?: () => void
  #checking = false

  constructor(
    readonly clock: Clock,
    readonly poll: () => void,
  ) {}

  /** Resolves once `ready`, which must be cheap, or after `ms`. */
  until(waiter: Waiter): Promise<void> {
    if (waiter.ready()) return Promise.resolve()
    return new Promise((resolve) => {
      const done = (): void => {
        cancel?.()
        this.#waiting.delete(done)
        this.#pollIfNeeded()
        resolve()
      }
      const cancel = waiter.ms === undefined ? undefined : this.clock.after(waiter.ms, done)
      this.#waiting.set(done, waiter)
      this.#pollIfNeeded()
    })
  }

  /** Checks every waiter once the caller's own changes are complete. */
  notify(): void {
    if (this.#checking || this.#waiting.size === 0) return
    this.#checking = true
    queueMicrotask(() => {
      this.#checking = false
      for (const [done, { ready }] of this.#waiting) if (holds(ready)) done()
    })
  }

  #pollIfNeeded(): void {
    if (!this.#waiting.values().some(({ inLine }) => inLine)) {
      this.#stopPolling?.()
      this.#stopPolling = undefined
      return
    }
    this.#stopPolling ??= this.clock.after(POLL_MS, () => {
      this.#stopPolling = undefined
      this.#pollIfNeeded()
      try {
        this.poll()
        this.notify()
      } catch {
        // Nothing may throw from a timer. The waiters meet the fault again, where it can be handled.
        for (const done of this.#waiting.keys()) done()
      }
    })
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
