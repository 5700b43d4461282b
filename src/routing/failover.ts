import type { Failure } from "../failure/failure"
import { nameOf, type Ref, sameModel } from "../options/ref"
import { type Choice, distinct } from "./choice"
import { type Decision, type Move, type Reason, stay, type Wait } from "./decision"
import { explainModel } from "./explain"
import type { Flight } from "./flight"
import { rerouteTarget } from "./gate"
import { hasRoom } from "./pools"
import { currentOf, type Turn } from "./session"

/** Where a turn starts: on the chosen model if it can, else on the best stand-in. */
export function atPrompt(choice: Choice, turn: Turn): Decision {
  const { standIn } = choice.session
  const keeps = !choice.options.recover_original_model && choice.protects && standIn?.cause !== "reroute"
  if (standIn && keeps && !choice.obstacle(standIn.model)) return stay()
  return choose(choice, turn, choice.protects ? choice.chain() : [choice.session.chosen])
}

/** Where the next request goes. A turn stays on its model for as long as that can take it. */
export function atRequest(choice: Choice, turn: Turn): Decision {
  // A history that outgrows its stand-in later is the host's to compact.
  const current = currentOf(choice.session)
  const obstacle = choice.obstacle(current, { fit: turn.pending !== undefined })
  const failed = choice.protects && turn.failed.has(nameOf(current))
  return obstacle || failed ? choose(choice, turn, candidates(choice)) : stay()
}

/**
 * Where a turn is left for the host to try again, after an edit or a logout. The host fails a missing model before any
 * request, so the turn cannot wait there. A model that has left the chain may be missing before the list says so.
 */
export function atChange(choice: Choice, turn: Turn): { move: Move; wait?: Wait } | undefined {
  const { catalog, session } = choice
  const current = currentOf(session)
  const refs = candidates(choice)
  if (catalog.get(current) && (!choice.protects || refs.some((ref) => sameModel(ref, current)))) return undefined
  const next = choose(choice, turn, refs)
  // The list may be half made, so giving up is left to the next request.
  const move = goTo(choice, turn, "to" in next ? next.to : session.chosen)
  if (move.type !== "move" || !catalog.get(move.to)) return undefined
  return { move, wait: next.type === "wait" ? next : undefined }
}

/** What follows a failure that may move. It records the failure for every other session too. */
export function atFailure(choice: Choice, turn: Turn, flight: Flight, failure: Failure): Decision {
  const { session, options, machine } = choice
  const { clock } = machine
  const name = nameOf(flight.model)
  const reason: Reason = { kind: failure.kind, text: failure.text }
  const again = (ms: number, to: Ref): Wait => {
    const wait: Wait = { type: "wait", to, until: clock.now() + ms, reason: { ...reason, until: clock.now() + ms } }
    turn.pause = { wait, due: clock.uptime() + ms }
    return wait
  }
  session.failureCounts[name] = (session.failureCounts[name] ?? 0) + 1

  const brief = failure.waitMs !== undefined && options.patience_ms > 0 && failure.waitMs <= options.patience_ms
  if (choice.protects && brief && failure.heals && !flight.isProbe && !turn.patienceSpent) {
    turn.patienceSpent = true
    return again(failure.waitMs ?? 0, currentOf(session))
  }

  machine.health.failed(flight.model, flight.known, failure, options.cooldown_ms, turn.failed.has(name))
  if (!choice.protects) return stay(unprotected(choice, turn))
  // In this step, only what time heals is worth another try.
  turn.failed.set(name, { ...reason, until: failure.heals && failure.scope !== "request" ? clock.now() : undefined })
  // The user picked another model while this request was out, or compaction has a model of its own.
  if (!sameModel(flight.model, currentOf(session))) return again(0, currentOf(session))

  const decision = choose(choice, turn, candidates(choice))
  if (decision.type === "stay") return again(0, currentOf(session))
  if (decision.type === "give-up" && failure.scope === "request") return stay("no other model can take this request")
  // The next request is judged by the models that the host has now.
  if (decision.type === "give-up" && turn.outdated) return again(0, currentOf(session))
  if (decision.type !== "move" || flight.isProbe) return decision

  const attempts = choice.windowAttempts
  if (attempts.length >= choice.maxAttempts) {
    turn.released = true
    return stay(unprotected(choice, turn))
  }
  session.attempts = [...attempts, clock.now()]
  session.totalAttempts++
  const backoff = Math.min(options.backoff_max_ms, options.backoff_ms * 2 ** Math.min(attempts.length, 50))
  if (backoff > 0) again((backoff * (1 + machine.random())) / 2, decision.to)
  return decision
}

