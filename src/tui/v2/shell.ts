import type { Plugin } from "@opencode/plugin/tui"
import { onCleanup } from "solid-js"
import { commandID } from "../commands"
import type { Select, Shell } from "../shell"

export type Context = Plugin.Context

/** The host reads the getters, so the rows stay live. */
function select({ ui }: Context, { title, rows, keys, follows, current }: Select): Promise<string | undefined> {
  const selected = ui.dialog.select<string>({
    get title() {
      return title()
    },
    get options() {
      return rows()
    },
    get actions() {
      return keys()
    },
    current,
    search: follows
      ? (query, options) => options.filter(({ title }) => title.toLowerCase().includes(query.toLowerCase()))
      : undefined,
  })
  ui.dialog.set({ size: "large" })
  return selected
}

export function createShell(ctx: Context): Shell {
  const { ui, data } = ctx
  const [view, updateView] = ctx.storage.store("view", { initial: { open: true } })
  const [memory, remember] = ctx.storage.memory("problems", { initial: { told: [] as string[] } })
  return {
    colors() {
      const { base, muted, feedback } = ctx.theme.text
      return { text: base, muted, success: feedback.success.base, warning: feedback.warning.base }
    },
    columns: () => ctx.renderer.width,
    toast: (toast) => ui.toast.show(toast),
    select: (list) => select(ctx, list),
    prompt: (question) => ui.dialog.prompt(question),
    alert: (alert) => ui.dialog.alert(alert),
    closeDialog: () => ui.dialog.clear(),
    command: (name) => ctx.keymap.dispatch(commandID(name)),
    shownSession() {
      const route = ui.router.current()
      return route.type === "session" ? route.sessionID : undefined
    },
    shownModel() {
      const model = ui.model.current()
      return model && { providerID: model.providerID, id: model.modelID, variant: model.variant }
    },
    openSession: (sessionID) => ui.router.navigate({ type: "session", sessionID }),
    session(id) {
      const info = data.session.get(id)
      return info && { title: info.title ?? "", parentID: info.parentID, created: info.time.created }
    },
    loadSession: (id) => void data.session.sync(id).catch(() => {}),
    family: (id) => data.session.family(id),
    isRunning: (id) => data.session.status(id) === "running",
    onTurnFailed: (handler) => onCleanup(data.on("session.execution.failed", (event) => handler(event.data.sessionID))),
    sidebar: {
      isOpen: () => view.open,
      toggle: () => void updateView((draft) => void Object.assign(draft, { open: !draft.open })).catch(() => {}),
    },
    told: { list: () => memory.told, set: (told) => remember((draft) => void Object.assign(draft, { told })) },
  }
}
