import { nameOf, type Ref, sameModel } from "../options/ref"
import { ask } from "./ask"
import type { Candidates } from "./candidates"
import { mayPass } from "./cooldown"
import type { Reason, Stop, Wait } from "./decision"
import { explainModel } from "./explain"
import { currentOf, type Failed } from "./session"

/** About what it costs to lose a prompt cache. */
export const PATIENCE_MS = 10_000
/** The hosts' own retries end within this many tries and this time. A step that no model can answer does too. */
const HOST_RETRIES = { tries: 11, ms: 100_000 }
/** Where the chosen model goes first, the stand-ins are tried once for this many of its tries. */
const STAND_IN_EVERY = { offline: 3, stepsLimited: 12 }

/** The wall clock and the steady one are read at different moments. */
const CLOCK_SLACK_MS = 50

export type Picked = { type: "use"; to: Ref } | Wait | Stop

type Row = { ref: Ref; obstacle?: Reason; failed?: Failed }

const use = (to: Ref): Picked => ({ type: "use", to })

/** Where the session's next request goes. Between turns, where its next prompt would go. */
export function pick(candidates: Candidates): Picked {
  const { session } = candidates
  if (session.tryChosen && !candidates.ban(session.chosen)) return use(session.chosen)
  if (!candidates.failoverActive) return withoutChain(candidates)
  if (mayReturn(candidates) || isChosenDue(candidates)) return use(session.chosen)
  const kept = keep(candidates, startingModel(candidates))
  if (kept) return kept
  const rows = candidates.list().map((ref) => rowOf(candidates, ref))
  const untried = rows.find(({ obstacle, failed }) => !obstacle && !failed)
  return untried ? use(untried.ref) : withNoCandidate(candidates, rows)
}

/** How much longer the step would wait for a reset that the provider has stated, rather than move. */
export function patienceFor({ options, session, troubleMs }: Candidates, ref: Ref): number {
  const patience = options.patience_ms ?? PATIENCE_MS
  // Hours spent waiting for a stand-in could be hours in which the chosen model is back.
  return (sameModel(ref, session.chosen) ? patience : Math.min(patience, PATIENCE_MS)) - troubleMs
}

/** How much longer a turn with nowhere to go may wait. */
export function waitLeft({ options, turn, facts, troubleMs }: Candidates): number {
  const { agreedWaitUntil } = turn.step
  return options.max_wait_ms - (agreedWaitUntil ? facts.now - agreedWaitUntil : troubleMs)
}

/** Silence ends a request only when there is somewhere to go. */
export function mayEndForStall(candidates: Candidates): boolean {
  if (candidates.options.stay_on.includes("stall") || !candidates.failoverActive) return false
  return candidates.hasAttemptsLeft && candidates.list().some((ref) => candidates.isAlternative(ref))
}

/** The user may have given compaction a model of its own, which serves for as long as it is well. */
export function keepsCompactionModel(candidates: Candidates, ref: Ref): boolean {
  const { session, turn } = candidates
  if (sameModel(ref, session.placed) || candidates.isUnavailable(ref)) return false
  if (turn.unannounced && candidates.chain().some((other) => sameModel(other, ref))) return false
  return !candidates.failoverActive || !(turn.step.failed[nameOf(ref)] || candidates.cooldown(ref))
}

const rowOf = (candidates: Candidates, ref: Ref, fit = true): Row => ({
  ref,
  obstacle: candidates.obstacle(ref, { fit }),
  failed: candidates.turn.step.failed[nameOf(ref)],
})

/** Only a step that has met no trouble returns, so a cut reply is never continued by a third model. */
function mayReturn(candidates: Candidates): boolean {
  const { session, turn, options } = candidates
  if (!session.standIn || session.standIn.cause === "reroute" || options.recover_original_model !== true) return false
  if (!turn.asked.mayReturn || turn.asked.compacting || Object.keys(turn.step.failed).length > 0) return false
  return !candidates.obstacle(session.chosen) && candidates.hasRoom(session.chosen)
}

/** While a stand-in was failing slowly, the bare host would have asked the chosen model again, and it may be back. */
function isChosenDue(candidates: Candidates): boolean {
  const { session, turn } = candidates
  const [name, last] = Object.entries(turn.step.failed).at(-1) ?? []
  if (!last?.slow || name === nameOf(session.chosen) || waitLeft(candidates) <= 0) return false
  const continuesCutReply = last.rounds === 0 && last.reason.kind === "unreachable" && !last.reason.detail
  if (continuesCutReply || last.reason.kind === "loading") return false
  const row = rowOf(candidates, session.chosen)
  // Another stall would cost more than the next stand-in can.
  const reasons = [row.obstacle ?? [], row.failed?.reason ?? []].flat()
  const mayBeBack = reasons.every((reason) => mayPass(reason) && reason.kind !== "stall")
  return mayBeBack && untilWorthTrying(candidates, row) === 0 && candidates.hasRoom(session.chosen)
}

function startingModel(candidates: Candidates): Ref {
  const { turn, standIn, chosen } = candidates.session
  if (turn || !standIn) return currentOf(candidates.session)
  const stays = candidates.options.recover_original_model === false && standIn.cause !== "reroute"
  return stays && !candidates.obstacle(standIn.model) ? standIn.model : chosen
}

