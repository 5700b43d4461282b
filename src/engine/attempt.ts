import type { Permit } from "../admission/admission"
import type { Model } from "../core/catalog"
import { type Decision, stay } from "../core/decision"
import { isLocal } from "../core/locality"
import { mayEndForStall } from "../core/pick"
import { classify } from "../failure/classify"
import type { Evidence, Failure } from "../failure/failure"
import { nameOf } from "../options/ref"
import type { Usage } from "../wire/protocols"
import type { Known } from "./cooldowns"
import { decide, prepareAgain } from "./decide"
import { contextProblems } from "./problems"
import type { Project } from "./project"
import type { Outstanding, Run, Tracked } from "./sessions"

/** Long, since reasoning can be silent. */
const CLOUD_STALL_MS = 300_000

export function readFailure(project: Project, model: Model, evidence: Evidence): Failure {
  const secrets = [model.apiKey ?? [], model.headers ?? []].flat()
  return classify({ ...evidence, secrets }, model.providerID, project.options, project.machine.clock.now())
}

/** One request that has left, until it ends. Adapters report what they see of it. */
export class Attempt implements Outstanding {
  /** Not `instanceof`: the host evaluates this module once per project, and they share their attempts. */
  readonly type = "attempt"
  readonly #known: Known
  readonly #sentAt: number
  #open = true
  #started = false
  #hasContent = false
  #watched = false
  #decision?: Decision
  #failure?: Failure
  #usage: Usage = {}

  constructor(
    private readonly project: Project,
    private readonly tracked: Tracked,
    private readonly run: Run,
    readonly model: Model,
    private readonly permit: Permit,
  ) {
    const { cooldowns, clock } = project.machine
    this.#known = cooldowns.sent(model, tracked.session.id)
    this.#sentAt = clock.uptime()
    project.dispatch(tracked, { is: "sent", model, failedProbes: this.#known.failedProbes })
    tracked.billed = tracked.session.standIn !== undefined
  }

  get open(): boolean {
    return this.#open
  }

  get watched(): boolean {
    return this.#watched
  }

  get decision(): Decision | undefined {
    return this.#decision
  }

  get failure(): Failure | undefined {
    return this.#failure
  }

  /** The provider's words, if the step has outgrown its model and the host should compact. */
  get overflow(): string | undefined {
    const { kind, moves, sharedContext, text } = this.#failure ?? {}
    const { session } = this.tracked
    if (kind !== "context_overflow" || moves || sharedContext || this.#decision?.type !== "stay") return undefined
    return this.project.candidates(session).enabled && !session.turn?.asked.compacting ? text : undefined
  }

  /** 0 is none. */
  get stallMs(): number {
    const { options } = this.project
    return options.stall_ms ?? (isLocal(this.model, options) ? 0 : CLOUD_STALL_MS)
  }

  /** After tools or text, a model may simply have nothing more to say. */
  get needsContent(): boolean {
    const { turn } = this.tracked.session
    return !turn?.produced || turn.asked.compacting
  }

  mayEndForStall(): boolean {
    this.project.machine.store.refresh()
    return mayEndForStall(this.project.candidates(this.tracked.session))
  }

  /** An adapter will see the reply. */
  watch(): void {
    this.#watched = true
  }

  /** The model has begun to write, if only its reasoning. */
  started(): void {
    if (this.#started) return
    this.#started = true
    this.permit.content()
    this.project.machine.cooldowns.answering(this.model, this.#known)
  }

  /** A reply's headers, with names in lower case. An error's are read from its evidence. */
  headers(headers: Record<string, string>): void {
    const { journal, machine } = this.project
    this.permit.headers?.(headers)
    const nearlyUsed = machine.admission.plans.read(this.model, headers)
    if (nearlyUsed) journal.planNearlyUsed(this.tracked.session, this.model, nearlyUsed)
  }

  content(): void {
    if (this.#hasContent) return
    this.#hasContent = true
    this.started()
    this.#checkContext().catch((error) => this.project.journal.fault("checking the context", error))
    if (this.#isCurrent) this.project.dispatch(this.tracked, { is: "content", model: this.model })
  }

  usage({ prompt, cached, output }: Usage): void {
    const before = this.#usage
    this.#usage = { prompt: prompt ?? before.prompt, cached: cached ?? before.cached, output: output ?? before.output }
  }

  /** The reply is over, `whole` or not. The host may still report a failure of it. */
  end(whole: boolean): void {
    if (!this.open) return
    // An empty reply that was accepted shows a healthy model too.
    if (whole) this.content()
    this.#open = false
    this.permit.release(whole ? this.#usage : undefined)
    if (!whole) return
    const { prompt = 0, output = 0 } = this.#usage
    const { tracked } = this
    tracked.reportedTokens = tracked.session.turn?.asked.compacting ? 0 : prompt + output || tracked.reportedTokens
  }

  endIfUnseen(): void {
    if (!this.#watched) this.end(true)
  }

  /** Decides once: the same failure may be seen on the wire and then again in the host's report. */
  fail(evidence: Evidence): Decision {
    this.#decision ??= this.#isCurrent ? this.#decide(evidence) : stay("the turn has ended")
    this.end(false)
    return this.#decision
  }

  /** The request failed, and then another plugin sent it again and was answered, as one does that rotates accounts. */
  mended(): void {
    this.project.machine.cooldowns.lift(this.model)
    this.#decision = undefined
    this.#failure = undefined
    this.content()
  }

  /** The host has moved on. Only now is it certain that the request did not fail. */
  close(): void {
    const { project, tracked, model } = this
    this.end(!this.#watched)
    project.machine.cooldowns.passProbe(model, tracked.session.id)
    if (this.#decision || !this.#hasContent) return
    project.machine.cooldowns.answered(model)
    project.dispatch(tracked, { is: "answered", model })
  }

  get #isCurrent(): boolean {
    return !this.run.ending.signal.aborted
  }

  /** A server tells a model's context only once it has loaded it. */
  async #checkContext(): Promise<void> {
    const { gate } = this.project.machine.admission
    await gate.heardFrom(this.model)
    this.project.journal.problems(contextProblems(this.model, gate.contextOf(this.model)))
  }

  #decide(evidence: Evidence): Decision {
    const { project, tracked, model } = this
    const { store, clock, cooldowns } = project.machine
    store.refresh()
    const failure = readFailure(project, model, evidence)
    this.#failure = failure
    if (evidence.headers) this.headers(evidence.headers)
    const full = this.permit.refused(failure)
    if (full) project.journal.trace(tracked.session, `${nameOf(model)} is full (${failure.text})`, "gate")
    else project.dispatch(tracked, { is: "failed", model, failure, tookMs: clock.uptime() - this.#sentAt })
    cooldowns.passProbe(model, tracked.session.id)
    if (full) return prepareAgain(project, tracked)
    const phase = tracked.session.turn?.phase
    if (phase?.is === "left-to-host") return stay(phase.why)
    return decide(project, tracked, model) ?? prepareAgain(project, tracked)
  }
}
