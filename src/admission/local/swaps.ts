import type { Store, Table } from "../../state/store"
import { type LocalPool, type LocalTicket, MAIN } from "./pools"

/** What a swap is taken to cost until one has been timed. */
const USUAL_LOAD_MS = 5000
const LEAST_PATIENCE_MS = 2000
/** Subagents that are launched this close together are one batch. */
const BATCH_MS = 10_000
/** The launches of one step arrive within this time, and a later one may want the model that is loaded. */
const GATHER_MS = 300
/** The longest that a new subagent waits for a main session to be done with another model. */
const MAIN_MS = 60_000
const PAIRS = 200

type Memory = {
  loaded: string[]
  /** Whether two models were in memory together, by `pairOf`. A pair that was only tried counts as not. */
  pairs: Record<string, "fit" | "evict" | "tried">
  /** From the last request that loaded a model to its first content. */
  loadMs?: number
}

/** The models that a server held before and after it loaded one. */
type Load = { before: string[]; after?: string[]; loadMs: number }

/** Decides whose turn it is on a server whose models evict each other, and remembers what that server holds. */
export class Swaps {
  readonly #table: Table<Memory>

  constructor(readonly store: Store) {
    this.#table = store.table("server-models", 100)
  }

  loaded(server: string): string[] {
    return this.#memory(server).loaded
  }

  /** Whether the waiter's model may have slots now. */
  admits(waiter: LocalTicket, tickets: LocalTicket[], now: number): boolean {
    const { pool } = waiter
    if (pool.holds === undefined) return true
    const { loaded } = this.#memory(pool.server)
    // Someone who only asks for room has not joined, and is not held up by what passes soon.
    const waited = Math.abs(now - (waiter.joinedAt ?? 0))
    if (waited < GATHER_MS && !this.#fits(pool, loaded) && !loaded.includes(pool.model ?? "")) return false

    const peers = peersOf(waiter, tickets)
    const active = peers.filter((peer) => this.#isActive(peer, now))
    const inUse = active.filter((peer) => peer.pool.key !== MAIN || (!waiter.started && waited < MAIN_MS))
    const rank = ranking([waiter, ...peers], [...loaded, ...modelsOf(active)], now)
    const own = rank(waiter)
    const ahead = peers.filter((peer) => peer.state === "queued" && peer.pool.model !== pool.model && rank(peer) < own)
    const before = [...inUse, ...ahead]
    return this.#fits(pool, modelsOf(before)) || this.#mayTry(pool, before)
  }

  /** Whether an idle holder may send again, or would evict a model that has taken over meanwhile. */
  keeps(holder: LocalTicket, tickets: LocalTicket[], now: number): boolean {
    if (holder.pool.holds === undefined) return true
    const { loaded } = this.#memory(holder.pool.server)
    const isLoaded = ({ pool }: LocalTicket): boolean => loaded.includes(pool.model ?? "")
    const successors = peersOf(holder, tickets).filter(
      (peer) => peer.pool.key !== MAIN && this.#isActive(peer, now) && (isSending(peer) || !isLoaded(holder)),
    )
    return this.#fits(holder.pool, modelsOf(successors.filter((peer) => isSending(peer) || isLoaded(peer))))
  }

  /** Whether another model's subagents wait for this one's to finish. */
  isContested(ticket: LocalTicket, tickets: LocalTicket[]): boolean {
    const waiting = ticket.pool.holds === undefined ? [] : peersOf(ticket, tickets).filter((t) => t.state === "queued")
    return !this.#fits(ticket.pool, modelsOf(waiting))
  }

  /** A slot given beside a model that is not known to fit is the trial of that pair. */
  granted({ pool }: LocalTicket): void {
    if (pool.holds !== 0) return
    this.#change(pool.server, ({ loaded, pairs }) => {
      const others = loaded.filter((other) => other !== pool.model)
      return { pairs: { ...verdicts(pool.model, others, "tried"), ...pairs } }
    })
  }

  /** The server has named its loaded models. */
  heard(server: string, loaded: string[]): void {
    const together = loaded.slice(0, 10).map((model) => verdicts(model, loaded.slice(0, 10), "fit"))
    this.#change(server, ({ pairs }) => ({ loaded, pairs: Object.assign({}, pairs, ...together) }))
  }

