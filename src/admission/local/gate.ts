import { type Model, serverOf } from "../../core/catalog"
import type { Options } from "../../options/schema"
import type { Store } from "../../state/store"
import type { Clock } from "../../support/clock"
import type { Claim, Line, Permit, Place } from "../claim"
import { holdsSlot, inLine } from "../line"
import { Slots } from "../slots"
import { Discovery } from "./discovery"
import { type Cache, Lending } from "./lending"
import { LocalLimits } from "./limits"
import { competes, isAskable, type LocalPool, MAIN, poolOf, UNLIMITED } from "./pools"
import type { Fetch } from "./server-kinds"
import { Servers } from "./servers"
import { Swaps } from "./swaps"

/** Subagents' slots, which they keep between requests: on local servers, and wherever `caps` gives a limit. */
export class Gate {
  readonly servers: Servers
  readonly slots: Slots<LocalPool>
  readonly #swaps: Swaps
  readonly #discovery: Discovery
  readonly #limits: LocalLimits
  readonly #lending: Lending
  readonly #caches = new Map<string, Cache>()
  /** The sessions whose slots were lent since their last request. */
  readonly #lent = new Set<string>()

  constructor(
    readonly store: Store,
    readonly clock: Clock,
    fetch: Fetch,
  ) {
    this.servers = new Servers(store, clock)
    this.#swaps = new Swaps(store)
    this.#discovery = new Discovery(store, clock, fetch, {
      isQuiet: (model) => this.#isQuiet(model),
      heard: (server, loaded) => this.#swaps.heard(server, loaded),
    })
    this.#limits = new LocalLimits(clock, this.#discovery, this.servers, this.#swaps)
    this.#lending = new Lending(this.servers)
    this.slots = new Slots(store, clock, this.#limits)
  }

  /** A main session does not wait for the server's answer. */
  async prepare({ parentID, model, options }: Claim): Promise<void> {
    const learnt = isAskable(model, options) && this.#discovery.learn(model)
    if (parentID) await learnt
  }

  /** The context that the server really gives this model, if it has told and would not refuse a longer prompt. */
  contextOf(model: Model): number | undefined {
    return this.#discovery.report(serverOf(model), model.apiID)?.context
  }

  /** Settles once the latest question about this model is answered. */
  heardFrom(model: Model): Promise<unknown> | undefined {
    return this.#discovery.latest(model)
  }

  isLimited(claim: Claim): boolean {
    return (this.#poolOf(claim)?.limit ?? UNLIMITED) < UNLIMITED
  }

  hasRoom(claim: Claim): boolean {
    const pool = claim.parentID && this.#poolOf(claim)
    return !pool || this.slots.hasRoom(pool)
  }

  reserve(claim: Claim, parentWaits: boolean): Place | undefined {
    const { sessionID, parentID } = claim
    if (!parentID) return undefined
    const pool = this.#poolOf(claim)
    const admitted = !pool || this.slots.admit(sessionID, pool, { id: parentID, waits: parentWaits })
    if (parentWaits) this.slots.delegate(parentID)
    return admitted ? undefined : this.#place(pool)
  }

  acquire(claim: Claim): Permit | Place {
    const { sessionID, parentID } = claim
    const pool = this.#poolOf(claim)
    if (!pool) this.leave(sessionID)
    if (!pool || !parentID) return this.#freePermit(claim)
    const cache = this.#caches.get(sessionID)
    const state = this.slots.ticket(sessionID)?.state
    if (cache && (state === "idle" || state === "away")) this.#lending.paused(cache, this.clock.uptime())
    if (state === "away") this.#lent.add(sessionID)
    return this.slots.take(sessionID, pool) ? this.#permit(claim, pool) : this.#place(pool)
  }

  leave(sessionID: string): void {
    this.#caches.delete(sessionID)
    this.#lent.delete(sessionID)
    this.slots.free(sessionID)
  }

  lines(): Line[] {
    const tickets = this.slots.tickets().filter(({ pool }) => pool.key !== MAIN)
    const waiters = inLine(tickets, this.#limits)
    return [...Map.groupBy(tickets, ({ pool }) => pool.key)].map(([key, members]) => ({
      ...this.#emptyLine(
        key,
        members.map(({ pool }) => pool),
      ),
      active: members.filter(holdsSlot).length,
      waiting: waiters.filter(({ pool }) => pool.key === key).map(({ sessionID }) => sessionID),
    }))
  }

  /** The line that a subagent on each of these models would join, with nobody in it. */
  emptyLines(models: readonly Model[], options: Options): Line[] {
    return models.flatMap((model) => {
      const pool = poolOf(model, options, true, this.#discovery.report(serverOf(model), model.apiID))
      return pool ? this.#emptyLine(pool.key, [pool]) : []
    })
  }

  #emptyLine(key: string, pools: LocalPool[]): Line {
    const server = pools[0]?.server ?? ""
    const told = pools.some((pool) => this.#limits.reportOn(pool))
    return {
      key,
      limit: Math.max(...pools.map((pool) => this.#limits.of(pool))),
      active: 0,
      waiting: [],
      from: key.startsWith("caps:") ? "caps" : key === "local" ? "cap" : told ? "server" : "default",
      server,
      loaded: this.#swaps.loaded(server),
    }
  }

  #poolOf({ parentID, model, options }: Claim): LocalPool | undefined {
    return poolOf(model, options, parentID !== undefined, this.#discovery.report(serverOf(model), model.apiID))
  }

  #place(pool: LocalPool): Place {
    return { is: "queued", active: this.slots.holders((other) => competes(pool, other)), limit: pool.limit }
  }

  #permit(claim: Claim, pool: LocalPool): Permit {
    const { clock, servers, slots } = this
    const { sessionID } = claim
    const [sentAt, serverLimit, afterLoan] = [clock.uptime(), servers.limit(pool.server), this.#lent.delete(sessionID)]
    const noteLoad = this.#watchLoad(claim)
    let firstContentMs = 0
    return {
      is: "permit",
      content: () => {
        void noteLoad(false)
        // The requests that are in flight share one processor.
        const sharing = slots.tickets().filter((ticket) => ticket.state === "busy" && competes(pool, ticket.pool))
        firstContentMs = (clock.uptime() - sentAt) / Math.max(1, sharing.length)
      },
      // llama.cpp's slots may share one context. A subagent that is alone on the server has an ordinary overflow.
      refused: ({ sharedContext }) =>
        sharedContext &&
        this.store.transaction(() => {
          const running = slots.holders(({ server, key }) => server === pool.server && key !== MAIN)
          // Those that failed together lower the limit once.
          const lowered = servers.limit(pool.server) < serverLimit
          if (!lowered && running < 2) return false
          if (!lowered) servers.lower(pool.server, running - 1)
          slots.yield(sessionID)
          return true
        }),
      release: (usage) => {
        if (usage) void noteLoad(true)
        const now = clock.uptime()
        const before = this.#caches.get(sessionID)
        const timing = usage && { firstContentMs, usage, afterLoan }
        const cache = timing ? this.#lending.answered(pool.server, before, timing, now) : before
        if (cache) this.#caches.set(sessionID, cache)
        slots.rest(sessionID, cache ? this.#lending.loan(cache) : { lendMs: 0, trial: false })
      },
    }
  }

  /** For a request that needs no slot. A main session's may still load a model. */
  #freePermit(claim: Claim): Permit {
    const noteLoad = this.#watchLoad(claim)
    const show = (): void => {
      const pool = this.#poolOf(claim)
      if (pool) this.slots.adopt(claim.sessionID, pool)
    }
    show()
    return {
      is: "permit",
      content: () => {
        // The server's first answer may have come since the request left.
        if (!this.slots.ticket(claim.sessionID)) show()
        void noteLoad(false)
      },
      refused: () => false,
      release: (usage) => {
        if (usage) void noteLoad(true)
        this.slots.rest(claim.sessionID, { lendMs: 0, trial: false })
      },
    }
  }

  /**
   * Once a model is loaded, its server can tell its slots, its context and what it has evicted. The first content may be
   * only llama-swap's note that it is loading, so the returned function is called again when the reply is whole.
   */
  #watchLoad(claim: Claim): (whole: boolean) => Promise<void> {
    const sentAt = this.clock.uptime()
    let before: string[] | undefined
    let noted = false
    return async (whole) => {
      const pool = this.#poolOf(claim)
      if (noted || pool?.model === undefined || pool.holds === undefined) return
      before ??= this.#swaps.loaded(pool.server)
      if (before.includes(pool.model)) return
      const loadMs = this.clock.uptime() - sentAt
      const after = (await this.#discovery.ask(claim.model))?.loaded
      if (noted || !(whole || after?.includes(pool.model))) return
      noted = true
      this.#swaps.answered(pool, { before, after, loadMs })
    }
  }

  #isQuiet(model: Model): boolean {
    const server = serverOf(model)
    const id = this.#discovery.report(server, model.apiID)?.id ?? model.apiID
    const sending = this.slots.tickets().filter(({ state }) => state === "busy" || state === "promised")
    return sending.every(({ pool }) => pool.server !== server || (pool.model ?? id) === id)
  }
}
