import type { Pool } from "../admission/line"
import { type Model, withoutKey } from "../core/catalog"
import { isLocal } from "../core/locality"
import { classify } from "../failure/classify"
import type { Evidence } from "../failure/failure"
import { nameOf, sameModel } from "../options/ref"
import type { Usage } from "../wire/protocols"
import type { Choice } from "./choice"
import { type Decision, stay } from "./decision"
import { explainModel } from "./explain"
import { atFailure, mayEndForStall } from "./failover"
import { backOff } from "./gate"
import type { Known } from "./health"
import type { Journal } from "./journal"
import { poolOf } from "./pools"
import { currentOf, type Turn } from "./session"

/** Long, since reasoning can be silent. */
export const CLOUD_STALL_MS = 300_000

export type Departure = { model: Model; known: Known; compaction: boolean; afterLoan: boolean }

/** One request that has left, until it ends. Adapters report what they see of it. */
export class Flight {
  /** Not `instanceof`: the host evaluates this module once per project, and they share their flights. */
  readonly type = "flight"
  readonly model: Model
  readonly known: Known
  readonly compaction: boolean
  /** Set by an adapter that can see the response. */
  watched = false
  /** What its failure led to. */
  decision?: Decision
  readonly #afterLoan: boolean
  readonly #pool?: Pool
  readonly #serverLimit: number
  readonly #leftAt: number
  #firstContentMs?: number
  #usage: Usage = {}
  #open = true

  constructor(
    readonly choice: () => Choice,
    readonly journal: Journal,
    readonly turn: Turn,
    departure: Departure,
  ) {
    const { machine } = choice()
    this.model = departure.model
    this.known = departure.known
    this.compaction = departure.compaction
    this.#afterLoan = departure.afterLoan
    this.#pool = poolOf(choice(), this.model)
    this.#serverLimit = this.#pool ? machine.servers.limit(this.#pool.server) : Infinity
    this.#leftAt = machine.clock.uptime()
  }

  get open(): boolean {
    return this.#open
  }

  /** It went to a model that was cooling, and that has not answered since. */
  get isProbe(): boolean {
    return this.known.ids.length > 0 && this.#firstContentMs === undefined
  }

  /** 0 is none. */
  get stallMs(): number {
    const { options } = this.choice()
    return options.stall_ms ?? (isLocal(this.model, options) ? 0 : CLOUD_STALL_MS)
  }

  mayEndForStall(): boolean {
    const choice = this.choice()
    choice.machine.store.refresh()
    return mayEndForStall(choice)
  }

  /** After tools or text, a model may simply have nothing more to say. */
  get needsContent(): boolean {
    return !this.turn.produced || this.compaction
  }

  content(): void {
    if (this.#firstContentMs !== undefined) return
    const { machine, session } = this.choice()
    const { turn } = this
    const now = machine.clock.uptime()
    this.#firstContentMs = now - this.#leftAt
    turn.produced ||= !this.compaction
    turn.waitedMs += now - (turn.strandedAt ?? now)
    turn.strandedAt = undefined
    machine.health.answered(this.model, this.known)
    machine.waiters.notify()
    if (!sameModel(this.model, session.chosen)) return
    if (turn.pending?.cause === "recovery") this.journal.record(session, turn.pending)
    turn.pending = undefined
    if (machine.health.healthy(this.model)) this.journal.healthy(session, session.chosen)
  }

  usage({ prompt, cached, output }: Usage): void {
    const before = this.#usage
    this.#usage = { prompt: prompt ?? before.prompt, cached: cached ?? before.cached, output: output ?? before.output }
  }

  /** The response is over, `whole` or not. The host may still report a failure of it. */
  end(whole: boolean): void {
    if (!this.#open) return
    if (whole) this.#completed()
    this.#open = false
    const { machine, session } = this.choice()
    if (session.turn !== this.turn || !this.#pool) return
    const loan = session.cache ? machine.lending.loan(session.cache) : { lendMs: 0, trial: false }
    machine.slots.rest(session.id, loan)
  }

  /** Decides once: the same failure may be seen on the wire and then again in the host's report. */
  fail(evidence: Evidence): Decision {
    this.decision ??= this.#decide(evidence)
    this.end(false)
    return this.decision
  }

  /** The host is done with it. A response that no adapter could see, and that did not fail, was an answer. */
  close(): void {
    this.end(!this.watched)
    this.#passProbe()
  }

  /** Unless this request has already settled the matter. */
  #passProbe(): void {
    const { machine, session } = this.choice()
    machine.health.abandoned(this.model, this.known, session.id)
  }

  #completed(): void {
    // An empty reply that was accepted shows a healthy model too.
    this.content()
    const { machine, session } = this.choice()
    const now = machine.clock.uptime()
    const { prompt = 0, output = 0 } = this.#usage
    session.reportedTokens = this.compaction ? 0 : prompt + output || session.reportedTokens
    if (!this.#pool) return
    const firstContentMs = this.#firstContentMs ?? 0
    const timing = { firstContentMs, totalMs: now - this.#leftAt, usage: this.#usage, afterLoan: this.#afterLoan }
    session.cache = machine.lending.answered(this.#pool.server, session.cache, timing, now)
  }

  #decide(evidence: Evidence): Decision {
    const choice = this.choice()
    const { machine, session, options } = choice
    if (session.turn !== this.turn) return stay("the turn has ended")
    machine.store.refresh()
    const now = machine.clock.now()
    const read = classify(evidence, this.model.providerID, options, now)
    const failure = { ...read, text: withoutKey(read.text, this.model) }
    const reason = { kind: failure.kind, text: failure.text }
    const what = explainModel(this.model, reason, now)

    if (failure.sharedContext && backOff(choice, this.#pool, this.#serverLimit)) {
      this.journal.trace(session, `${nameOf(this.model)} ran out of shared context; its limit is lowered`, "gate")
      return { type: "wait", to: currentOf(session), until: now, reason: { kind: "full" } }
    }
    const decision = failure.moves ? atFailure(choice, this.turn, this, failure) : stay("not retryable")
    this.#passProbe()
    this.journal.trace(session, decision.type === "stay" ? `${what}; staying: ${decision.why}` : what)
    const unnamed = failure.moves && choice.enabled && options.fallback_models.length === 0
    if (unnamed && decision.type === "stay")
      this.journal.noChain(session, explainModel(this.model, { kind: reason.kind }, now))
    return decision
  }
}
