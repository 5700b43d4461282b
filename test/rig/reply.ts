import type { ToolCall } from "./tools"

export type Answer = {
  text?: string
  reasoning?: string
  tools?: ToolCall[]
  /** Over HTTP only. */
  headers?: Record<string, string>
  /** `input` counts the whole prompt, `cached` included. */
  usage?: { input?: number; output?: number; cached?: number }
  /** Splits the text into this many events. */
  chunks?: number
  /** Holds the stream after the headers, before any event. */
  before?: Promise<unknown>
  /** Holds the stream after the content, before the finish. */
  after?: Promise<unknown>
  /** Sends the wire's keep-alive this often, in ms, while the stream is held. */
  pings?: number
  /** Instead of the finish: destroy the socket, close it cleanly, or send this error event. */
  end?: "cut" | "eof" | { event: object }
}

export type Refusal = {
  status: number
  headers?: Record<string, string>
  body?: string | Uint8Array | AsyncIterable<string | Uint8Array> | object
}

export type Reply = string | Answer | Refusal | { drop: true }

export function rateLimit(seconds?: number): Refusal {
  return {
    status: 429,
    headers: seconds === undefined ? {} : { "retry-after": String(seconds) },
    body: { error: { type: "rate_limit_error", code: "rate_limit_exceeded", message: "Rate limit reached" } },
  }
}

/** A reply to a compaction request. V2 asks again unless it finds its template's headings. */
export const summary = `## Objective
- Carry on with the summarised work.

## Work State
### Completed
- (none)

### Active
- (none)

### Blocked
- (none)

## Next Move
1. (none)`
