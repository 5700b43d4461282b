import { Admission, type Fetch } from "../admission/admission"
import type { Entry } from "../core/decision"
import { EventLog } from "../state/event-log"
import { StateFile, stateDirectory } from "../state/state-file"
import { type Backend, Store } from "../state/store"
import { type Clock, systemClock } from "../support/clock"
import { Cooldowns } from "./cooldowns"
import { Ledger } from "./ledger"
import { Sessions } from "./sessions"
import { Spans } from "./spans"
import { Waiters } from "./waiters"

/** What all projects in one process share, and through the store, all processes. */
export class Machine {
  readonly store: Store
  readonly cooldowns: Cooldowns
  readonly admission: Admission
  readonly sessions: Sessions
  readonly ledger: Ledger
  readonly waiters: Waiters
  /** The latest decisions, for the UI. */
  readonly log: EventLog<Entry>
  readonly spans: Spans
  /** Since this process started. */
  readonly counts = { rerouted: 0, denied: 0 }
  /** Trouble with the state file. */
  readonly problems: string[] = []

  constructor(
    backend: Backend,
    readonly clock: Clock,
    readonly random: () => number,
    fetch: Fetch,
  ) {
    this.store = new Store(backend, clock)
    this.cooldowns = new Cooldowns(this.store, clock)
    this.admission = new Admission(this.store, clock, fetch)
    this.sessions = new Sessions(this.store)
    this.ledger = new Ledger(this.store, clock)
    this.log = new EventLog(this.store, "events", 1000, this.store.table("decisions", 200))
    this.spans = new Spans(this.store, clock)
    this.waiters = new Waiters(clock, () => {
      this.store.refresh()
      this.admission.tick()
    })
    this.store.onChange(() => this.waiters.notify())
  }

  /** On the user's state file. */
  static open(): Machine {
    const file = new StateFile(stateDirectory(), (problem) => machine.problems.push(problem))
    const machine: Machine = new Machine(file, systemClock, Math.random, (url, init) => fetch(url, init))
    return machine
  }

  /** Calls back when this process or another may have changed the state. Returns the way to stop. */
  watch(listener: () => void): () => void {
    const stops = [this.store.onChange(listener), this.store.backend.watch(listener)]
    return () => {
      for (const stop of stops) stop()
    }
  }

  close(): void {
    this.store.backend.close()
  }
}
