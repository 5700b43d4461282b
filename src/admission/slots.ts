import { RENEW_MS } from "../state/leases"
import type { Store, Table } from "../state/store"
import type { Clock } from "../support/clock"
import {
  afterGrant,
  holdsSlot,
  isDue,
  needOf,
  nextGrant,
  type Pool,
  reaches,
  type Source,
  type Standing,
  type Ticket,
} from "./line"

const PROMISE_MS = 30_000
/** Asking whether a process lives opens a file, so a yes is believed for this long. */
const ALIVE_MS = 250

export type Loan = { lendMs: number; trial: boolean }

/**
 * One table of tickets, shared by the machine's processes. Whoever changes it also hands out what that has freed.
 * While the state file is briefly out of reach nobody gets a slot. In longer trouble a process counts only its own.
 */
export class Slots<P extends Pool = Pool> {
  readonly #table: Table<Ticket<P>>
  /** This process's requests in flight. They count even if their tickets are lost. */
  readonly #sending = new Map<string, Ticket<P>>()
  #living = { owners: new Set<string>(), at: 0 }
  #stopWatching?: () => void

  constructor(
    readonly store: Store,
    readonly clock: Clock,
    readonly source: Source<P>,
    table = "tickets",
  ) {
    this.#table = store.table(table, 100_000)
  }

  ticket(id: string): Ticket<P> | undefined {
    return this.#table.get(id)
  }

  /** Those that count. */
  tickets(): Ticket<P>[] {
    const tickets = this.#table.values()
    if (this.#alone) return tickets.filter((ticket) => this.#isOurs(ticket) && !this.#isStale(ticket))
    const owners = new Set(tickets.map(({ owner }) => owner))
    const gone = [...owners].filter((owner) => !this.#lives(owner))
    return tickets.filter((ticket) => !gone.includes(ticket.owner) && !this.#isStale(ticket))
  }

  holders(where: (pool: P) => boolean): number {
    return this.tickets().filter((ticket) => holdsSlot(ticket) && where(ticket.pool)).length
  }

  /** Whether `take` would fail again. Cheap, since every waiter asks after every change. */
  isQueued(id: string): boolean {
    const state = this.ticket(id)?.state
    return state === "queued" || (state !== undefined && this.store.backend.sharing() === "paused")
  }

  /** Whether a newcomer would find a slot free. */
  hasRoom(pool: P): boolean {
    const newcomer = { sessionID: "", owner: "", pool, order: Infinity, started: false, state: "queued" } as const
    return reaches(newcomer, this.tickets(), this.source, this.clock.now())
  }

  /** Promises a slot to a subagent that starts: a free one, or one that its parent can lend. */
  admit(id: string, pool: P, parent?: { id: string; waits: boolean }): boolean {
    const admitted = this.#decide(() => {
      const own = this.ticket(id)
      if (own?.pool.key === pool.key && holdsSlot(own)) return true
      this.#sending.delete(id)
      this.#table.remove(id)
      if (parent?.waits) this.#markDelegating(parent.id)
      const place = this.hasRoom(pool) ? {} : parent && this.#inherit(parent.id, parent.waits, pool)
      if (place || own) this.#put({ ...this.#standing(id, pool, own), ...place, state: "queued" })
      return place !== undefined
    })
    // Trouble with the state file is no reason to send work elsewhere.
    return admitted ?? this.hasRoom(pool)
  }

  /** Takes a slot for one request, or keeps a place in line. */
  take(id: string, pool: P): boolean {
    const held = (): boolean => {
      const ticket = this.ticket(id)
      if (!ticket || !holdsSlot(ticket) || (ticket.uncounted && !this.#alone)) return false
      const same = (["key", "server", "model"] as const).every((field) => ticket.pool[field] === pool[field])
      return (
        same && (ticket.state !== "idle" || (this.source.keeps?.(ticket, this.tickets(), this.clock.now()) ?? true))
      )
    }
    const join = (): void => {
      const ticket = this.ticket(id)
      const waits = ticket?.state === "queued" && this.#isOurs(ticket) && needOf(ticket.pool) === needOf(pool)
      if (!held() && !waits) this.#put({ ...this.#standing(id, pool), state: "queued" })
    }
    const taken = this.#decide(() => {
      join()
      if (!held()) this.#serve()
      if (!held()) return null
      const uncounted = this.#alone || undefined
      const [ticket, now] = [this.ticket(id), this.clock.now()]
      const resumedAt = ticket?.state === "idle" && !isDue(ticket, now) ? now : undefined
      return this.#put({ ...this.#standing(id, pool), started: true, state: "busy", resumedAt, uncounted })
    }, join)
    if (taken) this.#sending.set(id, taken)
    else this.#sending.delete(id)
    this.#watch()
    return Boolean(taken)
  }

  /** Counts a request that is in flight already, even past the limit. */
  adopt(id: string, pool: P): void {
    this.store.transaction(() => {
      this.#sending.set(id, this.#put({ ...this.#standing(id, pool), started: true, state: "busy" }))
    })
    this.#watch()
  }

  /** The request has ended. The slot stays with its holder for the time that `loan` gives. */
  rest(id: string, { lendMs, trial }: Loan): void {
    const since = this.clock.now()
    const idle = { state: "idle", since, lendAt: since + lendMs, trial } as const
    this.#sending.delete(id)
    this.#update(id, (ticket) => (ticket.state === "busy" ? { ...ticket, ...idle } : ticket))
  }

  /** The holder waits for a subagent of its own, so its slot may be lent as soon as its request has ended. */
  delegate(id: string): void {
    this.#update(id, (ticket) => ({ ...ticket, delegating: true }))
  }

  /** Gives the slot up but stays ahead of those who have not started. With `queued` it is in line again at once. */
  yield(id: string, state: "away" | "queued" = "away"): void {
    this.#sending.delete(id)
    this.#update(id, (ticket) => ({ ...this.#standing(id, ticket.pool), state }))
  }

  /** Gives up a slot or a place in line. */
  free(id: string): void {
    this.#sending.delete(id)
    this.#update(id, () => undefined)
  }

  /** Applies what time or another process's end has changed. It writes only when there is something to do. */
  tick(): void {
    const tickets = this.tickets()
    const expired = !this.#alone && tickets.length < this.#table.values().length
    if (this.store.backend.sharing() === "paused") return
    if (expired || nextGrant(tickets, this.source, this.clock.now())) this.#decide(() => true)
  }

  get #alone(): boolean {
    return this.store.backend.sharing() === "off"
  }

