import { type Accessor, createEffect, createSignal, untrack } from "solid-js"
import { type Ref, sameModel } from "../options/ref"
import { type App, shownModel } from "./link"

/**
 * `/new` carries the model on display to the home screen, and in the middle of a turn that is the stand-in. This tells
 * the server whose it is, so that the new session does not take it for the user's choice. Gives the session left.
 */
export function followHandover({ ctx, call, snapshot }: App): Accessor<string | undefined> {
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
    const shown = shownModel(ctx)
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
    const shown = shownModel(ctx)
    // `/new` goes home first, and sets the model only then.
    if (route.type === "home") return queueMicrotask(atHome)
    if (route.type !== "session") return
    const { sessionID } = route
    const standIn = snapshot()?.sessions[sessionID]?.standIn
    untrack(() => inSession(sessionID, sameModel(shown, standIn) ? standIn : undefined))
  })
  return left
}
