import { UNLIMITED } from "../admission/local/pools"
import type { Entry, Reason, Wait } from "../core/decision"
import type { Session } from "../core/session"
import type { Project } from "../engine/project"
import type { Setting } from "../engine/settings"
import { type Ref, sameModel } from "../options/ref"
import type { Options } from "../options/schema"
import { modelInUse } from "./chain"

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

/** A session that is not simply on its chosen model. */
export type SessionView = { chosen: Ref; standIn?: Ref; reason?: Reason; waiting?: Wait }

/** All that the terminal UI shows without being asked. It holds no key, prompt or reply. */
export type Snapshot = {
  gate: GateCounts
  /** Each queued subagent's place in its pool's line, from 1. */
  queue: Record<string, number>
  /** The pools that `caps` makes. */
  pools: { name: string; active: number; cap: number }[]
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

export function snapshot(project: Project): Snapshot {
  const { machine, options } = project
  const gate = gateCounts(project)
  const lines = machine.admission.lines()
  const places = lines.flatMap(({ waiting }) => waiting.map((sessionID, index) => [sessionID, index + 1]))
  const views = machine.sessions
    .in(project.directory)
    .map(({ session }) => session)
    .filter(({ turn, standIn, parentID }) => turn?.phase.is === "waiting" || (standIn && (turn || !parentID)))
    .map((session) => [session.id, sessionView(project, session)])
  const log = machine.log.newest(RECENT)
  const { cap, reroute_model, extra_cloud_providers, debug, fallback_models, local_only, daily_budget_usd } = options
  return {
    gate,
    queue: Object.fromEntries(places),
    pools: Object.entries(options.caps).map(([name, cap]) => {
      return { name, cap, active: lines.find(({ key }) => key === `caps:${name}`)?.active ?? 0 }
    }),
    sessions: Object.fromEntries(views),
    overflow: log.filter(isOverflow).slice(0, RECENT_OVERFLOW),
    moves: log.filter((entry) => !isOverflow(entry)).slice(0, RECENT_MOVES),
    settings: { cap, reroute_model, extra_cloud_providers, debug, fallback_models, local_only, daily_budget_usd },
    saved: project.settings.saved,
    spentToday: machine.ledger.today,
    problems: project.problems,
  }
}

function sessionView(project: Project, session: Session): SessionView {
  const { chosen, standIn, turn } = session
  const candidates = project.candidates(session)
  // Between turns, a stand-in is worth showing only if the next prompt would go to one again.
  const inUse = modelInUse(candidates) ?? standIn?.model
  const past = standIn?.reason && { kind: standIn.reason.kind }
  return {
    chosen,
    standIn: sameModel(inUse, chosen) ? undefined : inUse,
    reason: candidates.obstacle(chosen) ?? past,
    waiting: turn?.phase.is === "waiting" ? turn.phase.wait : undefined,
  }
}
