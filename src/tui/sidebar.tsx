import type { JSX } from "@opentui/solid"
import { createMemo, createSignal, Show } from "solid-js"
import { Counters } from "./counters"
import type { App } from "./link"
import { Measured } from "./measured"
import { QueueHint, Rows } from "./rows"
import { foremost, subagentsOf } from "./subagents"

const ROWS = 10

export function SidebarPanel(props: { app: App; sessionID: string }): JSX.Element {
  const { app } = props
  const { isOpen, toggle } = app.shell.sidebar
  const [unfolded, setUnfolded] = createSignal<string>()
  const subagents = createMemo(() => subagentsOf(app, props.sessionID))
  const all = (): boolean => unfolded() === props.sessionID

  return (
    <Show when={app.snapshot() && subagents().length > 0}>
      <Measured>
        {(width) => (
          <>
            <box flexDirection="row" gap={1} onMouseDown={toggle}>
              <text fg={app.shell.colors().text} flexShrink={0}>
                {isOpen() ? "▼" : "▶"}
              </text>
              <Counters app={app} heading />
            </box>
            <Show when={isOpen()}>
              <Rows app={app} width={width()} subagents={all() ? subagents() : foremost(subagents(), ROWS)} />
              <Show when={subagents().length > ROWS}>
                <text
                  fg={app.shell.colors().muted}
                  selectable={false}
                  onMouseUp={() => setUnfolded(all() ? undefined : props.sessionID)}
                >
                  {all() ? "  Show fewer" : `  + ${subagents().length - ROWS} more`}
                </text>
              </Show>
              <QueueHint app={app} width={width()} subagents={subagents()} />
            </Show>
          </>
        )}
      </Measured>
    </Show>
  )
}
