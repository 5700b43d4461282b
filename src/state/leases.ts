import { mkdirSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs"
import { join } from "node:path"
import { connect } from "#sqlite"
import type { Clock } from "../support/clock"
import { type Connection, isBusy } from "./connection"

export const RENEW_MS = 1000
/** Leaves the others time to notice within 15 s. */
const LEASE_MS = 13_000
/** After a sleep or a change of the clock, every process gets this long to renew. */
const GRACE_MS = 4000
/** Release 0.1 never renews, and its names lack this prefix. */
const RENEWS = "lease-"

/**
 * Tells which processes are still at work. Each locks an empty file of its own, and renews that file's time. The system
 * drops the lock of a dead process, and a suspended one stops renewing. Neither needs the state file or disk space.
 */
export class Leases {
  readonly self: string = RENEWS + crypto.randomUUID()
  #lock?: Connection
  #renewedAt = 0
  #lookedAt: number
  #jumpedAt = Number.NEGATIVE_INFINITY

  constructor(
    readonly directory: string,
    readonly clock: Clock,
  ) {
    this.#lookedAt = clock.now()
  }

  /** Takes this process's lease, or renews it if that is due. */
  renew(): void {
    const now = this.clock.now()
    if (this.#lock && Math.abs(now - this.#renewedAt) < RENEW_MS / 2) return
    if (!this.#lock || this.#timeOf(this.self) === undefined) this.#take()
    utimesSync(join(this.directory, this.self), now / 1000, now / 1000)
    this.#renewedAt = now
  }

  /** Call it every `RENEW_MS`. A longer gap means that we slept or the clock was set, and so for the others too. */
  watchClock(): void {
    const now = this.clock.now()
    if (Math.abs(now - this.#lookedAt) > GRACE_MS) this.#jumpedAt = this.clock.uptime()
    this.#lookedAt = now
  }

  alive(owner: string): boolean {
    if (owner === this.self) return true
    const renewedAt = /^[\w-]+$/.test(owner) ? this.#timeOf(owner) : undefined
    if (renewedAt === undefined) return false
    this.watchClock()
    const overdue = owner.startsWith(RENEWS) && Math.abs(this.clock.now() - renewedAt) > LEASE_MS
    return !(overdue && this.clock.uptime() - this.#jumpedAt > GRACE_MS) && this.#isLocked(owner)
  }

  release(): void {
    if (!this.#lock) return
    this.#lock.close()
    this.#lock = undefined
    rmSync(join(this.directory, this.self), { force: true })
  }

  #take(): void {
    this.release()
    mkdirSync(this.directory, { recursive: true, mode: 0o700 })
    for (const owner of readdirSync(this.directory)) {
      // A new file may not be locked yet.
      const old = Date.now() - (this.#timeOf(owner) ?? Date.now()) > 60_000
      if (old && !this.#isLocked(owner)) rmSync(join(this.directory, owner), { force: true, recursive: true })
    }
    const lock = connect(join(this.directory, this.self))
    try {
      lock.exec("PRAGMA busy_timeout = 500; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")
      this.#lock = lock
    } finally {
      if (!this.#lock) lock.close()
    }
  }

  #timeOf(owner: string): number | undefined {
    try {
      return statSync(join(this.directory, owner)).mtimeMs
    } catch {
      return undefined
    }
  }

  #isLocked(owner: string): boolean {
    let db: Connection | undefined
    try {
      db = connect(join(this.directory, owner))
      db.exec("PRAGMA user_version")
      return false
    } catch (error) {
      return isBusy(error)
    } finally {
      db?.close()
    }
  }
}
