import type { Clock } from "../../support/clock"
import { type Grant, holdsSlot, isDue, type Limit, type Source } from "../line"
import type { Discovery } from "./discovery"
import { QUICK_MS } from "./lending"
import { competes, type LocalPool, type LocalTicket, limitOf, MAIN, UNLIMITED } from "./pools"
import type { Report } from "./server-kinds"
import type { Servers } from "./servers"
import type { Swaps } from "./swaps"

/** By then a request has reached its server. */
const ARRIVAL_MS = 40

/** The source of subagents' limits: the options, what a server says, and what the machine has learnt of it. */
export class LocalLimits implements Source<LocalPool> {
  constructor(
    readonly clock: Clock,
    readonly discovery: Discovery,
    readonly servers: Servers,
    readonly swaps: Swaps,
  ) {}

  of(pool: LocalPool): number {
    return limitOf(pool, this.reportOn(pool))
  }

  /** The report that this pool's limit follows. */
  reportOn({ server, reported }: LocalPool): Report | undefined {
    return reported && this.discovery.report(server, reported.name)
  }

  limits({ pool, started }: LocalTicket): Limit<LocalPool>[] {
    const now = this.clock.now()
    const lends = (holder: LocalTicket): boolean => isDue(holder, now) || this.#joinsTrial(holder, started, now)
    const onServer = (holder: LocalTicket): boolean => holder.pool.server === pool.server && holder.pool.key !== MAIN
    return [
      { most: this.servers.limit(pool.server), counts: onServer, lends },
      { most: this.of(pool), counts: (holder) => competes(pool, holder.pool), lends },
    ]
  }

  admits(waiter: LocalTicket, tickets: LocalTicket[], now: number): boolean {
    return !this.#wouldTakeWarmSlot(waiter, tickets, now) && this.swaps.admits(waiter, tickets, now)
  }

  keeps(holder: LocalTicket, tickets: LocalTicket[], now: number): boolean {
    return this.swaps.keeps(holder, tickets, now)
  }

  /** Where no cache is ever lost, favouring some would leave the last subagents' tools no work to overlap with. */
  favoursStarted(tickets: LocalTicket[]): boolean {
    const waiters = [...new Map(tickets.filter((t) => t.state === "queued").map((t) => [t.pool.server, t])).values()]
    return waiters.some((t) => !this.servers.keepsEveryCache(t.pool.server) || this.swaps.isContested(t, tickets))
  }

  granted({ to, lenders }: Grant<LocalPool>): void {
    for (const lender of lenders) if (!isDue(lender, this.clock.now())) this.servers.tried(lender.pool.server)
    this.swaps.granted(to)
  }

  /**
   * The server gives a new prompt any idle slot, even one whose subagent is about to come back. So the waiter lets a
   * quick tool end first. Someone who only asks for room has not joined, and is not held up.
   */
  #wouldTakeWarmSlot({ pool, joinedAt }: LocalTicket, tickets: LocalTicket[], now: number): boolean {
    const limit = this.of(pool)
    if (!pool.reported || !joinedAt || limit === UNLIMITED || this.servers.keepsEveryCache(pool.server)) return false
    const holders = tickets.filter((ticket) => holdsSlot(ticket) && competes(pool, ticket.pool))
    const returning = holders.filter((holder) =>
      holder.state === "busy"
        ? Math.abs(now - (holder.resumedAt ?? 0)) < ARRIVAL_MS
        : holder.state === "idle" && !isDue(holder, now) && now - holder.since < QUICK_MS,
    )
    // Where there is no room, one of them is the lender.
    return returning.length > Number(holders.length >= limit)
  }

  /**
   * One early loan tests whether a server keeps caches. Only the lender's next request shows it, so the lender may come
   * back early too, at the cost of a second cache. A quick tool is interrupted only for the first loan, and only where
   * the limit is the server's own: a cap that the user gave stays sticky.
   */
  #joinsTrial(holder: LocalTicket, waiterStarted: boolean, now: number): boolean {
    if (holder.state !== "idle" || !this.servers.isUntested(holder.pool.server)) return false
    const loans = this.servers.trials(holder.pool.server)
    const idleMs = now - holder.since
    if (loans > 0) return loans === 1 && waiterStarted && idleMs > QUICK_MS
    const slow = idleMs > Math.max(QUICK_MS, (holder.lendAt - holder.since) / 2)
    return holder.trial && (slow || this.reportOn(holder.pool) !== undefined)
  }
}
