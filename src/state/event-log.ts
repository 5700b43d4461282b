import type { Range, Store, Table } from "./store"

const TRIM_EVERY = 200

/** What has happened on the machine, in order of time. It is read in parts, and never kept in memory. */
export class EventLog<Event extends { at: number }> {
  readonly #writer = crypto.randomUUID().slice(0, 8)
  #appended = 0

  /** `older` is where release 0.1 logs the same events. It keeps that table short by itself. */
  constructor(
    readonly store: Store,
    readonly table: string,
    readonly limit: number,
    readonly older?: Table<Event>,
  ) {}

  /** Returns the event's key, by which a later event can take its place. */
  append(event: Event, replaces?: string): string {
    const { store, table } = this
    const key = `${sortable(event.at)}:${this.#writer}:${sortable(this.#appended)}`
    store.transaction(() => {
      const due = this.#appended++ % TRIM_EVERY === 0
      const surplus = due ? store.backend.scan(table, { skip: this.limit, limit: 2 * TRIM_EVERY }) : []
      for (const [key] of surplus ?? []) store.write({ table, key, value: undefined }, 5 * TRIM_EVERY)
      if (replaces) store.write({ table, key: replaces, value: undefined }, 5 * TRIM_EVERY)
      store.write({ table, key, value: event }, 5 * TRIM_EVERY)
    })
    return key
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
    const saved = (this.store.backend.scan(this.table, range) ?? []).map(([, value]) => value).reverse()
    const unsaved = this.store.unsaved(this.table).flatMap(({ value }) => value ?? [])
    return ([...(this.older?.values() ?? []), ...saved, ...unsaved] as Event[]).sort((a, b) => a.at - b.at)
  }
}

const sortable = (number: number): string => String(Math.max(0, Math.floor(number))).padStart(14, "0")
