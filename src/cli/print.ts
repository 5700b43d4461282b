import { homedir } from "node:os"
import { sep } from "node:path"
import { styleText } from "node:util"
import { printable } from "../support/redact"

type Colour = "red" | "green" | "yellow" | "dim" | "bold"

/** Older versions of `styleText` colour a pipe too. */
export const paint = (colour: Colour, text: string): string =>
  process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb" ? styleText(colour, text) : text

export const printJson = (value: unknown): void => console.log(JSON.stringify(value, null, 2))

/** A config's place as people write it. One with no path came from the environment. */
export function placeOf(path: string | undefined, line?: number): string {
  const short = path?.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path
  return printable(short ?? "OPENCODE_CONFIG_CONTENT", 1000) + (line ? `:${line}` : "")
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`

/** Breaks `text` at spaces to fit a terminal, for a place that is `indent` columns in. A pipe gets it whole. */
export function wrap(text: string, indent: number): string {
  const width = (process.stdout.columns ?? 0) - indent
  if (width < 20 || text.length <= width) return text
  const lines = text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, "gu")) ?? []
  return lines.join(`\n${" ".repeat(indent)}`)
}

/** Cheap models cost fractions of a cent a step. */
export const dollars = (usd: number): string => (usd > 0 && usd < 0.005 ? "<$0.01" : `$${usd.toFixed(2)}`)

// `Intl` would take longer to load than all the rest of the command.
export const dayOf = (time: number): string => new Date(time).toDateString().slice(0, 10).replace(" 0", " ")

export function clockTime(time: number): string {
  const date = new Date(time)
  return [date.getHours(), date.getMinutes()].map((part) => String(part).padStart(2, "0")).join(":")
}

/** One string for each row, in columns. Those in `right` are aligned right, and the last is wrapped. */
export function table(rows: string[][], right: number[] = []): string[] {
  const widths: number[] = []
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length)
  const indent = widths.slice(0, -1).reduce((sum, width) => sum + width + 2, 2)
  const fit = (cell: string, at: number): string => {
    if (right.includes(at)) return cell.padStart(widths[at] ?? 0)
    return at === widths.length - 1 ? wrap(cell, indent) : cell.padEnd(widths[at] ?? 0)
  }
  return rows.map((row) => `  ${row.map(fit).join("  ")}`.trimEnd())
}

/** The time of day, with its day unless that is today. */
export const when = (time: number, now: number): string =>
  `${dayOf(time) === dayOf(now) ? "" : `${dayOf(time)} `}${clockTime(time)}`
