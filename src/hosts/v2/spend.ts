import type { Router } from "../../routing/router"
import type { Context } from "./context"
import { stepOf } from "./step"

/** Books what a moved session has cost since it was last asked. A step's own event comes too late for the next step. */
export async function bookSpend(ctx: Context, router: Router, sessionID: string): Promise<void> {
  const session = router.machine.sessions.get(sessionID)
  if (!session?.turn || !(session.standIn || session.billed)) return
  const step = stepOf(router, sessionID)
  const { cost } = await ctx.session.get({ sessionID })
  router.spent(sessionID, `${sessionID}:${cost}`, cost - (step.cost ?? cost))
  step.cost = cost
}
