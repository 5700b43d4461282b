import { bound } from "../support/bounded"
import { type Clock, systemClock } from "../support/clock"

const RETRY_MS = 100

/** Whether processes see each other's writes. `paused` is trouble that should pass in a moment, and `off` any other. */
export type Sharing = "on" | "paused" | "off"
export type Row = [key: string, value: unknown]
export type Range = { from?: string; skip?: number; limit?: number }

/** Where records last. Every method may be called while it is out of reach, and says so rather than throw. */
export type Backend = {
  sharing(): Sharing
  /** Changes when another process has written, or the backend was replaced. */
  version(): string | undefined
  load(table: string): Row[] | undefined
  /** Part of a table, the highest key first. */
  scan(table: string, range: Range): Row[] | undefined
  /** Takes the machine-wide write lock. */
  begin(): boolean
  /** Writes and unlocks. An `undefined` value removes its record. */
  commit(writes: Write[]): boolean
  /** This process's name, and whether the process with another name is neither dead nor suspended. */
  owner(): string
  alive(owner: string): boolean
  /** Calls back when any process may have written. Returns the way to stop. */
  watch(listener: () => void): () => void
  close(): void
  readonly closed: boolean
}

export type Write = { table: string; key: string; value: unknown }

export type Table<Value> = {
  get(key: string): Value | undefined
  /** Oldest write first. */
  values(): Value[]
  keys(): string[]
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
  #sharing: Sharing = "on"
  /** `undo` takes its writes back, the last first. */
  #transaction?: { locked: boolean; undo: (() => void)[] }
  #retrying = false
  #changed = false

  constructor(
    readonly backend: Backend,
    readonly clock: Clock = systemClock,
  ) {}

  /** Past `limit` records, the one written longest ago is dropped. */
  table<Value>(name: string, limit: number): Table<Value> {
    const cache = this.#cache(name)
    const rows = (): Map<string, Value> => this.#rows(name, cache) as Map<string, Value>
    const write = (key: string, value: Value | undefined): void => {
      const before = rows().get(key)
      if (before === undefined && value === undefined) return
      this.#transaction?.undo.push(() => set(rows(), key, before))
      set(rows(), key, value)
      this.write({ table: name, key, value }, 2 * limit)
    }
    return {
      get: (key) => rows().get(key),
      values: () => [...rows().values()],
      keys: () => [...rows().keys()],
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

  /** Writes without loading the table. At most `backlog` of a table's writes wait for a backend that is out of reach. */
  write(write: Write, backlog: number): void {
    const cache = this.#cache(write.table)
    this.transaction(() => {
      const before = cache.unsaved.get(write.key)
      this.#transaction?.undo.push(() => set(cache.unsaved, write.key, before))
      set(cache.unsaved, write.key, write)
      bound(cache.unsaved, backlog)
      cache.revision++
      this.#changed = true
    })
  }

  unsaved(table: string): Write[] {
    return [...this.#cache(table).unsaved.values()]
  }

  /** Runs `work` on the latest records, with no other process writing. Nested calls join the outer one. */
  transaction<Result>(work: () => Result): Result {
    return this.#transaction ? work() : this.#run(work, false).result
  }

  /** For work that is wrong unless the other processes see it at once. If they cannot, it has no effect or result. */
  attempt<Result>(work: () => Result): Result | undefined {
    const ifShared = (): Result | undefined =>
      this.#transaction?.locked && this.backend.sharing() === "on" ? work() : undefined
    if (this.#transaction) return ifShared()
    const { result, saved } = this.#run(ifShared, true)
    return saved ? result : undefined
  }

  /** Picks up what other processes wrote. It costs microseconds when they wrote nothing. */
  refresh(): void {
    const version = this.backend.version() ?? this.#version
    const sharing = this.backend.sharing()
    if (sharing !== "on") this.#retrySoon()
    if (version === this.#version && sharing === this.#sharing) return
    this.#version = version
    this.#sharing = sharing
    for (const cache of this.#caches.values()) {
      cache.stale = true
      cache.revision++
    }
    this.#changed = true
    if (!this.#transaction) this.#announce()
  }

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  #run<Result>(work: () => Result, allOrNothing: boolean): { result: Result; saved: boolean } {
    const transaction = { locked: this.backend.begin(), undo: [] as (() => void)[] }
    this.#transaction = transaction
    let [result, saved]: [Result?, boolean?] = []
    try {
      this.refresh()
      result = work()
    } finally {
      const caches = [...this.#caches.values()]
      saved = transaction.locked && this.backend.commit(caches.flatMap((cache) => [...cache.unsaved.values()]))
      if (saved) for (const cache of caches) cache.unsaved.clear()
      else if (allOrNothing) for (const undo of transaction.undo.reverse()) undo()
      if (!saved) this.#retrySoon()
      this.#transaction = undefined
      this.#announce()
    }
    return { result, saved }
  }

  #retrySoon(): void {
    if (this.#retrying || this.backend.closed) return
    this.#retrying = true
    this.clock.after(this.backend.sharing() === "off" ? 10 * RETRY_MS : RETRY_MS, () => {
      this.#retrying = false
      this.transaction(() => {})
    })
  }

  #cache(name: string): Cache {
    const cache = this.#caches.get(name) ?? { rows: new Map(), stale: true, revision: 0, unsaved: new Map() }
    this.#caches.set(name, cache)
    return cache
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
    for (const { key, value } of cache.unsaved.values()) set(cache.rows, key, value)
    return cache.rows
  }
}

/** Makes `key` the newest entry, or removes it. */
function set<Value>(map: Map<string, Value>, key: string, value: Value | undefined): void {
  map.delete(key)
  if (value !== undefined) map.set(key, value)
}
