import type { Evidence } from "../failure/failure"
import { type Ref, sameModel } from "../options/ref"
import { follows } from "../support/clock"
import { type Decision, isStop, type Stop, stay } from "./decision"
import { depart, type Request } from "./departure"
import { atChange, atPrompt } from "./failover"
import type { Flight } from "./flight"
import { admit } from "./gate"
import { lookUp } from "./lookup"
import type { Machine } from "./machine"
import { discover } from "./pools"
import type { Description, Project } from "./project"
import { nudge, observe, type Place, point, retryChosen, take } from "./selection"
import { currentOf, type Launch, newTurn, type Session, type Turn } from "./session"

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

/** The one way from a host's hooks to a decision. */
export class Router {
  readonly machine: Machine

  constructor(readonly project: Project) {
    this.machine = project.machine
  }

  /** A prompt was submitted. Never waits for a model or a slot, since the host may be holding a parent meanwhile. */
  async prompt({ sessionID, description, content, clientFollows, at }: Prompt, place: Place): Promise<Decision> {
    const { project } = this
    if (!description.model) return stay()
    await project.ready(description.model)
    const session = await lookUp(project, sessionID, description.model, description)
    session.agent = description.agent ?? session.agent
    const turn = session.turn?.underway ? session.turn : newTurn(at)
    turn.touchedAt = at
    session.turn = turn
    observe(project, session, description.model, clientFollows)

    if (session.retryAsked || turn.strandedAt !== undefined) this.#lastResort(session)
    session.retryAsked = false
    const decision = turn.underway ? stay() : await this.#begin(session, turn, content)
    if (decision.type !== "deny") return this.follow(sessionID, decision, place)
    project.journal.record(session, decision)
    this.#close(session)
    return decision
  }

  /** The host is about to send a request. Waits as long as it must, then lets it leave or says what happens instead. */
  async request(request: Request): Promise<Flight | Decision> {
    const { project } = this
    const at = this.machine.clock.now()
    await project.ready(request.model)
    const held = await this.#heldModel(request)
    const session = await lookUp(project, request.sessionID, held ?? request.model)
    if (follows(this.machine.clock, this.machine.sessions.lastEnding(session.id), at)) return stay("the turn has ended")
    if (!request.compaction) session.agent = request.agent ?? session.agent
    // A turn may start with no prompt, as when a background subagent reports back.
    const unprompted = !session.turn
    const turn = session.turn ?? newTurn(at)
    session.turn = turn
    if (turn.verdict && isStop(turn.verdict)) return turn.verdict
    nextRequest(turn, request, at)
    if (!turn.steered && held) observe(project, session, held, false)
    const start = unprompted ? atPrompt(project.choice(session), turn) : stay()
    if (start.type === "move") take(project, session, turn, start)

    const outcome = await depart(project, session, turn, request)
    if (outcome.type === "flight") turn.flight = outcome
    else if (isStop(outcome)) this.#stop(session, turn, outcome)
    else turn.verdict = outcome
    return outcome
  }

  flight(sessionID: string): Flight | undefined {
    return this.machine.sessions.get(sessionID)?.turn?.flight
  }

  /** The host reports that a request failed, which may be one that we kept from leaving. */
  failed(sessionID: string, evidence: Evidence): Decision {
    const turn = this.machine.sessions.get(sessionID)?.turn
    const decision = turn?.verdict ?? turn?.flight?.fail(evidence) ?? stay()
    // Each failure is answered once, or a request that got past a fault of ours would be given an old answer.
    if (turn && !isStop(decision)) Object.assign(turn, { verdict: undefined, flight: undefined })
    return decision
  }

  /** Carries a decision out. When the host cannot be moved, the turn is left to it, where it is. */
  async follow(sessionID: string, decision: Decision, place: Place): Promise<Decision> {
    const session = this.machine.sessions.get(sessionID)
    const turn = session?.turn
    if (!session || !turn) return stay()
    if (isStop(decision)) return this.#stop(session, turn, decision)
    if (decision.type === "move") take(this.project, session, turn, decision)
    if (decision.type !== "stay" && turn.outdated) {
      await this.project.ready()
      if (session.turn !== turn) return stay()
      decision = this.#revise(session, turn, decision)
    }
    const moved = await point(this.project, session, currentOf(session), place, decision.type !== "stay")
    if (session.turn !== turn) return stay()
    if (moved) return decision
    Object.assign(turn, { released: true, pending: undefined, verdict: undefined, pause: undefined })
    const { placed, chosen } = session
    session.standIn = sameModel(placed, chosen) ? undefined : { cause: "fallback", model: placed }
    return stay("the host could not switch models")
  }

  /** As `follow`, for a host that cannot be moved yet. Its next request is then told where to go. */
  postpone(sessionID: string, decision: Decision): void {
    const session = this.machine.sessions.get(sessionID)
    if (session?.turn && decision.type === "move") take(this.project, session, session.turn, decision)
  }

  /** The host's model for the session has changed, perhaps by the user's hand in the middle of a turn. */
  selected(sessionID: string, model: Ref): void {
    const session = this.machine.sessions.get(sessionID)
    if (session?.turn?.underway && !session.placing) observe(this.project, session, model, true)
  }