/** Stays on a model that is well, that is being tried again, or that is back soon enough. */
function keep(candidates: Candidates, ref: Ref): Picked | undefined {
  // A history that outgrows a stand-in in use is the host's to compact.
  const row = rowOf(candidates, ref, candidates.turn.unannounced !== undefined)
  const { obstacle, failed } = row
  if (failed && failed.rounds > 0) return undefined
  if (!obstacle) return at(candidates, row, pauseLeft(candidates, failed))
  const ms = untilReset(candidates, obstacle)
  return obstacle.probeAt !== undefined && ms <= patienceFor(candidates, ref) + CLOCK_SLACK_MS
    ? at(candidates, row, ms)
    : undefined
}

/** The host keeps every failure but a stated reset, and we refuse only a model in `unavailable_models`. */
function withoutChain(candidates: Candidates): Picked {
  const { session, turn } = candidates
  const current = session.turn ? currentOf(session) : session.chosen
  const ref = candidates.ban(current, { fit: false }) ? session.chosen : current
  const row = rowOf(candidates, ref, false)
  if (candidates.isUnavailable(ref)) return giveUp(candidates, [row])
  if (!candidates.enabled || turn.suspended) return use(ref)
  const ms = untilReset(candidates, row.obstacle)
  if (ms <= waitLeft(candidates)) return at(candidates, row, ms)
  if (turn.step.question?.refused) return giveUp(candidates, [row])
  // A question that nobody answers is followed by one more request, whose failure the host gets.
  const limited = row.failed && (Number.isFinite(ms) || row.failed.reason.guessed)
  return (limited && ask(candidates, blocked([row]))) || at(candidates, row, pauseLeft(candidates, row.failed))
}

/** Waits for the model that is back first. A cooldown that we only guessed is no reason to sit still. */
function withNoCandidate(candidates: Candidates, rows: Row[]): Picked {
  const left = waitLeft(candidates)
  const [soonest] = rows
    .map((row) => ({ row, ms: untilWorthTrying(candidates, row) }))
    .filter(({ row, ms }) => (ms === 0 && !row.failed) || (left > 0 && ms <= left))
    .sort((a, b) => a.ms - b.ms)
  if (soonest) return at(candidates, soonest.row, soonest.ms)
  return ask(candidates, blocked(rows)) ?? giveUp(candidates, rows)
}

function untilWorthTrying(candidates: Candidates, { ref, obstacle, failed }: Row): number {
  if (obstacle && !obstacle.guessed) return untilReset(candidates, obstacle)
  // A key or a balance may have been mended, so no step ends without asking the chosen model for itself.
  if (obstacle && obstacle.until === undefined && !sameModel(ref, candidates.session.chosen)) return Infinity
  if (!failed) return 0
  if (failed.retryAt === undefined || isHopeless(candidates, failed)) return Infinity
  return yieldsToChosen(candidates, ref) ? Infinity : pauseLeft(candidates, failed)
}

/** A lost network, a busy provider and a stated wait are worth `max_wait_ms`. Any other failure may be this step's own. */
function isHopeless({ troubleMs }: Candidates, { reason, tries }: Failed): boolean {
  if (reason.detail || !reason.guessed) return false
  return tries >= HOST_RETRIES.tries && troubleMs >= HOST_RETRIES.ms
}

/**
 * When the network comes back, the chosen model should be the one to find out. And where each switch takes one of the
 * agent's steps, the models must not take turns.
 */
function yieldsToChosen(candidates: Candidates, ref: Ref): boolean {
  const { session, turn } = candidates
  const names = Object.keys(turn.step.failed)
  const [chosen, own] = [turn.step.failed[nameOf(session.chosen)], turn.step.failed[nameOf(ref)]]
  if (!chosen || chosen === own) return false
  const offline = chosen.reason.detail === "offline" && own?.reason.detail === "offline"
  if (!offline && turn.asked.mayReturn) return false
  if (untilWorthTrying(candidates, rowOf(candidates, session.chosen)) > PATIENCE_MS) return false
  const triedSince = names.indexOf(nameOf(ref)) > names.indexOf(nameOf(session.chosen))
  return triedSince || chosen.rounds % STAND_IN_EVERY[turn.asked.mayReturn ? "offline" : "stepsLimited"] > 0
}

const untilReset = ({ facts }: Candidates, reason: Reason | undefined): number =>
  reason?.until === undefined || reason.guessed ? Infinity : Math.max(1, reason.until - facts.now)

const pauseLeft = ({ facts }: Candidates, failed: Failed | undefined): number =>
  Math.max(0, (failed?.retryAt ?? 0) - facts.uptime)

function at({ facts }: Candidates, { ref, obstacle, failed }: Row, ms: number): Picked {
  const known = obstacle && !obstacle.guessed ? obstacle : failed?.reason
  if (ms === 0 || !known) return use(ref)
  const until = facts.now + ms
  return { type: "wait", to: ref, until, reason: known === obstacle ? known : { ...known, until, probeAt: until } }
}

const blocked = (rows: Row[]): { model: Ref; reason: Reason }[] =>
  rows.flatMap(({ ref, obstacle, failed }) => {
    const reason = obstacle ?? failed?.reason
    return reason ? { model: ref, reason } : []
  })

function giveUp({ facts }: Candidates, rows: Row[]): Stop {
  const lines = blocked(rows).map(({ model, reason }) => explainModel(model, reason, facts.now))
  return { type: "give-up", message: ["No model can take this turn.", ...lines].join("\n") }
}
