import type { Reading } from "./headers"
import { type Sent, TRAVEL_MS } from "./log"
import { JITTER_MS, MINUTE, type Unit } from "./measures"

/** A longer wait is no matter of pace. The request is sent, and the provider's refusal says when to come back. */
export const LONGEST_WAIT_MS = 2 * MINUTE
/** The weight that earlier requests keep in the price of a token. */
const MEMORY = 0.8

/** One limit as the headers last showed it, to a request that left `at`. */
export type Gauge = {
  unit: Unit
  limit: number
  remaining: number
  at: number
  fullAt: number
  perMs: number
  /** It refills all at once. */
  fixed: boolean
  /** How far it fell lately, and for how many tokens. Providers leave out cached tokens, or add `max_tokens`. */
  fell: number
  tokens: number
}

function refilled({ limit, fullAt, perMs, fixed }: Gauge, level: number, from: number, to: number): number {
  if (fixed) return from < fullAt && to >= fullAt ? limit : level
  return Math.min(limit, level + perMs * Math.max(0, to - from))
}

const priceOf = ({ unit, limit, fell, tokens }: Gauge, request: Sent): number =>
  unit === "requests" ? 1 : Math.min(limit, (1.05 * request.tokens * fell) / Math.max(1, tokens))

export function afterReading(gauge: Gauge | undefined, reading: Reading, request: Sent, now: number): Gauge {
  const { unit, limit, remaining, resetMs } = reading
  const perMs = remaining < limit && resetMs > 0 ? (limit - remaining) / resetMs : limit / MINUTE
  const fresh = { unit, limit, remaining, at: request.at, fullAt: now + resetMs, perMs }
  if (gauge?.limit !== limit) {
    const fell = Math.min(limit - remaining, request.tokens)
    return { ...fresh, fixed: gauge?.fixed ?? false, fell, tokens: request.tokens }
  }
  const level = refilled(gauge, gauge.remaining, gauge.at, request.at)
  // A request that did not fit, and took nothing, was refused.
  const free = remaining < request.tokens && level - remaining < priceOf(gauge, request) / 2
  const [fell, tokens] = free
    ? [gauge.fell, gauge.tokens]
    : [MEMORY * gauge.fell + Math.max(0, level - remaining), MEMORY * gauge.tokens + request.tokens]
  // Replies to requests that left together come in any order, and the lowest reading is the latest.
  const outdated = request.at < gauge.at + JITTER_MS && remaining > level
  if (outdated || request.at < gauge.at - TRAVEL_MS) return { ...gauge, tokens, fell: outdated ? fell : gauge.fell }
  return { ...fresh, fixed: isFixed(gauge, fresh), fell, tokens }
}

/** Each request puts off the time when a bucket is full. A fixed window's end stays where it is. */
function isFixed(before: Gauge, after: Pick<Gauge, "remaining" | "fullAt">): boolean {
  const putOff = after.fullAt - before.fullAt
  const asBucket = (before.remaining - after.remaining) / before.perMs
  // Resets may be rounded to seconds.
  if (asBucket < 1500) return before.fixed
  return putOff < asBucket / 2
}

/** When the gauge will have room for `request`, given what was sent since its reading. */
export function roomAt(gauge: Gauge, log: Sent[], request: Sent): number {
  let [level, at] = [gauge.remaining, gauge.at]
  for (const sent of log) {
    if (sent.model !== request.model || sent.heard || sent.refused || sent.at < gauge.at - TRAVEL_MS) continue
    // The headers have stopped coming.
    if (request.at - sent.at > LONGEST_WAIT_MS) return request.at
    level = refilled(gauge, level, at, sent.at) - priceOf(gauge, sent)
    at = Math.max(at, sent.at)
  }
  const short = priceOf(gauge, request) - level
  if (short <= 0) return request.at
  const refillAt = gauge.fixed ? (at < gauge.fullAt ? gauge.fullAt : at + MINUTE) : at + short / gauge.perMs + JITTER_MS
  return refillAt - request.at > LONGEST_WAIT_MS ? request.at : Math.max(request.at, Math.ceil(refillAt))
}

/** Whether the gauge accounts for a refusal of `request`. */
export const isSpent = (gauge: Gauge, request: Sent): boolean =>
  gauge.remaining < Math.max(priceOf(gauge, request), gauge.unit === "tokens" ? request.tokens : 1)
