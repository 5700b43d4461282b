import type { Engine } from "../../engine/engine"
import type { SwitchModel } from "../../engine/host"
import { type Ref, sameModel } from "../../options/ref"
import { once } from "../../support/once"
import { type Client, data, fromRef, type Message, refOf, type Stored } from "./host"

/** `/undo` cannot get past a message with no parts. Neither the model nor the user sees this one. */
const UNSEEN = { type: "text", text: "", synthetic: true, ignored: true } as const

/**
 * V1 reads the model from the latest user message before every step. So a session is moved by storing that message
 * again under its own id, with no parts and another model.
 */
export class Messages {
  /** The messages that we are storing, by id, which `chat.message` must leave alone. */
  readonly #storing = new Map<string, Message>()

  constructor(
    readonly client: Client,
    readonly engine: Engine,
  ) {}

  /** Within a turn. The step that follows an empty reply then goes to the new model. */
  switcher(message: Message): SwitchModel {
    return async (ref) => this.#store(message, ref, (await this.continuesInPlace()) ? message.id : laterID(message.id))
  }

  /** After a turn. The terminal UI takes a session's model from its last user message when it opens it. */
  restore({ sessionID: id, id: messageID }: Message): SwitchModel {
    return async (ref) => {
      // Read afresh, since the host adds the turn's diffs to it.
      const { info } = await data<Stored>(this.client.session.message({ path: { id, messageID } }))
      if (!sameModel(refOf(info.model), ref)) await this.#store(info, ref, messageID)
    }
  }

  /** Has the host take up a turn that has failed. It settles when that run is over. */
  resume(message: Message): Promise<void> {
    return this.#store(message, refOf(message.model), message.id, false)
  }

  /** Fills in a message that we are storing, and says whether it was one. */
  complete(message: Message): boolean {
    const ours = this.#storing.get(message.id)
    if (ours) Object.assign(message, ours)
    return ours !== undefined
  }

  async #store(message: Message, ref: Ref, id: string, noReply = true): Promise<void> {
    const { sessionID, agent } = message
    const time = id === message.id ? message.time : { created: Date.now() }
    const stored = { ...message, id, time, model: fromRef(ref) }
    // The request names the chosen model, since the host makes whichever it names the session's own.
    const { variant, ...model } = fromRef(this.engine.session(sessionID)?.chosen ?? ref)
    const body = { messageID: id, agent, model, variant, noReply, parts: id === message.id ? [] : [UNSEEN] }
    this.#storing.set(id, stored)
    try {
      await data(this.client.session.prompt({ path: { id: sessionID }, body }))
      if (noReply) Object.assign(message, stored)
    } finally {
      if (this.#storing.get(id) === stored) this.#storing.delete(id)
    }
  }

  /**
   * Older versions end the turn on an empty reply unless a newer user message waits, which works on all of them. So only
   * the versions known to go on without one are spared it.
   */
  readonly continuesInPlace = once(async (): Promise<boolean> => {
    const { _client } = this.client as unknown as {
      _client: { get(input: { url: string }): Promise<{ data?: unknown }> }
    }
    const health = await data<{ version?: string }>(_client.get({ url: "/global/health" })).catch(() => undefined)
    const [major, minor, patch = 0] = health?.version?.split(".").map(Number) ?? []
    return major === 1 && (minor === 19 || (minor === 18 && patch >= 21))
  })
}

/** A message id in the host's form: 48 bits of time and a counter, then the random part of another. */
function laterID(other: string): string {
  const time = (BigInt(Date.now()) * 0x1000n + 0xfffn) & 0xffff_ffff_ffffn
  return `msg_${time.toString(16).padStart(12, "0")}${other.slice(-14)}`
}
