import type { Clock } from "../../src/support/clock"

/** Lets every promise that can settle do so. */
export const settle = () => new Promise((resolve) => setImmediate(resolve))

/** Time that passes only when told to. */
export class FakeClock implements Clock {
  #uptime = 0
  #epoch = Date.parse("2030-06-01T12:00:00")
  #timers = new Set<{ due: number; run: () => void }>()

  now = () => this.#epoch + this.#uptime
  uptime = () => this.#uptime

  after(ms: number, run: () => void) {
    const timer = { due: this.#uptime + Math.max(0, ms), run }
    this.#timers.add(timer)
    return () => void this.#timers.delete(timer)
  }

  sleep = (ms: number) => new Promise<void>((resolve) => this.after(ms, resolve))

  get timers() {
    return this.#timers.size
  }

  /** Moves the wall clock alone, as setting the time or sleeping does. */
  jump(ms: number) {
    this.#epoch += ms
  }

  async advance(ms: number) {
    const end = this.#uptime + ms
    await settle()
    while (await this.#fireNext(end));
    this.#uptime = end
  }

  /** Passes time until `work` is done. */
  async run<T>(work: Promise<T>, limitMs = 3_600_000) {
    const end = this.#uptime + limitMs
    let done = false
    const finish = () => {
      done = true
    }
    work.then(finish, finish)
    await settle()
    while (!done) if (!(await this.#fireNext(end))) throw new Error("It never finishes")
    return work
  }

  async #fireNext(end: number) {
    let next: { due: number; run: () => void } | undefined
    for (const timer of this.#timers) if (timer.due <= end && timer.due < (next?.due ?? Infinity)) next = timer
    if (!next) return false
    this.#timers.delete(next)
    this.#uptime = next.due
    next.run()
    await settle()
    return true
  }
}
