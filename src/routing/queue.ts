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
  /** Between requests. With `trial` the slot may be lent early, to learn whether the server keeps caches. */
  | { state: "idle"; since: number; lendAt: number; trial: boolean }
)

export type Grant = { to: Ticket; lenders: Ticket[] }

export type Rules = { limit(server: string): number; mayTry(server: string, started: boolean): boolean }

export const holdsSlot = (ticket: Ticket): boolean => ticket.state !== "queued" && ticket.state !== "away"

export const inLine = (tickets: Ticket[]): Ticket[] =>
  tickets
    .filter((ticket) => ticket.state === "queued")
    .sort((a, b) => Number(b.started) - Number(a.started) || a.order - b.order)

/** A `since` in the future means that the clock was set back. */
export const isDue = (ticket: Ticket, now: number): boolean =>
  ticket.state === "idle" && (ticket.delegating === true || now >= ticket.lendAt || now < ticket.since)

/** The first waiter that can have a slot now, and the idle holders who give theirs up for it. */
export function nextGrant(tickets: Ticket[], now: number, rules: Rules): Grant | undefined {
  const holders = tickets.filter(holdsSlot)
  const due = holders.filter((holder) => isDue(holder, now))
  const early = holders.filter((holder) => holder.state === "idle" && holder.trial)
  const blocked = new Set<string>()
  for (const waiter of inLine(tickets)) {
    const { key, limit, server } = waiter.pool
    const need = `${key} ${limit} ${server}`
    if (blocked.has(need)) continue
    const lendable = [...due, ...early.filter((holder) => rules.mayTry(holder.pool.server, waiter.started))]
    const lenders = new Set<Ticket>()
    const makeRoom = (most: number, counts: (ticket: Ticket) => boolean): boolean => {
      const full = (): boolean => holders.filter((holder) => counts(holder) && !lenders.has(holder)).length >= most
      for (const holder of lendable) if (counts(holder) && full()) lenders.add(holder)
      return !full()
    }
    if (
      makeRoom(rules.limit(server), (ticket) => ticket.pool.server === server) &&
      makeRoom(limit, (ticket) => ticket.pool.key === key)
    )
      return { to: waiter, lenders: [...lenders] }
    blocked.add(need)
  }
  return undefined
}
