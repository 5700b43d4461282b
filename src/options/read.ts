import { safeParse } from "valibot"
import { printable, redact } from "../support/redact"
import { didYouMean, nearest } from "./nearest"
import { DEFAULTS, FIELDS, type Field, MAX_ITEMS, type Options, ROUTE_FIELDS, type Route, type Value } from "./schema"

type Report = (problem: string) => void
/** What was read, and the keys that were meant but could not be. */
type Reading = { values: Record<string, unknown>; lost: Set<string> }

const CLOSED = "so local_only is on"

/** Reads options as people type them. A bad item is dropped with a message, and the rest stands. */
export function readOptions(input: unknown): { options: Options; problems: string[] } {
  const problems: string[] = []
  const report: Report = (problem) => void problems.push(problem)
  const { values, lost } = readObject(input ?? {}, FIELDS, "", report)
  const closed = ["*", "local_only", "routes"].some((key) => lost.has(key))
  if (closed) report(`A privacy option could not be read, ${CLOSED}.`)
  const options = { ...DEFAULTS, ...values, ...(closed ? { local_only: true } : {}) }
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
    const key = keys.find((known) => bare(known) === bare(typed))
    const field = key && fields[key]
    if (!key || !field) {
      const meant = /only.?local|local.?only/i.test(typed) ? "local_only" : nearest(typed, keys)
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
  const split = (item: unknown): unknown[] =>
    typeof item === "string" && field.shape === "list"
      ? item
          .split(/[,;\n]/)
          .map(tidy)
          .filter(Boolean)
      : [item]
  const items = field.shape === "map" ? Object.keys(raw ?? {}) : [raw].flat().flatMap(split)
  if (items.length > MAX_ITEMS) return report(`${path}: expected at most ${MAX_ITEMS} entries.`)
  if (field.shape === "map") return readMap(raw, field.value, path, report)
  if (field.shape === "routes") return items.flatMap((route, at) => readRoute(route, `${path}[${at}].`, report, lost))

  const values = items.map((item) => readValue(item, field.value, path, report)).filter((item) => item !== undefined)
  // What is left of a route's globs would match less than was meant.
  const unusable =
    field.shape === "globs" ? values.length < Math.max(1, items.length) : items.length > 0 && values.length === 0
  return unusable ? undefined : [...new Set(values)]
}

function readValue(raw: unknown, value: Value, path: string, report: Report): unknown {
  const result = safeParse(value.schema, typeof raw === "string" ? value.fromText(tidy(raw), raw) : raw, {
    abortPipeEarly: true,
  })
  return result.success ? result.output : report(`${path}: expected ${value.expected}, got ${show(raw)}.`)
}

function readMap(raw: unknown, value: Value, path: string, report: Report): unknown {
  if (!isObject(raw)) return report(`${path}: expected an object such as {"ollama": 1}, got ${show(raw)}.`)
  const entries = Object.entries(raw).map(([key, item]) => [
    tidy(key)
      .replace(/ ?\/ ?/, "/")
      .toLowerCase(),
    readValue(item, value, `${path}.${printable(key, 60)}`, report),
  ])
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined))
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
