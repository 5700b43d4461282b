import type { Pool } from "../admission/line"
import { type Ref, sameModel } from "../options/ref"
import type { Choice } from "./choice"
import { type Decision, stay } from "./decision"
import { denial } from "./explain"
import { hasRoom, poolOf } from "./pools"
import { currentOf, type Turn } from "./session"

/** The subagent stays in line. After `ms`, if given, overflow has another answer. */
export type Queued = { type: "queued"; ms?: number }

/** When a subagent starts: promises it a slot, or sends it on at once as overflow. It never waits. */
export function admit(choice: Choice, turn: Turn, ref: Ref): Decision {
  const { session, machine } = choice
  const parent = machine.sessions.get(session.parentID)
  const waits = parent?.turn?.launches.some((launch) => launch.waits) ?? false
  const pool = poolOf(choice, ref)
  return machine.store.transaction(() => {
    turn.admitted = !pool || machine.slots.admit(session.id, pool, parent && { id: parent.id, waits })
    if (parent && waits) machine.slots.delegate(parent.id)
    const decision = pool && !turn.admitted ? overflow(choice, turn, pool, ref) : stay()
    return decision.type === "queued" ? stay() : decision
  })
}

/** Before each request: `stay` once the session holds the slot that it needs, if it needs one. */
export function enter(choice: Choice, turn: Turn, ref: Ref): Decision | Queued {
  const { session, machine } = choice
  const pool = poolOf(choice, ref)
  if (!pool) {
    machine.slots.free(session.id)
    return stay()
  }
  return machine.store.transaction(() => {
    if (machine.slots.take(session.id, pool)) return stay()
    return turn.started || turn.admitted || turn.compacting ? { type: "queued" } : overflow(choice, turn, pool, ref)
  })
}

/** The first target that can take the work and has a slot for it. */
export function rerouteTarget(choice: Choice): Ref | undefined {
  for (const ref of choice.targets()) {
    const own = sameModel(ref, choice.session.chosen) || sameModel(ref, currentOf(choice.session))
    if (!own && !choice.obstacle(ref) && hasRoom(choice, ref)) return ref
  }
  return undefined
}

function overflow(choice: Choice, turn: Turn, pool: Pool, from: Ref): Decision | Queued {
  const { session, machine, options } = choice
  turn.queuedAt ??= machine.clock.uptime()
  const queuedMs = machine.clock.uptime() - turn.queuedAt
  const to = rerouteTarget(choice)
  const left = (to ? options.reroute_after_ms : (options.deny_after_ms ?? Infinity)) - queuedMs
  // A target may cool, recover or find a slot meanwhile, so one that is configured is looked at every second.
  if (left > 0) return { type: "queued", ms: Math.min(left, options.reroute_model.length > 0 ? 1000 : Infinity) }

  machine.slots.free(session.id)
  if (!to)
    return {
      type: "deny",
      message: denial(
        machine.slots.holders(({ key }) => key === pool.key),
        pool.limit,
      ),
    }
  const target = poolOf(choice, to)
  turn.admitted = !target || machine.slots.admit(session.id, target)
  return { type: "move", cause: "reroute", from, to, reason: { kind: "full" } }
}

/**
 * llama.cpp's slots may share one context, which several subagents can use up between them. Then the server's limit
 * is lowered and this one waits its turn again. Alone on the server, it has an ordinary context overflow.
 */
export function backOff(choice: Choice, pool: Pool | undefined, limitAtDeparture: number): boolean {
  const { store, slots, servers } = choice.machine
  if (!pool) return false
  return store.transaction(() => {
    const running = slots.holders(({ server }) => server === pool.server)
    // Those that failed together lower it once.
    const lowered = servers.limit(pool.server) < limitAtDeparture
    if (!lowered && running < 2) return false
    if (!lowered) servers.lower(pool.server, running - 1)
    slots.yield(choice.session.id)
    return true
  })
}
