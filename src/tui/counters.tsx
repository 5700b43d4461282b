import type { JSX } from "@opentui/solid"
import { type Accessor, Show } from "solid-js"
import type { Snapshot } from "../views/snapshot"
import type { App } from "./link"
import { counters } from "./text"

/** `Subagents 2/2 · ↪ 1`, alone in the home footer and as the heading of both panels. */
export function Counters(props: { app: App; heading?: boolean }): JSX.Element {
  const text = () => props.app.ctx.theme.text
  return (
    <Show when={props.app.snapshot()}>
      {(snapshot: Accessor<Snapshot>) => (
        <text fg={text().muted} flexShrink={1}>
          <span style={{ fg: props.heading ? text().base : text().muted, bold: props.heading }}>Subagents</span>{" "}
          {counters(snapshot().gate)}
        </text>
      )}
    </Show>
  )
}
