import type { Reason } from "../core/decision"
import { explainReason } from "../core/explain"
import { nameOf, type Ref } from "../options/ref"
import { duration } from "../support/duration"
import { printable } from "../support/redact"
import type { GateCounts } from "../views/snapshot"
import { nowFor } from "./now"

const DAY_MS = 86_400_000
const graphemes = new Intl.Segmenter()
const ordinals = new Intl.PluralRules("en", { type: "ordinal" })
const SUFFIXES: Record<string, string> = { one: "st", two: "nd", few: "rd" }

export const columns = (text: string): number => Bun.stringWidth(text)

/** `text` as one safe line of at most `width` terminal columns. */
export function clip(text: string, width: number): string {
  const line = printable(text, 500)
  if (columns(line) <= width) return line
  let head = ""
  for (const { segment } of graphemes.segment(line)) {
    if (columns(head + segment) >= width) break
    head += segment
  }
  return width > 0 ? `${head.trimEnd()}…` : ""
}

/** The first wording that fits, or else the last one, clipped. */
export const fitting = (wordings: string[], width: number): string =>
  clip(wordings.find((text) => columns(printable(text, 500)) <= width) ?? wordings.at(-1) ?? "", width)

export const modelName = (ref: Ref): string => printable(nameOf(ref))

export const shortModel = (name: string): string => name.slice(name.lastIndexOf("/") + 1)

export const liveReason = (reason: Reason): string => printable(explainReason(reason, nowFor(reason)))

export const ordinal = (place: number): string => `${place}${SUFFIXES[ordinals.select(place)] ?? "th"}`

/** `14:05`, with the day unless that is today. */
export function clockTime(at: number): string {
  const [then, today] = [new Date(at), new Date()]
  const time = then.toTimeString().slice(0, 5)
  if (then.toDateString() === today.toDateString()) return time
  const day: Intl.DateTimeFormatOptions =
    at - today.getTime() < 6 * DAY_MS ? { weekday: "short" } : { day: "numeric", month: "short" }
  return `${then.toLocaleDateString("en-GB", day)} ${time}`
}

export function ago(at: number): string {
  const ms = Date.now() - at
  return ms < 60_000 ? "just now" : `${duration(ms).split(" ")[0]} ago`
}

export const slotsUsed = ({ active, cap }: GateCounts): string =>
  typeof cap === "number" ? `${active}/${cap}` : `${active}`

export function counters(gate: GateCounts): string {
  const { rerouted, denied, queued } = gate
  return [slotsUsed(gate), `↪ ${rerouted}`, denied && `✗ ${denied}`, queued && `◌ ${queued}`]
    .filter(Boolean)
    .join(" · ")
}