/** Silence ends a request only when there is somewhere to go. */
export function mayEndForStall(choice: Choice): boolean {
  if (choice.options.stay_on.includes("stall")) return false
  if (!choice.protects || choice.windowAttempts.length >= choice.maxAttempts) return false
  return candidates(choice).some((ref) => !sameModel(ref, currentOf(choice.session)) && !choice.obstacle(ref))
}

const unprotected = (choice: Choice, turn: Turn): string => {
  if (!choice.enabled) return "disabled"
  return turn.released ? "max_attempts reached" : "no fallback_models"
}

/** Overflow left its own model because that was full, so it queues there again only as a last resort. */
function candidates(choice: Choice): Ref[] {
  const { chosen, standIn } = choice.session
  if (!choice.protects) return [chosen]
  if (standIn?.cause !== "reroute") return choice.chain()
  const first = hasRoom(choice, chosen) ? [chosen] : []
  return distinct([
    ...first,
    ...[rerouteTarget(choice) ?? []].flat(),
    ...choice.chain().slice(1),
    chosen,
    standIn.model,
  ])
}

type Row = { ref: Ref; reason?: Reason; retried: boolean }

function choose(choice: Choice, turn: Turn, refs: Ref[]): Decision {
  const { session, machine, options } = choice
  const rows = refs.map((ref): Row => {
    const failed = turn.failed.get(nameOf(ref))
    const reason = choice.obstacle(ref) ?? (failed?.until === undefined ? failed : undefined)
    return { ref, reason, retried: failed !== undefined }
  })
  const untried = rows.find((row) => !row.reason && !row.retried)
  if (untried) return goTo(choice, turn, untried.ref)
  // Without a chain only an unavailable model is ours to refuse.
  if (!choice.protects && rows[0]?.reason?.kind === "missing") return goTo(choice, turn, session.chosen)

  // From here on the time counts as waiting, even when it goes to trying a failed model again.
  const now = machine.clock.now()
  const stranded = turn.strandedAt === undefined ? 0 : machine.clock.uptime() - turn.strandedAt
  const left = options.max_wait_ms - turn.waitedMs - stranded
  if (turn.underway) turn.strandedAt ??= machine.clock.uptime()
  const again = rows.find((row) => !row.reason)
  if (again && left > 0) return goTo(choice, turn, again.ref)

  const [soonest] = rows
    .flatMap(({ ref, reason }) => (reason?.until === undefined ? [] : [{ ref, reason, until: reason.until }]))
    .sort((a, b) => a.until - b.until)
  if (soonest && left > 0 && soonest.until - now <= left)
    return { type: "wait", to: soonest.ref, until: soonest.until, reason: soonest.reason }

  const lines = rows.flatMap(({ ref, reason = turn.failed.get(nameOf(ref)) }) =>
    reason ? explainModel(ref, reason, now) : [],
  )
  return { type: "give-up", message: ["No model can take this turn.", ...lines].join("\n") }
}

function goTo(choice: Choice, turn: Turn, to: Ref): Decision {
  const { session } = choice
  const from = currentOf(session)
  if (sameModel(from, to)) return stay()
  const reason = choice.obstacle(from) ?? turn.failed.get(nameOf(from)) ?? choice.obstacle(session.chosen)
  const move: Move = { type: "move", from, to, cause: "fallback", reason }
  if (sameModel(to, session.chosen)) return { ...move, cause: "recovery" }
  return reason?.kind === "unavailable" || reason?.kind === "missing" ? { ...move, cause: "unavailable" } : move
}
