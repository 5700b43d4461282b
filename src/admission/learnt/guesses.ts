import type { Cause, Sent } from "./log"
import { costOf, isWhole, loadOf, type Measure, MINUTE } from "./measures"

/** By this measure the provider has taken a load of `taken` and refused one of `refused`. Its limit lies between. */
export type Guess = { measure: Measure; taken: number; refused: number }

/** How far a rate may seem to be off because of jitter. Bounds this close are not worth another refusal. */
const NOISE = 0.05
const GROWTH = 1.3
/** If none explains the whole log, a measure is kept that explains this share of what the best one does. */
const RIVAL = 0.7

/**
 * The measures that tell a model's refused requests from those that were taken, for furthest back from the newest.
 * So when a limit changes, what came before the change stops counting. `reach` is how many entries the best explains.
 */
export function fit(
  measures: Measure[],
  log: Sent[],
  model: string,
  cause: Cause,
): { guesses: Guess[]; reach: number } {
  const fits = measures.map((measure) => {
    let guess = { measure, taken: 0, refused: Number.POSITIVE_INFINITY }
    let index = log.length - 1
    for (; index >= 0; index--) {
      const sent = log[index] as Sent
      if (sent.model !== model || (sent.refused && sent.refused !== cause)) continue
      const { least, most } = loadOf(measure, sent, log, index)
      const next = sent.refused ? { ...guess, refused: Math.min(guess.refused, most) } : raised(guess, least)
      if (isPassed(next) || (sent.refused && most <= costOf(measure, sent))) break
      guess = next
    }
    return { guess, reach: Number.isFinite(guess.refused) ? log.length - 1 - index : 0 }
  })
  const best = Math.max(1, ...fits.map(({ reach }) => reach))
  const enough = best === log.length ? best : RIVAL * best
  return { guesses: fits.filter(({ reach }) => reach >= enough).map(({ guess }) => guess), reach: best }
}

export const raised = (guess: Guess, load: number): Guess => (load > guess.taken ? { ...guess, taken: load } : guess)

/** A guess that has seen more taken than it saw refused is wrong, or else the limit has risen. */
export function isPassed({ measure, taken, refused }: Guess): boolean {
  // A request a millisecond means that the bucket is too shallow for a burst that was taken.
  if (measure.by === "bucket" && "depth" in measure && taken >= MINUTE) return true
  return taken >= refused * (isWhole(measure) ? 1 : 1 + NOISE)
}

/** The guesses that still stand. If none does, the limit has risen, and all of them look for the new one. */
export const standing = (guesses: Guess[]): Guess[] =>
  guesses.every(isPassed) ? guesses : guesses.filter((guess) => !isPassed(guess))

/** The most that is worth trying: halfway between the bounds, or a step past them for a probe. */
export function ceiling(guess: Guess, request: Sent, probe: boolean): number {
  const { measure, taken, refused } = guess
  const cost = costOf(measure, request)
  if (isPassed(guess)) return Math.max(taken * GROWTH, taken + cost)
  if (probe) return Math.max(refused, taken * GROWTH)
  if (isWhole(measure)) return Math.ceil((Math.max(taken, refused / GROWTH - 1) + refused - 1) / 2)
  const close = taken >= refused * (1 - 1.5 * NOISE)
  return Math.max(cost, close ? Math.min(taken, refused * (1 - NOISE)) : (taken + refused) / 2)
}
