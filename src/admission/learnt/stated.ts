import type { Unit } from "./measures"

/** What a refusal's words say of the limit. `most` is at once for a concurrency refusal, and otherwise a minute. */
export type Stated = { unit?: Unit; perMinute?: boolean; most?: number }

const TOKENS = /\bTPM\b|tokens? (?:per|a|rate)\b|too many tokens|token_count/i
const REQUESTS = /\bRP[MS]\b|requests? (?:per|a)\b|call rate/i
const PER_MINUTE = /\b[RT]PM\b|(?:per|a)[ -]min/i
const NUMBER =
  /(?:concurrency|reached|\blimit|RPM)(?: is| of)?:? (\d[\d,]{0,11})\b|\b(\d[\d,]{0,11}) (?:\w{1,10} )?(?:requests|tokens)\b/i

export function statedLimit(text: string, concurrency: boolean): Stated {
  const [, after, before] = NUMBER.exec(text) ?? []
  const most = Number((after ?? before)?.replaceAll(",", "")) || undefined
  if (concurrency) return { most }
  const [tokens, requests] = [TOKENS.test(text), REQUESTS.test(text)]
  if (tokens === requests) return {}
  const perMinute = PER_MINUTE.test(text)
  return { unit: tokens ? "tokens" : "requests", perMinute, most: perMinute ? most : undefined }
}
