import { type Decision, stay } from "../core/decision"
import { currentOf } from "../core/session"
import type { Engine } from "../engine/engine"
import type { SwitchModel } from "../engine/host"
import type { Ref } from "../options/ref"

/**
 * Gets a failed compaction's summary from wherever the session has moved, going on down the chain as needed. `ask` makes
 * one request through the adapter's own hooks. An empty summary is never returned: it would replace the history.
 */
export async function summarize(
  engine: Engine,
  sessionID: string,
  switchModel: SwitchModel,
  ask: (model: Ref) => Promise<string>,
): Promise<string | Decision> {
  for (;;) {
    const session = engine.session(sessionID)
    if (!session?.turn) return stay()
    const before = [engine.attempt(sessionID), engine.lastDecision(sessionID)]
    const outcome = await ask(currentOf(session)).catch((error: unknown) => ({ error }))
    if (typeof outcome === "string") return outcome.trim() ? outcome : stay()
    // A request that never reached our hooks would fail the same way again.
    if (engine.attempt(sessionID) === before[0] && engine.lastDecision(sessionID) === before[1]) return stay()
    const decision = engine.failed(sessionID, outcome)
    const next = decision.type === "stay" ? decision : await engine.applyDecision(sessionID, decision, switchModel)
    if (next.type !== "move" && next.type !== "wait") return next
  }
}
