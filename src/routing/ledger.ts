import type { Store, Table } from "../store/store"
import type { Clock } from "./clock"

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

  /** Every project in the process may hear of the same step, so each is counted once by its `id`. */
  add(id: string, usd: number): void {
    if (!(usd > 0) || this.#seen.has(id)) return
    this.#seen.add(id)
    if (this.#seen.size > 1000) this.#seen.delete(this.#seen.values().next().value ?? id)
    this.store.transaction(() => this.#days.put(this.#day(), this.today + usd))
  }

  #day(): string {
    return new Date(this.clock.now()).toDateString()
  }
}
