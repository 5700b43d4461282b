import { sameModel } from "../../options/ref"
import type { Router } from "../../routing/router"
import { guard } from "../runtime"
import { toRef } from "../translate"
import { type Context, placeOn } from "./host"
import { bookSpend } from "./spend"

type Event = ReturnType<Context["event"]["subscribe"]> extends AsyncIterable<infer Item> ? Item : never

const HEARD = /^(session\.(execution\.|deleted|model\.selected)|model\.|provider\.|credential\.|plugin\.)/

/** Hands a main session back on its chosen model, unless the user has picked another meanwhile. */
export async function endTurn(ctx: Context, router: Router, sessionID: string, at: number): Promise<void> {
  const booking = guard(router, "booking spend", bookSpend)(ctx, router, sessionID)
  await router.ended(sessionID, at, async (chosen) => {
    const placed = router.machine.sessions.get(sessionID)?.placed
    const { model } = await ctx.session.get({ sessionID })
    if (sameModel(model, placed)) await placeOn(ctx, sessionID)(chosen)
  })
  await booking
}

/** Every instance hears every project's events, and they lag the hooks. */
export async function listen(ctx: Context, router: Router, signal: AbortSignal): Promise<void> {
  const { machine, project } = router
  const mine = (sessionID: string): boolean =>
    (machine.sessions.get(sessionID)?.directory ?? project.directory) === project.directory

  const handle = guard(router, "an event", async (event: Event) => {
    switch (event.type) {
      case "session.execution.succeeded":
      case "session.execution.failed":
      case "session.execution.interrupted":
        return mine(event.data.sessionID) && endTurn(ctx, router, event.data.sessionID, event.created)
      case "session.deleted":
        return mine(event.data.sessionID) && router.deleted(event.data.sessionID)
      case "session.model.selected":
        return mine(event.data.sessionID) && selected(ctx, router, event.data.sessionID)
      case "model.updated":
      case "provider.updated":
      case "credential.updated":
      case "credential.switched":
      case "plugin.updated":
        return (event.location?.directory ?? project.directory) === project.directory && project.modelsChanged()
      default:
        return undefined
    }
  })

  // A turn that ended during a reload was heard by nobody.
  for (const { id, turn } of machine.sessions.in(project.directory)) {
    const wait = async (): Promise<void> => {
      await ctx.session.wait({ sessionID: id }).catch(() => {})
      if (!signal.aborted && machine.sessions.get(id)?.turn === turn) await endTurn(ctx, router, id, Date.now())
    }
    if (turn?.underway) void guard(router, "a reload", wait)()
  }
  for await (const event of ctx.event.subscribe({ signal })) if (HEARD.test(event.type)) void handle(event)
}

/** The event names no actor and may be stale, so the session itself is asked. Our own switches then change nothing. */
async function selected(ctx: Context, router: Router, sessionID: string): Promise<void> {
  const session = router.machine.sessions.get(sessionID)
  await session?.placing
  if (!session?.turn?.underway) return
  const { placed } = session
  const { model } = await ctx.session.get({ sessionID })
  if (model && session.placed === placed) router.selected(sessionID, toRef(model))
}
