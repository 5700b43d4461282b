import type { Answer } from "../core/ask"
import type { Model } from "../core/catalog"
import { type Decision, isStop, type Stop, stay } from "../core/decision"
import { reroutedNote } from "../core/explain"
import { mayEndForStall } from "../core/pick"
import { currentOf, isUnderway, type Session } from "../core/session"
import type { Evidence } from "../failure/failure"
import { type Ref, sameModel } from "../options/ref"
import { follows } from "../support/clock"
import { type Attempt, readFailure } from "./attempt"
import { decide, decisionOf } from "./decide"
import type { Description, Host, SwitchModel } from "./host"
import { findSession, lookUp } from "./lookup"
import type { Machine } from "./machine"
import { Project } from "./project"
import { beginTurn } from "./prompt"
import type { Launch, Run, Tracked } from "./sessions"
import { switchHostModel } from "./switching"
import { type Request, waitUntilSendable } from "./wait"

export type Prompt = {
  sessionID: string
  /** Its `model` is where the host would send the prompt. */
  description: Description
  content: unknown
  /** The client shows the stand-in, and sends back what it shows. */
  clientFollows: boolean
  /** When the host called its hook. */
  at: number
}

/** An adapter's way in: it reports what the host does, and is told what to make the host do. */
export class Engine {
  /** For the views. */
  readonly project: Project

  constructor(
    private readonly machine: Machine,
    readonly directory: string,
  ) {
    this.project = new Project(machine, directory)
  }

  /** A turn that is under way goes on with the new host and options. */
  configure(host: Host, options: unknown): void {
    this.project.configure(host, options)
    this.modelsChanged()
  }

  /** Wakes the requests that wait, and has the host prepare each again. */
  modelsChanged(): void {
    this.project.inventory.expire()
    for (const { run } of this.machine.sessions.in(this.directory)) if (run) run.outdated = true
    this.machine.waiters.notify()
  }

  /** Returns the denial, if the prompt is a subagent's that must not start. */
  async prompt(
    { sessionID, description, content, clientFollows, at }: Prompt,
    switchModel: SwitchModel,
  ): Promise<Stop | undefined> {
    const { project } = this
    if (!description.model) return undefined
    await project.ready(description.model)
    const tracked = await lookUp(project, sessionID, description.model, description)
    const run = runOf(tracked, at)
    run.steered &&= isUnderway(tracked.session)
    project.dispatch(tracked, { is: "host-has", model: description.model, clientFollows })
    await beginTurn(project, tracked, run, content)
    const decision = decisionOf(tracked)
    if (decision?.type !== "deny") return void (await this.applyDecision(sessionID, stay(), switchModel))
    this.#close(tracked)
    return decision
  }

  /** The host is about to send a request. Waits as long as it must, then lets it leave or says what happens instead. */
  async request(request: Request): Promise<Attempt | Decision> {
    const { project, machine } = this
    const { sessionID, compaction, history, answered, mayReturn = true } = request
    const at = machine.clock.now()
    const before = machine.sessions.get(sessionID)?.run
    if (before) before.outdated = false
    await project.ready(request.model)
    const held = await this.#modelHeldByHost(request)
    const tracked = await lookUp(project, sessionID, held ?? request.model)
    if (follows(machine.clock, machine.sessions.lastEnding(sessionID), at)) return stay("the turn has ended")

    const run = runOf(tracked, at)
    run.attempt?.close()
    // A retry carries the same history, which is not measured again.
    if (history && history !== run.history) Object.assign(run, { history, needs: undefined })
    Object.assign(run, { attempt: undefined, held: undefined, launches: [] })
    project.dispatch(tracked, { is: "described", agent: compaction ? undefined : request.agent, answered })
    if (held && !run.steered) project.dispatch(tracked, { is: "host-has", model: held, clientFollows: false })
    if (!tracked.session.turn) project.dispatch(tracked, { is: "resumed" })
    project.dispatch(tracked, { is: "requested", asked: { compacting: compaction, mayReturn } })

    const model = project.catalog.get(request.model)
    if (!model) return stay("the model is not in the host's catalog")
    const outcome = await waitUntilSendable(project, tracked, run, request, model)
    if (outcome.type === "attempt") run.attempt = outcome
    else run.held = outcome
    return outcome
  }

