import type { Ref } from "../options/ref"
import { type Decision, stay } from "../routing/decision"
import type { Router } from "../routing/router"
import type { Place } from "../routing/selection"
import { currentOf } from "../routing/session"

/**
 * Gets a failed compaction's summary from wherever the session has moved, going on down the chain as needed. `ask` makes
 * one request through the adapter's own hooks. An empty summary is never returned: it would replace the history.
 */
export async function summarize(
  router: Router,
  sessionID: string,
  place: Place,
  ask: (model: Ref) => Promise<string>,
): Promise<string | Decision> {
  for (;;) {
    const session = router.machine.sessions.get(sessionID)
    if (!session?.turn) return stay()
    const before = [session.turn.flight, session.turn.verdict]
    const outcome = await ask(currentOf(session)).catch((error: unknown) => ({ error }))
    if (typeof outcome === "string") return outcome.trim() ? outcome : stay()
    // A request that never reached our hooks would fail the same way again.
    if (session.turn?.flight === before[0] && session.turn?.verdict === before[1]) return stay()
    const decision = router.failed(sessionID, outcome)
    const next = decision.type === "stay" ? decision : await router.follow(sessionID, decision, place)
    if (next.type !== "move" && next.type !== "wait") return next
  }
}