  /** Runs `work`, which may give slots, unless that is unsafe now. Then `otherwise` runs, and there is no result. */
  #decide<Result>(work: () => Result, otherwise?: () => void): Result | undefined {
    const { store } = this
    const whole = (): Result => {
      this.#dropExpiredLeases()
      this.#restoreLost()
      const result = work()
      this.#serve()
      return result
    }
    const result = store.attempt(whole)
    if (result !== undefined) return result
    if (this.#alone) return store.transaction(whole)
    return otherwise && void store.transaction(otherwise)
  }

  /** A change to one's own ticket that gives no slot, and so may be saved late. */
  #update(id: string, change: (ticket: Ticket<P>) => Ticket<P> | undefined): void {
    const apply = (): true => {
      const ticket = this.ticket(id)
      const changed = ticket && change(ticket)
      if (changed) this.#put(changed)
      else this.#table.remove(id)
      return true
    }
    if (this.ticket(id)) this.#decide(apply, apply)
    this.#watch()
  }

  #serve(): void {
    for (;;) {
      const now = this.clock.now()
      const grant = nextGrant(this.tickets(), this.source, now)
      if (!grant) return
      this.source.granted?.(grant)
      for (const ticket of afterGrant(grant, now)) this.#put(this.#alone ? { ...ticket, uncounted: true } : ticket)
    }
  }

  /** The place that a subagent takes over from its parent, whose slot it then gets. */
  #inherit(parentID: string, waits: boolean, pool: P): Partial<Standing<P>> | undefined {
    const parent = this.ticket(parentID)
    if (!parent || !holdsSlot(parent) || !(waits || isDue(parent, this.clock.now()))) return undefined
    const tickets = this.tickets()
    const place = { order: parent.order, started: true }
    const heir = { ...parent, pool, state: "queued" } as const
    if (!this.source.limits(heir, tickets).some(({ counts, most }) => most < Infinity && counts(parent)))
      return undefined
    // A waiter in the parent's place shows that this slot is spoken for.
    if (tickets.some(({ state, order }) => state === "queued" && order === parent.order)) return undefined
    this.#markDelegating(parentID)
    return place
  }

  #markDelegating(id: string): void {
    const ticket = this.ticket(id)
    if (ticket) this.#put({ ...ticket, delegating: true })
  }

  #dropExpiredLeases(): void {
    if (this.#alone) return
    const counted = new Set(this.tickets())
    for (const ticket of this.#table.values()) if (!counted.has(ticket)) this.#table.remove(ticket.sessionID)
  }

  /** Tickets are lost with a deleted state file, and dropped while their process is suspended. */
  #restoreLost(): void {
    for (const [id, ticket] of this.#sending) if (!this.ticket(id)) this.#put({ ...ticket, uncounted: true })
  }

  #watch(): void {
    if (this.#sending.size === 0 || this.store.backend.closed) {
      this.#stopWatching?.()
      this.#stopWatching = undefined
      return
    }
    this.#stopWatching ??= this.clock.after(RENEW_MS, () => {
      this.#stopWatching = undefined
      this.#watch()
      this.store.refresh()
      this.#restoreLost()
    })
  }

  #lives(owner: string): boolean {
    if (this.clock.uptime() - this.#living.at > ALIVE_MS) this.#living = { owners: new Set(), at: this.clock.uptime() }
    if (!this.#living.owners.has(owner) && !this.store.backend.alive(owner)) return false
    this.#living.owners.add(owner)
    return true
  }

  #isOurs(ticket: Ticket): boolean {
    return ticket.owner === this.store.backend.owner()
  }

  /** A promise that was not taken up. */
  #isStale(ticket: Ticket): boolean {
    return ticket.state === "promised" && Math.abs(this.clock.now() - ticket.since) > PROMISE_MS
  }

  #standing(id: string, pool: P, known = this.ticket(id)): Standing<P> {
    const last = (): number => this.#table.values().reduce((most, { order }) => Math.max(most, order), 0)
    // Lenders are served as they come back, so that the last to start are not also left to finish alone.
    const order = known && known.state !== "away" ? known.order : last() + 1
    const started = known?.started === true && known.pool.key === pool.key
    const joinedAt = known?.joinedAt ?? this.clock.now()
    return { sessionID: id, owner: this.store.backend.owner(), pool, order, joinedAt, started }
  }

  #put(ticket: Ticket<P>): Ticket<P> {
    this.#table.put(ticket.sessionID, ticket)
    return ticket
  }
}
