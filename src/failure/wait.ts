import parse from "parse-duration"
import type { Report } from "./report"
import type { Field } from "./scan"

/** A month's allowance is the longest that anyone really waits for. */
export const MAX_WAIT_MS = 45 * 24 * 3_600_000

const UNIT = "(?:ms|milliseconds?|s|sec(?:ond)?s?|m|min(?:ute)?s?|h|hrs?|hours?|d|days?|w|weeks?)(?![a-z])"
const DURATION = `(?:\\d{1,10}(?:\\.\\d{1,12})? ?${UNIT}(?:,? and |,? )?){1,4}`
const TIME = /(\d\d:\d\d(?::\d\d)?)(?:\.\d{1,9})?/.source
const ZONE = /(?:UTC|GMT)?(Z|[+-]\d\d?(?::?\d\d)?)?/.source
const INSTANT = `(\\d{4}-\\d\\d-\\d\\d)(?:(?:T| at |,? )${TIME})? ?${ZONE}`
const RETURN = "(?:again|retry|resets?|refresh(?:es|ed)?|renews?|resumes?|available|regain access)"

const ONLY_DURATION = new RegExp(`^${DURATION}$`, "i")
const ONLY_INSTANT = new RegExp(`^${INSTANT}$`, "i")
const PROSE_DURATION = new RegExp(
  `\\b(?:${RETURN}(?: \\w{1,10}){0,2}[ -](?:in|after)|wait(?: for)?):? (?:about |at least |~)?(${DURATION})`,
  "i",
)
const PROSE_INSTANT = new RegExp(
  `(?:\\b(?:${RETURN}(?: \\w{1,10}){0,2} (?:at|on|after)|until):? |将[在于] ?)${INSTANT}`,
  "i",
)
const CHINESE_DURATION = /(\d{1,6}) ?(秒|分钟|小时)钟?之?后/
const CHINESE_UNITS: Record<string, number> = { 秒: 1000, 分钟: 60_000, 小时: 3_600_000 }

const WAIT_KEY = /^(?:retry(?:after|delay|in)|(?:quota)?resets?(?:at|in|after|delay|time|timestamp)?)(?:ms|seconds)?$/
const RESET_KEY = /ratelimit.*reset|^xcodex.*reset/

/** The wait that the provider states, from the most exact source that has a believable one. */
export function statedWait(report: Report, limited: boolean, now: number): number | undefined {
  const all = [...report.headers, ...report.fields]
  const waits = (fields: Field[]): number[] => fields.map((field) => fieldWait(field, now))
  const prose = report.messages.map((message) => proseWait(message, report, now))
  return (
    longest(waits(all.filter((field) => /^(?:xms)?retryafterms$/.test(field.key)))) ??
    longest(waits(report.headers.filter((field) => field.key === "retryafter"))) ??
    longest([...waits(report.fields.filter((field) => WAIT_KEY.test(field.key))), ...prose]) ??
    // Reset headers come with every response, so they count only for a limit that is used up.
    (limited
      ? longest(waits(all.filter((field) => RESET_KEY.test(field.key) && isSpent(field.key, all))))
      : undefined) ??
    longest(waits(report.headers.filter((field) => limited && field.key.endsWith("retryafter"))))
  )
}

function longest(waits: number[]): number | undefined {
  const believable = waits.filter((wait) => wait > 0 && wait <= MAX_WAIT_MS)
  return believable.length > 0 ? Math.ceil(Math.max(...believable)) : undefined
}

function isSpent(reset: string, all: Field[]): boolean {
  const sibling = (name: string): string | undefined => {
    const key = reset.replace(/reset(?:at|afterseconds)?/, name)
    return all.find((field) => field.key === key)?.value
  }
  if (reset.includes("overage")) return false
  const remaining = sibling("remaining")
  if (reset === "xratelimitreset" && remaining === undefined) return true
  return remaining === "0" || sibling("status") === "rejected" || Number(sibling("usedpercent")) >= 100
}

/** NaN for what is no wait. */
function fieldWait(field: Field, now: number): number {
  const value = field.value.trim()
  if (/^\d+(?:\.\d+)?$/.test(value)) return numberWait(Number(value), field.key.endsWith("ms"), now)
  if (ONLY_DURATION.test(value)) return parse(value) ?? Number.NaN
  if (value.endsWith(" GMT")) return Date.parse(value) - now
  return instant(ONLY_INSTANT.exec(value), "Z") - now
}

/** Only its size tells a count of seconds from an epoch in seconds or in milliseconds. */
function numberWait(value: number, inMs: boolean, now: number): number {
  if (value >= 1e12) return value - now
  if (inMs) return value
  return value >= 1e9 ? value * 1000 - now : value * 1000
}

function proseWait(message: string, report: Report, now: number): number {
  const duration = PROSE_DURATION.exec(message)?.[1]
  if (duration) return parse(duration) ?? Number.NaN
  const [, count, unit = ""] = CHINESE_DURATION.exec(message) ?? []
  if (count) return Number(count) * (CHINESE_UNITS[unit] ?? Number.NaN)
  const found = PROSE_INSTANT.exec(message)
  return instant(found, found && inChina(message, report) ? "+08:00" : "Z") - now
}

/** Z.ai and other Chinese providers give their own time of day, without a zone. */
function inChina(message: string, report: Report): boolean {
  if (/\b(?:UTC|GMT)\b/.test(message)) return false
  if (/^(?:zai|z-ai|zhipu|bigmodel)/.test(report.providerID)) return true
  return /\p{Script=Han}/u.test(message) || /limit will reset at|^13\d\d$/m.test(report.words)
}

function instant(found: RegExpExecArray | null, assumed: string): number {
  if (!found) return Number.NaN
  const [, date, time = "00:00", zone = assumed] = found
  const [, sign, hours = "0", minutes = "0"] = /^([+-])(\d\d?):?(\d\d)?$/.exec(zone) ?? []
  const offset = (Number(hours) * 60 + Number(minutes)) * 60_000
  return Date.parse(`${date}T${time}Z`) - (sign === "-" ? -offset : offset)
}
