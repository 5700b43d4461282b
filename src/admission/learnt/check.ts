import type { Sent } from "./log"

const LATEST = 20
/** A refusal is believed at this many strikes, plus the doubt. Each request that is taken in between takes half a strike off. */
const STRIKES = 3
/** What each chance refusal adds to the doubt, and its bound. Each refusal that holds up takes one off. */
const DOUBT = { step: 2, most: 4 }

/**
 * A provider that is short of capacity refuses at random, and some limit can always be fitted to that. So a refusal
 * that comes as a surprise is put to the test: while `strikes` is above 0, nothing that was learnt holds work back.
 */
export type Check = { strikes: number; doubt: number }

export const NO_CHECK: Check = { strikes: 0, doubt: 0 }

export function refusesMost(log: Sent[], model: string): boolean {
  const latest = log.filter((sent) => sent.model === model).slice(-LATEST)
  return latest.filter(({ refused }) => refused).length > LATEST / 2
}

/** `taken` is how many requests were taken since the refusal before this one. */
export function afterStrike({ strikes, doubt }: Check, taken: number, surprising: boolean): Check {
  if (strikes === 0) return { strikes: Number(surprising || (doubt > 0 && taken > 1)), doubt }
  const left = strikes - taken / 2
  if (left < 0) return { strikes: 1, doubt: Math.min(DOUBT.most, doubt + DOUBT.step) }
  return left + 1 < STRIKES + doubt ? { strikes: left + 1, doubt } : { strikes: 0, doubt: Math.max(0, doubt - 1) }
}
