import type { Range, Store, Table } from "./store"

/** A week of an event every six seconds. */
const LIMIT = 100_000
const TRIM_EVERY = 200
const TABLE = "events"

/** What has happened on the machine, in order of time. It is read in parts, and never kept in memory. */
export class EventLog<Event extends { at: number }> {
  /** Where release 0.1 logs. It keeps that table short by itself. */
  readonly #older: Table<Event>
  readonly #writer = crypto.randomUUID().slice(0, 8)
  #appended = 0

  constructor(
    readonly store: Store,
    readonly limit: number = LIMIT,
  ) {
    this.#older = store.table("decisions", 200)
  }

  append(event: Event): void {
    const { store } = this
    const key = `${sortable(event.at)}:${this.#writer}:${sortable(this.#appended)}`
    store.transaction(() => {
      const due = this.#appended++ % TRIM_EVERY === 0
      const surplus = due ? store.backend.scan(TABLE, { skip: this.limit, limit: 2 * TRIM_EVERY }) : []
      for (const [key] of surplus ?? []) store.write({ table: TABLE, key, value: undefined }, 5 * TRIM_EVERY)
      store.write({ table: TABLE, key, value: event }, 5 * TRIM_EVERY)
    })
  }

  /** The newest first. */
  newest(count: number): Event[] {
    return this.#read({ limit: count }).reverse().slice(0, count)
  }

  /** The oldest first. */
  since(time: number): Event[] {
    return this.#read({ from: sortable(time) }).filter(({ at }) => at >= time)
  }

  #read(range: Range): Event[] {
    const saved = (this.store.backend.scan(TABLE, range) ?? []).map(([, value]) => value).reverse()
    const unsaved = this.store.unsaved(TABLE).flatMap(({ value }) => value ?? [])
    return ([...this.#older.values(), ...saved, ...unsaved] as Event[]).sort((a, b) => a.at - b.at)
  }
}

const sortable = (number: number): string => String(Math.max(0, Math.floor(number))).padStart(14, "0")
