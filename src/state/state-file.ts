import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  mkdirSync,
  renameSync,
  rmSync,
  statSync,
  watch,
  writeFileSync,
} from "node:fs"
import { homedir } from "node:os"
import { isAbsolute, join } from "node:path"
import { connect } from "#sqlite"
import { type Clock, systemClock } from "../support/clock"
import { type Connection, isBusy, type Statement } from "./connection"
import { Leases, RENEW_MS } from "./leases"
import type { Backend, Range, Row, Sharing, Write } from "./store"

/** The format of the file and of the records in it. Raising it needs a tested migration. */
export const FORMAT = 1
/** Waiting for a lock blocks the host. */
const BUSY_MS = 500
/** How long a lock or a full disk counts as passing. */
const PATIENCE_MS = 5000
const REOPEN_MS = 200
/** The time that the other processes get to put their slots into a new file. */
const REFILL_MS = 1.5 * RENEW_MS

type Open = { db: Connection } & Record<"version" | "load" | "scan" | "put" | "remove", Statement>

export function stateDirectory(): string {
  const home = process.env.XDG_STATE_HOME
  return join(home && isAbsolute(home) ? home : join(homedir(), ".local", "state"), "opencode-spillover")
}

/** The SQLite file that all OpenCode processes of one user share. It opens on first use, and again after trouble. */
export class StateFile implements Backend {
  closed = false
  readonly #path: string
  readonly #leases: Leases
  readonly #reported = new Set<string>()
  #open?: Open
  #inode?: number
  #opens = 0
  #repairs = 0
  /** Since the last write that landed. Its times, like the next two, are on the steady clock. */
  #trouble?: { lastingAt: number }
  #reopenAt = 0
  #refilledAt = 0
  #inTransaction = false
  #owns = false
  #stopHeartbeat?: () => void

  constructor(
    readonly directory: string,
    readonly report: (problem: string) => void,
    readonly clock: Clock = systemClock,
  ) {
    this.#path = join(directory, "state.db")
    this.#leases = new Leases(join(directory, "owners"), clock)
    this.#heartbeat()
  }

  sharing(): Sharing {
    const now = this.clock.uptime()
    if (this.closed || (this.#trouble && now >= this.#trouble.lastingAt)) return "off"
    return this.#trouble || now < this.#refilledAt ? "paused" : "on"
  }

  version(): string | undefined {
    return this.#use((open) => `${this.#opens}:${(open.version.all() as { data_version: number }[])[0]?.data_version}`)
  }

  load(table: string): Row[] | undefined {
    return this.#use((open) => open.load.all(table).map(parse))
  }

  scan(table: string, { from = "", skip = 0, limit = -1 }: Range): Row[] | undefined {
    return this.#use((open) => open.scan.all(table, from, limit, skip).map(parse))
  }

  begin(): boolean {
    // A process that has just woken renews first, so that nobody drops what it is about to write.
    this.#renew()
    const begun = this.#use(({ db }) => {
      db.exec("BEGIN IMMEDIATE")
      this.#inTransaction = true
      return true
    })
    return begun ?? false
  }

  commit(writes: Write[]): boolean {
    // The connection that began may have been dropped since.
    if (!this.#inTransaction) return false
    const committed = this.#use(({ db, put, remove }) => {
      for (const { table, key, value } of writes) {
        if (value === undefined) remove.run(table, key)
        else put.run(table, key, JSON.stringify(value))
      }
      db.exec("COMMIT")
      this.#inTransaction = false
      if (this.#trouble) db.exec(`PRAGMA busy_timeout = ${BUSY_MS}`)
      this.#trouble = undefined
      return true
    })
    return committed ?? false
  }

  owner(): string {
    if (!this.#owns) {
      this.#owns = true
      this.#renew()
    }
    return this.#leases.self
  }

  alive(owner: string): boolean {
    return this.#leases.alive(owner)
  }

