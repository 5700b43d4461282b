import type { JSX } from "@opentui/solid"
import { createSignal, Index, Show } from "solid-js"
import type { App } from "./link"
import type { Subagent } from "./subagents"
import { clip, columns, fitting, ordinal, shortModel } from "./text"

const MARKS = { running: "●", queued: "◌", finished: "○" }

type Layout = { app: App; width: number /** Keeps each subagent to one line. */; compact?: boolean }

function Row(props: Layout & { subagent: Subagent }): JSX.Element {
  const { shell } = props.app
  const [hovered, setHovered] = createSignal(false)
  const route = (): string => (props.subagent.movedTo ? `→ ${shortModel(props.subagent.movedTo)}` : "")
  const note = (): string => {
    const { place } = props.subagent
    if (place) return ` (${ordinal(place)} in line)`
    return props.compact && route() ? ` ${clip(route(), Math.floor(props.width / 2))}` : ""
  }
  const markColor = () => {
    const { success, warning, muted } = shell.colors()
    return { running: success, queued: warning, finished: muted }[props.subagent.state]
  }
  const dim = (): boolean => props.subagent.state === "finished" && !hovered()
  return (
    <box
      onMouseOver={() => setHovered(true)}
      onMouseOut={() => setHovered(false)}
      onMouseUp={() => shell.openSession(props.subagent.id)}
    >
      <text fg={shell.colors().muted} wrapMode="none" selectable={false}>
        <span style={{ fg: markColor() }}>{MARKS[props.subagent.state]}</span>{" "}
        <span style={{ fg: dim() ? shell.colors().muted : shell.colors().text }}>
          {clip(props.subagent.title, props.width - 2 - columns(note()))}
        </span>
        {note()}
      </text>
      <Show when={!props.compact && route()}>
        <text fg={shell.colors().muted} wrapMode="none" selectable={false}>
          {`  ${clip(route(), props.width - 2)}`}
        </text>
      </Show>
    </box>
  )
}

export function Rows(props: Layout & { subagents: Subagent[] }): JSX.Element {
  return <Index each={props.subagents}>{(subagent) => <Row {...props} subagent={subagent()} />}</Index>
}

/** Points to the setting that would spare these subagents their wait. */
export function QueueHint(props: Layout & { subagents: Subagent[] }): JSX.Element {
  const { shell } = props.app
  const queues = (): boolean => props.subagents.some(({ mayReroute }) => mayReroute)
  const wordings = ["Overflow is queued. Reroute it in /gate-settings", "Reroute overflow: /gate-settings"]
  return (
    <Show when={queues()}>
      <text fg={shell.colors().muted} wrapMode="none" onMouseUp={() => shell.command("gate-settings")}>
        {fitting(wordings, props.width)}
      </text>
    </Show>
  )
}
