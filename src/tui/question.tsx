import type { JSX } from "@opentui/solid"
import { createEffect, createRoot, For, untrack } from "solid-js"
import type { Answer } from "../core/ask"
import type { Question } from "../core/decision"
import { label } from "../core/explain"
import { parseRef } from "../options/ref"
import { duration } from "../support/duration"
import { appendToChain } from "./chain-editor"
import type { App } from "./link"
import { browse, type Item, pick } from "./menu"
import { modelItem } from "./models"
import { now } from "./now"
import { clockTime, fitting, modelName, shortModel } from "./text"

/** A turn that is held until `heldUntil` for the user's answer. */
export type Held = Question & { sessionID: string; heldUntil: number }

/** The question of this session, or of the main session above it. */
export function questionOf(app: App, sessionID: string | undefined): Held | undefined {
  if (!sessionID) return undefined
  const wait = app.snapshot()?.sessions[sessionID]?.waiting
  if (wait?.question) return { ...wait.question, sessionID, heldUntil: wait.until }
  return questionOf(app, app.shell.session(sessionID)?.parentID)
}

const send = ({ call }: App, { sessionID }: Held, answer: Answer): Promise<unknown> =>
  call("answer", { sessionID, ...answer })

/** The server holds a turn only if a window says that it shows the question. */
export function acknowledgeQuestions(app: App): void {
  createEffect(() => {
    const held = questionOf(app, app.shell.shownSession())
    if (held && !held.seen) send(app, held, { choice: "seen" }).catch(() => {})
  })
}

async function pickModel(app: App, held: Held, saves: boolean): Promise<void> {
  const { models, chosen } = await app.call("models", { sessionID: held.sessionID })
  async function use(name: string): Promise<void> {
    if (saves) await appendToChain(app, name)
    await send(app, held, { choice: "model", model: parseRef(name) })
    await app.refresh()
  }
  const items = models
    .filter(({ model, usable }) => usable && model !== chosen)
    .map((model) => modelItem(model, model.twin ? "Same model, other provider" : "Models", use))
  if (items.length === 0) return app.toast({ message: "No other model can take this turn. /connect adds a provider." })
  await pick(app, { title: () => (saves ? "Continue on, and add to the chain" : "Continue on"), items: () => items })
}

function choices(app: App, held: Held): Item[] {
  const answer = (choice: "wait" | "stop") => () => send(app, held, { choice }).then(app.refresh)
  const wait = held.resetsAt && { id: "wait", title: `Continue at ${clockTime(held.resetsAt)}`, run: answer("wait") }
  return [
    ...(wait ? [{ ...wait, description: `on ${modelName(held.model)}` }] : []),
    {
      id: "model",
      title: "Continue on another model",
      description: "in this session only",
      run: () => pickModel(app, held, false),
    },
    { id: "save", title: "Continue on another model, and add it to the chain", run: () => pickModel(app, held, true) },
    { id: "stop", title: "Stop", run: answer("stop") },
  ]
}

/** What `/fallback` opens while a turn is held. It closes when the question is answered, here or elsewhere. */
export async function questionDialog(app: App, held: Held, showChain: () => Promise<void>): Promise<void> {
  const isOpen = (): boolean => questionOf(app, held.sessionID) !== undefined
  const dispose = createRoot((dispose) => {
    // Closing reads and writes the host's dialogs, so an effect that tracked it would never settle.
    createEffect(() => isOpen() || untrack(app.shell.closeDialog))
    return dispose
  })
  const chain: Item = { id: "chain", title: "See the chain", run: showChain }
  await browse(app, {
    title: () => `${shortModel(held.model.id)}: ${label(held.reason)}`,
    items: () => [...choices(app, held), chain],
    isWanted: isOpen,
  }).finally(dispose)
}

function headline({ model, reason, resetsAt }: Held, width: number): string {
  const when = resetsAt ? ` until ${clockTime(resetsAt)} (${duration(resetsAt - now())})` : ""
  const names = [modelName(model), shortModel(model.id)]
  return fitting(
    names.map((name) => `⚠ ${name}: ${label(reason)}${when}`),
    width,
  )
}

/** It takes no key, so that nothing typed for the prompt can answer it. A click does, and so does `/fallback`. */
export function QuestionPanel(props: { app: App; held: Held; width: number }): JSX.Element {
  const { colors } = props.app.shell
  const buttons = (): Item[] => choices(props.app, props.held).filter(({ id }) => id !== "save")
  const click = (id: string): void => {
    const run = buttons().find((button) => button.id === id)?.run
    Promise.resolve(run?.()).catch(() => {})
  }
  return (
    <>
      <text fg={colors().warning} wrapMode="none">
        {headline(props.held, props.width)}
      </text>
      <box flexDirection="row" flexWrap="wrap" columnGap={2} paddingLeft={2}>
        <For each={buttons().map(({ id }) => id)}>
          {(id) => (
            <text fg={colors().text} selectable={false} onMouseUp={() => click(id)}>
              {`[${buttons().find((button) => button.id === id)?.title}]`}
            </text>
          )}
        </For>
      </box>
      <text fg={colors().muted} wrapMode="none" marginLeft={2}>
        {fitting(
          [`Click one, or type /fallback. The turn is held for ${duration(props.held.heldUntil - now())}.`],
          props.width - 2,
        )}
      </text>
    </>
  )
}
