import type { Model } from "../core/catalog"
import type { Line as CoreLine } from "../core/when-full"
import type { Failure } from "../failure/failure"
import type { Options } from "../options/schema"
import type { Usage } from "../wire/protocols"

/** A session's wish to send a request to a model. */
export type Claim = {
  sessionID: string
  /** Absent for a main session. */
  parentID?: string
  model: Model
  options: Options
  /** False while failover is disabled: then a provider's limits are neither learnt nor kept to. */
  paced: boolean
  /** An estimate of the request's size. It walks the history, so ask only where it matters. */
  tokens(): number
}

/** The right to send one request. The engine reports on it what becomes of that request. */
export type Permit = {
  is: "permit"
  /** The reply's first content has come. */
  content(): void
  /** The reply's headers, with names in lower case. An error's come before `refused`. */
  headers?(headers: Record<string, string>): void
  /** Returns true if the failure means that the server is full, and the request should join the line again. */
  refused(failure: Failure): boolean
  /** Called once. It has the usage only if the reply was whole. */
  release(usage?: Usage): void
}

/** A place in a line, which the session keeps until it has a permit or leaves. */
export type Place = CoreLine & { is: "queued" }

/** A limit in use, with the sessions that hold its slots and those that wait, in order. */
export type Line = {
  key: string
  limit: number
  active: number
  waiting: string[]
  /** Where the limit came from. */
  from: "cap" | "caps" | "server" | "default"
  server: string
  /** The models in its memory, where it swaps them. */
  loaded: string[]
}
