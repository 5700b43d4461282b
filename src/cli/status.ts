import { explainPlan } from "../admission/learnt/plans"
import { explainReason } from "../core/explain"
import { readOptions } from "../options/read"
import { printable } from "../support/redact"
import { type MachineStatus, machineStatus } from "../views/status"
import type { Call } from "./call"
import { readConfig } from "./config/entries"
import { sourcesOf } from "./config/sources"
import { withMachine } from "./machine"
import { dollars, paint, printJson, table, when } from "./print"

export function status({ flags }: Call): number {
  // Asking V1 for its version takes most of a second. V2 reads every place and spelling that V1 usually does.
  const { options, problems } = readOptions(readConfig("v2", sourcesOf("v2", process.cwd())).effective?.options)
  const view = withMachine((machine) => machineStatus(machine, options))
  if (flags.json) printJson({ ...view, problems })
  else console.log(describe(view, problems, Date.now()).join("\n"))
  return 0
}

function describe(view: MachineStatus, problems: string[], now: number): string[] {
  const { cooling, limits, plans, spentTodayUsd, dailyBudgetUsd } = view
  const section = (title: string, rows: string[][]): string[] =>
    rows.length === 0
      ? []
      : [paint("bold", title), ...table(rows.map((row) => row.map((cell) => printable(cell, 400)))), ""]
  const cools = cooling.map(({ name, ...reason }) => {
    const at = (reason.guessed ? undefined : reason.until) ?? reason.probeAt ?? 0
    const words = reason.text ? `: ${reason.text}` : ""
    return [name, `${explainReason(reason, now)}${at > now ? ` (${when(at, now)})` : ""}${words}`]
  })
  const lines = limits.map(({ name, limit, from, active, waiting, loaded }) => {
    const use = active + waiting.length > 0 ? [`${active} running, ${waiting.length} waiting`] : []
    return [name, [from ? `${limit} (${from})` : limit, ...use, ...loaded.map((id) => `${id} loaded`)].join(" · ")]
  })
  const budget = dailyBudgetUsd === null ? "" : ` of ${dollars(dailyBudgetUsd)}`
  return [
    ...(cooling.length > 0 ? section("Cooling", cools) : ["Nothing is cooling.", ""]),
    ...section("Limits", lines),
    ...section(
      "Plans",
      plans.map((plan) => [plan.name, explainPlan(plan, now)]),
    ),
    ...section(
      "Problems in the options",
      problems.map((problem) => [problem]),
    ),
    `Spent on stand-ins today: ${dollars(spentTodayUsd)}${budget}`,
  ]
}
