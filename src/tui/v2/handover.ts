import { type Accessor, createEffect, createSignal, onCleanup, untrack } from "solid-js"
import { type Ref, sameModel } from "../../options/ref"
import type { App } from "../link"
import type { Context } from "./shell"

/** The server forgets a handover after a minute, in case its window has closed. */
const RENEW_MS = 20_000

/**
 * `/new` carries the model on display to the home screen, and in the middle of a turn that is the stand-in. This tells
 * the server whose it is, so that the new session does not take it for the user's choice. Gives the session left.
 */
export function followHandover(ctx: Context, { shell, call, snapshot }: App): Accessor<string | undefined> {
  const [left, setLeft] = createSignal<string>()
  let carried: { sessionID: string; standIn: Ref } | undefined
  let older = new Set<string>()

  function hand(sessionID: string | undefined): void {
    if (sessionID === left()) return
    setLeft(sessionID)
    older = new Set(ctx.data.session.list().map(({ id }) => id))
    call("leave", { sessionID }).catch(() => {})
  }

  function atHome(): void {
    if (ctx.ui.router.current().type !== "home") return
    const shown = shell.shownModel()
    if (shown && !sameModel(shown, carried?.standIn)) carried = undefined
    hand(carried?.sessionID)
  }

  function inSession(sessionID: string, standIn: Ref | undefined): void {
    // The session that the home screen starts opens before its prompt reaches the server, which then ends the handover.
    if (older.has(sessionID) || ctx.data.session.get(sessionID)?.time.idle) hand(undefined)
    setLeft(undefined)
    carried = standIn && { sessionID, standIn }
  }

  createEffect(() => {
    const route = ctx.ui.router.current()
    const shown = shell.shownModel()
    // `/new` goes home first, and sets the model only then.
    if (route.type === "home") return queueMicrotask(atHome)
    if (route.type !== "session") return
    const { sessionID } = route
    const standIn = snapshot()?.sessions[sessionID]?.standIn
    untrack(() => inSession(sessionID, sameModel(shown, standIn) ? standIn : undefined))
  })
  createEffect(() => {
    const sessionID = left()
    if (!sessionID) return
    const timer = setInterval(() => call("leave", { sessionID }).catch(() => {}), RENEW_MS).unref()
    onCleanup(() => clearInterval(timer))
  })
  return left
}
