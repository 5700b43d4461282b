import { createParser } from "eventsource-parser"
import { type Evidence, MAX_BODY } from "../failure/failure"
import { isPlainText, readEvent } from "./events"
import type { Usage } from "./protocols"

export type Listener = { content(): void; usage(usage: Usage): void; readonly needsContent: boolean }

/** What the bytes of a reply have shown so far. */
export class Reply {
  #format?: "events" | "json" | "other"
  #head = ""
  #content = false
  #finish?: "stop" | "other"
  #known = false
  #failure?: Evidence
  readonly #decoder = new TextDecoder()
  readonly #parser = createParser({
    onEvent: ({ event, data }) => void this.event(data, event),
    // Older llama.cpp servers send an error as a field of that name.
    onError: ({ field, value }) => void (field === "error" && this.event(value ?? "", field)),
  })

  constructor(
    readonly listener: Listener,
    readonly heard: () => void,
  ) {}

  get whole(): boolean {
    return this.#finish !== undefined && !this.#failure
  }

  read(bytes: Uint8Array): Evidence | undefined {
    const text = this.#decoder.decode(bytes, { stream: true })
    if (this.#format === "events") this.#parser.feed(text)
    else if (this.#format === "other") this.#hasContent()
    else this.#sniff(text)
    return this.#failure
  }

  event(data: string, name?: string): Evidence | undefined {
    if (this.#content && this.#known && name !== "error" && isPlainText(data)) return void this.heard()
    const sign = name === "ping" ? undefined : readEvent(data)
    if (name === "error" || sign?.is === "error")
      this.#failure ??= { status: 200, body: (sign?.words ?? data).slice(0, MAX_BODY) }
    if (!sign || this.#failure) return this.#failure
    if (sign.is === "content") this.#hasContent()
    if (sign.is === "alive") this.heard()
    if (sign.usage) this.listener.usage(sign.usage)
    this.#known ||= sign.known === true
    this.#finish ??= sign.finish
    if (this.#finish === "stop" && !this.#content && this.listener.needsContent) this.#failure = EMPTY
    return this.#failure
  }

  close(): Evidence | undefined {
    if (this.#format === "json" && readEvent(this.#head).is === "error") return { status: 200, body: this.#head }
    if (this.#format === "events") this.#parser.feed("\n\n")
    if (this.#failure || this.#finish || (this.#content && !this.#known)) return this.#failure
    return this.#content ? { observed: "unreachable", error: "The reply was cut short" } : EMPTY
  }

  /** Some providers stream events without saying so in a header. */
  #sniff(text: string): void {
    this.#head += text
    const head = this.#head.trimStart()
    if (/^(data|event|id|retry|error)?:/.test(head)) {
      this.#format = "events"
      this.#parser.feed(head)
    } else if (head.startsWith("{") && head.length < MAX_BODY) {
      this.#format = "json"
      this.#content = true
      this.heard()
    } else if (head.startsWith("<")) this.#failure ??= { observed: "unreachable", error: "The reply was a web page" }
    else if (head.length > "event:".length) {
      this.#format = "other"
      this.#hasContent()
    }
  }

  #hasContent(): void {
    this.#content = true
    this.heard()
    this.listener.content()
  }
}

const EMPTY: Evidence = { observed: "unreachable", error: "The reply was empty" }
