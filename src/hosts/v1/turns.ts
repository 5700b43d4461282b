import { setTimeout as sleep } from "node:timers/promises"
import { isUnderway } from "../../core/session"
import type { Engine } from "../../engine/engine"
import { needsStandIn, standInFor } from "../../engine/side-requests"
import type { Ref } from "../../options/ref"
import { systemClock } from "../../support/clock"
import { cannedReply, plainError } from "../../wire/answer"
import { lastMessageText } from "../../wire/text"
import { Refusal } from "../runtime"
import type { Call } from "./fetch"
import { dropCutReplies, holdsAnswer } from "./history"
import { type Client, fromRef, type Message, refOf, type Stored } from "./host"
import { mendHistory } from "./mend"
import { Messages } from "./messages"
import { type Owed, Repeats } from "./repeats"
import { type Step, Steps } from "./steps"
import { Writers } from "./writers"

/** How long V1's terminal UI may take to open a new session. It makes the first prompt's model the user's selection. */
const OPENING_MS = 250
/** Longer than any host takes to send a title's request, and to try it again. */
const TITLE_MS = 60_000
/** The agent that names a copy of a project, under the id of a session that does not exist. */
const SESSIONLESS = "project-copy-name"

/** The host's names for errors that came from no response. */
const UNSENT = ["UnknownError", "ProviderAuthError"]

type Running = {
  /** The latest user message. */
  message?: Message
  history?: Stored[]
  /** The latest request. */
  step?: Step
  repeats: Repeats
  owed?: Owed
  /** The host's run has failed, and the turn goes on in another. */
  resuming?: boolean
  /** The requests that the host has prepared for its present step. */
  tries?: number
  /** Until then the session's first prompt must go on naming the chosen model. */
  opensAt?: number
  /** Its tag is good until the session's next request. */
  tag?: string
}

export type Request = { sessionID: string; agent: string; model: Ref; message: Message; mayReturn: boolean }

/** Follows each running session from its prompt to idle. */
export class Turns {
  readonly #running = new Map<string, Running>()
  readonly #responders = new Map<string, (call: Call) => Promise<Response>>()
  /** The providers whose last request failed before our `fetch`, and so cannot be skipped there. */
  readonly #unskippable = new Set<string>()
  readonly #messages: Messages
  readonly #writers: Writers
  readonly #steps: Steps

  constructor(
    client: Client,
    readonly engine: Engine,
  ) {
    this.#messages = new Messages(client, engine)
    this.#writers = new Writers(client)
    this.#steps = new Steps(engine, this.#messages, this.#writers)
  }

