import { limitItem, planItems } from "./limits"
import type { App } from "./link"
import { browse, type Item, problemItems } from "./menu"
import { entryItem, loadSessions } from "./recent"
import { overflowText, settingsDialog } from "./settings"
import { modelName, slotsUsed } from "./text"

function summary(app: App): Item[] {
  const snapshot = app.snapshot()
  if (!snapshot?.gated) return []
  const { gate, settings } = snapshot
  const rows = [
    ["Local subagents", `${slotsUsed(gate)} active · ${gate.queued} queued`],
    ["Overflow", `${gate.rerouted} rerouted · ${gate.denied} denied`],
    ["Reroute model", overflowText(settings.reroute_model)],
    ["Extra cloud providers", settings.extra_cloud_providers.join(", ")],
    ["Local only", settings.local_only ? "on" : ""],
    ["Debug logging", settings.debug ? "on" : ""],
  ]
  return rows.flatMap(([title = "", footer]) =>
    footer ? { id: title, title, footer, run: () => settingsDialog(app) } : [],
  )
}

/** `/gate` */
export function gateDialog(app: App): Promise<void> {
  const entries = () => app.snapshot()?.overflow ?? []
  const recent = (): Item[] =>
    entries().map((entry) => {
      const what = entry.type === "move" ? `→ ${modelName(entry.to)}` : "✗ denied"
      return entryItem(app, entry, what, "Recent reroutes and denials")
    })
  const limits = (): Item[] => app.snapshot()?.limits.map((row) => limitItem(app, row)) ?? []
  loadSessions(app, entries())
  return browse(app, {
    title: () => "Gate",
    items: () => [...summary(app), ...problemItems(app), ...limits(), ...planItems(app), ...recent()],
  })
}
