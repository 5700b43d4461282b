import { parseDuration } from "../../support/libraries"
import { MINUTE, type Unit } from "./measures"

/** Names are lower case. */
export type Headers = Record<string, string>

/** What one reply says of one limit. */
export type Reading = { name: string; unit: Unit; limit: number; remaining: number; resetMs: number }

/** OpenAI's names, which Azure, Groq, Cerebras and most gateways share, and Anthropic's. */
const LIMIT = /^x-ratelimit-limit-([a-z-]{1,24})$|^anthropic-ratelimit-([a-z-]{1,24})-limit$/

/** NaN for a header that is missing, empty or negative, as Azure's unknown ones are. */
export const numberIn = (value: string | undefined): number =>
  /^\d{1,15}(?:\.\d+)?$/.test(value?.trim() ?? "") ? Number(value) : Number.NaN

export function readingsOf(headers: Headers, now: number): Reading[] {
  return Object.keys(headers).flatMap((key) => {
    const [, after, before] = LIMIT.exec(key) ?? []
    const name = after ?? before ?? ""
    const unit = (["requests", "tokens"] as const).find((word) => name.includes(word))
    if (!unit) return []
    const sibling = (word: string): string | undefined => headers[key.replace("-limit", `-${word}`)]
    const [limit, remaining] = [numberIn(headers[key]), numberIn(sibling("remaining"))]
    if (!(limit > 0 && remaining >= 0)) return []
    // The provider's clock may differ from ours.
    const stated = resetIn(sibling("reset"), Date.parse(headers.date ?? "") || now)
    const periodMs = numberIn(sibling("renewalperiod")) * 1000 || MINUTE
    const resetMs = stated > 0 ? stated : periodMs * Math.max(0, 1 - remaining / limit)
    return { name, unit, limit, remaining: Math.min(remaining, limit), resetMs }
  })
}

/** A count of seconds, an epoch, a duration such as `6m0s`, or a date. */
function resetIn(value: string | undefined, now: number): number {
  if (!value) return Number.NaN
  const number = numberIn(value)
  if (number >= 1e9) return (number >= 1e12 ? number : number * 1000) - now
  if (number >= 0) return number * 1000
  return /^[\d.hms]{2,30}$/.test(value) ? (parseDuration(value) ?? Number.NaN) : Date.parse(value) - now
}
