import type { Setting } from "../engine/settings"
import { printable } from "../support/redact"
import { type App, subjectOf } from "./link"
import { browse, type Item, pick, problemItems, type Step, save } from "./menu"
import { modelItem } from "./models"

export const overflowText = (targets: string[]): string =>
  targets.map((name) => (name === "auto" ? "Auto" : name)).join(", ") || "Off (queue)"

type Question = { key: Setting; title: string; description: string; value: string; empty: unknown }

/** Asks until the server takes the answer or the user gives up. */
async function ask(app: App, { key, empty, ...prompt }: Question): Promise<void> {
  const typed = await app.shell.prompt({ ...prompt, value: printable(prompt.value, 2000) })
  if (typed === undefined || (await save(app, key, typed.trim() || empty))) return
  await ask(app, { key, empty, ...prompt, value: typed })
}

async function pickTarget(app: App): Promise<void> {
  const { models, auto, localOnly } = await app.call("models", subjectOf(app))
  const set = (value: string[] | null) => save(app, "reroute_model", value)
  const { settings, saved = [] } = app.snapshot() ?? {}
  const clear: Item = { id: "clear", title: "Clear", description: "back to opencode.json", run: () => set(null) }
  const description = auto ? `now ${auto}` : "no cloud model now"
  const cheapest: Item = { id: "auto", title: "Auto", description, run: () => set(["auto"]) }
  const items: Item[] = [
    { id: "off", title: "Off (queue)", description: "overflow waits for a slot", run: () => set([]) },
    ...(localOnly ? [] : [cheapest]),
    ...(saved.includes("reroute_model") ? [clear] : []),
    ...models
      .toSorted((a, b) => Number(a.local) - Number(b.local))
      .map((model) => modelItem(model, model.local ? "Local" : "Cloud", (name) => set([name]))),
  ]
  await pick(app, { title: () => "Reroute model", items: () => items, current: settings?.reroute_model[0] ?? "off" })
}

function settingItems(app: App): Item[] {
  const snapshot = app.snapshot()
  if (!snapshot) return []
  const { cap, reroute_model, extra_cloud_providers, debug } = snapshot.settings
  const providers = extra_cloud_providers.join(", ")
  const item = (id: Setting, title: string, footer: string, run: Step): Item => {
    return { id, title, footer, run, description: snapshot.saved.includes(id) ? "(saved)" : undefined }
  }
  const askCap = () =>
    ask(app, {
      key: "cap",
      title: "Cap",
      description: "Local subagents at once: 1–32, auto or off. Leave it empty to go back to opencode.json.",
      value: String(cap ?? ""),
      empty: null,
    })
  const askProviders = () =>
    ask(app, {
      key: "extra_cloud_providers",
      title: "Extra cloud providers",
      description: "Provider ids that count as cloud, separated by commas.",
      value: providers,
      empty: [],
    })
  return [
    item("cap", "Cap", String(cap ?? "per server"), askCap),
    item("reroute_model", "Reroute model", overflowText(reroute_model), () => pickTarget(app)),
    item("extra_cloud_providers", "Extra cloud providers", providers || "none", askProviders),
    item("debug", "Debug logging", debug ? "on" : "off", () => save(app, "debug", !debug)),
  ]
}

/** `/gate-settings` */
export function settingsDialog(app: App): Promise<void> {
  const clear = (id: string): unknown => {
    const key = app.snapshot()?.saved.find((saved) => saved === id)
    return key && save(app, key, null)
  }
  return browse(app, {
    title: () => "Gate settings",
    items: () => [...settingItems(app), ...problemItems(app)],
    keys: () => [{ bind: "ctrl+d", title: "clear saved value", run: clear }],
  })
}
