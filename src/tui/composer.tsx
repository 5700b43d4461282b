import { type JSX, useTerminalDimensions } from "@opentui/solid"
import { type Accessor, createMemo, Show } from "solid-js"
import type { Wait } from "../core/decision"
import { label } from "../core/explain"
import type { Ref } from "../options/ref"
import { duration } from "../support/duration"
import { Counters } from "./counters"
import type { App } from "./link"
import { Measured } from "./measured"
import { now } from "./now"
import { type Held, QuestionPanel, questionOf } from "./question"
import { QueueHint, Rows } from "./rows"
import { StandInLine, standInOf } from "./stand-in"
import { descendants, foremost, subagentsOf } from "./subagents"
import { clockTime, fitting, modelName, ordinal, shortModel } from "./text"

const HOUR_MS = 3_600_000

/** The session's own place in a line, or the wait that ends first, here or below. The host shows neither. */
function waitText({ shell, snapshot }: App, sessionID: string, width: number): string | undefined {
  const { waiting, inLine } = snapshot()?.sessions[sessionID] ?? {}
  const fit = (who: string, model: Ref, state: string): string => {
    const names = [` for ${modelName(model)}`, ` for ${shortModel(model.id)}`, ""]
    return fitting(
      names.map((name) => `⚠ ${who}${name}: ${state}`),
      width,
    )
  }
  if (inLine) return fit("Waiting", inLine.model, `${ordinal(inLine.place)} in line · ${inLine.limit}`)
  const waits = waiting
    ? [waiting]
    : descendants(shell, sessionID).flatMap((id) => snapshot()?.sessions[id]?.waiting ?? [])
  const [first] = waits.filter(({ question }) => !question).sort((a, b) => a.until - b.until)
  if (!first) return undefined
  const who = waiting
    ? "Waiting"
    : waits.length === 1
      ? "A subagent is waiting"
      : `${waits.length} subagents are waiting`
  return fit(who, first.to, `${label(first.reason)} · ${whatFollows(first)}`)
}

function whatFollows({ until, reason }: Wait): string {
  const left = until - now()
  if (left <= 0) return "being tried again"
  if (reason.guessed) return `next try in ${duration(left)}`
  return `continues ${left > HOUR_MS ? `at ${clockTime(until)}, ` : ""}in ${duration(left)}`
}

/** What is going on right now: subagents that run or queue, any wait, and any question. */
export function ComposerPanel(props: { app: App; sessionID: string; withStandIn: boolean }): JSX.Element {
  const { app } = props
  const { shell } = app
  const terminal = useTerminalDimensions()
  const live = createMemo(() => subagentsOf(app, props.sessionID).filter(({ state }) => state !== "finished"))
  const shown = createMemo(() => foremost(live(), terminal().height < 32 ? 3 : 6))
  const waits = createMemo(() => waitText(app, props.sessionID, Infinity) !== undefined)
  const held = createMemo(() => {
    const question = questionOf(app, props.sessionID)
    return question?.seen ? question : undefined
  })
  const standsIn = (): boolean => props.withStandIn && standInOf(app, props.sessionID) !== undefined

  return (
    <Show when={app.snapshot() && (live().length > 0 || waits() || held() || standsIn())}>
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
            <Show when={held()}>
              {(question: Accessor<Held>) => <QuestionPanel app={app} held={question()} width={width()} />}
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
