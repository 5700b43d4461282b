import { currentOf, type Session } from "../core/session"
import type { Project } from "../engine/project"
import { nameOf } from "../options/ref"
import { gateCounts } from "./snapshot"

/** What `model_fallback_control` answers, under the names that the model-fallback plugin gave. */
export function sessionStatus(project: Project, session: Session): object {
  const candidates = project.candidates(session)
  const { options } = candidates
  const cooling = candidates.chain().flatMap((ref) => {
    const reason = candidates.cooldown(ref)
    return reason ? [{ name: nameOf(ref), ...reason }] : []
  })
  return {
    enabled: candidates.enabled,
    defaultEnabled: options.enabled,
    override: session.override ?? null,
    currentModel: nameOf(currentOf(session)),
    originalModel: nameOf(session.chosen),
    attempts: session.tally.totalAttempts,
    windowAttempts: candidates.windowAttempts.length,
    attemptsWindowMs: options.attempts_window_ms,
    maxAttempts: options.max_attempts ?? null,
    fallbackModels: options.fallback_models,
    unavailableModels: options.unavailable_models,
    failureCounts: session.tally.failureCounts,
    cooling: Object.fromEntries(cooling.map(({ name, until, probeAt }) => [name, until ?? probeAt])),
    coolingDetails: Object.fromEntries(
      cooling.map(({ name, kind, text, until, probeAt }) => [
        name,
        { reason: kind, message: text, returnsAt: until ?? null, nextTryAt: probeAt },
      ]),
    ),
    switches: session.tally.switches,
    gate: gateCounts(project),
  }
}
