import type { Model } from "../core/catalog"
import type { Decision } from "../core/decision"
import type { Needs } from "../core/fit"
import { isUnderway, type Selection, type Session } from "../core/session"
import type { Evidence } from "../failure/failure"
import type { Store, Table } from "../state/store"
import { renew } from "../support/bounded"

const MAX_SESSIONS = 1000

/** A subagent that a step has asked for. */
export type Launch = { waits: boolean; model?: string }

/** What a turn keeps of its latest request. */
export type Outstanding = {
  readonly model: Model
  /** What its failure led to. */
  readonly decision?: Decision
  fail(evidence: Evidence): Decision
  /** Ends a request whose reply no adapter can see. */
  endIfUnseen(): void
  close(): void
}

/** What the engine holds for a turn, beside the core's value. */
export type Run = {
  /** Aborted when the turn ends, which cancels its waits. */
  ending: AbortController
  /** When the host last spoke of it. An ending that is older belongs to the turn before. */
  touchedAt: number
  /** We have told the host where to go. Until then, whichever model it asks is its own pick or the user's. */
  steered?: boolean
  /** The host's models or logins have changed since it prepared the request at hand. */
  outdated?: boolean
  attempt?: Outstanding
  /** Why the request at hand was kept from leaving. */
  held?: Decision
  launches: Launch[]
  history?: unknown
  needs?: Needs
}

/** A session that this process has seen. */
export type Tracked = {
  /** Replaced by `Project.dispatch` alone. */
  session: Session
  /** The project that it belongs to. */
  directory: string
  reportedTokens: number
  /** Its last request was moved work, which counts against the daily budget. */
  billed?: boolean
  run?: Run
  /** The host is being pointed at a model. */
  switching?: Promise<unknown>
  titling?: Promise<unknown>
}

/** The sessions that this process has seen lately. */
export class Sessions {
  readonly #known = new Map<string, Tracked>()
  readonly #endings = new Map<string, number>()
  readonly #choices: Table<Selection>
  readonly #moved: Table<true>

  constructor(store: Store) {
    this.#choices = store.table("choices", MAX_SESSIONS)
    this.#moved = store.table("moved", MAX_SESSIONS)
  }

  get(id: string | undefined): Tracked | undefined {
    return id === undefined ? undefined : this.#known.get(id)
  }

  in(directory: string): Tracked[] {
    return [...this.#known.values()].filter((tracked) => tracked.directory === directory)
  }

  savedSelection(id: string): Selection | undefined {
    return this.#choices.get(id)
  }

  /** Whether the session has ever been on a stand-in, so that its history may hold another vendor's replies. */
  hasMoved(id: string): boolean {
    return this.#moved.get(id) ?? this.#choices.get(id) !== undefined
  }

  /** Adds the session, or marks it as recently used. */
  keep(tracked: Tracked): void {
    this.#known.delete(tracked.session.id)
    this.#known.set(tracked.session.id, tracked)
    for (const [id, old] of this.#known) {
      if (this.#known.size <= MAX_SESSIONS) break
      if (!isUnderway(old.session) && old !== tracked) this.#known.delete(id)
    }
  }

  save({ id, chosen, placed, standIn }: Session): void {
    if ((standIn || this.#choices.get(id)) && !this.#moved.get(id)) this.#moved.put(id, true)
    if (standIn) this.#choices.put(id, { chosen, placed, standIn })
    else if (this.#choices.get(id)) this.#choices.remove(id)
  }

  forget(id: string): void {
    this.#known.delete(id)
    if (this.#moved.get(id)) this.#moved.remove(id)
    if (this.#choices.get(id)) this.#choices.remove(id)
  }

  /** A turn can end while a hook is still finding out whose it is. */
  noteEnding(id: string, at: number): void {
    renew(this.#endings, id, at, MAX_SESSIONS)
  }

  lastEnding(id: string): number | undefined {
    return this.#endings.get(id)
  }
}
