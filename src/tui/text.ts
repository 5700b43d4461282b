import type { Reason } from "../core/decision"
import { explainReason } from "../core/explain"
import { nameOf, type Ref } from "../options/ref"
import { duration } from "../support/duration"
import { printable } from "../support/redact"
import type { GateCounts } from "../views/snapshot"
import { nowFor } from "./now"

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

export function ago(at: number): string {
  const ms = Date.now() - at
  return ms < 60_000 ? "just now" : `${duration(ms).split(" ")[0]} ago`
}

export function counters({ active, cap, rerouted, denied, queued }: GateCounts): string {
  return [`${active}/${cap}`, `↪ ${rerouted}`, denied && `✗ ${denied}`, queued && `◌ ${queued}`]
    .filter(Boolean)
    .join(" · ")
}
