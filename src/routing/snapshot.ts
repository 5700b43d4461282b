import { holdsSlot, inLine } from "../admission/line"
import type { Setting } from "../engine/settings"
import type { Ref } from "../options/ref"
import type { Options } from "../options/schema"
import type { Entry, Reason, Wait } from "./decision"
import { UNLIMITED } from "./pools"
import type { Project } from "./project"
import type { Session } from "./session"

const RECENT_OVERFLOW = 30
const RECENT_MOVES = 5

export type GateCounts = {
  /** Slots held on the whole machine, in the pools that `cap` governs. */
  active: number
  /** With `"auto"`, the sum of the limits of the servers in use, if any are. */
  cap: Options["cap"]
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
  machine.slots.tick()
  const tickets = machine.slots.tickets()
  const holders = tickets.filter((ticket) => holdsSlot(ticket) && !ticket.pool.key.startsWith("caps:"))
  const limits = new Map(holders.map(({ pool }) => [pool.key, pool.limit]))
  const found = [...limits.values()].reduce((sum, limit) => sum + limit, 0)
  return {
    active: holders.length,
    cap: options.cap === "auto" && found > 0 && found < UNLIMITED ? found : options.cap,
    queued: inLine(tickets).length,
    ...machine.counts,
  }
}

export function snapshot(project: Project): Snapshot {
  const { machine, options } = project
  const gate = gateCounts(project)
  const lengths = new Map<string, number>()
  const places = inLine(machine.slots.tickets()).map(({ sessionID, pool }) => {
    lengths.set(pool.key, (lengths.get(pool.key) ?? 0) + 1)
    return [sessionID, lengths.get(pool.key)]
  })
  const views = machine.sessions
    .in(project.directory)
    .filter((session) => session.turn?.waiting || (session.standIn && (session.turn || !session.parentID)))
    .map((session) => [session.id, sessionView(project, session)])
  const log = machine.log.values().reverse()
  const { cap, reroute_model, extra_cloud_providers, debug, fallback_models, local_only, daily_budget_usd } = options
  return {
    gate,
    queue: Object.fromEntries(places),
    pools: Object.entries(options.caps).map(([name, cap]) => {
      return { name, cap, active: machine.slots.holders(({ key }) => key === `caps:${name}`) }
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
  const choice = project.choice(session)
  const obstacle = choice.obstacle(chosen)
  // Between turns, a stand-in is worth showing only if the next prompt would go to one again.
  const lasts = turn || obstacle || (choice.protects && !choice.options.recover_original_model)
  const past = standIn?.reason && { kind: standIn.reason.kind }
  const shown = lasts && !(session.retryAsked && !turn) ? standIn?.model : undefined
  return { chosen, standIn: shown, reason: obstacle ?? past, waiting: turn?.waiting }
}
