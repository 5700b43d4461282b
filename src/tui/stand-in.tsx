import type { JSX } from "@opentui/solid"
import { type Accessor, Show } from "solid-js"
import { label } from "../core/explain"
import { type Ref, sameModel } from "../options/ref"
import type { Return, SessionView } from "../views/session"
import type { App } from "./link"
import { Measured } from "./measured"
import { clip, columns, fitting, liveReason, modelName, shortModel } from "./text"

type StandIn = SessionView & { standIn: Ref }

export function standInOf({ snapshot }: App, sessionID: string | undefined): StandIn | undefined {
  const view = sessionID ? snapshot()?.sessions[sessionID] : undefined
  return view?.standIn && !view.waiting && !view.inLine ? { ...view, standIn: view.standIn } : undefined
}

const RETURNS: Record<Return, string> = {
  "when-back": "",
  "prompt-when-back": ", at a prompt",
  "next-step": " · back at the next step",
  "next-prompt": " · back at the next prompt",
  "when-room": " · back when it has room",
  never: " · until you pick a model",
}

function whyAndNext({ reason, returns }: StandIn): string {
  // Work that never returns has nothing to count down to.
  const why = reason && (returns === "never" ? label(reason) : liveReason(reason))
  return `${why ? `: ${why}` : ""}${returns ? RETURNS[returns] : ""}`
}

/** From the longest to the shortest. Each keeps the reason and the countdown. */
function wordings(view: StandIn, width: number): string[] {
  const { chosen, standIn } = view
  const why = whyAndNext(view)
  const short = (ref: Ref): string => (chosen.id === standIn.id ? ref.providerID : shortModel(ref.id))
  return [
    `${modelName(standIn)} stands in for ${modelName(chosen)}${why}`,
    `${short(standIn)} stands in for ${short(chosen)}${why}`,
    `${clip(short(standIn), Math.max(10, width - columns(` stands in${why}`)))} stands in${why}`,
  ]
}

export function StandInLine(props: { app: App; sessionID?: string; width: number }): JSX.Element {
  const { shell } = props.app
  return (
    <Show when={standInOf(props.app, props.sessionID)}>
      {(view: Accessor<StandIn>) => (
        <text fg={shell.colors().muted} wrapMode="none" onMouseUp={() => shell.command("fallback")}>
          <span style={{ fg: shell.colors().warning }}>↪</span>{" "}
          {fitting(wordings(view(), props.width - 2), props.width - 2)}
        </text>
      )}
    </Show>
  )
}

/** The host's footer is one row, and full at 80 columns. The line goes in the blank row that the host leaves below it. */
export function UnderPrompt(props: { app: App; sessionID?: string }): JSX.Element {
  const applies = (): boolean => {
    const view = standInOf(props.app, props.sessionID)
    const shown = props.app.shell.shownModel()
    // Any other model is a pick that has yet to be sent, and the next prompt goes there.
    return sameModel(shown, view?.chosen) || sameModel(shown, view?.standIn)
  }
  return (
    <Show when={applies()}>
      <Measured position="absolute" top={1} left={0} right={0} height={1}>
        {(width) => <StandInLine {...props} width={width()} />}
      </Measured>
    </Show>
  )
}
