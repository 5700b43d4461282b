import type { Kind } from "../options/kinds"

/** No more of an error body than this is searched for its cause. */
export const MAX_BODY = 64 * 1024

/** A failure as a host or the wire shows it. */
export type Evidence = {
  /** 200 for an error inside a stream; absent when no response came, and over WebSocket. */
  status?: number
  /** Names are lower case. */
  headers?: Record<string, string>
  /** The response body, or the data of the stream event that carried the error. */
  body?: string
  /** What was thrown, with its `cause` chain, or the host's own message. */
  error?: unknown
  /** The host's reading. It counts only when the evidence says nothing. */
  hint?: Kind
  /** Set for what the plugin saw for itself: silence, a cut stream, an empty reply, a login that failed. `error` then describes it. */
  observed?: "stall" | "unreachable" | "auth"
  /** The model's key and configured header values, which are hidden wherever the error repeats them. */
  secrets?: string[]
}

export type Detail =
  /** No connection was made. */
  | "offline"
  /** The error names a rate limit or an overload. */
  | "busy"
  | "loading"
  /** Too many requests at once. */
  | "concurrency"
  /** This model rejects this request, and another may take it. */
  | "rejected"
  /** One of the user's patterns or added statuses matches. */
  | "forced"

export type Failure = {
  kind: Kind
  detail?: Detail
  /** The kind is in `stay_on`. */
  stays?: true
  /** Whether the turn should go to another model. */
  moves: boolean
  /** What to cool. `request` cools nothing. */
  scope: "provider" | "model" | "request"
  /** The wait that the provider stated. */
  waitMs?: number
  /** False for what time does not mend: a bad key, an unknown model, an empty balance. */
  heals: boolean
  /** llama.cpp's report that the context which all its slots share is used up. */
  sharedContext: boolean
  /** The provider's words, short and safe to show or store. */
  text: string
}

/** The options that bear on a failure. */
export type FailurePolicy = {
  stay_on: readonly Kind[]
  retry_on_errors: readonly number[]
  /** Sources of valid regular expressions. */
  retry_on_patterns: readonly string[]
}