  watch(listener: () => void): () => void {
    // Every commit lands in the write-ahead log, which exists for as long as we hold the file open.
    const watcher = this.#use(() => {
      try {
        return watch(`${this.#path}-wal`, { persistent: false }, listener).on("error", () => {})
      } catch {
        return undefined
      }
    })
    return () => watcher?.close()
  }

  close(): void {
    this.closed = true
    this.#stopHeartbeat?.()
    this.#drop()
    this.#leases.release()
  }

  #heartbeat(): void {
    this.#leases.watchClock()
    // A process that cannot write cannot free its slots either, so it lets them lapse.
    if (this.sharing() !== "off") this.#renew()
    this.#stopHeartbeat = this.clock.after(RENEW_MS, () => this.#heartbeat())
  }

  #renew(): void {
    try {
      if (this.#owns && !this.closed) this.#leases.renew()
    } catch (error) {
      this.#tell(`Cannot use ${this.#leases.directory}: ${(error as Error).message}. Other windows may exceed the cap.`)
    }
  }

  #use<Result>(work: (open: Open) => Result): Result | undefined {
    if (this.closed || (!this.#open && this.clock.uptime() < this.#reopenAt)) return undefined
    try {
      if (this.#open && !this.#inTransaction && this.#wasReplaced()) {
        this.#drop()
        this.#refilledAt = this.clock.uptime() + REFILL_MS
      }
      this.#open ??= this.#connect()
      return work(this.#open)
    } catch (error) {
      return void this.#recover(error as Error)
    }
  }

  #connect(): Open {
    mkdirSync(this.directory, { recursive: true, mode: 0o700 })
    // Opening an existing file here would drop this process's locks on it when the descriptor closes.
    if (!existsSync(this.#path)) writeFileSync(this.#path, "", { flag: "a", mode: 0o600 })
    accessSync(this.#path, constants.R_OK | constants.W_OK)
    const { ino, mode } = statSync(this.#path)
    if (!(mode & 0o200)) throw new Error("it is read-only")
    this.#inode = ino
    const db = connect(this.#path)
    try {
      db.exec(`PRAGMA busy_timeout = ${this.#trouble ? 0 : BUSY_MS}`)
      const format = (db.prepare("PRAGMA user_version").all() as { user_version: number }[])[0]?.user_version ?? 0
      if (format > FORMAT) throw new Error("a newer release wrote it")
      if (mode & 0o077) chmodSync(this.#path, 0o600)
      db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 1048576")
      if (format < FORMAT) {
        db.exec("CREATE TABLE IF NOT EXISTS records (kind TEXT, key TEXT, value TEXT NOT NULL, UNIQUE (kind, key))")
        db.exec(`PRAGMA user_version = ${FORMAT}`)
      }
      this.#opens++
      return {
        db,
        version: db.prepare("PRAGMA data_version"),
        load: db.prepare("SELECT key, value FROM records WHERE kind = ? ORDER BY rowid"),
        scan: db.prepare(
          "SELECT key, value FROM records WHERE kind = ? AND key >= ? ORDER BY key DESC LIMIT ? OFFSET ?",
        ),
        put: db.prepare("INSERT OR REPLACE INTO records VALUES (?, ?, ?)"),
        remove: db.prepare("DELETE FROM records WHERE kind = ? AND key = ?"),
      }
    } catch (error) {
      db.close()
      throw error
    }
  }

  #recover(error: Error): void {
    const now = this.clock.uptime()
    if (isBusy(error) && !this.#inTransaction) {
      // A lock that outlasted one wait is only tried from now on, until it lifts.
      this.#trouble ??= { lastingAt: now + PATIENCE_MS }
      return void this.#open?.db.exec("PRAGMA busy_timeout = 0")
    }
    this.#drop()
    const damaged =
      error instanceof SyntaxError || /malformed|not a database|no such (table|column)/i.test(error.message)
    if (damaged && this.#repairs++ < 3 && this.#setAside()) {
      this.#trouble ??= { lastingAt: now + PATIENCE_MS }
      return void this.#tell(`The state file was damaged. It was set aside as ${this.#path}.damaged and replaced.`)
    }
    const mayPass = /is full|is locked|I\/O error|ENOSPC|EDQUOT/.test(error.message)
    this.#trouble ??= { lastingAt: mayPass ? now + PATIENCE_MS : now }
    this.#reopenAt = now + REOPEN_MS
    if (this.sharing() === "off")
      this.#tell(
        `Cannot use ${this.#path}: ${error.message}. Meanwhile cooldowns, slots and settings stay in this process's memory.`,
      )
  }

  #wasReplaced(): boolean {
    return statSync(this.#path, { throwIfNoEntry: false })?.ino !== this.#inode
  }

  #setAside(): boolean {
    try {
      // Another process may have been first.
      if (this.#wasReplaced()) return true
      for (const suffix of ["-wal", "-shm"]) rmSync(this.#path + suffix, { force: true })
      renameSync(this.#path, `${this.#path}.damaged`)
      return true
    } catch {
      return false
    }
  }

  #drop(): void {
    this.#open?.db.close()
    this.#open = undefined
    this.#inTransaction = false
  }

  #tell(problem: string): void {
    if (this.#reported.has(problem)) return
    this.#reported.add(problem)
    this.report(problem)
  }
}

function parse(row: unknown): Row {
  const { key, value } = row as { key: string; value: string }
  return [key, JSON.parse(value)]
}
