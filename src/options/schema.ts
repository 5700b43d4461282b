import * as v from "valibot"
import { parseDuration } from "../support/libraries"
import { DEFAULT_STATUSES, KINDS, type Kind } from "./kinds"

export const MAX_ITEMS = 1000

export type Route = {
  agent?: string[]
  model?: string[]
  fallback_models?: string[]
  reroute_model?: string[]
  local_only?: boolean
}

/** What a provider or model is known to allow: requests at once, requests a minute and tokens a minute. */
export type Limit = { concurrency?: number; rpm?: number; tpm?: number }

export type Options = {
  enabled: boolean
  fallback_models: string[]
  unavailable_models: string[]
  retry_on_errors: number[]
  retry_on_patterns: string[]
  stay_on: Kind[]
  max_attempts?: number
  attempts_window_ms: number
  cooldown_ms?: number
  backoff_ms: number
  backoff_max_ms: number
  recover_original_model: boolean | "prompt"
  patience_ms?: number
  max_wait_ms: number
  stall_ms?: number
  limits: Record<string, Limit>
  reserve_percent?: number
  cap?: number | "auto" | "off"
  caps: Record<string, number>
  reroute_model: string[]
  reroute_after_ms: number
  deny_after_ms?: number
  extra_cloud_providers: string[]
  local_providers: string[]
  local_only: boolean
  routes: Route[]
  daily_budget_usd?: number
  notify: boolean
  debug: boolean
}

export const DEFAULTS: Options = {
  enabled: true,
  fallback_models: [],
  unavailable_models: [],
  retry_on_errors: DEFAULT_STATUSES,
  retry_on_patterns: [],
  stay_on: [],
  attempts_window_ms: 600_000,
  backoff_ms: 0,
  backoff_max_ms: 30_000,
  recover_original_model: true,
  max_wait_ms: 900_000,
  limits: {},
  caps: {},
  reroute_model: [],
  reroute_after_ms: 0,
  extra_cloud_providers: [],
  local_providers: [],
  local_only: false,
  routes: [],
  notify: true,
  debug: false,
}

/** One value: its clean form, how typed text becomes that, and what to say when it cannot. */
export type Value = {
  schema: v.GenericSchema
  fromText: (text: string, untidied: string) => unknown
  expected: string
  /** It names a model, and so may be written as an object. */
  isModel?: true
}

export type Field =
  | { shape: "one" | "list" | "lines" | "globs" | "map"; value: Value; about: string }
  | { shape: "routes"; about: string }
  | { shape: "limits"; about: string }

const truth = (text: string): unknown =>
  /^(true|yes|on|1)$/i.test(text) ? true : /^(false|no|off|0)$/i.test(text) ? false : text
const number = (text: string): unknown =>
  /^\d+(_\d{3})*(\.\d+)?$/.test(text) ? Number(text.replaceAll("_", "")) : text
