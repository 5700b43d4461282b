import { type Ref, sameModel, sameRef } from "../../options/ref"
import type { Router } from "../../routing/router"
import { guard } from "../runtime"
import { toRef } from "../translate"
import type { Context, Event } from "./context"
import { placeOn } from "./host"
import { linger } from "./lingering"
import { bookSpend } from "./spend"
import { stepOf } from "./step"

type Handlers = { [Type in Event["type"]]?: (event: Extract<Event, { type: Type }>) => unknown }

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

  const ended = ({ data, created }: { data: { sessionID: string }; created: number }): unknown =>
    mine(data.sessionID) && endTurn(ctx, router, data.sessionID, created)
  const changed = ({ location, created }: { location?: { directory: string }; created: number }): unknown =>
    (location?.directory ?? project.directory) === project.directory && project.modelsChanged(created)
  const handlers = {
    "session.execution.succeeded": ended,
    "session.execution.failed": ({ data: { sessionID }, created }) =>
      mine(sessionID) && !goesOn(router, sessionID) && endTurn(ctx, router, sessionID, created),
    "session.execution.interrupted": ended,
    "session.deleted": ({ data }) => mine(data.sessionID) && router.deleted(data.sessionID),
    "session.model.selected": ({ data }) => mine(data.sessionID) && selected(ctx, router, data),
    "model.updated": changed,
    "provider.updated": changed,
    "credential.updated": changed,
    "credential.switched": changed,
    "plugin.updated": changed,
    "location.shutdown": ({ location }) =>
      location?.directory === project.directory && location.workspaceID === ctx.location.workspaceID && linger(ctx),
  } satisfies Handlers
  const byType: Record<string, (event: never) => unknown> = handlers
  const handle = guard(router, "an event", (event: Event) => byType[event.type]?.(event as never))

  // A turn that ended during a reload was heard by nobody.
  for (const { id, turn } of machine.sessions.in(project.directory)) {
    const wait = async (): Promise<void> => {
      await ctx.session.wait({ sessionID: id }).catch(() => {})
      if (!signal.aborted && machine.sessions.get(id)?.turn === turn) await endTurn(ctx, router, id, Date.now())
    }
    if (turn?.underway) void guard(router, "a reload", wait)()
  }
  // Without `types` the host encodes every event for us, down to each piece of a reply.
  const wanted = { signal, types: Object.keys(handlers) as (keyof typeof handlers)[] }
  for await (const event of ctx.event.subscribe(wanted)) void handle(event)
}

/** Were the session handed back between the two runs, the second would compact on the model that failed. */
function goesOn(router: Router, sessionID: string): boolean {
  const step = stepOf(router, sessionID)
  const { resumed = false } = step
  step.resumed = false
  return resumed
}

/** The event names no actor and may be stale, so unless it tells of our own switch, the session itself is asked. */
async function selected(ctx: Context, router: Router, told: { sessionID: string; model: Ref }): Promise<void> {
  const { sessionID } = told
  const session = router.machine.sessions.get(sessionID)
  await session?.placing
  if (!session?.turn?.underway || sameRef(toRef(told.model), session.placed)) return
  const { placed } = session
  const { model } = await ctx.session.get({ sessionID })
  if (model && session.placed === placed) router.selected(sessionID, toRef(model))
}
