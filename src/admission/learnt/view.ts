import { nameOf } from "../../options/ref"
import type { Place } from "../claim"
import { holdsSlot, inLine, type Ticket } from "../line"
import { type Account, knownOf } from "./account"
import { describe, type Found } from "./describe"
import { LONGEST_WAIT_MS } from "./gauges"
import { MINUTE } from "./measures"
import { entryOf, opening, type Request } from "./source"

/** A provider's limits on one model, and its line. `text` is such as "zai/glm-5: 3 at once, 9 waiting". */
export type ProviderLine = { name: string; limits: Found[]; active: number; waiting: string[]; text: string }

export function linesOf(account: Account, tickets: Ticket<Request>[]): ProviderLine[] {
  const own = tickets.filter(({ pool }) => pool.server === account.key)
  return [...new Set([...Object.keys(account.models), ...own.map(({ pool }) => pool.model)])].flatMap((id) => {
    const line = own.filter(({ pool }) => pool.model === id)
    const limits = describe(knownOf(account, id), line[0]?.pool.told ?? {})
    const waiting = inLine(line).map(({ sessionID }) => sessionID)
    const words = [...limits.map(({ text }) => text), ...(waiting.length > 0 ? [`${waiting.length} waiting`] : [])]
    if (words.length === 0) return []
    const name = nameOf({ providerID: account.providerID, id })
    return { name, limits, active: line.filter(holdsSlot).length, waiting, text: `${name}: ${words.join(", ")}` }
  })
}

export function placeOf(id: string, pool: Request, account: Account, tickets: Ticket<Request>[], now: number): Place {
  const line = tickets.filter((ticket) => ticket.pool.key === pool.key)
  const [active, waiting] = [line.filter(holdsSlot).length, inLine(line)]
  const atOnce = describe(knownOf(account, pool.model), pool.told).find((found) => found.atOnce)?.atOnce
  // With none running, this is what rates and stated waits alone demand.
  const first = waiting[0]?.pool ?? pool
  const firstMs = Math.min(opening(account, first, entryOf(id, first, [], now)) - now, LONGEST_WAIT_MS)
  // It errs on the short side, since a wait that turns out too long is still cut off.
  const ahead = waiting.findIndex(({ sessionID }) => sessionID === id) - (atOnce ?? 0)
  return {
    is: "queued",
    provider: true,
    active,
    limit: atOnce ?? active,
    expectedMs: Math.max(firstMs, ahead * gapMs(account, pool.model, now)),
    advancedAt: account.answeredAt,
  }
}

/** The mean time between the model's requests of late, or 0 until the line has run for long enough to tell. */
function gapMs({ log }: Account, model: string, now: number): number {
  const taken = log.filter((sent) => sent.model === model && !sent.refused && now - sent.at < 3 * MINUTE)
  const spanMs = (taken.at(-1)?.at ?? 0) - (taken[0]?.at ?? 0)
  return spanMs < MINUTE / 2 ? 0 : spanMs / taken.length
}
