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
import { type Connection, isBusy, type Statement } from "./connection"
import { Owners } from "./owners"
import type { Backend, Write } from "./store"

/** The format of the file and of the records in it. Raising it needs a tested migration. */
export const FORMAT = 1
const BUSY_MS = 500

type Open = { db: Connection; version: Statement; load: Statement; put: Statement; remove: Statement }

export function stateDirectory(): string {
  const home = process.env.XDG_STATE_HOME
  return join(home && isAbsolute(home) ? home : join(homedir(), ".local", "state"), "opencode-spillover")
}

/** The SQLite file that all OpenCode processes of one user share. It opens on first use. */
export class StateFile implements Backend {
  readonly #path: string
  readonly #owners: Owners
  #open?: Open
  #inode?: number
  #opens = 0
  #repairs = 0
  #locked = false
  #abandoned = false

  constructor(
    readonly directory: string,
    readonly report: (problem: string) => void,
  ) {
    this.#path = join(directory, "state.db")
    this.#owners = new Owners(join(directory, "owners"))
  }

  version(): string | undefined {
    return this.#use((open) => `${this.#opens}:${(open.version.all() as { data_version: number }[])[0]?.data_version}`)
  }

  load(table: string): [string, unknown][] | undefined {
    return this.#use((open) =>
      (open.load.all(table) as { key: string; value: string }[]).map((row) => [row.key, JSON.parse(row.value)]),
    )
  }

  begin(): boolean {
    const begun = this.#use(({ db }) => {
      db.exec("BEGIN IMMEDIATE")
      if (this.#locked) db.exec(`PRAGMA busy_timeout = ${BUSY_MS}`)
      this.#locked = false
      return true
    })
    return begun ?? false
  }

  commit(writes: Write[]): boolean {
    // The connection that began may have been set aside since.
    if (!this.#open) return false
    const committed = this.#use(({ db, put, remove }) => {
      for (const { table, key, value } of writes) {
        if (value === undefined) remove.run(table, key)
        else put.run(table, key, JSON.stringify(value))
      }
      db.exec("COMMIT")
      return true
    })
    return committed ?? false
  }

  owner(): string {
    this.#use(() => this.#owners.enter())
    return this.#owners.self
  }

  alive(owner: string): boolean {
    return this.#owners.alive(owner)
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
    this.#abandoned = true
    this.#drop()
    this.#owners.leave()
  }

  #use<Result>(work: (open: Open) => Result): Result | undefined {
    if (this.#abandoned) return undefined
    try {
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
      db.exec(`PRAGMA busy_timeout = ${this.#locked ? 0 : BUSY_MS}`)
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
        put: db.prepare("INSERT OR REPLACE INTO records VALUES (?, ?, ?)"),
        remove: db.prepare("DELETE FROM records WHERE kind = ? AND key = ?"),
      }
    } catch (error) {
      db.close()
      throw error
    }
  }

  #recover(error: Error): void {
    if (isBusy(error)) {
      // Waiting blocks the host, so a lock that outlasted one wait is only tried from now on, until it lifts.
      this.#locked = true
      return void this.#open?.db.exec("PRAGMA busy_timeout = 0")
    }
    this.#drop()
    const damaged =
      error instanceof SyntaxError || /malformed|not a database|no such (table|column)/i.test(error.message)
    this.#abandoned = !(damaged && this.#repairs++ < 3 && this.#setAside())
    this.report(
      this.#abandoned
        ? `Cannot use ${this.#path}: ${error.message}. Cooldowns, slots and settings stay in this process's memory.`
        : `The state file was damaged. It was set aside as ${this.#path}.damaged and replaced.`,
    )
  }

  #setAside(): boolean {
    try {
      // Another process may have replaced it already.
      if (statSync(this.#path, { throwIfNoEntry: false })?.ino !== this.#inode) return true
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
  }
}
