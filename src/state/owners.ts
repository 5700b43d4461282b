import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs"
import { join } from "node:path"
import { connect } from "#sqlite"
import { type Connection, isBusy } from "./connection"

/**
 * Tells which processes still run. Each holds a lock on an empty database of its own, and the system drops that lock
 * when it dies. Unlike a heartbeat this survives a sleeping laptop; unlike a pid, a reboot or a container.
 */
export class Owners {
  readonly self: string = crypto.randomUUID()
  #lock?: Connection

  constructor(readonly directory: string) {}

  enter(): void {
    if (this.#lock) return
    mkdirSync(this.directory, { recursive: true, mode: 0o700 })
    for (const owner of readdirSync(this.directory)) {
      // A new file may not be locked yet.
      const made = statSync(join(this.directory, owner), { throwIfNoEntry: false })?.mtimeMs ?? Date.now()
      if (Date.now() - made > 60_000) this.alive(owner)
    }
    const lock = connect(join(this.directory, this.self))
    lock.exec("PRAGMA busy_timeout = 500; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")
    this.#lock = lock
  }

  /** Removes the file of an owner that it finds dead. */
  alive(owner: string): boolean {
    if (owner === this.self) return true
    const path = join(this.directory, owner)
    if (!/^[\w-]+$/.test(owner) || !existsSync(path)) return false
    let db: Connection | undefined
    try {
      db = connect(path)
      db.exec("PRAGMA user_version")
      db.close()
      db = undefined
      rmSync(path, { force: true })
      return false
    } catch (error) {
      db?.close()
      return isBusy(error)
    }
  }

  leave(): void {
    if (!this.#lock) return
    this.#lock.close()
    this.#lock = undefined
    rmSync(join(this.directory, this.self), { force: true })
  }
}
