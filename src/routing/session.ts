import type { Cache } from "../admission/lending"
import type { Needs } from "../core/fit"
import type { Ref } from "../options/ref"
import type { Store, Table } from "../state/store"
import { renew } from "../support/bounded"
import type { Cause, Decision, Move, Reason, Wait } from "./decision"
import type { Flight } from "./flight"

const MAX_SESSIONS = 1000

export type StandIn = { model: Ref; cause: Cause; reason?: Reason }

/** What outlasts a restart, so that a stand-in is never mistaken for the user's choice. */
export type Selection = {
  chosen: Ref
  /** The model that the host holds for the session. */
  placed: Ref
  standIn?: StandIn
}

/** From a prompt to idle. */
export type Turn = {
  /** When the host last spoke of it. An ending that is older belongs to the turn before. */
  touchedAt: number
  /** The host has asked for a request, so a further prompt arrives mid-turn. */
  underway: boolean
  /** A request has left, so a subagent is past being overflow. */
  started: boolean
  produced: boolean
  /** We have told the host where to go. Until then, whichever model it asks is its own pick or the user's. */
  steered?: boolean
  compacting?: boolean
  /** The host's own retries have taken over. */
  released: boolean
  /** Counts whatever should make a waiting request look again. */
  nudges: number
  /** The host's models or logins have changed since it prepared the turn's request. */
  outdated?: boolean
  /** The subagent has a slot coming. */
  admitted?: boolean
  queuedAt?: number
  /** The chosen model gets one real try, cooling or not. */
  pass?: boolean
  /** The models that have failed in this step. */
  failed: Map<string, Reason>
  patienceSpent?: boolean
  /** Patience or backoff, which the next request sits out. `due` is on the steady clock. */
  pause?: { wait: Wait; due: number }
  waitedMs: number
  strandedAt?: number
  waiting?: Wait
  /** A move is announced only when its request leaves. */
  pending?: Move
  /** The answer for the request that the host is handling, when it must not leave. */
  verdict?: Decision
  flight?: Flight
  /** Subagents that this step has asked for. */
  launches: Launch[]
  history?: unknown
  needs?: Needs
}

export type Launch = { waits: boolean; model?: string }

export type Session = Selection & {
  id: string
  /** The project that it belongs to. */
  directory: string
  parentID?: string
  agent?: string
  /** A session above it allowed private models only. */
  inheritsLocalOnly: boolean
  /** Set by `model_fallback_control`. */
  override?: boolean
  attempts: number[]
  totalAttempts: number
  failureCounts: Record<string, number>
  switches: { from: string; to: string; reason: Cause; at: number }[]
  reportedTokens: number
  /** Its last request was moved work, which counts against the daily budget. */
  billed?: boolean
  cache?: Cache
  turn?: Turn
  /** The host is being pointed at a model. */
  placing?: Promise<unknown>
  titling?: Promise<unknown>
  /** The user asked that the next prompt try the chosen model. */
  retryAsked?: boolean
}

export const currentOf = (session: Selection): Ref => session.standIn?.model ?? session.chosen

export const newTurn = (touchedAt: number): Turn => ({
  touchedAt,
  underway: false,
  started: false,
  produced: false,
  released: false,
  nudges: 0,
  failed: new Map(),
  waitedMs: 0,
  launches: [],
})

export const blankRecord = (): Pick<Session, "attempts" | "totalAttempts" | "failureCounts" | "switches"> => ({
  attempts: [],
  totalAttempts: 0,
  failureCounts: {},
  switches: [],
})

export const newSession = (id: string, directory: string, selection: Selection): Session => ({
  id,
  directory,
  ...selection,
  ...blankRecord(),
  inheritsLocalOnly: false,
  reportedTokens: 0,
})

/** The sessions that this process has seen lately. */
export class Sessions {
  readonly #known = new Map<string, Session>()
  readonly #endings = new Map<string, number>()
  readonly #choices: Table<Selection>

  constructor(store: Store) {
    this.#choices = store.table("choices", MAX_SESSIONS)
  }

  get(id: string | undefined): Session | undefined {
    return id === undefined ? undefined : this.#known.get(id)
  }

  in(directory: string): Session[] {
    return [...this.#known.values()].filter((session) => session.directory === directory)
  }

  savedSelection(id: string): Selection | undefined {
    return this.#choices.get(id)
  }

  /** Adds the session, or marks it as recently used. */
  keep(session: Session): void {
    this.#known.delete(session.id)
    this.#known.set(session.id, session)
    for (const old of this.#known.values()) {
      if (this.#known.size <= MAX_SESSIONS) break
      if (!old.turn?.underway && old !== session) this.#known.delete(old.id)
    }
  }

  save({ id, chosen, placed, standIn }: Session): void {
    if (standIn) this.#choices.put(id, { chosen, placed, standIn })
    else if (this.#choices.get(id)) this.#choices.remove(id)
  }

  forget(id: string): void {
    this.#known.delete(id)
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
