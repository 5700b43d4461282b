import { UNLIMITED } from "../admission/local/pools"
import type { Reason } from "../core/decision"
import { currentOf, type Session } from "../core/session"
import type { Machine } from "../engine/machine"
import type { Project } from "../engine/project"
import { nameOf } from "../options/ref"
import type { Options } from "../options/schema"
import { gateCounts } from "./snapshot"

/** A server, pool or model that has a limit. `limit` is in plain words, with where it came from. */
export type LimitRow = { name: string; limit: string; running: number; waiting: number }

export type MachineStatus = {
  /** `name` is a model, or a provider whose whole account cools. */
  cooling: (Reason & { name: string; since: number })[]
  limits: LimitRow[]
  spentTodayUsd: number
  dailyBudgetUsd: number | null
}

/** What all OpenCode processes on the machine share. */
export function machineStatus({ cooldowns, admission, ledger }: Machine, options: Options): MachineStatus {
  const slots = admission.lines().map(({ key, server, limit, from, active, waiting, loaded }) => ({
    name: from === "cap" ? "local models" : key.replace(/^\w+:/, "") || server,
    limit: [limit < UNLIMITED ? `${limit} at once (${from})` : "none", ...loaded.map((id) => `${id} loaded`)].join(
      ", ",
    ),
    running: active,
    waiting: waiting.length,
  }))
  const lowered = admission.gate.servers
    .lowered()
    .map(({ server, limit }) => ({ name: server, limit: `${limit} at once (refusals)`, running: 0, waiting: 0 }))
  return {
    cooling: cooldowns.all().sort((a, b) => a.name.localeCompare(b.name)),
    limits: [...slots, ...lowered],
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
  const { spentTodayUsd, dailyBudgetUsd, limits } = machineStatus(project.machine, options)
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
    problems: project.problems,
  }
}