  /** The host reports that a request failed, which may be one that we kept from leaving. */
  failed(sessionID: string, evidence: Evidence): Decision {
    const run = this.machine.sessions.get(sessionID)?.run
    const decision = run?.held ?? run?.attempt?.fail(evidence) ?? stay()
    // Each failure is answered once, or a request that got past a fault of ours would be given an old answer.
    if (run && !isStop(decision)) Object.assign(run, { held: undefined, attempt: undefined })
    return decision
  }

  /** The host cannot even prepare a request for the session's present model, as when its login cannot be renewed. */
  unusable(sessionID: string, model: Model, evidence: Evidence): Decision {
    const { project } = this
    const tracked = this.machine.sessions.get(sessionID)
    if (!tracked?.run || !sameModel(model, currentOf(tracked.session))) return stay()
    // Closed later, the last answer would clear the cooldown that begins here.
    tracked.run.attempt?.close()
    tracked.run.attempt = undefined
    project.dispatch(tracked, { is: "failed", model, failure: readFailure(project, model, evidence), tookMs: 0 })
    return decisionOf(tracked) ?? decide(project, tracked, model) ?? stay()
  }

  /** Points the host at the session's model. When the host cannot be moved, the turn is left to it, where it is. */
  async applyDecision(sessionID: string, decision: Decision, switchModel: SwitchModel): Promise<Decision> {
    const tracked = this.machine.sessions.get(sessionID)
    const run = tracked?.run
    if (!tracked || !run) return stay()
    if (isStop(decision)) return decision
    const to = currentOf(tracked.session)
    const switched = await switchHostModel(this.project, tracked, to, switchModel, decision.type !== "stay")
    if (run.ending.signal.aborted) return stay()
    if (switched) return decision
    this.project.dispatch(tracked, { is: "switch-failed" })
    run.held = undefined
    return stay("the host could not switch models")
  }

  /** Points the host at a model for one request, whichever model the session is on. */
  async switchHost(sessionID: string, ref: Ref, switchModel: SwitchModel): Promise<void> {
    const tracked = this.machine.sessions.get(sessionID)
    if (tracked?.run) await switchHostModel(this.project, tracked, ref, switchModel)
  }

  /** The host's model for the session has changed, perhaps by the user's hand in the middle of a turn. */
  selected(sessionID: string, model: Ref): void {
    const tracked = this.machine.sessions.get(sessionID)
    if (!tracked || !isUnderway(tracked.session) || tracked.switching) return
    this.project.dispatch(tracked, { is: "host-has", model, clientFollows: true })
  }

  /** The session's step asks for a subagent. */
  launching(sessionID: string, launch: Launch): void {
    const run = this.machine.sessions.get(sessionID)?.run
    run?.launches.push(launch)
    // Such a reply would otherwise hold its slot against its own subagent for ever.
    run?.attempt?.endIfUnseen()
  }

  spent(sessionID: string, stepID: string, usd: number): void {
    const { sessions, ledger, spans } = this.machine
    const tracked = sessions.get(sessionID)
    if (tracked?.billed && ledger.add(stepID, usd)) spans.spent(tracked, usd)
  }

  /** `retry` gives the chosen model one real try. `status` only makes sure that the session is known. */
  async control(sessionID: string, action: "enable" | "disable" | "reset" | "retry" | "status"): Promise<void> {
    const tracked = await findSession(this.project, sessionID)
    if (tracked && action !== "status") this.project.dispatch(tracked, { is: action })
  }

  /** A window or its user answers the question that holds the session's turn. */
  answer(sessionID: string, answer: Answer): void {
    const tracked = this.machine.sessions.get(sessionID)
    if (tracked) this.project.dispatch(tracked, { is: "user-answered", answer })
  }

