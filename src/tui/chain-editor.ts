import { nameOf, parseRef } from "../options/ref"
import { type App, subjectOf } from "./link"
import { browse, type Item, pick, save } from "./menu"
import { modelItem } from "./models"
import { clip } from "./text"

const chainOf = (app: App): string[] => app.snapshot()?.settings.fallback_models ?? []

let edits: Promise<unknown> = Promise.resolve()

/** Keys may come faster than the server answers, so each edit waits for the chain that the last one left. */
function edit(app: App, change: (chain: string[]) => string[] | null): Promise<unknown> {
  edits = edits.catch(() => {}).then(() => save(app, "fallback_models", change(chainOf(app))))
  return edits
}

const remove = (app: App, name: string): unknown =>
  chainOf(app).includes(name) && edit(app, (chain) => chain.filter((other) => other !== name))

const move = (app: App, name: string, by: number): unknown =>
  chainOf(app).includes(name) &&
  edit(app, (chain) => {
    const index = chain.indexOf(name)
    return index < 0 ? chain : chain.toSpliced(index, 1).toSpliced(Math.max(0, index + by), 0, name)
  })

export const appendToChain = (app: App, name: string): Promise<unknown> =>
  edit(app, (chain) => (chain.includes(name) ? chain : [...chain, name]))

export async function addModel(app: App): Promise<void> {
  const { models, chosen } = await app.call("models", subjectOf(app))
  const taken = chainOf(app).map((name) => nameOf(parseRef(name)))
  const add = (name: string) => appendToChain(app, name)
  const items = models
    .filter(({ model }) => !taken.includes(model))
    // The chain serves every model, so the chosen one may belong in it, but it is no stand-in for itself.
    .toSorted((a, b) => Number(a.model === chosen) - Number(b.model === chosen))
    .map((model) => {
      const category = model.twin ? "Same model, other provider" : model.model === chosen ? "Chosen model" : "Models"
      return modelItem(model, category, add)
    })
  await pick(app, { title: () => "Add to the chain", items: () => items })
}

function changeModel(app: App, name: string): Promise<void> {
  const items: Item[] = [
    { id: "up", title: "Move up", run: () => move(app, name, -1) },
    { id: "down", title: "Move down", run: () => move(app, name, 1) },
    { id: "remove", title: "Remove", run: () => remove(app, name) },
  ]
  return pick(app, { title: () => clip(name, 60), items: () => items })
}

/** Edits `fallback_models`. Each change is saved at once. */
export function chainEditor(app: App, routed: boolean): Promise<void> {
  const clear: Item = {
    id: "clear",
    title: "Clear the saved chain",
    description: "back to opencode.json",
    run: () => edit(app, () => null),
  }
  return browse(app, {
    title: () => (routed ? "Edit the chain (a route overrides it in this session)" : "Edit the chain"),
    follows: true,
    items: () => [
      { id: "add", title: "Add a model", run: () => addModel(app) },
      ...chainOf(app).map((name, index) => ({
        id: name,
        title: `${index + 1}. ${name}`,
        run: () => changeModel(app, name),
      })),
      ...(app.snapshot()?.saved.includes("fallback_models") ? [clear] : []),
    ],
    keys: () => [
      { bind: "shift+up", title: "move up", run: (name) => move(app, name, -1) },
      { bind: "shift+down", title: "move down", run: (name) => move(app, name, 1) },
      { bind: "ctrl+d", title: "remove", run: (name) => remove(app, name) },
    ],
  })
}
