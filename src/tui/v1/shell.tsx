import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import type { JSX } from "@opentui/solid"
import { commandID } from "../commands"
import type { Shell } from "../shell"
import { homeModel } from "./model"
import { SelectDialog } from "./select"
import { followSessions } from "./sessions"

const SIDEBAR_KEY = "spillover.sidebar"

/** Shows a dialog until it answers or the user leaves it. */
function show<Value>({ ui }: TuiPluginApi, render: (answer: (value: Value) => void) => JSX.Element) {
  const { promise, resolve } = Promise.withResolvers<Value | undefined>()
  function answer(value: Value): void {
    resolve(value)
    ui.dialog.clear()
  }
  ui.dialog.replace(
    () => render(answer),
    () => resolve(undefined),
  )
  return promise
}

export function createShell(api: TuiPluginApi): Shell {
  const { ui, route, kv } = api
  const isOpen = (): boolean => kv.get(SIDEBAR_KEY, true)
  let told: string[] = []
  return {
    ...followSessions(api),
    colors() {
      const { text, textMuted, success, warning } = api.theme.current
      return { text, muted: textMuted, success, warning }
    },
    columns: () => api.renderer.width,
    toast: (toast) => ui.toast({ ...toast, duration: toast.duration ?? 5000 }),
    select(select) {
      const selected = show<string>(api, (chose) => <SelectDialog api={api} select={select} chose={chose} />)
      ui.dialog.setSize("large")
      return selected
    },
    prompt: ({ title, value, description }) =>
      show<string>(api, (answer) => (
        <ui.DialogPrompt
          title={title}
          value={value}
          description={() => <text fg={api.theme.current.textMuted}>{description}</text>}
          onConfirm={answer}
        />
      )),
    alert: (alert) => show<void>(api, () => <ui.DialogAlert {...alert} />),
    closeDialog: () => ui.dialog.clear(),
    command: (name) => api.keymap.dispatchCommand(commandID(name)),
    shownSession() {
      const { current } = route
      return current.name === "session" && "params" in current ? String(current.params?.sessionID) : undefined
    },
    shownModel: homeModel(api),
    openSession: (sessionID) => route.navigate("session", { sessionID }),
    isRunning: (id) => (api.state.session.status(id)?.type ?? "idle") !== "idle",
    onTurnFailed: (handler) => api.event.on("session.error", ({ properties }) => handler(properties.sessionID ?? "")),
    sidebar: { isOpen, toggle: () => kv.set(SIDEBAR_KEY, !isOpen()) },
    told: {
      list: () => told,
      set(problems) {
        told = problems
      },
    },
  }
}
