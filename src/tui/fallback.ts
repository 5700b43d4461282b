import { createEffect, createRoot, createSignal, on, onCleanup } from "solid-js"
import { untilNextProbe } from "../core/decision"
import { nameOf } from "../options/ref"
import type { ChainRow, ChainView, Subject } from "../views/chain"
import { addModel, chainEditor } from "./chain-editor"
import { type Check, chainItem, historyItems, movesOf } from "./fallback-rows"
import { planItems, providerItems } from "./limits"
import { type App, subjectOf } from "./link"
import { browse, type Item, type Key, problemItems } from "./menu"
import { questionDialog, questionOf } from "./question"
import { loadSessions } from "./recent"

/** The chain as it is now: asked for again when the snapshot changes and when a cooldown ends. */
function liveChain(app: App, subject: Subject, first: ChainView) {
  const [chain, setChain] = createSignal(first)
  const reload = async (): Promise<void> => void setChain(await app.call("chain", subject))
  const quietly = (): void => void reload().catch(() => {})
  return createRoot((dispose) => {
    createEffect(on(app.snapshot, quietly, { defer: true }))
    createEffect(() => {
      const soonest = untilNextProbe(chain().rows, Date.now())
      const timer = soonest < 2 ** 30 ? setTimeout(quietly, soonest + 50) : undefined
      onCleanup(() => clearTimeout(timer))
    })
    return { chain, reload, dispose }
  })
}

/** `/fallback` */
export function fallbackDialog(app: App): Promise<void> {
  const held = questionOf(app, app.shell.shownSession())
  return held ? questionDialog(app, held, () => chainDialog(app)) : chainDialog(app)
}

async function chainDialog(app: App): Promise<void> {
  const subject = subjectOf(app)
  const { sessionID } = subject
  const { chain, reload, dispose } = liveChain(app, subject, await app.call("chain", subject))
  const [checks, setChecks] = createSignal<Record<string, Check>>({})

  async function edit(): Promise<void> {
    await chainEditor(app, chain().routed)
    await reload()
  }

  async function start(): Promise<void> {
    await addModel(app)
    if (app.snapshot()?.settings.fallback_models.length) await edit()
  }

  /** One call a model, so that a silent one does not hold up the others' results. */
  async function check({ model }: ChainRow): Promise<void> {
    const show = (result: Check): unknown => setChecks((all) => ({ ...all, [nameOf(model)]: result }))
    if (checks()[nameOf(model)] === "checking") return
    show("checking")
    const { rows } = await app.call("check", { ...subject, only: model })
    await reload()
    show(rows[0])
  }

  async function control(sessionID: string, action: "enable" | "disable" | "retry"): Promise<void> {
    const waits = app.snapshot()?.sessions[sessionID]?.waiting
    await app.call("control", { sessionID, action })
    await reload()
    const message = waits ? "Trying the chosen model now." : "The next prompt tries the chosen model."
    if (action === "retry") app.toast({ message })
  }

  function chainItems(): Item[] {
    const { rows, routed } = chain()
    const models = rows.map((row) => chainItem(app, row, checks()[nameOf(row.model)], edit))
    if (routed || app.snapshot()?.settings.fallback_models.length) return models
    return [{ id: "start", title: "Add a fallback model", description: "nothing stands in yet", run: start }, ...models]
  }

  const sessionKeys = (id: string): Key[] => [
    { bind: "ctrl+r", title: "retry", run: () => control(id, "retry") },
    chain().enabled
      ? { bind: "ctrl+o", title: "turn off", run: () => control(id, "disable") }
      : { bind: "ctrl+o", title: "turn on", run: () => control(id, "enable") },
  ]

  loadSessions(app, movesOf(app))
  await browse(app, {
    title: () => (chain().enabled ? "Model fallback" : `Model fallback: off${sessionID ? " in this session" : ""}`),
    items: () => [
      ...chainItems(),
      ...problemItems(app),
      ...planItems(app),
      ...providerItems(app),
      ...historyItems(app),
    ],
    keys: () => [
      { bind: "ctrl+e", title: "edit", run: edit, leaves: true },
      { bind: "ctrl+t", title: "check", run: () => Promise.all(chain().rows.map(check)) },
      ...(sessionID ? sessionKeys(sessionID) : []),
    ],
  }).finally(dispose)
}
