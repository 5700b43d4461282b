import type { Store, Table } from "../state/store"
import { bound } from "../support/bounded"
import type { Clock } from "../support/clock"

/** What moved work has cost on this machine, by local calendar day. */
export class Ledger {
  readonly #days: Table<number>
  readonly #seen = new Set<string>()

  constructor(
    readonly store: Store,
    readonly clock: Clock,
  ) {
    this.#days = store.table("spend", 31)
  }

  get today(): number {
    return this.#days.get(this.#day()) ?? 0
  }

  /** A host may report the same step more than once, so each is counted once by its `id`. Returns whether it counted. */
  add(id: string, usd: number): boolean {
    if (!(usd > 0) || this.#seen.has(id)) return false
    this.#seen.add(id)
    bound(this.#seen, 1000)
    this.store.transaction(() => this.#days.put(this.#day(), this.today + usd))
    return true
  }

  #day(): string {
    return new Date(this.clock.now()).toDateString()
  }
}