  /** The session's step asks for a subagent. */
  launching(sessionID: string, launch: Launch): void {
    const turn = this.machine.sessions.get(sessionID)?.turn
    turn?.launches.push(launch)
    // A response that no adapter can see would otherwise hold its slot against its own subagent for ever.
    if (turn?.flight && !turn.flight.watched) turn.flight.end(true)
  }

  spent(sessionID: string, stepID: string, usd: number): void {
    if (this.machine.sessions.get(sessionID)?.billed) this.machine.ledger.add(stepID, usd)
  }

  /**
   * The turn is over. With `restore`, a main session is handed back to the host on its chosen model, so that whatever
   * copies a session's model copies that one.
   */
  async ended(sessionID: string, at: number, restore?: Place): Promise<void> {
    this.machine.sessions.noteEnding(sessionID, at)
    const session = this.machine.sessions.get(sessionID)
    if (!session?.turn || follows(this.machine.clock, session.turn.touchedAt, at)) return
    const { catalog } = this.project.choice(session)
    this.#close(session)
    if (!restore || session.parentID) return
    if (session.placing) await session.placing
    if (session.turn || sameModel(session.placed, session.chosen)) return
    if (catalog.get(session.chosen)) await point(this.project, session, session.chosen, restore, false)
  }

  deleted(sessionID: string): void {
    const session = this.machine.sessions.get(sessionID)
    this.machine.sessions.noteEnding(sessionID, this.machine.clock.now())
    if (session) this.#close(session)
    this.machine.sessions.forget(sessionID)
  }

  /** The plugin is gone: whatever waits goes where it would have gone without it. */
  release(): void {
    for (const session of this.machine.sessions.in(this.project.directory)) this.#close(session)
  }

  /** Where a new turn starts, and for a subagent, whether it has a slot there. */
  async #begin(session: Session, turn: Turn, prompt: unknown): Promise<Decision> {
    const { project } = this
    const choice = project.choice(session)
    const mayReroute = session.parentID && choice.options.reroute_model.length > 0
    // The history is loaded only when a stand-in may have to fit it.
    if (mayReroute || session.standIn || choice.obstacle(session.chosen)) {
      const { content, tokens } = await project.host.history(session.id)
      Object.assign(turn, { history: [content, prompt], needs: undefined })
      session.reportedTokens = tokens
    }
    const first = atPrompt(choice, turn)
    if (first.type === "move") take(project, session, turn, first)
    if (first.type === "move" || first.type === "stay") {
      await discover(choice, currentOf(session))
      return session.parentID && session.turn === turn ? admit(choice, turn, currentOf(session)) : stay()
    }
    // Waiting and giving up are left to the request, but the host fails a missing model before any request.
    if (project.catalog.get(session.chosen)) this.#lastResort(session)
    else if (first.type !== "wait") project.journal.problems([first.message])
    else return { type: "move", cause: "unavailable", from: session.chosen, to: first.to, reason: { kind: "missing" } }
    return stay()
  }

  /** The decision was made by models that the host may no longer have. */
  #revise(session: Session, turn: Turn, decision: Decision): Decision {
    const { project } = this
    const change = atChange(project.choice(session, project.catalog), turn)
    if (!change) return decision
    take(project, session, turn, change.move)
    const revised = change.wait ?? change.move
    if (turn.verdict === decision) turn.verdict = revised
    return revised
  }

  /** The model that the host holds for the session, where that may be news. A compaction may name one of its own. */
  async #heldModel({ sessionID, model, compaction }: Request): Promise<Ref | undefined> {
    if (!compaction) return model
    const session = this.machine.sessions.get(sessionID)
    await session?.placing
    return session?.turn ? undefined : (await this.project.host.describe(sessionID)).model
  }

  /** With nowhere else to go, the user's prompt tries the chosen model once: they may have fixed the cause. */
  #lastResort(session: Session): void {
    if (!session.parentID && this.project.catalog.get(session.chosen)) retryChosen(this.project, session)
  }

  /** It holds for the rest of the turn, since a host may retry whatever it is told. */
  #stop(session: Session, turn: Turn, stop: Stop): Decision {
    if (turn.verdict !== stop) this.project.journal.record(session, stop)
    turn.verdict = stop
    return stop
  }

  #close(session: Session): void {
    const { turn } = session
    if (!turn) return
    Object.assign(session, { turn: undefined, cache: undefined })
    turn.flight?.close()
    this.machine.slots.free(session.id)
    if (session.parentID && this.machine.slots.holders(() => true) === 0) this.project.journal.burstEnded()
    nudge(this.project, turn)
    this.project.host.changed()
  }
}

/** The host has moved on from the turn's last request, to a retry or, if that did not fail, to a new step. */
function nextRequest(turn: Turn, { compaction, history }: Request, at: number): void {
  const { flight } = turn
  flight?.close()
  const stepped = flight && !flight.decision
  if (stepped) Object.assign(turn, { failed: new Map(), patienceSpent: false })
  // What failed may have done so with a key or an address that is now gone.
  if (turn.outdated) Object.assign(turn, { failed: new Map(), outdated: false })
  // A retry carries the same history, which is not measured again.
  if (history && (stepped || !turn.underway)) Object.assign(turn, { history, needs: undefined })
  Object.assign(turn, { touchedAt: at, underway: true, compacting: compaction, launches: [] })
  Object.assign(turn, { flight: undefined, verdict: undefined })
}
