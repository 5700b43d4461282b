import type { Setting } from "../engine/settings"
import { printable } from "../support/redact"
import type { App } from "./link"
import type { Row, Select } from "./shell"
import { clip, columns } from "./text"

const LARGE = 88
/** What the host's dialog keeps for its margins. */
const MARGINS = 12

/** What a row or a key leads to. The menu opens again afterwards, unless it gives `"close"`. */
export type Step = () => unknown

export type Item = Omit<Row, "value"> & {
  id: string
  /** Follows the description, and is never cut. */
  ending?: string
  run?: Step
}

/** A key in the footer. It acts on the row under the cursor and leaves the menu open, unless it `leaves`. */
export type Key = { bind: string; title: string; run(id: string): unknown; leaves?: boolean }

export type Menu = Pick<Select, "title" | "follows" | "current"> & {
  items(): Item[]
  keys?(): Key[]
  /** Once it is false, the menu does not open again. */
  isWanted?(): boolean
}

/** The host cuts titles by characters and lets a footer push them out, so each row is fitted here. */
function fit({ id, title, description, ending = "", footer, footerColor, category }: Item, width: number): Row {
  const right = footer && clip(footer, Math.max(width - columns(title) - 2, Math.floor(width / 2)))
  const room = width - (right ? columns(right) + 2 : 0)
  const share = Math.max(room - columns(title) - 1, Math.floor(room * 0.7))
  const note = description && clip(description, share - columns(ending)) + ending
  const name = clip(title, Math.min(60, room - (note ? columns(note) + 1 : 0)))
  return { value: id, title: name, description: note, footer: right, footerColor, category }
}

/** Shows a menu once, and gives the step that the user chose. */
async function choose({ shell }: App, menu: Menu): Promise<Step | undefined> {
  const chosen = Promise.withResolvers<Step | undefined>()
  const press = (key: Key, id: string): void => {
    if (key.leaves) chosen.resolve(() => key.run(id))
    else Promise.resolve(key.run(id)).catch(chosen.reject)
  }
  const selected = shell.select({
    ...menu,
    rows: () => menu.items().map((item) => fit(item, Math.min(LARGE, shell.columns() - 2) - MARGINS)),
    keys: () => menu.keys?.().map((key) => ({ ...key, onTrigger: (id: string) => press(key, id) })) ?? [],
  })
  const stepOf = (id: string): Step => menu.items().find((item) => item.id === id)?.run ?? (() => {})
  return Promise.race([chosen.promise, selected.then((id) => (id === undefined ? undefined : stepOf(id)))])
}

/** Shows a menu until the user leaves it. */
export async function browse(app: App, menu: Menu): Promise<void> {
  while (app.alive() && menu.isWanted?.() !== false) {
    const step = await choose(app, menu)
    if (!step || (await step()) === "close") return
  }
}

/** Shows a menu for one choice. */
export async function pick(app: App, menu: Menu): Promise<void> {
  await (await choose(app, menu))?.()
}

/** Saves a setting, or clears it with `null`, and says whether the server took it. */
export async function save({ toast, call, refresh }: App, key: Setting, value: unknown): Promise<boolean> {
  const { problem } = await call("save", { key, value })
  if (problem) toast({ variant: "error", message: `Not saved: ${printable(problem, 400)}` })
  await refresh()
  return !problem
}

export const problemItems = ({ shell, snapshot }: App): Item[] =>
  (snapshot()?.problems ?? []).map((problem, index) => ({
    id: `problem ${index}`,
    category: "Problems",
    title: "✗",
    description: problem,
    run: () => shell.alert({ title: "Problem", message: printable(problem, 1000) }),
  }))
