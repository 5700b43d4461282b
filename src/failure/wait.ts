import { parseDuration } from "../support/libraries"
import type { Report } from "./report"
import type { Field } from "./scan"

const DAY_MS = 24 * 3_600_000
/** A month's allowance is the longest that anyone really waits for. */
export const MAX_WAIT_MS = 45 * DAY_MS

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
const DAY = /(?:([a-z]{3,9} \d\d?|\d\d-\d\d)(?:,| at)? )?/.source
const CLOCK = /(\d\d?)(?::(\d\d)(?::(\d\d))?)? ?([ap]m)? \(?((?:UTC|GMT)(?![+-])|[a-z]{2,12}\/[\w/+-]{2,40})/.source
const PROSE_CLOCK = new RegExp(`\\b${RETURN}(?: daily)?(?: at| on| after)? ${DAY}${CLOCK}`, "i")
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
  if (ONLY_DURATION.test(value)) return parseDuration(value) ?? Number.NaN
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
  if (duration) return parseDuration(duration) ?? Number.NaN
  const [, count, unit = ""] = CHINESE_DURATION.exec(message) ?? []
  if (count) return Number(count) * (CHINESE_UNITS[unit] ?? Number.NaN)
  const found = PROSE_INSTANT.exec(message)
  if (found) return instant(found, inChina(message, report) ? "+08:00" : "Z") - now
  return nextOnClock(PROSE_CLOCK.exec(message), now) - now
}

/** When a zone's clocks next show a time of day, on the given day of the year if there is one. */
function nextOnClock(found: RegExpExecArray | null, now: number): number {
  if (!found) return Number.NaN
  const [, day, hour, minute = 0, second = 0, half, zone = "UTC"] = found
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour)
  const time = ((hours * 60 + Number(minute)) * 60 + Number(second)) * 1000
  const offset = zoneOffset(zone, now)
  const local = now + offset
  const midnight = (ahead: number): number =>
    day
      ? Date.parse(`${day.replace("-", "/")}/${new Date(local).getUTCFullYear() + ahead} UTC`)
      : (Math.floor(local / DAY_MS) + ahead) * DAY_MS
  const shown = midnight(midnight(0) + time > local ? 0 : 1) + time
  // The clocks may change in between.
  return shown - zoneOffset(zone, shown - offset)
}

/** NaN for an unknown zone. */
function zoneOffset(timeZone: string, at: number): number {
  try {
    return offsetOf(new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format(at))
  } catch {
    return Number.NaN
  }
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
  return Date.parse(`${date}T${time}Z`) - offsetOf(zone)
}

function offsetOf(zone: string): number {
  const [, sign, hours = "0", minutes = "0"] = /([+-])(\d\d?):?(\d\d)?$/.exec(zone) ?? []
  return (Number(hours) * 60 + Number(minutes)) * (sign === "-" ? -60_000 : 60_000)
}
