import { safeParse } from "valibot"
import { printable, redact } from "../support/redact"
import { didYouMean, nearest } from "./nearest"
import {
  DEFAULTS,
  FIELDS,
  type Field,
  LIMIT_FIELDS,
  type Limit,
  MAX_ITEMS,
  type Options,
  ROUTE_FIELDS,
  type Route,
  type Value,
} from "./schema"

type Report = (problem: string) => void
type ReadItem = (item: unknown, path: string) => unknown
/** What was read, and the keys that were meant but could not be. */
type Reading = { values: Record<string, unknown>; lost: Set<string> }

const CLOSED = "so local_only is on"
const MODEL_KEYS = new Map<string, "provider" | "model" | "variant">([
  ["providerid", "provider"],
  ["provider", "provider"],
  ["modelid", "model"],
  ["model", "model"],
  ["id", "model"],
  ["variant", "variant"],
])
/** The options that fail closed are known by their subject too, however far off the spelling is. */
const SUBJECTS: [string, RegExp][] = [
  ["local_only", /only.?local|local.?only/i],
  ["daily_budget_usd", /budget|usd|spend|cost/i],
]

/** Reads options as people type them. A bad item is dropped with a message, and the rest stands. */
export function readOptions(input: unknown): { options: Options; problems: string[] } {
  const problems: string[] = []
  const report: Report = (problem) => void problems.push(problem)
  const { values, lost } = readObject(input ?? {}, FIELDS, "", report)
  const options = { ...DEFAULTS, ...values }
  if (lost.has("*") || lost.has("daily_budget_usd")) {
    report("The budget could not be read, so work moves to no model that has a price.")
    options.daily_budget_usd = 0
  }
  if (["*", "local_only", "routes"].some((key) => lost.has(key))) {
    report(`A privacy option could not be read, ${CLOSED}.`)
    options.local_only = true
  }
  return { options, problems: [...new Set(problems)].slice(0, 50) }
}

/** Reads one setting from a dialog, where any problem refuses the whole value. */
export function readSetting(key: keyof Options, input: unknown): { value: unknown } | { problem: string } {
  const problems: string[] = []
  const value = readField(input, FIELDS[key], key, (problem) => problems.push(problem), new Set())
  return problems[0] ? { problem: problems[0] } : { value }
}

const isObject = (input: unknown): input is Record<string, unknown> =>
  typeof input === "object" && input !== null && !Array.isArray(input)

const show = (input: unknown): string => redact(JSON.stringify(input) ?? String(input))
const bare = (key: string): string => key.toLowerCase().replace(/[^a-z0-9]/g, "")
/** Whether `typed` is the option `key`, in any letter case and with any separators. */
export const spelledAs = (typed: string, key: string): boolean => bare(typed) === bare(key)
/** Text pasted from a page brings zero-width characters, wide letters and odd spaces with it. */
const tidy = (text: string): string =>
  text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replace(/\s+/g, " ")
    .trim()

function readObject(input: unknown, fields: Record<string, Field>, path: string, report: Report): Reading {
  const reading: Reading = { values: {}, lost: new Set() }
  if (!isObject(input)) {
    report(`${path.slice(0, -1) || "options"}: expected an object, got ${show(input)}.`)
    return { values: {}, lost: new Set(["*"]) }
  }
  const keys = Object.keys(fields)
  for (const [typed, raw] of Object.entries(input).slice(0, MAX_ITEMS)) {
    if (typed === "$schema" || raw === undefined) continue
    const key = keys.find((known) => spelledAs(typed, known))
    const field = key && fields[key]
    if (!key || !field) {
      const meant =
        SUBJECTS.find(([known, subject]) => known in fields && subject.test(typed))?.[0] ?? nearest(typed, keys)
      report(`${path}${printable(typed, 60)}: unknown option, set to ${show(raw)}.${didYouMean(meant)}`)
      reading.lost.add(meant ?? "?")
      continue
    }
    if (raw === null && key !== "local_only") continue
    const value = readField(raw, field, path + key, report, reading.lost)
    if (value === undefined) reading.lost.add(key)
    else if (!(key in reading.values)) reading.values[key] = value
    else if (show(value) !== show(reading.values[key])) {
      report(`${path}${key}: set twice; ${show(raw)} under "${printable(typed, 60)}" is ignored.`)
      reading.lost.add(key)
    }
  }
  return reading
}

