export type Usage = { prompt?: number; cached?: number; output?: number }

/** What one stream event says about the health of its reply. */
export type Sign = {
  /** `alive` shows work that has no content yet. `silence` is a keep-alive. */
  is: "content" | "alive" | "silence" | "error"
  /** `stop` is an ordinary ending; `other` is a length limit, a refusal or a tool call. */
  finish?: "stop" | "other"
  usage?: Usage
  /** An error's words, where the event has them under a key that is otherwise the model's output. */
  words?: string
}

export type Protocol = {
  /** Matches the path of a request. */
  path: RegExp
  recognises(event: Fields, type: string): boolean
  read(event: Fields, type: string): Sign
  /** The events of a whole reply that says `text`. */
  answer(text: string): object[]
  /** For a protocol that does not send server-sent events. */
  respond?(events: object[]): Response
}

export type Fields = Record<string, unknown>

export const fields = (value: unknown): Fields => (typeof value === "object" && value !== null ? (value as Fields) : {})
export const first = (value: unknown): Fields => fields(Array.isArray(value) ? value[0] : undefined)
const count = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined)
export const filled = (value: unknown): boolean =>
  typeof value === "object" ? Object.keys(value ?? {}).length > 0 : !!value
export const ending = (reason: unknown): Sign["finish"] =>
  reason ? (/^(stop|end_turn|completed?)$/i.test(String(reason)) ? "stop" : "other") : undefined

export function tokens(prompt: unknown, cached: unknown, output: unknown): Usage {
  return { prompt: count(prompt), cached: count(cached), output: count(output) }
}

/** For a protocol whose input count leaves out the tokens that were read from the cache or written to it. */
export function summed(uncached: unknown, read: unknown, written: unknown, output: unknown): Usage {
  const [input, cached] = [count(uncached), count(read)]
  return { prompt: input && input + (cached ?? 0) + (count(written) ?? 0), cached, output: count(output) }
}
