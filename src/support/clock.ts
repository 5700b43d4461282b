export type Clock = {
  /** Wall time, for what is stored or shown. It can jump. */
  now(): number
  /** Steady time, for durations. */
  uptime(): number
  /** Returns the way to cancel. */
  after(ms: number, run: () => void): () => void
}

export const systemClock: Clock = {
  now: () => Date.now(),
  uptime: () => performance.now(),
  after(ms, run) {
    // Past 2^31 ms a timer fires at once.
    const timer = setTimeout(run, Math.min(Math.max(0, ms), 2 ** 31 - 1)).unref()
    return () => clearTimeout(timer)
  },
}

/** Whether `time` came after `other`. A time that is still to come shows only that the clock was set back. */
export const follows = (clock: Clock, time: number | undefined, other: number): boolean =>
  time !== undefined && time > other && time <= clock.now()
