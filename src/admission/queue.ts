/** The subagents that one limit counts. */
export type Pool = { key: string; limit: number; server: string }

/** A subagent's standing at the gate. */
export type Ticket = {
  sessionID: string
  owner: string
  pool: Pool
  order: number
  /** It has sent a request, or takes over from a parent that has. */
  started: boolean
  /** It waits for a subagent of its own. */
  delegating?: boolean
} & (
  | { state: "queued" }
  /** Its slot was lent while it was idle. */
  | { state: "away" }
  | { state: "promised"; since: number }
  | { state: "busy" }
  /** Between requests. With `trial` a lender may have the slot early, to show whether the server keeps caches. */
  | { state: "idle"; since: number; lendAt: number; trial: boolean }
)

export type Grant = { to: Ticket; lenders: Ticket[] }

export type Rules = { limit(server: string): number; mayTry(server: string): boolean }

export const holdsSlot = (ticket: Ticket): boolean => ticket.state !== "queued" && ticket.state !== "away"

const byPlace = (a: Ticket, b: Ticket): number => Number(b.started) - Number(a.started) || a.order - b.order

export const inLine = (tickets: Ticket[]): Ticket[] =>
  tickets.filter((ticket) => ticket.state === "queued").sort(byPlace)

/** A `since` in the future means that the clock was set back. */
export const isDue = (ticket: Ticket, now: number): boolean =>
  ticket.state === "idle" && (ticket.delegating === true || now >= ticket.lendAt || now < ticket.since)

export const needOf = ({ key, limit, server }: Pool): string => `${key} ${limit} ${server}`

/** The tickets, indexed so that handing out a slot takes no longer for a long line. */
export class Queue {
  readonly holders = new Set<Ticket>()
  lastOrder = 0
  /** Waiters with the same need, in order. Only the first of them can be next. */
  readonly #lines = new Map<string, Ticket[]>()
  readonly #wanting = { key: new Map<string, number>(), server: new Map<string, number>() }

  constructor(tickets: Ticket[]) {
    for (const ticket of tickets) this.add(ticket)
  }

  add(ticket: Ticket): void {
    this.lastOrder = Math.max(this.lastOrder, ticket.order)
    this.#count(ticket, 1)
    if (holdsSlot(ticket)) this.holders.add(ticket)
    if (ticket.state !== "queued") return
    const line = this.#lines.get(needOf(ticket.pool)) ?? []
    this.#lines.set(needOf(ticket.pool), line)
    line.splice(placeIn(line, ticket), 0, ticket)
  }

  remove(ticket: Ticket): void {
    this.#count(ticket, -1)
    this.holders.delete(ticket)
    const line = ticket.state === "queued" && this.#lines.get(needOf(ticket.pool))
    if (!line) return
    line.splice(line.indexOf(ticket, placeIn(line, ticket)), 1)
    if (line.length === 0) this.#lines.delete(needOf(ticket.pool))
  }

  /** How many hold or wait for a slot in this pool, or on its server. */
  wanting(pool: Pool, by: "key" | "server"): number {
    return this.#wanting[by].get(pool[by]) ?? 0
  }

  /** Whether a waiter has taken over this holder's place. */
  hasHeir(holder: Ticket): boolean {
    const heir = { ...holder, started: true }
    return [...this.#lines.values()].some((line) => line[placeIn(line, heir)]?.order === holder.order)
  }

  /** The first waiter that can have a slot now, and the idle holders who give theirs up for it. */
  nextGrant(now: number, rules: Rules): Grant | undefined {
    const firsts = [...this.#lines.values()].flatMap((line) => line.slice(0, 1))
    for (const waiter of firsts.sort(byPlace)) {
      const lenders = this.#lendersFor(waiter, now, rules)
      if (lenders) return { to: waiter, lenders }
    }
    return undefined
  }

  #lendersFor({ pool, started }: Ticket, now: number, rules: Rules): Ticket[] | undefined {
    const holders = [...this.holders]
    const due = holders.filter((holder) => isDue(holder, now))
    const early = holders.filter((holder) => started && isOnOffer(holder) && rules.mayTry(holder.pool.server))
    const lenders = new Set<Ticket>()
    const makeRoom = (most: number, by: "key" | "server"): boolean => {
      const counts = (ticket: Ticket): boolean => ticket.pool[by] === pool[by]
      const full = (): boolean => holders.filter((holder) => counts(holder) && !lenders.has(holder)).length >= most
      for (const holder of [...due, ...early]) if (counts(holder) && full()) lenders.add(holder)
      return !full()
    }
    return makeRoom(rules.limit(pool.server), "server") && makeRoom(pool.limit, "key") ? [...lenders] : undefined
  }

  #count({ state, pool }: Ticket, change: number): void {
    if (state === "away") return
    for (const by of ["key", "server"] as const) {
      const count = this.wanting(pool, by) + change
      if (count > 0) this.#wanting[by].set(pool[by], count)
      else this.#wanting[by].delete(pool[by])
    }
  }
}

const isOnOffer = (ticket: Ticket): boolean => ticket.state === "idle" && ticket.trial

/** The index of the first waiter who is not ahead of `ticket`. */
function placeIn(line: Ticket[], ticket: Ticket): number {
  let [low, high] = [0, line.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (byPlace(line[middle] as Ticket, ticket) < 0) low = middle + 1
    else high = middle
  }
  return low
}