  /** A model that was not loaded has answered. Without the server's word on what is left, nothing is learnt of that. */
  answered({ server, model = "" }: LocalPool, { before, after, loadMs }: Load): void {
    const gone = before.filter((other) => !after?.includes(other))
    const learnt = after && { ...verdicts(model, before, "fit"), ...verdicts(model, gone, "evict") }
    // The server does not list a model of another machine, or an alias that it has not told us of.
    const loaded = [...new Set([model, ...(after ?? [])])]
    this.#change(server, ({ pairs }) => ({ loaded, loadMs, pairs: { ...pairs, ...learnt } }))
  }

  /** A subagent keeps its model through a pause that is shorter than loading it again. */
  #isActive(ticket: LocalTicket, now: number): boolean {
    if (ticket.delegating || ticket.state === "queued") return false
    if (isSending(ticket)) return true
    const { loadMs = USUAL_LOAD_MS } = this.#memory(ticket.pool.server)
    return "since" in ticket && Math.abs(now - (ticket.since ?? 0)) < Math.max(LEAST_PATIENCE_MS, loadMs)
  }

  #fits({ server, model, holds }: LocalPool, models: string[]): boolean {
    const others = new Set(models.filter((other) => other !== model))
    const { pairs } = this.#memory(server)
    return holds ? others.size < holds : [...others].every((other) => pairs[pairOf(model, other)] === "fit")
  }

  /** Only running them shows whether two models fit. That costs one load, so it ends with the first pair that does not. */
  #mayTry({ server, holds }: LocalPool, others: LocalTicket[]): boolean {
    const { loaded, pairs } = this.#memory(server)
    if (holds || Object.values(pairs).some((verdict) => verdict !== "fit")) return false
    return others.every(({ state, pool }) => state !== "promised" && loaded.includes(pool.model ?? ""))
  }

  #memory(server: string): Memory {
    return this.#table.get(server) ?? { loaded: [], pairs: {} }
  }

  #change(server: string, change: (memory: Memory) => Partial<Memory>): void {
    this.store.transaction(() => {
      const before = this.#memory(server)
      const after = { ...before, ...change(before) }
      after.pairs = Object.fromEntries(Object.entries(after.pairs).slice(-PAIRS))
      if (JSON.stringify(after) !== JSON.stringify(before)) this.#table.put(server, after)
    })
  }
}

/** Lower goes first: a loaded model, then any other, then one that a parent will need again, then a later batch. */
function ranking(tickets: LocalTicket[], loaded: string[], now: number): (waiter: LocalTicket) => number {
  const firstJoined = new Map<string | undefined, number>()
  for (const { state, pool, joinedAt = now } of tickets)
    if (state === "queued") firstJoined.set(pool.model, Math.min(joinedAt, firstJoined.get(pool.model) ?? joinedAt))
  const parents = modelsOf(tickets.filter(({ delegating }) => delegating))
  return ({ pool: { model = "" }, started, joinedAt = now }) => {
    if (!started && [...firstJoined].some(([other, at]) => other !== model && joinedAt > at + BATCH_MS)) return 3
    return loaded.includes(model) ? 0 : parents.includes(model) ? 2 : 1
  }
}

const isSending = ({ state }: LocalTicket): boolean => state === "busy" || state === "promised"

const peersOf = ({ pool, sessionID }: LocalTicket, tickets: LocalTicket[]): LocalTicket[] =>
  tickets.filter((peer) => peer.pool.server === pool.server && peer.pool.model && peer.sessionID !== sessionID)

const modelsOf = (tickets: LocalTicket[]): string[] => [...new Set(tickets.flatMap(({ pool }) => pool.model ?? []))]

const pairOf = (a = "", b = ""): string => [a, b].sort().join("\n")

const verdicts = <Verdict extends string>(
  model: string | undefined,
  others: string[],
  verdict: Verdict,
): Record<string, Verdict> =>
  Object.fromEntries(others.filter((other) => other !== model).map((other) => [pairOf(model, other), verdict]))
