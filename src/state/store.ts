import { bound } from "../support/bounded"

/** Where records last. Every method may be called while it is out of reach, and says so rather than throw. */
export type Backend = {
  /** Changes when another process has written, or the backend was replaced. */
  version(): string | undefined
  load(table: string): [key: string, value: unknown][] | undefined
  /** Takes the machine-wide write lock. */
  begin(): boolean
  /** Writes and unlocks. An `undefined` value removes its record. */
  commit(writes: Write[]): boolean
  /** This process's name, and whether the process with another name still runs. */
  owner(): string
  alive(owner: string): boolean
  /** Calls back when any process may have written. Returns the way to stop. */
  watch(listener: () => void): () => void
  close(): void
}

export type Write = { table: string; key: string; value: unknown }

export type Table<Value> = {
  get(key: string): Value | undefined
  /** Oldest write first. */
  values(): Value[]
  put(key: string, value: Value): void
  remove(key: string): void
  /** Changes whenever the table may have. */
  readonly revision: number
}

type Cache = { rows: Map<string, unknown>; stale: boolean; revision: number; unsaved: Map<string, Write> }

/**
 * Bounded tables of JSON records, shared by the machine's processes. Reads come from memory, and so does everything
 * else while the backend is out of reach: what was written meanwhile is saved once it is back.
 */
export class Store {
  readonly #caches = new Map<string, Cache>()
  readonly #listeners = new Set<() => void>()
  #version?: string
  #open = false
  #changed = false

  constructor(readonly backend: Backend) {}

  /** Past `limit` records, the one written longest ago is dropped. */
  table<Value>(name: string, limit: number): Table<Value> {
    const cache = this.#caches.get(name) ?? { rows: new Map(), stale: true, revision: 0, unsaved: new Map() }
    this.#caches.set(name, cache)
    const rows = (): Map<string, Value> => this.#rows(name, cache) as Map<string, Value>
    const write = (key: string, value: Value | undefined): void => {
      const existed = rows().delete(key)
      if (value !== undefined) rows().set(key, value)
      else if (!existed) return
      cache.unsaved.delete(key)
      cache.unsaved.set(key, { table: name, key, value })
      // A backend that never comes back must not cost ever more memory.
      bound(cache.unsaved, 2 * limit)
      cache.revision++
      this.#changed = true
    }
    return {
      get: (key) => rows().get(key),
      values: () => [...rows().values()],
      put: (key, value) =>
        this.transaction(() => {
          write(key, value)
          for (const oldest of rows().keys()) {
            if (rows().size <= limit) break
            write(oldest, undefined)
          }
        }),
      remove: (key) => this.transaction(() => write(key, undefined)),
      get revision() {
        return cache.revision
      },
    }
  }

  /** Runs `work` on the latest records, with no other process writing. Nested calls join the outer one. */
  transaction<Result>(work: () => Result): Result {
    if (this.#open) return work()
    const locked = this.backend.begin()
    this.#open = true
    try {
      this.refresh()
      return work()
    } finally {
      const caches = [...this.#caches.values()]
      if (locked && this.backend.commit(caches.flatMap((cache) => [...cache.unsaved.values()])))
        for (const cache of caches) cache.unsaved.clear()
      this.#open = false
      this.#announce()
    }
  }

  /** Picks up what other processes wrote. It costs microseconds when they wrote nothing. */
  refresh(): void {
    const version = this.backend.version()
    if (version === undefined || version === this.#version) return
    this.#version = version
    for (const cache of this.#caches.values()) {
      cache.stale = true
      cache.revision++
    }
    this.#changed = true
    if (!this.#open) this.#announce()
  }

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  #announce(): void {
    if (!this.#changed) return
    this.#changed = false
    for (const listener of this.#listeners) listener()
  }

  #rows(name: string, cache: Cache): Map<string, unknown> {
    if (!cache.stale) return cache.rows
    cache.stale = false
    const loaded = this.backend.load(name)
    if (!loaded) return cache.rows
    cache.rows = new Map(loaded)
    for (const { key, value } of cache.unsaved.values()) {
      cache.rows.delete(key)
      if (value !== undefined) cache.rows.set(key, value)
    }
    return cache.rows
  }
}
