import type { Attempt } from "../../engine/attempt"
import type { Failure } from "../../failure/failure"
import { nameOf } from "../../options/ref"
import { overflowError, plainError } from "../../wire/answer"
import { Refusal } from "../runtime"
import type { Stored } from "./host"

/** The pauses before each repeat of a step. The first two are the host's own. */
const PAUSES_MS = [0, 0, 1000, 2000, 4000, 8000, 8000, 8000]
const MAX_COMPACTIONS = 2
const NO_REASON = "The reply ended for no known reason"

/** Gives what the host gets in place of a request. `tries` counts the requests of the step. */
export type Owed = (tries: number) => Response | undefined

/** The host starts another step after this one at once, though no tool has given it anything new. */
const isFruitless = ({ info, parts }: Stored): boolean =>
  (info.finish === "unknown" || info.finish === "tool-calls") && !parts.some(({ type }) => type === "tool")

/**
 * V1 asks again, at once and without limit, after any step that ends for a reason it does not know, and compacts again
 * after every overflow. This slows both loops and ends them. It goes by the host's record of a step, whatever the reply was.
 */
export class Repeats {
  /** When the last step that was judged began. A compaction shows us older ones again. */
  #judged = Date.now()
  #model?: string
  #count = 0
  #compactions = 0

  /** Before each step. `endedByUs` says that we ended the last one ourselves, in order to go on elsewhere. */
  after(last: Stored | undefined, attempt: Attempt | undefined, endedByUs: boolean): Owed | undefined {
    if (last?.info.role !== "assistant" || last.info.time.created <= this.#judged) return undefined
    this.#judged = last.info.time.created
    if (!isFruitless(last)) {
      if (last.info.finish && !last.info.summary) this.#count = this.#compactions = 0
      return undefined
    }
    const overflow = attempt?.overflow
    if (overflow) return () => this.compact(overflow)
    if (endedByUs) return undefined
    const model = attempt ? nameOf(attempt.model) : this.#model
    this.#count = model === this.#model ? this.#count + 1 : 1
    this.#model = model
    const decision = attempt?.fail({ observed: "unreachable", error: NO_REASON })
    return decision?.type === "stay" ? this.#slow(attempt?.failure) : undefined
  }

  /** The last resort, for a provider whose requests we cannot answer. */
  throwIfEndless(): void {
    if (this.#count > PAUSES_MS.length + 1) throw new Refusal(NO_REASON)
  }

  /** The answer to a context overflow. */
  compact(words: string): Response {
    // The provider's words would have the host compact once more.
    return ++this.#compactions > MAX_COMPACTIONS
      ? plainError("The request does not fit the model, even after compacting")
      : overflowError(words)
  }

  #slow(failure: Failure | undefined): Owed | undefined {
    const { heals = true, kind, text = NO_REASON } = failure ?? {}
    const lasting = !heals || kind === "content_policy" || kind === "bad_request"
    const pauseMs = lasting && this.#count > 1 ? undefined : PAUSES_MS[this.#count - 1]
    if (pauseMs === undefined) return () => plainError(text, { "retry-after-ms": "0" })
    return (tries) =>
      pauseMs > 0 && tries === 1 ? plainError(text, { "retry-after-ms": String(pauseMs) }, 503) : undefined
  }
}
