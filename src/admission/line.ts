/** What a ticket asks for. A source of limits may add whatever else it needs to know. */
export type Pool = {
  key: string
  limit: number
  server: string
  /** The server's name for the model, where each of its models has slots of its own. */
  model?: string
  /** The highest is served first. The default is 0. */
  priority?: number
}

/** A place in line, or a slot. */
export type Ticket<P extends Pool = Pool> = Standing<P> & {
  /** It waits for a subagent of its own. */
  delegating?: boolean
  /** The other processes did not count this slot when it was given, so it has to be asked for again. */
  uncounted?: boolean
} & (
    | { state: "queued" }
    /** Its slot was lent while it was idle, as it has been `since`. */
    | { state: "away"; since?: number }
    | { state: "promised"; since: number }
    /** `resumedAt` is set if it came back before its loan was due. */
    | { state: "busy"; resumedAt?: number }
    /** Between requests. With `trial` a lender may have the slot early, to show whether the server keeps caches. */
    | { state: "idle"; since: number; lendAt: number; trial: boolean }
  )

export type Standing<P extends Pool> = {
  /** Any name that is unique on the machine. */
  sessionID: string
  owner: string
  pool: P
  order: number
  /** When it first joined the line. */
  joinedAt?: number
  /** It has sent a request, or takes over from a parent that has. */
  started: boolean
}

/** A waiter has room while fewer than `most` of the holders count. */
export type Limit<P extends Pool> = {
  most: number
  counts(holder: Ticket<P>): boolean
  /** Whether this holder gives its slot up to make room. By default it does once its loan is due. */
  lends?(holder: Ticket<P>): boolean
}

export type Grant<P extends Pool> = { to: Ticket<P>; lenders: Ticket<P>[] }

/** Where a line's limits come from. Any process may serve any waiter, so a source reads only tickets and the store. */
export type Source<P extends Pool> = {
  limits(waiter: Ticket<P>, tickets: Ticket<P>[]): Limit<P>[]
  /** False keeps the waiter in line whatever room there is, as a rate does. Time alone may change the answer. */
  admits?(waiter: Ticket<P>, tickets: Ticket<P>[], now: number): boolean
  /** False sends an idle holder back to the line when it next asks. */
  keeps?(holder: Ticket<P>, tickets: Ticket<P>[], now: number): boolean
  /** Whether those who have started go ahead of those who have not. By default they do. */
  favoursStarted?(tickets: Ticket<P>[]): boolean
  /** Runs in the transaction that gives the slot, so what it writes holds for the next waiter. */
  granted?(grant: Grant<P>): void
}

export const holdsSlot = (ticket: Ticket): boolean => ticket.state !== "queued" && ticket.state !== "away"

export function inLine<P extends Pool>(tickets: Ticket<P>[], source?: Source<P>): Ticket<P>[] {
  const favour = Number(source?.favoursStarted?.(tickets) ?? true)
  const byPlace = (a: Ticket, b: Ticket): number =>
    (b.pool.priority ?? 0) - (a.pool.priority ?? 0) || favour * (+b.started - +a.started) || a.order - b.order
  return tickets.filter((ticket) => ticket.state === "queued").sort(byPlace)
}

/** A `since` in the future means that the clock was set back. */
export const isDue = (ticket: Ticket, now: number): boolean =>
  ticket.state === "idle" && (ticket.delegating === true || now >= ticket.lendAt || now < ticket.since)

/** Waiters with the same need never overtake each other. */
export const needOf = ({ key, limit, server, model }: Pool): string => `${key} ${limit} ${server} ${model}`

/** The first waiter that can have a slot now, and the idle holders who give theirs up for it. */
export function nextGrant<P extends Pool>(tickets: Ticket<P>[], source: Source<P>, now: number): Grant<P> | undefined {
  const holders = tickets.filter(holdsSlot).sort((a, b) => Number(isDue(b, now)) - Number(isDue(a, now)))
  const refused = new Set<string>()
  for (const waiter of inLine(tickets, source)) {
    if (refused.has(needOf(waiter.pool))) continue
    const admitted = source.admits?.(waiter, tickets, now) ?? true
    const lenders = admitted && lendersFor(source.limits(waiter, tickets), holders, now)
    if (lenders) return { to: waiter, lenders }
    refused.add(needOf(waiter.pool))
  }
  return undefined
}

function lendersFor<P extends Pool>(limits: Limit<P>[], holders: Ticket<P>[], now: number): Ticket<P>[] | undefined {
  const lenders: Ticket<P>[] = []
  for (const { most, counts, lends = (holder: Ticket) => isDue(holder, now) } of limits) {
    const counted = holders.filter((holder) => counts(holder) && !lenders.includes(holder))
    const needed = Math.max(0, counted.length + 1 - most)
    const willing = counted.filter(lends).slice(0, needed)
    if (willing.length < needed) return undefined
    lenders.push(...willing)
  }
  return lenders
}

/** The tickets that a grant changes, as they are afterwards. */
export const afterGrant = <P extends Pool>({ to, lenders }: Grant<P>, now: number): Ticket<P>[] => [
  ...lenders.map((lender): Ticket<P> => ({ ...lender, state: "away" })),
  { ...standingOf(to), state: "promised", since: now },
]

/** Whether serving the line would reach this newcomer, with a slot that nobody has to lend. */
export function reaches<P extends Pool>(
  newcomer: Ticket<P>,
  others: Ticket<P>[],
  source: Source<P>,
  now: number,
): boolean {
  let tickets = [...others, newcomer]
  for (;;) {
    const grant = nextGrant(tickets, source, now)
    if (!grant || grant.to === newcomer) return grant?.lenders.length === 0
    const changed = [grant.to, ...grant.lenders]
    tickets = [...tickets.filter((ticket) => !changed.includes(ticket)), ...afterGrant(grant, now)]
  }
}

function standingOf<P extends Pool>({ sessionID, owner, pool, order, joinedAt, started }: Ticket<P>): Standing<P> {
  return { sessionID, owner, pool, order, joinedAt, started }
}
