import type { Reason } from "../core/decision"
import { currentOf, type Session } from "../core/session"
import type { Machine } from "../engine/machine"
import type { Project } from "../engine/project"
import { nameOf } from "../options/ref"
import type { Options } from "../options/schema"
import { type LimitRow, machineLimits } from "./limits"
import { gateCounts, type PlanRow } from "./snapshot"

export type MachineStatus = {
  /** `name` is a model, or a provider whose whole account cools. */
  cooling: (Reason & { name: string; since: number })[]
  limits: LimitRow[]
  plans: PlanRow[]
  spentTodayUsd: number
  dailyBudgetUsd: number | null
}

/** What all OpenCode processes on the machine share. */
export function machineStatus({ cooldowns, admission, ledger }: Machine, options: Options): MachineStatus {
  return {
    cooling: cooldowns.all().sort((a, b) => a.name.localeCompare(b.name)),
    limits: machineLimits(admission),
    plans: admission.plans.all(),
    spentTodayUsd: ledger.today,
    dailyBudgetUsd: options.daily_budget_usd ?? null,
  }
}

/** What `model_fallback_control` answers, under the names that the model-fallback plugin gave. */
export function sessionStatus(project: Project, session: Session): object {
  const candidates = project.candidates(session)
  const { options } = candidates
  const cooling = candidates.chain().flatMap((ref) => {
    const reason = candidates.cooldown(ref)
    return reason ? [{ name: nameOf(ref), ...reason }] : []
  })
  const { spentTodayUsd, dailyBudgetUsd, limits, plans } = machineStatus(project.machine, options)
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
    spentTodayUsd,
    dailyBudgetUsd,
    limits,
    plans,
    problems: project.problems,
  }
}