  async prompt(message: Message, content: unknown, inherits: boolean): Promise<void> {
    const at = Date.now()
    const { sessionID, agent } = message
    if (this.#messages.complete(message) || this.#writers.ownerOf(sessionID)) return
    const known = this.engine.session(sessionID)
    const { parentID } = known ?? (await this.engine.project.host.describe(sessionID))
    const model = refOf(message.model)
    const opening = !known && !parentID && !this.#unskippable.has(model.providerID)
    const switchModel = async (ref: Ref): Promise<void> => {
      // The request is then skipped instead, which a model that the host lacks would never get as far as.
      if (opening && this.engine.model(model)) this.#of(sessionID).opensAt = at + OPENING_MS
      else message.model = fromRef(ref)
    }
    const description = { parentID, agent, model, inherits }
    const denial = await this.engine.prompt({ sessionID, description, content, clientFollows: false, at }, switchModel)
    if (denial) throw new Refusal(denial.message)
    Object.assign(this.#of(sessionID), { message, repeats: new Repeats() })
  }

  history(history: Stored[]): void {
    const session = this.engine.session(history[0]?.info.sessionID)
    if (history[0]) mendHistory(this.engine, history[0].info.sessionID, history)
    if (!session?.turn) return
    // The last step's own event may come too late for the next one.
    const last = history.at(-1)?.info
    if (last && isUnderway(session)) this.spent(last)
    const running = this.#of(session.id)
    const attempt = this.engine.attempt(session.id)
    running.owed = running.step && running.repeats.after(history.at(-1), attempt, running.step.endedByUs === true)
    const decision = this.engine.lastDecision(session.id)
    dropCutReplies(session.id, history, decision !== undefined && decision.type !== "stay")
    Object.assign(running, { history, tries: 0 })
  }

  /** Waits for the request's model and slot, outside the provider's timeouts. Gives the tag to send it with. */
  async request(request: Request): Promise<string | undefined> {
    if (request.agent === SESSIONLESS) return undefined
    const owner = this.#writers.ownerOf(request.sessionID)
    if (request.agent === "title") return owner ? undefined : this.#title(request)
    const { agent, model, message, mayReturn } = request
    const sessionID = owner ?? request.sessionID
    const kind = owner ? "summary" : agent === "compaction" ? "compaction" : "primary"
    const { history, opensAt = 0 } = this.#running.get(sessionID) ?? {}
    const owed = kind === "primary" ? this.#owedResponse(sessionID) : undefined
    if (owed) return owed
    const outcome = await this.engine.request({
      sessionID,
      model,
      agent,
      compaction: kind !== "primary",
      history,
      mayReturn,
      answered: holdsAnswer(history),
    })
    if (outcome.type === "move" && opensAt > Date.now()) await sleep(Math.min(OPENING_MS, opensAt - Date.now()))
    if (!this.engine.session(sessionID)?.turn) return undefined

    const running = this.#of(request.sessionID)
    const { repeats, tries = 0 } = running
    if (running.step?.seen) this.#unskippable.delete(running.step.model.providerID)
    const step: Step = { sessionID, message, model, outcome, kind, repeats, tries: tries + 1 }
    Object.assign(running, { message, step, resuming: false })
    return this.#tag(running, this.#steps.responder(step))
  }

  respond(tag: string, call: Call): Promise<Response> | undefined {
    return this.#responders.get(tag)?.(call)
  }

  spent({ sessionID, id, cost = 0, finish }: Message): void {
    if (finish) this.engine.spent(this.#writers.ownerOf(sessionID) ?? sessionID, id, cost)
  }

  /**
   * A missing key, or an auth plugin that throws, fails a request before our `fetch` and ends the host's run. A main
   * session goes on in a new one. A subagent's parent has had the error by now.
   */
  async failed(sessionID = "", error?: { name: string; data: { message?: unknown } }): Promise<void> {
    const running = this.#running.get(sessionID)
    const step = running?.step
    if (
      step?.kind !== "primary" ||
      step.seen ||
      running?.resuming ||
      !running ||
      !error ||
      !UNSENT.includes(error.name)
    )
      return
    const first = this.engine.failed(sessionID, { error: error.data.message })
    if (first.type !== "move") return
    this.#unskippable.add(step.model.providerID)
    if (this.engine.session(sessionID)?.parentID) return
    running.resuming = true
    try {
      const decision = await this.engine.applyDecision(sessionID, first, this.#messages.switcher(step.message))
      // The first call may only join the run that is ending.
      for (let calls = 0; calls < 2 && decision.type === "move" && running.step === step; calls++)
        await this.#messages.resume(step.message)
    } finally {
      if (running.step === step) {
        running.resuming = false
        await this.ended(sessionID)
      }
    }
  }

  async ended(sessionID: string): Promise<void> {
    if (this.#running.get(sessionID)?.resuming) return
    const { message } = this.#forget(sessionID)
    await this.engine.ended(sessionID, Date.now(), message && this.#messages.restore(message))
  }

  deleted(sessionID: string): void {
    this.#forget(sessionID)
    this.engine.deleted(sessionID)
  }

  /** The tag for a request that must not leave, since the step before it came to nothing. */
  #owedResponse(sessionID: string): string | undefined {
    const running = this.#running.get(sessionID)
    running?.repeats.throwIfEndless()
    const response = running?.owed?.((running.tries ?? 0) + 1)
    if (!running || !response) return undefined
    return this.#tag(running, async () => response.clone() as Response)
  }

  #tag(running: Running, respond: (call: Call) => Promise<Response>): string {
    this.#responders.delete(running.tag ?? "")
    const tag = crypto.randomUUID()
    this.#responders.set(tag, respond)
    Object.assign(running, { tag, tries: (running.tries ?? 0) + 1 })
    return tag
  }

  /** A title is left alone unless its model must get no request. */
  #title({ sessionID, model }: Request): string | undefined {
    if (!needsStandIn(this.engine, sessionID, model)) return undefined
    const tag = crypto.randomUUID()
    // A provider that bypasses the global `fetch` never comes for it.
    systemClock.after(TITLE_MS, () => this.#responders.delete(tag))
    this.#responders.set(tag, async (call) => {
      const write = async (ref: Ref) => this.#writers.write(sessionID, "title", ref, await lastMessageText(call.body()))
      const standIn = await standInFor(this.engine, sessionID, model)
      const title = standIn && (await write(standIn).catch(() => undefined))
      return (title && cannedReply(call.url, title)) || plainError("No model can write a title")
    })
    return tag
  }

  #of(sessionID: string): Running {
    const running = this.#running.get(sessionID) ?? { repeats: new Repeats() }
    this.#running.set(sessionID, running)
    return running
  }

  #forget(sessionID: string): Running {
    const running = this.#of(sessionID)
    this.#running.delete(sessionID)
    this.#responders.delete(running.tag ?? "")
    return running
  }
}