const lower = (text: string): string => text.toLowerCase()
const tight = (text: string): string => text.replace(/ ?([/#]) ?/g, "$1")

function compiles(source: string): boolean {
  try {
    return Boolean(new RegExp(source, "i"))
  } catch {
    return false
  }
}

const MODEL = v.pipe(v.string(), v.maxLength(300), v.regex(/^[^/#\s]+\/[^#]+(#[^#\s]+)?$/))
const AMOUNT = v.pipe(v.number(), v.minValue(0), v.maxValue(Number.MAX_SAFE_INTEGER))
const integer = (min: number, max: number): v.GenericSchema =>
  v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max))
const SLOTS = integer(1, 32)
/** parse-duration would also find a duration in "soon, 5 or 6". */
const DURATION = /^(\d+(\.\d+)? ?(ms|[smhd]|(millisecond|sec|second|min|minute|hr|hour|day)s?) ?){1,4}$/i

const flag: Value = { schema: v.boolean(), fromText: truth, expected: "true or false" }
const model: Value = { schema: MODEL, fromText: tight, expected: "providerID/modelID", isModel: true }
const slots: Value = { schema: SLOTS, fromText: number, expected: "an integer 1–32" }
const count: Value = {
  schema: integer(0, Number.MAX_SAFE_INTEGER),
  fromText: number,
  expected: "a whole number, 0 or more",
}
const rate: Value = {
  schema: integer(1, Number.MAX_SAFE_INTEGER),
  fromText: number,
  expected: "a whole number, 1 or more",
}
const percent: Value = {
  schema: v.pipe(AMOUNT, v.maxValue(100)),
  fromText: (text) => number(text.replace(/ ?%$/, "")),
  expected: "a percentage, 0–100",
}
const glob: Value = {
  schema: v.pipe(v.string(), v.minLength(1), v.maxLength(300)),
  fromText: tight,
  expected: "a glob",
}
const ms: Value = {
  schema: AMOUNT,
  fromText: (text) => (DURATION.test(text) ? parseDuration(text) : number(text)),
  expected: 'milliseconds, or a duration such as "90s"',
}
const usd: Value = {
  schema: AMOUNT,
  fromText: (text) => number(text.replace(/^\$ ?/, "")),
  expected: "US dollars, such as 2.5",
}
const status: Value = {
  schema: integer(100, 599),
  fromText: number,
  expected: "an HTTP status, such as 429",
}
const pattern: Value = {
  schema: v.pipe(v.string(), v.minLength(1), v.maxLength(1000), v.check(compiles)),
  // Spaces mean something in a pattern.
  fromText: (text, untidied) => text && untidied,
  expected: "a valid regular expression of at most 1000 characters",
}
const kind: Value = {
  schema: v.picklist(KINDS),
  fromText: (text) => lower(text.replace(/(?<=[a-z])(?=[A-Z])|[ -]/g, "_")),
  expected: `one of ${KINDS.join(", ")}`,
}
const provider: Value = {
  schema: v.pipe(v.string(), v.maxLength(300), v.regex(/^[^/]+$/)),
  fromText: lower,
  expected: "a non-empty provider id",
}
const cap: Value = {
  schema: v.union([SLOTS, v.picklist(["auto", "off"])]),
  fromText: (text) => number(lower(text)),
  expected: 'an integer 1–32, "auto" or "off"',
}
const recovery: Value = {
  schema: v.union([v.boolean(), v.literal("prompt")]),
  fromText: (text) => truth(lower(text)),
  expected: 'true, false or "prompt"',
}
const target: Value = {
  schema: v.union([MODEL, v.literal("auto")]),
  fromText: (text) => (lower(text) === "auto" ? "auto" : tight(text)),
  expected: 'providerID/modelID or "auto"',
  isModel: true,
}

const one = (value: Value, about: string): Field => ({ shape: "one", value, about })
const list = (value: Value, about: string): Field => ({ shape: "list", value, about })

export const FIELDS: Record<keyof Options, Field> = {
  enabled: one(flag, "Whether new sessions fail over. It does not affect the gate."),
  fallback_models: list(model, "The chain: the models that stand in for a failing one, in order."),
  unavailable_models: list(model, "Models that get no request while failover is enabled."),
  retry_on_errors: list(status, "Statuses that fail over when the error says nothing more."),
  // A pattern may hold commas, so one string is one pattern.
  retry_on_patterns: { shape: "lines", value: pattern, about: "Extra case-insensitive patterns that fail over." },
  stay_on: list(kind, "Kinds of failure that never move."),
  max_attempts: one(count, "Moves per session within the window. By default there is no limit."),
  attempts_window_ms: one(ms, "The window of max_attempts. 0 is the session's life."),
  cooldown_ms: one(ms, "The first cooldown when the provider states no wait."),
  backoff_ms: one(ms, "Base of an exponential delay before each move."),
  backoff_max_ms: one(ms, "The longest such delay."),
  recover_original_model: one(recovery, 'Return to the chosen model as soon as possible, at a "prompt", or never.'),
  patience_ms: one(ms, "How long one step waits for its model rather than move. 0 moves at once."),
  max_wait_ms: one(ms, "How long a turn with nowhere to go may wait since its last answer."),
  stall_ms: one(ms, "Silence that counts as a failure. By default 300000 for cloud models only. 0 is none."),
  limits: { shape: "limits", about: "Known limits of a provider or provider/model. They replace learning." },
  reserve_percent: one(percent, "When a plan has no more than this left, subagents go down the chain."),
  cap: one(cap, "Concurrent subagents on all local models. By default each server has a limit of its own."),
  caps: { shape: "map", value: slots, about: "A pool of its own for a provider or provider/model." },
  reroute_model: list(target, "Where overflow goes. With none, it queues."),
  reroute_after_ms: one(ms, "How long overflow queues before it is rerouted."),
  deny_after_ms: one(ms, "With nowhere to reroute, how long overflow queues before it is denied."),
  extra_cloud_providers: list(provider, "Providers that count as cloud."),
  local_providers: list(provider, "Providers that count as local and private."),
  local_only: one(flag, "Move work only to local models at a private address."),
  routes: { shape: "routes", about: "Overrides by agent and chosen model. The first that matches applies." },
  daily_budget_usd: one(usd, "What moved work may cost per day."),
  notify: one(flag, "Show toasts."),
  debug: one(flag, "Write one line per decision to stderr."),
}

export const LIMIT_FIELDS: Record<keyof Limit, Field> = {
  concurrency: one(rate, "Requests at once."),
  rpm: one(rate, "Requests a minute."),
  tpm: one(rate, "Tokens a minute."),
}

export const ROUTE_FIELDS: Record<keyof Route, Field> = {
  agent: { shape: "globs", value: glob, about: "A glob for the session's agent." },
  model: { shape: "globs", value: glob, about: "A glob for the chosen provider/model." },
  fallback_models: FIELDS.fallback_models,
  reroute_model: FIELDS.reroute_model,
  local_only: FIELDS.local_only,
}
