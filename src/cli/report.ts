import { basename } from "node:path"
import { label } from "../core/explain"
import { readSetting } from "../options/read"
import { duration } from "../support/duration"
import { printable } from "../support/redact"
import { type Report, type ReportRow, report as reportOf } from "../views/report"
import type { Call } from "./call"
import { withMachine } from "./machine"
import { clockTime, dayOf, dollars, paint, plural, printJson, table } from "./print"
import { WrongCall } from "./stop"

export function report({ flags }: Call): number {
  const since = sinceOf(flags.since ?? "24h", Date.now())
  const view = withMachine((machine) => reportOf(machine, since))
  if (flags.json) printJson(view)
  else console.log(describe(view).join("\n"))
  return 0
}

/** A duration is counted back from now. A date or a time of day is local, unless it names a zone. */
export function sinceOf(typed: string, now: number): number {
  const text = typed.trim().replace(/ ago$/i, "")
  const read = /^[\d._]*$/.test(text) ? undefined : readSetting("max_wait_ms", text)
  if (read && "value" in read) return Math.max(0, now - (read.value as number))
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text) ?? []
  if (hours) {
    const time = new Date(now)
    if (time.setHours(Number(hours), Number(minutes), 0, 0) > now) time.setDate(time.getDate() - 1)
    return time.getTime()
  }
  // A date with no time would be read as UTC.
  const date = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text.length === 10 ? `${text}T00:00` : text) : Number.NaN
  if (date <= now) return date
  throw new WrongCall(
    `--since: expected a time in the past, such as 8h, 7d, 22:00 or 2027-01-31, got "${printable(typed, 60)}".`,
  )
}

function describe({ since, rows, totals, standIns }: Report): string[] {
  const from = `${dayOf(since)} ${clockTime(since)}`
  if (rows.length === 0) return [`Nothing moved or waited since ${from}.`]
  // A week has thousands of rows and few stories, and making one printable is most of a row's cost.
  const cleaned = new Map<string, string>()
  const clean = (text: string): string =>
    cleaned.get(text) ?? (cleaned.set(text, printable(text, 600)).get(text) as string)
  const cells = rows.map((row) => [
    clockTime(row.start),
    row.kind === "stop" ? "" : duration(row.end - row.start) + (row.state === "over" ? "" : "+"),
    row.kind === "stand-in" ? String(row.steps) : "",
    row.kind === "stand-in" ? dollars(row.usd) : "",
    clean(story(row)),
  ])
  const [header = "", ...lines] = table([["Start", "Length", "Steps", "Cost", "What"], ...cells], [1, 2, 3])
  const days = rows.map(({ start }) => new Date(start).setHours(0, 0, 0, 0))
  const dated = lines.map((line, index) =>
    days[index] === days[index - 1] ? line : `${paint("bold", dayOf(rows[index]?.start ?? 0))}\n${line}`,
  )
  const { wait, line, stop } = totals
  const sums = [
    ...[...standIns, ...(standIns.length > 1 ? [{ ...totals["stand-in"], model: "all stand-ins" }] : [])].map(
      ({ model, count, ms, steps, usd }) => [
        `On ${printable(model)}`,
        plural(count, "time"),
        duration(ms),
        plural(steps, "step"),
        dollars(usd),
      ],
    ),
    ...(wait.count ? [["Waiting", plural(wait.count, "time"), duration(wait.ms)]] : []),
    ...(line.count ? [["In line", plural(line.count, "time"), duration(line.ms)]] : []),
    ...(stop.count ? [["Stopped", plural(stop.count, "turn")]] : []),
  ]
  return [paint("dim", header), ...dated, "", paint("bold", `Since ${from}`), ...table(sums, [1, 2, 3, 4])]
}

function story({ kind, model, chosen, reason, text, subagent, directory, state }: ReportRow): string {
  const why = reason ? label({ kind: reason, text }) : "moved"
  const what = {
    "stand-in": () => `${model} for ${chosen}: ${why}`,
    wait: () => `Waited for ${model}: ${why}`,
    line: () => `In line for ${model}`,
    stop: () => `Stopped: ${printable(text ?? "")}`,
  }[kind]()
  const notes = `${basename(directory)}${subagent ? ", subagent" : ""}${state === "over" ? "" : `, ${state}`}`
  return `${what} (${notes})`
}
