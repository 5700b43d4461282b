import type { Engine } from "../../engine/engine"
import type { Context } from "./context"
import { stepOf } from "./step"

/** Books what a moved session has cost since it was last asked. A step's own event comes too late for the next step. */
export async function bookSpend(ctx: Context, engine: Engine, sessionID: string): Promise<void> {
  if (!engine.isBilled(sessionID)) return
  const step = stepOf(sessionID)
  const { cost } = await ctx.session.get({ sessionID })
  engine.spent(sessionID, `${sessionID}:${cost}`, cost - (step.cost ?? cost))
  step.cost = cost
}
