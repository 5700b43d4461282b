import { nameOf } from "../options/ref"
import { printable } from "../support/redact"
import { lookUp } from "./lookup"
import type { Project } from "./project"
import { retryChosen } from "./selection"
import { blankRecord, currentOf, type Session } from "./session"
import { gateCounts } from "./snapshot"

export const ACTIONS = ["enable", "disable", "status", "reset"] as const

export const CONTROL_TOOL = {
  name: "model_fallback_control",
  description: "Enable, disable, inspect or reset model fallback for this session.",
  args: { action: { type: "string", enum: [...ACTIONS] } },
}

/** The record of a session that the user asks about, which may not have run in this process yet. */
export async function findSession(project: Project, sessionID: string): Promise<Session | undefined> {
  await project.ready()
  const known = project.machine.sessions.get(sessionID)
  if (known) return known
  const description = await project.host.describe(sessionID)
  return description.model && lookUp(project, sessionID, description.model, description)
}

/** `model_fallback_control`. Its answer is text for the model that called it. */
export async function control(project: Project, sessionID: string, input: unknown): Promise<string> {
  const action = ACTIONS.find((known) => known === String(input).trim().toLowerCase())
  if (!action) return `Unknown action: ${printable(String(input), 60)}. Use enable, disable, status, or reset.`
  const session = await findSession(project, sessionID)
  if (!session) return "This session has no model yet."
  if (action === "enable" || action === "disable") session.override = action === "enable"
  if (action === "reset") {
    Object.assign(session, blankRecord(), { override: undefined })
    for (const ref of [...project.choice(session).chain(), currentOf(session)]) {
      const model = project.catalog.get(ref)
      if (model) project.machine.health.lift(model)
    }
  }
  project.host.changed()
  return JSON.stringify(status(project, session), null, 2)
}

/** The chosen model gets one real try: now if the turn is waiting, else at the next prompt. */
export async function retry(project: Project, sessionID: string): Promise<void> {
  const session = await findSession(project, sessionID)
  if (!session) return
  if (session.turn?.waiting) retryChosen(project, session)
  else session.retryAsked = true
  project.host.changed()
}

function status(project: Project, session: Session): object {
  const choice = project.choice(session)
  const { options } = choice
  const cooling = choice.chain().flatMap((ref) => {
    const model = project.catalog.get(ref)
    const reason = model && project.machine.health.obstacle(model, session.id)
    return reason ? [{ name: nameOf(ref), ...reason }] : []
  })
  return {
    enabled: choice.enabled,
    defaultEnabled: options.enabled,
    override: session.override ?? null,
    currentModel: nameOf(currentOf(session)),
    originalModel: nameOf(session.chosen),
    attempts: session.totalAttempts,
    windowAttempts: choice.windowAttempts.length,
    attemptsWindowMs: options.attempts_window_ms,
    maxAttempts: choice.maxAttempts,
    fallbackModels: options.fallback_models,
    unavailableModels: options.unavailable_models,
    failureCounts: session.failureCounts,
    cooling: Object.fromEntries(cooling.map(({ name, until, probeAt }) => [name, until ?? probeAt])),
    coolingDetails: Object.fromEntries(
      cooling.map(({ name, kind, text, until, probeAt }) => [
        name,
        { reason: kind, message: text, returnsAt: until ?? null, nextTryAt: probeAt },
      ]),
    ),
    switches: session.switches,
    gate: gateCounts(project),
  }
}
