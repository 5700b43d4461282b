import { type JSX, useTerminalDimensions } from "@opentui/solid"
import { createMemo, Show } from "solid-js"
import { label } from "../core/explain"
import { duration } from "../support/duration"
import { Counters } from "./counters"
import type { App } from "./link"
import { Measured } from "./measured"
import { now } from "./now"
import { QueueHint, Rows } from "./rows"
import { StandInLine, standInOf } from "./stand-in"
import { descendants, foremost, subagentsOf } from "./subagents"
import { fitting, modelName, shortModel } from "./text"

/** The countdown of the wait that ends first, in this session or below it. The host shows none for a wait in a hook. */
function waitText({ shell, snapshot }: App, sessionID: string, width: number): string | undefined {
  const waitOf = (id: string) => snapshot()?.sessions[id]?.waiting
  const own = waitOf(sessionID)
  const waits = own ? [own] : descendants(shell, sessionID).flatMap((id) => waitOf(id) ?? [])
  const [first] = waits.toSorted((a, b) => a.until - b.until)
  if (!first) return undefined
  const who = own ? "Waiting" : waits.length === 1 ? "A subagent is waiting" : `${waits.length} subagents are waiting`
  const left = first.until - now()
  const when = `${label(first.reason)} · ${left > 0 ? `next try in ${duration(left)}` : "being tried again"}`
  const wordings = [` for ${modelName(first.to)}`, ` for ${shortModel(first.to.id)}`, ""].map(
    (model) => `⚠ ${who}${model}: ${when}`,
  )
  return fitting(wordings, width)
}

/** What is going on right now: subagents that run or queue, and any wait. */
export function ComposerPanel(props: { app: App; sessionID: string; withStandIn: boolean }): JSX.Element {
  const { app } = props
  const { shell } = app
  const terminal = useTerminalDimensions()
  const live = createMemo(() => subagentsOf(app, props.sessionID).filter(({ state }) => state !== "finished"))
  const shown = createMemo(() => foremost(live(), terminal().height < 32 ? 3 : 6))
  const waits = (): boolean =>
    [props.sessionID, ...live().map(({ id }) => id)].some((id) => app.snapshot()?.sessions[id]?.waiting)
  const standsIn = (): boolean => props.withStandIn && standInOf(app, props.sessionID) !== undefined

  return (
    <Show when={app.snapshot() && (live().length > 0 || waits() || standsIn())}>
      <Measured marginLeft={3} marginRight={2} marginBottom={1} flexShrink={0}>
        {(width) => (
          <>
            <Show when={live().length > 0}>
              <box flexDirection="row" justifyContent="space-between" gap={2}>
                <Counters app={app} heading />
                <Show when={live().length > shown().length}>
                  <text fg={shell.colors().muted}>{`+ ${live().length - shown().length} more`}</text>
                </Show>
              </box>
              <Rows app={app} width={width()} subagents={shown()} compact />
              <QueueHint app={app} width={width()} subagents={live()} />
            </Show>
            <Show when={waits()}>
              <text fg={shell.colors().warning} wrapMode="none">
                {waitText(app, props.sessionID, width())}
              </text>
            </Show>
            <Show when={standsIn()}>
              <StandInLine app={app} sessionID={props.sessionID} width={width()} />
            </Show>
          </>
        )}
      </Measured>
    </Show>
  )
}