  /**
   * The turn is over. With `restore`, a main session is handed back to the host on its chosen model, so that whatever
   * copies a session's model copies that one.
   */
  async ended(sessionID: string, at: number, restore?: SwitchModel): Promise<void> {
    this.machine.sessions.noteEnding(sessionID, at)
    const tracked = this.machine.sessions.get(sessionID)
    if (!tracked?.run || follows(this.machine.clock, tracked.run.touchedAt, at)) return
    this.#close(tracked)
    if (!restore || tracked.session.parentID) return
    if (tracked.switching) await tracked.switching
    const { placed, chosen } = tracked.session
    if (tracked.run || sameModel(placed, chosen) || !this.project.catalog.get(chosen)) return
    await switchHostModel(this.project, tracked, chosen, restore)
  }

  deleted(sessionID: string): void {
    const tracked = this.machine.sessions.get(sessionID)
    this.machine.sessions.noteEnding(sessionID, this.machine.clock.now())
    if (tracked) this.#close(tracked)
    this.machine.sessions.forget(sessionID)
  }

  /** The plugin is gone: whatever waits goes where it would have gone without it. */
  release(): void {
    for (const tracked of this.machine.sessions.in(this.directory)) this.#close(tracked)
  }

  fault(where: string, error: unknown): void {
    this.project.journal.fault(where, error)
  }

  // What adapters may ask. None of these changes anything.

  session(sessionID: string | undefined): Session | undefined {
    return this.machine.sessions.get(sessionID)?.session
  }

  /** This project's sessions. */
  sessions(): Session[] {
    return this.machine.sessions.in(this.directory).map(({ session }) => session)
  }

  belongsElsewhere(sessionID: string): boolean {
    return (this.machine.sessions.get(sessionID)?.directory ?? this.directory) !== this.directory
  }

  model(ref: Ref): Model | undefined {
    return this.project.catalog.get(ref)
  }

  /** Is aborted when the session's present turn ends. */
  turnSignal(sessionID: string): AbortSignal | undefined {
    return this.machine.sessions.get(sessionID)?.run?.ending.signal
  }

  attempt(sessionID: string): Attempt | undefined {
    return this.machine.sessions.get(sessionID)?.run?.attempt as Attempt | undefined
  }

  /** What became of the turn's latest request, if it failed or was kept from leaving. */
  lastDecision(sessionID: string): Decision | undefined {
    const run = this.machine.sessions.get(sessionID)?.run
    return run?.held ?? run?.attempt?.decision
  }

  /** Settles once any switch of the session's model is done. */
  switched(sessionID: string): Promise<unknown> | undefined {
    return this.machine.sessions.get(sessionID)?.switching
  }

  isBilled(sessionID: string): boolean {
    const tracked = this.machine.sessions.get(sessionID)
    return tracked?.run !== undefined && Boolean(tracked.billed || tracked.session.standIn)
  }

  failoverActive(sessionID: string): boolean {
    const session = this.session(sessionID)
    return session !== undefined && this.project.candidates(session).failoverActive
  }

  /** Only such a session has its requests mended. Any other is sent as it would be without the plugin. */
  hasMoved(sessionID: string): boolean {
    return this.machine.sessions.hasMoved(sessionID)
  }

  mayEndForStall(session: Session): boolean {
    return mayEndForStall(this.project.candidates(session))
  }

  /** What a subagent's parent is told beside its result. */
  noteFor(childID: string | undefined): string | undefined {
    return reroutedNote(this.session(childID))
  }

  /** The model that the host holds for the session, where that may be news. A compaction may name one of its own. */
  async #modelHeldByHost({ sessionID, model, compaction }: Request): Promise<Ref | undefined> {
    if (!compaction) return model
    await this.switched(sessionID)
    return this.session(sessionID)?.turn ? undefined : (await this.project.host.describe(sessionID)).model
  }

  #close(tracked: Tracked): void {
    const { run, session } = tracked
    if (!run) return
    const { admission } = this.machine
    run.attempt?.close()
    run.ending.abort()
    tracked.run = undefined
    admission.leave(session.id)
    this.project.dispatch(tracked, { is: "ended" })
    if (session.parentID && admission.lines().every(({ active }) => active === 0)) this.project.journal.burstEnded()
  }
}

function runOf(tracked: Tracked, at: number): Run {
  tracked.run ??= { ending: new AbortController(), touchedAt: at, launches: [] }
  tracked.run.touchedAt = at
  return tracked.run
}
