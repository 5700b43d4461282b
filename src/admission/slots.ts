import type { Store, Table } from "../state/store"
import type { Clock } from "../support/clock"
import { holdsSlot, isDue, needOf, type Pool, Queue, type Ticket } from "./queue"
import type { Servers } from "./servers"

const PROMISE_MS = 30_000
const ROLL_CALL_MS = 1000

export type Loan = { lendMs: number; trial: boolean }

/** The machine's slots. Each change is one transaction that also hands out whatever it freed. */
export class Slots {
  readonly #table: Table<Ticket>
  #lastRollCall = Number.NEGATIVE_INFINITY
  #indexed?: { revision: number; queue: Queue }

  constructor(
    readonly store: Store,
    readonly clock: Clock,
    readonly servers: Servers,
  ) {
    this.#table = store.table("tickets", 100_000)
  }

  ticket(sessionID: string): Ticket | undefined {
    return this.#table.get(sessionID)
  }

  tickets(): Ticket[] {
    return this.#table.values()
  }

  holders(where: (pool: Pool) => boolean): number {
    return [...this.#queue.holders].filter((ticket) => where(ticket.pool)).length
  }

  /** Whether a newcomer would find a slot free, with nobody ahead of it. */
  hasRoom(pool: Pool): boolean {
    const queue = this.#queue
    return queue.wanting(pool, "key") < pool.limit && queue.wanting(pool, "server") < this.servers.limit(pool.server)
  }

  /** Promises a slot to a subagent that starts: a free one, or one that its parent can lend. */
  admit(sessionID: string, pool: Pool, parent?: { id: string; waits: boolean }): boolean {
    return this.#change(() => {
      this.#settle()
      const own = this.ticket(sessionID)
      if (own?.pool.key === pool.key && holdsSlot(own)) return true
      if (this.hasRoom(pool)) {
        this.#put({ ...this.#base(sessionID, pool), state: "promised", since: this.clock.now() })
        return true
      }
      const lender = parent && this.ticket(parent.id)
      if (lender?.pool.key !== pool.key || !holdsSlot(lender)) return false
      if (!parent?.waits && !isDue(lender, this.clock.now())) return false
      // The heir takes its parent's place in line, which also shows that this slot is spoken for.
      if (this.#queue.hasHeir(lender)) return false
      this.#put({ ...lender, delegating: true })
      this.#put({ ...this.#base(sessionID, pool), order: lender.order, started: true, state: "queued" })
      return true
    })
  }

