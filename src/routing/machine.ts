import { Discovery } from "../admission/discovery"
import { Lending } from "../admission/lending"
import { Servers } from "../admission/servers"
import { Slots } from "../admission/slots"
import { type Backend, Store, type Table } from "../state/store"
import type { Clock } from "../support/clock"
import type { Entry } from "./decision"
import { Health } from "./health"
import { Ledger } from "./ledger"
import { Sessions } from "./session"
import { Waiters } from "./waiters"

/** What all projects in one process share, and through the store, all processes. */
export class Machine {
  readonly store: Store
  readonly health: Health
  readonly servers: Servers
  readonly slots: Slots
  readonly lending: Lending
  readonly discovery: Discovery
  readonly sessions: Sessions
  readonly ledger: Ledger
  readonly waiters: Waiters
  readonly log: Table<Entry>
  /** Since this process started. */
  readonly counts = { rerouted: 0, denied: 0 }
  /** Trouble with the state file. */
  readonly problems: string[] = []

  constructor(
    backend: Backend,
    readonly clock: Clock,
    readonly random: () => number,
  ) {
    this.store = new Store(backend, clock)
    this.health = new Health(this.store, clock, random)
    this.servers = new Servers(this.store, clock)
    this.slots = new Slots(this.store, clock, this.servers)
    this.lending = new Lending(this.servers)
    this.discovery = new Discovery(clock)
    this.sessions = new Sessions(this.store)
    this.ledger = new Ledger(this.store, clock)
    this.log = this.store.table("decisions", 200)
    this.waiters = new Waiters(clock, () => {
      this.store.refresh()
      this.slots.tick()
    })
    this.store.onChange(() => this.waiters.notify())
  }
}
