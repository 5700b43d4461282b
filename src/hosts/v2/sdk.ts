import type { AISDKHooks } from "@opencode/plugin/promise/aisdk"
import type { SessionHooks } from "@opencode/plugin/promise/session"
import type { Attempt } from "../../engine/attempt"
import type { Engine } from "../../engine/engine"
import { renew } from "../../support/bounded"
import { overflowText, sdkParts } from "../../wire/answer"
import { Reply } from "../../wire/reply"
import { textOf } from "../../wire/text"
import { guard, shared, TAG } from "../runtime"
import { type Addressed, type Requests, TAKEN } from "./requests"
import { stepOf } from "./step"

type Language = NonNullable<AISDKHooks["language"]["language"]>
type Options = Parameters<Language["doStream"]>[0]
type Result = Awaited<ReturnType<Language["doStream"]>>
type Part = Result["stream"] extends ReadableStream<infer Item> ? Item : never
type Call = (prompt: Options["prompt"], send: () => PromiseLike<Result>) => Promise<Result>

/** The address that the host gives every model which it runs through the AI SDK. Undocumented. */
const SDK_ADDRESS = "https://ai-sdk.local"

/** The host keeps a wrapped model across a reload, so the wrapper holds nothing of one instance. */
const slot = shared<Map<string, Call>>("v2-sdk-calls")

export function wrapLanguage(e: AISDKHooks["language"]): void {
  const language: Language = e.language ?? e.sdk.languageModel(e.model.modelID ?? e.model.id)
  const doStream = language.doStream.bind(language)
  language.doStream = ({ headers: { [TAG]: tag = "", ...headers } = {}, ...options }) => {
    const send = (): PromiseLike<Result> => doStream({ ...options, headers })
    return slot.value?.get(tag)?.(options.prompt, send) ?? send()
  }
  e.language = language
}

/** An AI SDK model may pass no HTTP hook at all: Claude Agent runs a program. So its calls are met one level up. */
export class SdkCalls {
  constructor(
    readonly engine: Engine,
    readonly requests: Requests,
  ) {}

  /** Before anything changes the request's address. */
  tag(e: SessionHooks["model.request"]): void {
    if (e.baseURL !== SDK_ADDRESS || !this.requests.isOurs(e)) return
    const tag = `${e.kind}:${e.sessionID}`
    slot.value ??= new Map()
    renew(slot.value, tag, (prompt, send) => this.#call(e, prompt, send), 1000)
    e.headers[TAG] = tag
  }

  async #call(e: Addressed, prompt: Options["prompt"], send: () => PromiseLike<Result>): Promise<Result> {
    const { engine } = this
    const step = stepOf(e.sessionID)
    if (e.kind === "compaction") step.instruction = textOf(prompt.at(-1))
    const leaves = await guard(engine, "a call", () => this.requests.leaves(e))()
    if (leaves === false) {
      const { canned, overflow } = step
      Object.assign(step, { canned: undefined, overflow: undefined })
      if (overflow) throw new Error(overflowText(overflow))
      if (canned === undefined) throw new Error(step.refusal ?? TAKEN)
      return { stream: streamOf(sdkParts(canned) as Part[]) }
    }

    const attempt = engine.attempt(e.sessionID)
    let unseen = false
    const result = await Promise.resolve(send()).finally(() => {
      unseen = attempt?.watched === false
      attempt?.watch()
    })
    return attempt && unseen ? { ...result, stream: this.#watched(result.stream, attempt) } : result
  }

  #watched(stream: ReadableStream<Part>, attempt: Attempt): ReadableStream<Part> {
    const reply = new Reply(attempt, () => {})
    let failed = false
    const moves = guard(this.engine, "a stream", (part: Part): boolean => {
      // The host reads an error better than its JSON does, and brings it to `retry`.
      failed ||= part.type === "error"
      const evidence = failed || !attempt.open ? undefined : reply.event(JSON.stringify(part))
      if (reply.whole) attempt.end(true)
      return evidence !== undefined && attempt.fail(evidence).type !== "stay"
    })
    const reader = stream.getReader()
    const pull = async (controller: ReadableStreamDefaultController<Part>): Promise<void> => {
      const { value } = await reader.read()
      if (!value) return controller.close()
      controller.enqueue((await moves(value)) ? { type: "error", error: new Error(TAKEN) } : value)
    }
    // Not a pipe, which would keep the host from waiting until Claude Agent has stopped its program.
    return new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) }, { highWaterMark: 0 })
  }
}

const streamOf = (parts: Part[]): ReadableStream<Part> =>
  new ReadableStream({
    start(controller) {
      for (const part of parts) controller.enqueue(part)
      controller.close()
    },
  })
