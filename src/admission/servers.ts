import type { Store, Table } from "../state/store"
import type { Clock } from "../support/clock"
import { type Grant, isDue, type Limit, type Pool, type Source, type Ticket } from "./line"

/** A server may be restarted with other settings, so nothing learnt of it is kept for long. */
const LIMIT_MS = 30 * 60_000
const WARMTH_MS = 24 * 3_600_000
/** A trial whose lender never came back is repeated. */
const TRIAL_MS = 5 * 60_000

type Lowered = { limit: number; at: number }
/** `share` is how often a subagent came back from a loan to a warm cache, with recent loans weighing most. */
type Warmth = { share?: number; trials: number; at: number }

/** The source of subagents' limits: their pool's, and what the machine has learnt of each model server. */
export class Servers implements Source<Pool> {
  readonly #limits: Table<Lowered>
  readonly #warmth: Table<Warmth>

  constructor(
    store: Store,
    readonly clock: Clock,
  ) {
    this.#limits = store.table("server-limits", 100)
    this.#warmth = store.table("server-warmth", 100)
  }

  limits({ pool, started }: Ticket): Limit<Pool>[] {
    const lends = (holder: Ticket): boolean =>
      isDue(holder, this.clock.now()) ||
      (started && holder.state === "idle" && holder.trial && this.#mayTry(holder.pool.server))
    return [
      { most: this.limit(pool.server), counts: (holder) => holder.pool.server === pool.server, lends },
      { most: pool.limit, counts: (holder) => holder.pool.key === pool.key, lends },
    ]
  }

  granted({ lenders }: Grant<Pool>): void {
    for (const { pool } of lenders.filter((lender) => !isDue(lender, this.clock.now()))) {
      const known = this.#known(pool.server)
      this.#warmth.put(pool.server, { ...known, trials: known.trials + 1 })
    }
  }

  /** How many subagents the server has proved able to hold, whatever the cap. */
  limit(server: string): number {
    return this.#fresh(this.#limits.get(server), LIMIT_MS)?.limit ?? Number.POSITIVE_INFINITY
  }

  lower(server: string, limit: number): void {
    if (limit < this.limit(server)) this.#limits.put(server, { limit, at: this.clock.now() })
  }

  /** From 0 to 1, once a loan has shown it. */
  keepsCaches(server: string): number | undefined {
    return this.#known(server).share
  }

  cameBack(server: string, warm: boolean): void {
    const { share, trials } = this.#known(server)
    const next = share === undefined ? Number(warm) : (share + Number(warm)) / 2
    if (next !== share) this.#warmth.put(server, { share: Math.round(next * 100) / 100, trials, at: this.clock.now() })
  }

  /** A trial brings one lender back ahead of time, since only its next request shows whether its cache was kept. */
  #mayTry(server: string): boolean {
    const { share, trials } = this.#known(server)
    return share === undefined && trials === 0
  }

  #known(server: string): Warmth {
    const warmth = this.#warmth.get(server)
    return (
      this.#fresh(warmth, warmth?.share === undefined ? TRIAL_MS : WARMTH_MS) ?? { trials: 0, at: this.clock.now() }
    )
  }

  #fresh<Value extends { at: number }>(value: Value | undefined, ms: number): Value | undefined {
    return value && Math.abs(this.clock.now() - value.at) < ms ? value : undefined
  }
}
