import { isStop } from "../../core/decision"
import { currentOf } from "../../core/session"
import type { Engine } from "../../engine/engine"
import type { Context } from "./context"
import { switchModelOn } from "./host"

/**
 * The host renews a login before any hook of a request, and a failure there ends the turn. So the login is renewed here
 * first, wherever a request is about to be prepared, and the session leaves each model whose login fails.
 */
export async function leaveDeadLogins(ctx: Context, engine: Engine, sessionID: string): Promise<void> {
  const tried = new Set<string>()
  for (;;) {
    const session = engine.session(sessionID)
    const model = session?.turn && engine.model(currentOf(session))
    if (!model?.login || tried.has(model.providerID) || !engine.failoverActive(sessionID)) return
    const error = await renewalError(ctx, model.providerID)
    if (error === undefined) return
    tried.add(model.providerID)
    const decision = engine.unusable(sessionID, model, { observed: "auth", error })
    if (decision.type === "stay" || isStop(decision)) return
    await engine.applyDecision(sessionID, decision, switchModelOn(ctx, sessionID))
  }
}

async function renewalError(ctx: Context, providerID: string): Promise<unknown> {
  const connection = await ctx.integration.connection.active(providerID)
  return (
    connection &&
    ctx.integration.connection.resolve(connection).then(
      () => undefined,
      (error) => error,
    )
  )
}

/**
 * A plugin that throws as it signs a request ends the run without a call of `retry`. A main session goes on in a new
 * run, and this says whether it does. A subagent's parent has had the error by now.
 */
export async function resumeUnsent(
  ctx: Context,
  engine: Engine,
  sessionID: string,
  error: { type: string; message: string },
): Promise<boolean> {
  const attempt = engine.attempt(sessionID)
  if (error.type !== "unknown" || !attempt?.open || !engine.failoverActive(sessionID)) return false
  const first = engine.failed(sessionID, { error: error.message })
  if (first.type !== "move" || engine.session(sessionID)?.parentID) return false
  if ((await engine.applyDecision(sessionID, first, switchModelOn(ctx, sessionID))).type === "stay") return false
  await ctx.session.synthetic({ sessionID, text: "Continue." })
  return true
}
