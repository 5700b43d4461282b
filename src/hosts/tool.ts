import type { Engine } from "../engine/engine"
import { printable } from "../support/redact"
import { sessionStatus } from "../views/status"

const ACTIONS = ["enable", "disable", "status", "reset"] as const

export const CONTROL_TOOL = {
  name: "model_fallback_control",
  description: "Enable, disable, inspect or reset model fallback for this session.",
  args: { action: { type: "string", enum: [...ACTIONS] } },
}

/** `model_fallback_control`. Its answer is text for the model that called it. */
export async function control(engine: Engine, sessionID: string, input: unknown): Promise<string> {
  const action = ACTIONS.find((known) => known === String(input).trim().toLowerCase())
  if (!action) return `Unknown action: ${printable(String(input), 60)}. Use enable, disable, status, or reset.`
  await engine.control(sessionID, action)
  const session = engine.session(sessionID)
  return session ? JSON.stringify(sessionStatus(engine.project, session), null, 2) : "This session has no model yet."
}
