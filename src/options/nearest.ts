import { spelling } from "../support/libraries"

/** The candidate that `text` is most likely a misspelling of, if any is close. */
export function nearest(text: string, candidates: string[]): string | undefined {
  const { closest, distance } = spelling()
  const typed = text.slice(0, 300).toLowerCase()
  const lowered = candidates.map((candidate) => candidate.toLowerCase())
  const match = lowered.length > 0 ? closest(typed, lowered) : undefined
  if (match === undefined || distance(typed, match) > Math.max(2, match.length * 0.4)) return undefined
  return candidates[lowered.indexOf(match)]
}

export const didYouMean = (match: string | undefined): string => (match ? ` Did you mean "${match}"?` : "")
