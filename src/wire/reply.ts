import { createParser } from "eventsource-parser"
import { type Evidence, MAX_BODY } from "../failure/failure"
import { headersOfFrame } from "./codex"
import { holdsReply, protocolAt, readEvent } from "./events"
import { type Finish, finishOf } from "./finish"
import type { Sign, Usage } from "./protocols"

export type Listener = {
  /** The model is reasoning. */
  started?(): void
  /** The reply has text or a tool call. */
  content(): void
  usage(usage: Usage): void
  /** The reply's headers, or what a frame says in their place. */
  headers?(headers: Record<string, string>): void
  /** False once the turn has produced something, after which a model may finish without a word. */
  readonly needsContent: boolean
}

const EVENTS_START = /^(data|event|id|retry|error)?:/
/** Marks an event that no protocol knows as one that may explain a failure. */
const HAS_WORDS = /^\s*[^\s{]|"\w*(msg|message|detail)": ?"/i

/** What the bytes of a reply have shown so far. A reply has succeeded only when they show an answer or a tool call. */
export class Reply {
  #format?: "events" | "other"
  /** What came outside the protocol: a body that is no stream, a bare line, an unknown event. */
  #stray = ""
  #known = false
  readonly #seen = new Set<Sign["is"]>()
  #thinking = false
  #reason = ""
  #finish?: Finish
  #over = false
  #failure?: Evidence
  readonly #decoder = new TextDecoder()
  readonly #parser = createParser({
    onEvent: ({ event, data }) => void this.event(data, event),
    onComment: () => this.#keepAlive(),
    // Older llama.cpp servers send an error as a field of that name.
    onError: ({ field, value = "", line }) => (field === "error" ? this.event(value, field) : this.#keep(`${line}\n`)),
  })

  /** `heard` is called for each sign of work, and with `true` for a keep-alive while the model thinks. `url` tells the protocol. */
  constructor(
    readonly listener: Listener,
    readonly heard: (keepAlive?: true) => void,
    readonly url = "",
  ) {}

  get whole(): boolean {
    return this.#ended && !this.#failure && !this.#lack()
  }

  /** The reply claims to be over but is not whole. Some servers send their text after such a claim. */
  get doubtful(): boolean {
    return this.#ended && !this.#failure && !this.whole
  }

  get #ended(): boolean {
    return this.#over || this.#finish !== undefined
  }

  read(bytes: Uint8Array): Evidence | undefined {
    const text = this.#decoder.decode(bytes, { stream: true })
    if (this.#format === "events") this.#parser.feed(text)
    else this.#sniff(text)
    return this.#failure
  }

  event(data: string, name?: string): Evidence | undefined {
    if (this.#failure) return this.#failure
    const headers = headersOfFrame(data)
    if (headers) this.listener.headers?.(headers)
    const sign: Sign | undefined = name === "ping" ? { is: "silence" } : readEvent(data)
    if (name === "error" || sign?.is === "error") this.#failure = said(sign?.words ?? data)
    else if (sign?.is === "silence") this.#keepAlive()
    else if (sign) this.#note(sign)
    else {
      this.heard()
      this.#seen.add("alive")
      if (HAS_WORDS.test(data.slice(0, MAX_BODY))) this.#keep(`${data}\n`)
    }
    return this.#failure
  }

  close(): Evidence | undefined {
    if (this.#format === "events") this.#parser.feed("\n\n")
    if (this.#failure || this.whole) return this.#failure
    if (this.#known) return this.#lack()
    const stray = this.#stray.trim()
    if (stray.startsWith("<")) return observed("The reply was a web page")
    if (readEvent(stray)?.is === "error") return said(stray)
    // Only the host can judge a protocol that we do not know, or a reply that is no stream.
    const foreign = !protocolAt(this.url) && (stray !== "" || this.#seen.has("alive"))
    const tooLongToRead = this.#stray.length >= MAX_BODY && stray.startsWith("{")
    return foreign || tooLongToRead || holdsReply(stray) ? undefined : this.#lack()
  }

  #note({ is, reason, last, usage }: Sign): void {
    this.heard()
    this.#known = true
    this.#seen.add(is)
    this.#thinking = is === "thinking"
    if (is === "thinking") this.listener.started?.()
    if (is === "text" || is === "call") this.listener.content()
    if (usage) this.listener.usage(usage)
    if (reason && typeof reason === "string") {
      this.#reason = reason.slice(0, 80)
      this.#finish = finishOf(this.#reason)
    }
    this.#over ||= last === true
    if (this.#finish === "refusal") this.#failure = said(`Stopped by a content filter (${this.#reason})`)
    else if (this.#finish === "fault") this.#failure = said(`The provider ended its reply with ${this.#reason}`)
    else if (last) this.#failure = this.#lack()
  }

  /** Why the reply would be a failure if it ended here. */
  #lack(): Evidence | undefined {
    const finish = this.#finish
    if (finish === "continued" || (this.#seen.has("call") && this.#ended)) return undefined
    const normal = finish === "stop" || finish === "limit"
    const answered = this.#seen.has("text") || this.#seen.has("call")
    if (normal && (answered || !this.listener.needsContent)) return undefined
    if (finish === "call" && answered) return undefined
    if (/\S/.test(this.#stray)) return said(this.#stray)
    if (/context_window/.test(this.#reason)) return said(this.#reason)
    // Neither host takes text for an answer without a reason that it knows.
    if (answered) return observed(this.#ended ? "The reply ended for no known reason" : "The reply was cut short")
    if (!this.#seen.has("thinking")) return observed("The reply was empty")
    return observed(this.#ended ? "The reply had only reasoning" : "The reply was cut short")
  }

  /** Some providers stream events without saying so in a header. */
  #sniff(text: string): void {
    const head = this.#format ? "" : (this.#stray + text).trimStart()
    if (EVENTS_START.test(head)) {
      this.#format = "events"
      this.#stray = ""
      this.#parser.feed(head)
      return
    }
    if (head.length > "event:".length) this.#format = "other"
    if (!/\S/.test(text) && this.#stray === "") return
    this.#keep(this.#stray === "" ? text.trimStart() : text)
    this.heard()
  }

  #keep(text: string): void {
    if (this.#stray.length < MAX_BODY) this.#stray += text.slice(0, MAX_BODY)
  }

  #keepAlive(): void {
    if (this.#thinking) this.heard(true)
  }
}

const said = (body: string): Evidence => ({ status: 200, body })
const observed = (error: string): Evidence => ({ observed: "unreachable", error })
