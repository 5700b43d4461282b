import type { Cause, Reason } from "../core/decision"
import type { Event } from "../core/next"
import type { Session } from "../core/session"
import { nameOf, type Ref, sameModel } from "../options/ref"
import { EventLog } from "../state/event-log"
import type { Store } from "../state/store"
import type { Clock } from "../support/clock"
import { oncePer } from "../support/once"
import type { Tracked } from "./sessions"

/** A week of one every 20 seconds. */
const LIMIT = 30_000
/** Shorter waits are many, and nobody asks about them. */
const NOTICEABLE_MS = 2000

/** One time on a stand-in, in a wait or in a line, within one turn. A `stop` is the moment at which we ended a turn. */
export type Span = {
  kind: "stand-in" | "wait" | "line" | "stop"
  start: number
  /** While it lasts, the last time that anything was seen of it. */
  end: number
  /** The process that it is going on in. Absent once it is over. */
  owner?: string
  sessionID: string
  subagent: boolean
  directory: string
  chosen: string
  /** The stand-in, or the model that was waited for. */
  model: string
  cause?: Cause
  reason?: Reason["kind"]
  /** The provider's words, or for a stop, ours. */
  text?: string
  steps: number
  usd: number
}

/** `key` is its place in the log, once it has one. */
type Draft = { span: Span; key?: string; open: boolean }

/** A session's latest span of each kind. A step's cost may be told after its span has ended. */
type Latest = Partial<Record<Span["kind"], Draft>>

/** Keeps the log that `report` reads, by watching each change to a session. */
export class Spans {
  readonly #log: EventLog<Span & { at: number }>
  readonly #latest = oncePer((_: Tracked): Latest => ({}))

  constructor(
    readonly store: Store,
    readonly clock: Clock,
  ) {
    this.#log = new EventLog(store, "spans", LIMIT)
  }

  /** Those that lasted until `time` or later. */
  since(time: number): (Span & { at: number })[] {
    return this.#log.since(time)
  }

  observe(tracked: Tracked, event: Event, before: Session): void {
    this.#standIn(tracked, event)
    this.#wait(tracked, before)
    this.#line(tracked)
    const phase = tracked.session.turn?.phase
    if (phase?.is === "stopped" && before.turn?.phase.is !== "stopped")
      this.#close(this.#open(tracked, "stop", tracked.session.chosen, { text: phase.stop.message }))
  }

  spent(tracked: Tracked, usd: number): void {
    const draft = this.#latest(tracked)["stand-in"]
    if (!draft) return
    draft.span.usd += usd
    this.#save(draft)
  }

  #standIn(tracked: Tracked, event: Event): void {
    const { standIn, turn } = tracked.session
    const draft = this.#current(tracked, "stand-in")
    const isOwn = "model" in event && nameOf(event.model) === draft?.span.model
    const pauses = turn?.phase.is === "waiting" && turn.phase.wait.until - this.clock.now() > NOTICEABLE_MS
    const leaves = !turn || turn.phase.is === "stopped" || pauses || (event.is === "sent" && !isOwn)
    // A stand-in that gave nothing is part of the wait, and no span of its own.
    if (draft && leaves) this.#close(draft, draft.key !== undefined)
    else if (draft && isOwn && (event.is === "answered" || (event.is === "content" && !draft.key))) {
      Object.assign(draft.span, { end: this.clock.now(), steps: draft.span.steps + Number(event.is === "answered") })
      this.#save(draft)
    }
    if (event.is === "sent" && !isOwn && standIn && sameModel(standIn.model, event.model))
      this.#open(tracked, "stand-in", standIn.model, { cause: standIn.cause, ...why(standIn.reason) })
  }

  /** The pauses of one step are one wait, with the failed tries between them. */
  #wait(tracked: Tracked, before: Session): void {
    const { turn } = tracked.session
    const [now, last] = [this.clock.now(), before.turn?.phase]
    let draft = this.#current(tracked, "wait")
    if (draft && last?.is === "waiting") draft.span.end = now
    if (turn?.phase.is === "waiting") {
      const { to, reason, until } = turn.phase.wait
      draft ??= this.#open(tracked, "wait", to)
      Object.assign(draft.span, { model: nameOf(to), ...why(reason) })
      // A wait is decided anew every second.
      const isNew = last?.is !== "waiting" || Math.abs(last.wait.until - until) > NOTICEABLE_MS
      if (isNew && until - draft.span.start >= NOTICEABLE_MS) this.#save(draft, until)
    } else if (
      draft &&
      (turn?.step.troubleSince === undefined || turn.phase.is === "stopped" || turn.phase.is === "queued")
    ) {
      draft.open = false
      if (draft.key || draft.span.end - draft.span.start >= NOTICEABLE_MS) this.#save(draft)
    }
  }

  /** It is logged only when it ends, since `status` shows a line as it stands. */
  #line(tracked: Tracked): void {
    const { turn } = tracked.session
    const draft = this.#current(tracked, "line")
    if (!draft && turn?.phase.is === "queued") this.#open(tracked, "line", turn.phase.model, { reason: "full" })
    if (draft && turn?.step.queuedSince === undefined)
      this.#close(draft, this.clock.now() - draft.span.start >= NOTICEABLE_MS)
  }

  #current(tracked: Tracked, kind: Span["kind"]): Draft | undefined {
    const draft = this.#latest(tracked)[kind]
    return draft?.open ? draft : undefined
  }

  #open(tracked: Tracked, kind: Span["kind"], model: Ref, more: Partial<Span> = {}): Draft {
    const { session, directory } = tracked
    const now = this.clock.now()
    const who = { sessionID: session.id, subagent: session.parentID !== undefined, directory }
    const models = { chosen: nameOf(session.chosen), model: nameOf(model) }
    const draft = { open: true, span: { kind, start: now, end: now, ...who, ...models, steps: 0, usd: 0, ...more } }
    this.#latest(tracked)[kind] = draft
    return draft
  }

  #close(draft: Draft, worthLogging = true): void {
    draft.open = false
    draft.span.end = this.clock.now()
    if (worthLogging) this.#save(draft)
  }

  /** The log is in order of the last moment that each span is known to reach, so one scan finds all that overlap. */
  #save(draft: Draft, at = draft.span.end): void {
    const owner = draft.open ? this.store.backend.owner() : undefined
    draft.key = this.#log.append({ ...draft.span, owner, at }, draft.key)
  }
}

const why = (reason: Reason | undefined): Partial<Span> => ({ reason: reason?.kind, text: reason?.text })
