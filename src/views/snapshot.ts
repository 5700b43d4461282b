import type { Plan } from "../admission/learnt/plans"
import { UNLIMITED } from "../admission/local/pools"
import type { Entry } from "../core/decision"
import { isLocal, isPrivate } from "../core/locality"
import type { Project } from "../engine/project"
import type { Setting } from "../engine/settings"
import type { Options } from "../options/schema"
import { type LimitRow, limitRows } from "./limits"
import { isWorthShowing, type SessionView, sessionView } from "./session"

const RECENT = 200
const RECENT_OVERFLOW = 30
const RECENT_MOVES = 5

export type GateCounts = {
  /** Slots held on the whole machine, in the pools that `cap` governs. */
  active: number
  /** Unless it is a number or off, the sum of the limits of the servers in use, if any are. */
  cap: NonNullable<Options["cap"]>
  queued: number
  rerouted: number
  denied: number
}

export type PlanRow = Plan & { name: string }

/** All that the terminal UI shows without being asked. It holds no key, prompt or reply. */
export type Snapshot = {
  gate: GateCounts
  /** The user has a local model or a gate setting. If not, the UI shows nothing of the gate. */
  gated: boolean
  limits: LimitRow[]
  plans: PlanRow[]
  sessions: Record<string, SessionView>
  /** This machine's latest reroutes and denials, newest first. */
  overflow: Entry[]
  /** Its other decisions, likewise. Kept apart, so that a burst of subagents does not push them out. */
  moves: Entry[]
  settings: Pick<Options, Setting | "local_only" | "daily_budget_usd">
  /** The settings whose value was saved from the UI. */
  saved: Setting[]
  spentToday: number
  problems: string[]
}

const isOverflow = (entry: Entry): boolean =>
  entry.type === "deny" || (entry.type === "move" && entry.cause === "reroute")

export function gateCounts({ machine, options }: Project): GateCounts {
  const lines = machine.admission.lines()
  const capped = lines.filter(({ key, active }) => active > 0 && !key.startsWith("caps:"))
  const found = capped.filter(({ from }) => from !== "cap").reduce((sum, { limit }) => sum + limit, 0)
  const { cap = "auto" } = options
  return {
    active: capped.reduce((sum, { active }) => sum + active, 0),
    cap: cap === "auto" && found > 0 && found < UNLIMITED ? found : cap,
    queued: lines.reduce((sum, { waiting }) => sum + waiting.length, 0),
    ...machine.counts,
  }
}

function isGated({ catalog, options, settings }: Project): boolean {
  // A setting that made every model a cloud one must stay within reach.
  if (Object.keys(options.caps).length > 0 || settings.saved.some((key) => key !== "fallback_models")) return true
  const counts = typeof options.cap === "number" ? isLocal : isPrivate
  return catalog.models.some((model) => counts(model, options))
}

export function snapshot(project: Project): Snapshot {
  const { machine, options } = project
  const limits = limitRows(project)
  const views = machine.sessions
    .in(project.directory)
    .filter(({ session }) => isWorthShowing(session))
    .map(({ session }) => [session.id, sessionView(project.candidates(session), limits)])
  const log = machine.log.newest(RECENT)
  const { cap, reroute_model, extra_cloud_providers, debug, fallback_models, local_only, daily_budget_usd } = options
  return {
    gate: gateCounts(project),
    gated: isGated(project),
    limits,
    plans: machine.admission.plans.all(),
    sessions: Object.fromEntries(views),
    overflow: log.filter(isOverflow).slice(0, RECENT_OVERFLOW),
    moves: log.filter((entry) => !isOverflow(entry)).slice(0, RECENT_MOVES),
    settings: { cap, reroute_model, extra_cloud_providers, debug, fallback_models, local_only, daily_budget_usd },
    saved: project.settings.saved,
    spentToday: machine.ledger.today,
    problems: project.problems,
  }
}
