import type { Store, Table } from "../../state/store"
import type { Clock } from "../../support/clock"

/** A server may be restarted with other settings, so nothing learnt of it is kept for long. */
const LIMIT_MS = 30 * 60_000
const WARMTH_MS = 24 * 3_600_000
/** A trial whose lender never came back is repeated. */
const TRIAL_MS = 5 * 60_000

type Lowered = { limit: number; at: number }
/**
 * `share` is how often a subagent came back from a loan to a warm cache, with recent loans weighing most.
 * `shortShare` is the same for prompts under twice the prefix that subagents share, which llama.cpp does not save.
 */
type Warmth = { share?: number; shortShare?: number; trials: number; at: number }

/** What the machine has learnt of each model server. */
export class Servers {
  readonly #limits: Table<Lowered>
  readonly #warmth: Table<Warmth>

  constructor(
    store: Store,
    readonly clock: Clock,
  ) {
    this.#limits = store.table("server-limits", 100)
    this.#warmth = store.table("server-warmth", 100)
  }

  /** How many subagents the server has proved able to hold, whatever the cap. */
  limit(server: string): number {
    return this.#fresh(this.#limits.get(server), LIMIT_MS)?.limit ?? Number.POSITIVE_INFINITY
  }

  lower(server: string, limit: number): void {
    if (limit < this.limit(server)) this.#limits.put(server, { limit, at: this.clock.now() })
  }

  /** Each server whose limit has been lowered. */
  lowered(): { server: string; limit: number }[] {
    return this.#limits
      .keys()
      .flatMap((server) => (this.limit(server) < Infinity ? { server, limit: this.limit(server) } : []))
  }

  forget(): void {
    for (const table of [this.#limits, this.#warmth]) for (const server of table.keys()) table.remove(server)
  }

  /** From 0 to 1, once a loan has shown it. */
  keepsCaches(server: string, short = false): number | undefined {
    const { share, shortShare } = this.#known(server)
    // A server that keeps short caches keeps long ones, and one that loses long caches loses short ones.
    return short ? (shortShare ?? share) : (share ?? (shortShare === 1 ? 1 : undefined))
  }

  keepsEveryCache(server: string): boolean {
    return (this.keepsCaches(server) ?? 0) > 0.9
  }

  cameBack(server: string, warm: boolean, short = false): void {
    const known = this.#known(server)
    const field = short ? "shortShare" : "share"
    const share = known[field]
    const next = Math.round((share === undefined ? Number(warm) : (share + Number(warm)) / 2) * 100) / 100
    if (next !== share) this.#warmth.put(server, { ...known, [field]: next, at: this.clock.now() })
  }

  isUntested(server: string): boolean {
    return this.keepsCaches(server, true) === undefined
  }

  /** The early loans that were made to test it. */
  trials(server: string): number {
    return this.#known(server).trials
  }

  tried(server: string): void {
    const known = this.#known(server)
    this.#warmth.put(server, { ...known, trials: known.trials + 1 })
  }

  #known(server: string): Warmth {
    const warmth = this.#warmth.get(server)
    return (
      this.#fresh(warmth, (warmth?.share ?? warmth?.shortShare) === undefined ? TRIAL_MS : WARMTH_MS) ?? {
        trials: 0,
        at: this.clock.now(),
      }
    )
  }

  #fresh<Value extends { at: number }>(value: Value | undefined, ms: number): Value | undefined {
    return value && Math.abs(this.clock.now() - value.at) < ms ? value : undefined
  }
}
