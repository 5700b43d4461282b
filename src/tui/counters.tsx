import type { JSX } from "@opentui/solid"
import { type Accessor, Show } from "solid-js"
import type { Snapshot } from "../views/snapshot"
import type { App } from "./link"
import { counters } from "./text"

/** `Subagents 2/2 · ↪ 1`, alone in the home footer and as the heading of both panels. */
export function Counters(props: { app: App; heading?: boolean }): JSX.Element {
  const { colors } = props.app.shell
  return (
    <Show when={(props.heading || props.app.snapshot()?.gated) && props.app.snapshot()}>
      {(snapshot: Accessor<Snapshot>) => (
        <text fg={colors().muted} flexShrink={1}>
          <span style={{ fg: props.heading ? colors().text : colors().muted, bold: props.heading }}>Subagents</span>{" "}
          {snapshot().gated ? counters(snapshot().gate) : ""}
        </text>
      )}
    </Show>
  )
}
