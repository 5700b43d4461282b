import { setTimeout as sleep } from "node:timers/promises"
import type { Ref } from "../../options/ref"
import { mustMoveAside, standInAside } from "../../routing/aside"
import type { Router } from "../../routing/router"
import { systemClock } from "../../support/clock"
import { cannedReply, plainError } from "../../wire/answer"
import { lastMessageText } from "../../wire/text"
import { preparing, Refusal } from "../runtime"
import type { Call } from "./fetch"
import { dropCutReplies } from "./history"
import { type Client, fromRef, type Message, refOf, type Stored } from "./host"
import { Messages } from "./messages"
import { Steps } from "./steps"
import { Writers } from "./writers"

/** How long V1's terminal UI may take to open a new session. It makes the first prompt's model the user's selection. */
const OPENING_MS = 250
/** Longer than any host takes to send a title's request, and to try it again. */
const TITLE_MS = 60_000
/** The agent that names a copy of a project, under the id of a session that does not exist. */
const SESSIONLESS = "project-copy-name"

type Running = {
  /** The latest user message. */
  message?: Message
  history?: Stored[]
  /** Until then the session's first prompt must go on naming the chosen model. */
  opensAt?: number
  /** Its tag is good until the session's next request. */
  tag?: string
}

export type Request = { sessionID: string; agent: string; model: Ref; message: Message }

/** Follows each running session from its prompt to idle. */
export class Turns {
  readonly #running = new Map<string, Running>()
  readonly #responders = new Map<string, (call: Call) => Promise<Response>>()
  readonly #messages: Messages
  readonly #writers: Writers
  readonly #steps: Steps
  readonly #prepare: () => unknown

  constructor(
    client: Client,
    readonly router: Router,
  ) {
    this.#messages = new Messages(client, router)
    this.#writers = new Writers(client)
    this.#steps = new Steps(router, this.#messages, this.#writers)
    this.#prepare = preparing(router, this.#messages.continuesInPlace)
  }

  async prompt(message: Message, content: unknown, inherits: boolean): Promise<void> {
    const at = Date.now()
    const { sessionID, agent } = message
    if (this.#messages.complete(message) || this.#writers.ownerOf(sessionID)) return
    const { machine, project } = this.router
    const known = machine.sessions.get(sessionID)
    const { parentID } = known ?? (await project.host.describe(sessionID))
    const model = refOf(message.model)
    const opening = !known && !parentID
    const place = async (ref: Ref): Promise<void> => {
      // The request is then skipped instead, which a model that the host lacks would never get as far as.
      if (opening && project.catalog.get(model)) this.#of(sessionID).opensAt = at + OPENING_MS
      else message.model = fromRef(ref)
    }
    const description = { parentID, agent, model, inherits }
    const decision = await this.router.prompt({ sessionID, description, content, clientFollows: false, at }, place)
    if (decision.type === "deny") throw new Refusal(decision.message)
    this.#of(sessionID).message = message
  }

  history(history: Stored[]): void {
    const session = this.router.machine.sessions.get(history[0]?.info.sessionID)
    if (!session?.turn) return
    // The last step's own event may come too late for the next one.
    const last = history.at(-1)?.info
    if (last && session.turn.underway) this.spent(last)
    dropCutReplies(session, history)
    this.#of(session.id).history = history
  }

  /** Waits for the request's model and slot, outside the provider's timeouts. Gives the tag to send it with. */
  async request(request: Request): Promise<string | undefined> {
    if (request.agent === SESSIONLESS) return undefined
    const owner = this.#writers.ownerOf(request.sessionID)
    if (request.agent === "title") return owner ? undefined : this.#title(request)
    const { agent, model, message } = request
    const sessionID = owner ?? request.sessionID
    const kind = owner ? "summary" : agent === "compaction" ? "compaction" : "primary"
    const { history, opensAt = 0 } = this.#running.get(sessionID) ?? {}
    const outcome = await this.router.request({ sessionID, model, agent, compaction: kind !== "primary", history })
    if (outcome.type === "move" && opensAt > Date.now()) await sleep(Math.min(OPENING_MS, opensAt - Date.now()))
    if (!this.router.machine.sessions.get(sessionID)?.turn) return undefined

    const running = this.#of(request.sessionID)
    this.#responders.delete(running.tag ?? "")
    const tag = crypto.randomUUID()
    this.#responders.set(tag, (call) => this.#steps.respond({ sessionID, message, outcome, kind }, call))
    Object.assign(running, { tag, message })
    this.#prepare()
    return tag
  }

  respond(tag: string, call: Call): Promise<Response> | undefined {
    return this.#responders.get(tag)?.(call)
  }

  spent({ sessionID, id, cost = 0, finish }: Message): void {
    if (finish) this.router.spent(this.#writers.ownerOf(sessionID) ?? sessionID, id, cost)
  }

  async ended(sessionID: string): Promise<void> {
    const { message } = this.#forget(sessionID)
    await this.router.ended(sessionID, Date.now(), message && this.#messages.restore(message))
  }

  deleted(sessionID: string): void {
    this.#forget(sessionID)
    this.router.deleted(sessionID)
  }

  /** A title is left alone unless its model must get no request. */
  #title({ sessionID, model }: Request): string | undefined {
    const { project } = this.router
    if (!mustMoveAside(project, sessionID, model)) return undefined
    const tag = crypto.randomUUID()
    // A provider that bypasses the global `fetch` never comes for it.
    systemClock.after(TITLE_MS, () => this.#responders.delete(tag))
    this.#responders.set(tag, async (call) => {
      const write = async (ref: Ref) => this.#writers.write(sessionID, "title", ref, await lastMessageText(call.body()))
      const standIn = await standInAside(project, sessionID, model)
      const title = standIn && (await write(standIn).catch(() => undefined))
      return (title && cannedReply(call.url, title)) || plainError("No model can write a title")
    })
    return tag
  }

  #of(sessionID: string): Running {
    const running = this.#running.get(sessionID) ?? {}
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