function readField(raw: unknown, field: Field, path: string, report: Report, lost: Set<string>): unknown {
  if (field.shape === "one") return readValue(raw, field.value, path, report)
  if (field.shape === "map")
    return readMap(raw, '{"ollama": 1}', path, report, (item, at) => readValue(item, field.value, at, report))
  if (field.shape === "limits")
    return readMap(raw, '{"zai": {"concurrency": 3}}', path, report, (item, at) => readLimit(item, at, report))
  const split = (item: unknown): unknown[] =>
    typeof item === "string" && field.shape === "list"
      ? item
          .split(/[,;\n]/)
          .map(tidy)
          .filter(Boolean)
      : [item]
  const items = [raw].flat().flatMap(split)
  if (items.length > MAX_ITEMS) return report(`${path}: expected at most ${MAX_ITEMS} entries.`)
  if (field.shape === "routes") return items.flatMap((route, at) => readRoute(route, `${path}[${at}].`, report, lost))

  const values = items.map((item) => readValue(item, field.value, path, report)).filter((item) => item !== undefined)
  // What is left of a route's globs would match less than was meant.
  const unusable =
    field.shape === "globs" ? values.length < Math.max(1, items.length) : items.length > 0 && values.length === 0
  return unusable ? undefined : [...new Set(values)]
}

function readValue(raw: unknown, value: Value, path: string, report: Report): unknown {
  const typed = value.isModel && isObject(raw) ? modelName(raw) : raw
  if (typed === undefined && raw !== undefined)
    return report(`${path}: expected a model with only the keys providerID, modelID and variant, got ${show(raw)}.`)
  const result = safeParse(value.schema, typeof typed === "string" ? value.fromText(tidy(typed), typed) : typed, {
    abortPipeEarly: true,
  })
  return result.success ? result.output : report(`${path}: expected ${value.expected}, got ${show(typed)}.`)
}

/** The name of a model that is written as other plugins write it: `{ providerID, modelID }` or `{ id, variant }`. */
function modelName(raw: Record<string, unknown>): string | undefined {
  const parts: { provider?: string; model?: string; variant?: string } = {}
  for (const [key, text] of Object.entries(raw)) {
    const part = MODEL_KEYS.get(bare(key))
    if (part === "variant" && !text) continue
    if (!part || parts[part] || typeof text !== "string") return undefined
    parts[part] = text
  }
  const { provider, model, variant } = parts
  return model && `${provider ? `${provider}/` : ""}${model}${variant ? `#${variant}` : ""}`
}

/** Reads an object whose keys are `provider` or `provider/model`. */
function readMap(raw: unknown, example: string, path: string, report: Report, readItem: ReadItem): unknown {
  if (!isObject(raw)) return report(`${path}: expected an object such as ${example}, got ${show(raw)}.`)
  if (Object.keys(raw).length > MAX_ITEMS) return report(`${path}: expected at most ${MAX_ITEMS} entries.`)
  const entries = Object.entries(raw).map(([key, item]) => [
    tidy(key)
      .replace(/ ?\/ ?/, "/")
      .toLowerCase(),
    readItem(item, `${path}.${printable(key, 60)}`),
  ])
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined))
}

function readLimit(raw: unknown, path: string, report: Report): Limit | undefined {
  if (!isObject(raw)) return void report(`${path}: expected an object such as {"concurrency": 3}, got ${show(raw)}.`)
  const { values } = readObject(raw, LIMIT_FIELDS, `${path}.`, report)
  return Object.keys(values).length > 0 ? values : undefined
}

/** A route may exist to keep work private, so whatever cannot be read of it errs that way. */
function readRoute(raw: unknown, path: string, report: Report, outer: Set<string>): Route[] {
  const { values, lost } = readObject(raw, ROUTE_FIELDS, path, report)
  if (lost.size === 0) return [values]
  if (["*", "agent", "model"].some((key) => lost.has(key)) || !(values.agent || values.model)) {
    outer.add("routes")
    return []
  }
  report(`${path.slice(0, -1)} could not be read in full, ${CLOSED} where it matches.`)
  return [{ ...values, local_only: true }]
}