  /** Takes the subagent's slot for one request, or keeps its place in line. */
  take(sessionID: string, pool: Pool): boolean {
    return this.#change(() => {
      const held = (): boolean => {
        const ticket = this.ticket(sessionID)
        return ticket?.pool.key === pool.key && ticket.pool.server === pool.server && holdsSlot(ticket)
      }
      if (!held() && !this.#waits(sessionID, pool)) this.#put({ ...this.#base(sessionID, pool), state: "queued" })
      if (!held()) this.#settle()
      if (held()) this.#put({ ...this.#base(sessionID, pool), started: true, state: "busy" })
      return held()
    })
  }

  /** The request has ended. The slot stays with its holder for the time that `loan` gives. */
  rest(sessionID: string, { lendMs, trial }: Loan): void {
    const since = this.clock.now()
    const times = { since, lendAt: since + lendMs, trial }
    this.#update(sessionID, (ticket) => (ticket.state === "busy" ? { ...ticket, state: "idle", ...times } : ticket))
  }

  /** The holder waits for a subagent of its own, so its slot may be lent as soon as its request has ended. */
  delegate(sessionID: string): void {
    this.#update(sessionID, (ticket) => ({ ...ticket, delegating: true }))
  }

  /** Gives the slot up but stays ahead of those who have not started. */
  yield(sessionID: string): void {
    this.#update(sessionID, (ticket) => ({ ...this.#base(sessionID, ticket.pool), state: "away" }))
  }

  free(sessionID: string): void {
    if (this.ticket(sessionID)) this.#change(() => this.#write(sessionID, undefined))
  }

  /** Applies what time or another process's death has changed. It writes only when there is something to do. */
  tick(): void {
    this.#rollCall()
    if (this.#queue.nextGrant(this.clock.now(), this.servers)) this.#change(() => {})
  }

  /** Kept in step with our own writes, and built again after another process's. */
  get #queue(): Queue {
    const { revision } = this.#table
    if (this.#indexed?.revision !== revision) this.#indexed = { revision, queue: new Queue(this.tickets()) }
    return this.#indexed.queue
  }

  #waits(sessionID: string, pool: Pool): boolean {
    const ticket = this.ticket(sessionID)
    return (
      ticket?.state === "queued" && ticket.owner === this.store.backend.owner() && needOf(ticket.pool) === needOf(pool)
    )
  }

  #update(sessionID: string, change: (ticket: Ticket) => Ticket): void {
    if (!this.ticket(sessionID)) return
    this.#change(() => {
      const ticket = this.ticket(sessionID)
      if (ticket) this.#put(change(ticket))
    })
  }

  #change<Result>(work: () => Result): Result {
    return this.store.transaction(() => {
      const result = work()
      this.#settle()
      return result
    })
  }

  #settle(): void {
    this.#rollCall()
    const now = this.clock.now()
    for (;;) {
      const grant = this.#queue.nextGrant(now, this.servers)
      if (!grant) return
      for (const lender of grant.lenders) {
        if (!isDue(lender, now)) this.servers.tried(lender.pool.server)
        this.#put({ ...standing(lender), state: "away" })
      }
      this.#put({ ...standing(grant.to), state: "promised", since: now })
    }
  }

  /** Drops the tickets of dead processes, and promises that were not taken up. */
  #rollCall(): void {
    if (this.clock.uptime() - this.#lastRollCall < ROLL_CALL_MS) return
    this.#lastRollCall = this.clock.uptime()
    const owners = new Set(this.tickets().map((ticket) => ticket.owner))
    const dead = new Set([...owners].filter((owner) => !this.store.backend.alive(owner)))
    const expired = (ticket: Ticket): boolean =>
      dead.has(ticket.owner) || (ticket.state === "promised" && Math.abs(this.clock.now() - ticket.since) > PROMISE_MS)
    if (!this.tickets().some(expired)) return
    this.store.transaction(() => {
      for (const ticket of this.tickets().filter(expired)) this.#write(ticket.sessionID, undefined)
    })
  }

  #base(sessionID: string, pool: Pool): Standing {
    const known = this.ticket(sessionID)
    // Lenders are served as they come back, so that the last to start are not also left to finish alone.
    const order = known && known.state !== "away" ? known.order : this.#queue.lastOrder + 1
    const started = known?.started === true && known.pool.key === pool.key
    return { sessionID, owner: this.store.backend.owner(), pool, order, started }
  }

  #put(ticket: Ticket): void {
    this.#write(ticket.sessionID, ticket)
  }

  #write(sessionID: string, ticket: Ticket | undefined): void {
    const [queue, revision, before] = [this.#queue, this.#table.revision, this.ticket(sessionID)]
    if (ticket) this.#table.put(sessionID, ticket)
    else this.#table.remove(sessionID)
    if (before) queue.remove(before)
    if (ticket) queue.add(ticket)
    // A write that did anything more, such as dropping an old record, leaves the index to be built again.
    if (this.#table.revision === revision + 1) this.#indexed = { revision: revision + 1, queue }
  }
}

type Standing = Pick<Ticket, "sessionID" | "owner" | "pool" | "order" | "started">

const standing = ({ sessionID, owner, pool, order, started }: Ticket): Standing => ({
  sessionID,
  owner,
  pool,
  order,
  started,
})
