import type { Entry, Reason } from "../core/decision"
import { explainModel, label } from "../core/explain"
import type { CheckRow } from "../engine/check"
import { formatRef } from "../options/ref"
import { printable } from "../support/redact"
import type { ChainRow } from "../views/chain"
import type { App } from "./link"
import type { Item, Step } from "./menu"
import { entryItem } from "./recent"
import { liveReason, modelName } from "./text"

export type Check = CheckRow | "checking" | undefined

function stateText({ state, reason }: ChainRow, check: Check): string {
  if (check === "checking") return "checking…"
  const known = reason ? `${state === "skipped" ? "skipped: " : ""}${liveReason(reason)}` : state
  if (!check || state === "skipped") return known
  if ("ms" in check) return reason ? known : `${known} · ✓ ${Math.round(check.ms)} ms`
  // A model that has just failed its check is not ready, whatever was known before.
  return `✗ ${check.reason.kind === reason?.kind ? known : label(check.reason)}`
}

/** A model and its state. One that cannot take work opens the provider's own words; any other does `otherwise`. */
export function chainItem({ shell }: App, row: ChainRow, check: Check, otherwise: Step): Item {
  const { model, state, reason } = row
  const { warning, success } = shell.colors()
  const trouble = typeof check === "object" && "reason" in check ? check.reason : reason
  const color = trouble ? warning : state === "in use" ? success : undefined
  const explain = (reason: Reason): Promise<void> =>
    shell.alert({ title: modelName(model), message: printable(explainModel(model, reason, Date.now()), 600) })
  return {
    id: `model ${formatRef(model)}`,
    title: formatRef(model),
    footer: stateText(row, check),
    footerColor: check === "checking" ? undefined : color,
    run: trouble ? () => explain(trouble) : otherwise,
  }
}

export const movesOf = ({ snapshot }: App): Entry[] => snapshot()?.moves ?? []

function happened(entry: Entry): string {
  if (entry.type === "wait") return `waited for ${modelName(entry.to)} · ${label(entry.reason)}`
  if (entry.type !== "move") return "✗ no model could answer"
  const why = entry.cause === "recovery" ? "recovered" : entry.reason && label(entry.reason)
  return [`→ ${modelName(entry.to)}`, why].filter(Boolean).join(" · ")
}

/** Recent moves, and what moved work has cost. */
export function historyItems(app: App): Item[] {
  const category = "Recent moves"
  const { spentToday = 0, settings } = app.snapshot() ?? {}
  const budget = settings?.daily_budget_usd
  const moves = movesOf(app).map((entry) => entryItem(app, entry, happened(entry), category))
  if (moves.length === 0 && spentToday === 0 && budget === undefined) return []
  const footer = `$${spentToday.toFixed(2)}${budget === undefined ? "" : ` of $${budget.toFixed(2)}`}`
  return [...moves, { id: "spend", category, title: "Spent on moved work today", footer }]
}
