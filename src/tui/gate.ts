import type { App } from "./link"
import { browse, type Item, problemItems } from "./menu"
import { entryItem, loadSessions } from "./recent"
import { overflowText, settingsDialog } from "./settings"
import { modelName } from "./text"

function summary(app: App): Item[] {
  const snapshot = app.snapshot()
  if (!snapshot) return []
  const { gate, pools, settings } = snapshot
  const rows = [
    ["Local subagents", `${gate.active}/${gate.cap} active · ${gate.queued} queued`],
    ...pools.map(({ name, active, cap }) => [`Pool ${name}`, `${active}/${cap} active`]),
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
  loadSessions(app, entries())
  return browse(app, { title: () => "Gate", items: () => [...summary(app), ...problemItems(app), ...recent()] })
}
