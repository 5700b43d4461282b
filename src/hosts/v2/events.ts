import { isUnderway } from "../../core/session"
import type { Engine } from "../../engine/engine"
import { type Ref, sameModel, sameRef } from "../../options/ref"
import { guard, unlessDeleted } from "../runtime"
import { toRef } from "../translate"
import type { Context, Event } from "./context"
import { switchModelOn } from "./host"
import { linger } from "./lingering"
import { resumeUnsent } from "./login"
import type { Models } from "./models"
import { bookSpend } from "./spend"
import { forgetStep, stepOf } from "./step"

type Handlers = { [Type in Event["type"]]?: (event: Extract<Event, { type: Type }>) => unknown }

/** Hands a main session back on its chosen model, unless the user has picked another meanwhile. */
export async function endTurn(ctx: Context, engine: Engine, sessionID: string, at: number): Promise<void> {
  const booking = guard(engine, "booking spend", bookSpend)(ctx, engine, sessionID)
  await engine.ended(sessionID, at, async (chosen) => {
    const placed = engine.session(sessionID)?.placed
    const held = await ctx.session.get({ sessionID }).catch(unlessDeleted)
    if (sameModel(held?.model, placed)) await switchModelOn(ctx, sessionID)(chosen)
  })
  await booking
  if (!engine.session(sessionID)?.turn) forgetStep(sessionID)
}

/** Every instance hears every project's events, and they lag the hooks. */
export async function listen(ctx: Context, engine: Engine, models: Models, signal: AbortSignal): Promise<void> {
  const { directory } = engine
  const mine = (sessionID: string): boolean => !engine.belongsElsewhere(sessionID)

  const ended = ({ data, created }: { data: { sessionID: string }; created: number }): unknown =>
    mine(data.sessionID) && endTurn(ctx, engine, data.sessionID, created)
  const changed = ({ location, created }: { location?: { directory: string }; created: number }): unknown =>
    (location?.directory ?? directory) === directory && models.changed(created)
  const handlers = {
    "session.execution.succeeded": ended,
    "session.execution.failed": async ({ data: { sessionID, error }, created }) => {
      if (!mine(sessionID) || goesOn(sessionID)) return
      if (!(await guard(engine, "resuming", resumeUnsent)(ctx, engine, sessionID, error)))
        await endTurn(ctx, engine, sessionID, created)
    },
    "session.execution.interrupted": ended,
    "session.deleted": ({ data }) => mine(data.sessionID) && engine.deleted(data.sessionID),
    "session.model.selected": ({ data }) => mine(data.sessionID) && selected(ctx, engine, data),
    "model.updated": changed,
    "provider.updated": changed,
    "credential.updated": changed,
    "credential.switched": changed,
    "plugin.updated": changed,
    "location.shutdown": ({ location }) =>
      location?.directory === directory && location.workspaceID === ctx.location.workspaceID && linger(ctx),
  } satisfies Handlers
  const byType: Record<string, (event: never) => unknown> = handlers
  const handle = guard(engine, "an event", (event: Event) => byType[event.type]?.(event as never))

  // A turn that ended during a reload was heard by nobody.
  for (const { id } of engine.sessions().filter(isUnderway)) {
    const turn = engine.turnSignal(id)
    const wait = async (): Promise<void> => {
      await ctx.session.wait({ sessionID: id }).catch(() => {})
      if (!signal.aborted && !turn?.aborted) await endTurn(ctx, engine, id, Date.now())
    }
    void guard(engine, "a reload", wait)()
  }
  // Without `types` the host encodes every event for us, down to each piece of a reply.
  const wanted = { signal, types: Object.keys(handlers) as (keyof typeof handlers)[] }
  for await (const event of ctx.event.subscribe(wanted)) void handle(event)
}

/** Were the session handed back between the two runs, the second would compact on the model that failed. */
function goesOn(sessionID: string): boolean {
  const step = stepOf(sessionID)
  const { resumed = false } = step
  step.resumed = false
  return resumed
}

/** The event names no actor and may be stale, so unless it tells of our own switch, the session itself is asked. */
async function selected(ctx: Context, engine: Engine, told: { sessionID: string; model: Ref }): Promise<void> {
  const { sessionID } = told
  await engine.switched(sessionID)
  const session = engine.session(sessionID)
  if (!isUnderway(session) || sameRef(toRef(told.model), session?.placed)) return
  const { model } = await ctx.session.get({ sessionID })
  if (model && engine.session(sessionID)?.placed === session?.placed) engine.selected(sessionID, toRef(model))
}
