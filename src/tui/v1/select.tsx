import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import type { JSX } from "@opentui/solid"
import { createEffect, createMemo, For, on, onCleanup, Show } from "solid-js"
import type { Select } from "../shell"

/** V1's list, with the footer keys that it does not offer to plugins. */
export function SelectDialog(props: { api: TuiPluginApi; select: Select; chose(value: string): void }): JSX.Element {
  const { api, select } = props
  const rows = createMemo(select.rows)
  const keys = createMemo(select.keys)
  let cursor = select.current ?? rows()[0]?.value ?? ""

  createEffect(() => {
    const bindings = keys().map(({ bind, onTrigger }) => ({ key: bind, cmd: () => onTrigger(cursor) }))
    // Ahead of the search field, which uses some of these keys for editing.
    onCleanup(api.keymap.registerLayer({ priority: 10, bindings }))
  })

  /** The host keeps the cursor's place when rows move, and tells its row only when the cursor moves. */
  function findCursor(): void {
    const wanted = cursor
    api.keymap.dispatchCommand("dialog.select.prev")
    for (let left = rows().length; left >= 0; left--) {
      api.keymap.dispatchCommand("dialog.select.next")
      if (cursor === wanted) return
    }
  }
  const order = createMemo(() => JSON.stringify(rows().map(({ value }) => value)))
  createEffect(on(order, () => queueMicrotask(findCursor), { defer: true }))

  return (
    <box>
      <api.ui.DialogSelect
        title={select.title()}
        options={rows()}
        current={select.current}
        onMove={({ value }) => {
          cursor = value
        }}
        onSelect={({ value }) => props.chose(value)}
      />
      <Show when={keys().length > 0}>
        <box flexDirection="row" gap={2} paddingLeft={4} paddingBottom={1} marginTop={-1}>
          <For each={keys()}>
            {({ title, bind, onTrigger }) => (
              <text fg={api.theme.current.textMuted} onMouseUp={() => onTrigger(cursor)}>
                <span style={{ fg: api.theme.current.text }}>{title}</span> {bind}
              </text>
            )}
          </For>
        </box>
      </Show>
    </box>
  )
}
