export type Usage = { prompt?: number; cached?: number; output?: number }

/** What one stream event says about its reply. */
export type Sign = {
  /** Only `text` and `call` are an answer. `alive` is any other work, and `silence` is a keep-alive. */
  is: "text" | "call" | "thinking" | "alive" | "silence" | "error"
  /** Why the reply ended, in the provider's word. */
  reason?: unknown
  /** Nothing follows this event, and a host may stop reading at it. */
  last?: boolean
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
  repairs?: Repair[]
}

/** Mends, in place, what some vendors refuse in a history that another model wrote. */
export type Repair = {
  /** Matches the provider's id, the request's address and the model's id, joined by spaces. */
  to: RegExp
  unless?: RegExp
  mend(body: Fields): void
}

export type Fields = Record<string, unknown>

export const fields = (value: unknown): Fields => (typeof value === "object" && value !== null ? (value as Fields) : {})
export const list = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(fields) : [])
export const first = (value: unknown): Fields => fields(Array.isArray(value) ? value[0] : undefined)
export const filled = (value: unknown): boolean =>
  typeof value === "object" ? Object.keys(value ?? {}).length > 0 : !!value
/** Blank text is no answer: many models put a line break after their reasoning. */
export const says = (text: unknown): boolean => typeof text === "string" && /\S/.test(text)

const count = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined)

export function tokens(prompt: unknown, cached: unknown, output: unknown): Usage {
  return { prompt: count(prompt), cached: count(cached), output: count(output) }
}

/** For a protocol whose input count leaves out the tokens that were read from the cache or written to it. */
export function summed(uncached: unknown, read: unknown, written: unknown, output: unknown): Usage {
  const [input, cached] = [count(uncached), count(read)]
  return { prompt: input && input + (cached ?? 0) + (count(written) ?? 0), cached, output: count(output) }
}
