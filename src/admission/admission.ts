import { type Model, serverOf } from "../core/catalog"
import { isLocal } from "../core/locality"
import type { Failure } from "../failure/failure"
import { nameOf } from "../options/ref"
import type { Options } from "../options/schema"
import type { Store } from "../state/store"
import type { Clock } from "../support/clock"
import type { Usage } from "../wire/protocols"
import { Discovery } from "./discovery"
import { type Cache, Lending } from "./lending"
import { holdsSlot, inLine, type Pool } from "./line"
import { Servers } from "./servers"
import { Slots } from "./slots"

/** With `"cap": "off"` subagents still hold slots, so that other projects' caps count them. */
const UNLIMITED = 1e9

/** A session's wish to send a request to a model. */
export type Claim = {
  sessionID: string
  /** Absent for a main session. */
  parentID?: string
  model: Model
  options: Options
  /** An estimate of the request's size. It walks the history, so ask only where it matters. */
  tokens(): number
}

/** The right to send one request. The engine reports on it what becomes of that request. */
export type Permit = {
  is: "permit"
  /** The reply's first content has come. */
  content(): void
  /** Returns true if the failure means that the server is full, and the request should join the line again. */
  refused(failure: Failure): boolean
  /** Called once. It has the usage only if the reply was whole. */
  release(usage?: Usage): void
}

/** A place in a line, which the session keeps until it has a permit or leaves. */
export type Place = { is: "queued"; active: number; limit: number }

/** A limit in use, with the sessions that hold its slots and those that wait, in order. */
export type Line = { key: string; limit: number; active: number; waiting: string[] }

/** Who may send now, on the whole machine. */
export class Admission {
  readonly servers: Servers
  readonly slots: Slots
  readonly #lending: Lending
  readonly #discovery: Discovery
  readonly #caches = new Map<string, Cache>()
  /** The sessions whose slots were lent since their last request. */
  readonly #lent = new Set<string>()

  constructor(
    readonly store: Store,
    readonly clock: Clock,
  ) {
    this.servers = new Servers(store, clock)
    this.slots = new Slots(store, clock, this.servers)
    this.#lending = new Lending(this.servers)
    this.#discovery = new Discovery(clock)
  }

  /** Asks the model's server for its limit, where that is needed. Call it before the other methods. */
  async prepare({ parentID, model, options }: Claim): Promise<void> {
    if (parentID && options.cap === "auto" && isLocal(model, options) && !ownKey(model, options))
      await this.#discovery.learn(model)
  }

  isLimited(claim: Claim): boolean {
    return (this.#poolOf(claim)?.limit ?? UNLIMITED) < UNLIMITED
  }

  /** Whether a newcomer could send at once. */
  hasRoom(claim: Claim): boolean {
    const pool = this.#poolOf(claim)
    return !pool || this.slots.hasRoom(pool)
  }

  /** Promises a slot to a subagent that starts. If there is none, it gives the line that the subagent would join. */
  reserve(claim: Claim, parentWaits: boolean): Place | undefined {
    const { sessionID, parentID = "" } = claim
    const pool = this.#poolOf(claim)
    const promised = !pool || this.slots.admit(sessionID, pool, { id: parentID, waits: parentWaits })
    if (parentWaits) this.slots.delegate(parentID)
    return promised ? undefined : this.#place(pool)
  }

  /** Never waits. A session that is given a place asks again once `isQueued` is false. */
  acquire(claim: Claim): Permit | Place {
    const { sessionID } = claim
    const pool = this.#poolOf(claim)
    if (!pool) {
      this.leave(sessionID)
      return { is: "permit", content() {}, refused: () => false, release() {} }
    }
    const cache = this.#caches.get(sessionID)
    const state = this.slots.ticket(sessionID)?.state
    if (cache && (state === "idle" || state === "away")) this.#lending.paused(cache, this.clock.uptime())
    if (state === "away") this.#lent.add(sessionID)
    return this.slots.take(sessionID, pool) ? this.#permit(sessionID, pool) : this.#place(pool)
  }

  /** Cheap, since every waiter asks after every change. */
  isQueued(sessionID: string): boolean {
    return this.slots.isQueued(sessionID)
  }

  /** Gives up the session's slot or its place in line. */
  leave(sessionID: string): void {
    this.#caches.delete(sessionID)
    this.#lent.delete(sessionID)
    this.slots.free(sessionID)
  }

  /** Applies what time has changed. The engine calls it every few milliseconds while anything waits. */
  tick(): void {
    this.slots.tick()
  }

  /** For the views. It writes nothing. */
  lines(): Line[] {
    return [...Map.groupBy(this.slots.tickets(), ({ pool }) => pool.key)].map(([key, tickets]) => ({
      key,
      limit: Math.max(...tickets.map(({ pool }) => pool.limit)),
      active: tickets.filter(holdsSlot).length,
      waiting: inLine(tickets).map(({ sessionID }) => sessionID),
    }))
  }

  #place({ key, limit }: Pool): Place {
    return { is: "queued", active: this.slots.holders((pool) => pool.key === key), limit }
  }

  #permit(sessionID: string, pool: Pool): Permit {
    const { clock, servers, slots } = this
    const [sentAt, serverLimit, afterLoan] = [clock.uptime(), servers.limit(pool.server), this.#lent.delete(sessionID)]
    let firstContentMs = 0
    return {
      is: "permit",
      content() {
        firstContentMs = clock.uptime() - sentAt
      },
      // llama.cpp's slots may share one context. A subagent that is alone on the server has an ordinary overflow.
      refused: ({ sharedContext }) =>
        sharedContext &&
        this.store.transaction(() => {
          const running = slots.holders(({ server }) => server === pool.server)
          // Those that failed together lower the limit once.
          const lowered = servers.limit(pool.server) < serverLimit
          if (!lowered && running < 2) return false
          if (!lowered) servers.lower(pool.server, running - 1)
          slots.yield(sessionID)
          return true
        }),
      release: (usage) => {
        const now = clock.uptime()
        const before = this.#caches.get(sessionID)
        const timing = usage && { firstContentMs, totalMs: now - sentAt, usage, afterLoan }
        const cache = timing ? this.#lending.answered(pool.server, before, timing, now) : before
        if (cache) this.#caches.set(sessionID, cache)
        slots.rest(sessionID, cache ? this.#lending.loan(cache) : { lendMs: 0, trial: false })
      },
    }
  }

  /** Main sessions, and cloud models without a cap, count in no pool. */
  #poolOf({ parentID, model, options }: Claim): Pool | undefined {
    if (!parentID) return undefined
    const { caps, cap } = options
    const server = serverOf(model)
    const own = ownKey(model, options)
    if (own) return { key: `caps:${own}`, limit: caps[own] ?? 1, server }
    if (!isLocal(model, options)) return undefined
    if (cap !== "auto") return { key: "local", limit: cap === "off" ? UNLIMITED : cap, server }
    const { limit, perModel } = this.#discovery.capacity(model)
    return { key: `auto:${server}${perModel ? `/${model.apiID}` : ""}`, limit, server }
  }
}

const ownKey = (model: Model, { caps }: Options): string | undefined =>
  [nameOf(model), model.providerID].map((key) => key.toLowerCase()).find((key) => Object.hasOwn(caps, key))
