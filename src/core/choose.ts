import { nameOf, type Ref, sameModel } from "../options/ref"
import type { Candidates } from "./candidates"
import { type Change, moveOf, only, recordMove, withStep, withTurn } from "./change"
import type { Move, Stop, Wait } from "./decision"
import { pick } from "./pick"
import { currentOf, type Session } from "./session"
import { type Line, whenFull } from "./when-full"

/** A shorter wait is not worth a word. */
const NOTICEABLE_MS = 2000

/** Applies `pick` to a turn whose request the host has prepared for `asked`. */
export function choose(candidates: Candidates, asked: Ref): Change {
  const { session, turn, facts } = candidates
  const picked = pick(candidates)
  if (picked.type !== "use") return picked.type === "wait" ? wait(candidates, picked) : stop(session, picked)
  const move = moveOf(candidates, picked.to)
  if (turn.step.freshFailure && !sameModel(move.from, move.to)) return countAttempt(candidates, move)
  const backoffMs = (turn.step.backoffUntil ?? 0) - facts.uptime
  if (backoffMs > 0 && !session.tryChosen)
    return only(withTurn(session, { phase: backingOff(candidates, move, backoffMs) }))
  const moved = recordMove(session, move)
  if (sameModel(asked, picked.to)) return { ...moved, session: withTurn(moved.session, { phase: { is: "ready" } }) }
  const told = sameModel(move.from, asked) ? move : moveOf(candidates, picked.to, asked)
  return { ...moved, session: withTurn(moved.session, { phase: { is: "switching", move: told } }) }
}

/** The request has no room on its model. */
export function queue(candidates: Candidates, line: Line): Change {
  const { turn, facts } = candidates
  const queuedSince = turn.step.queuedSince ?? facts.uptime
  const session = withStep(candidates.session, { queuedSince })
  const outcome = whenFull(candidates, line, facts.uptime - queuedSince)
  // A subagent that is starting joins the line with its first request.
  const starting = turn.phase.is === "starting"
  if (outcome.type === "keep-place") {
    const { lookAgainMs } = outcome
    return only(
      starting ? session : withTurn(session, { phase: { is: "queued", model: currentOf(session), lookAgainMs } }),
    )
  }
  if (outcome.type !== "move") return stop(session, outcome)
  const moved = recordMove(withStep(session, { queuedSince: undefined }), outcome)
  const phase = starting ? turn.phase : ({ is: "switching", move: outcome } as const)
  return { ...moved, session: withTurn(moved.session, { phase, admitted: true }) }
}

/** A move after a new failure is subject to `max_attempts` and `backoff_ms`. */
function countAttempt(candidates: Candidates, move: Move): Change {
  const { session, options, facts, windowAttempts } = candidates
  if (!candidates.hasAttemptsLeft) {
    const why = "max_attempts reached"
    const text = `${nameOf(move.from)}: staying: ${why}`
    return only(withTurn(session, { phase: { is: "left-to-host", why }, suspended: why }), { do: "trace", text })
  }
  const tally = {
    ...session.tally,
    attempts: [...windowAttempts, facts.now],
    totalAttempts: session.tally.totalAttempts + 1,
  }
  const backoff = Math.min(options.backoff_max_ms, options.backoff_ms * 2 ** Math.min(windowAttempts.length, 50))
  const backoffUntil = facts.uptime + (backoff * (1 + facts.random)) / 2
  const moved = recordMove(withStep({ ...session, tally }, { freshFailure: false, backoffUntil }), move)
  return { ...moved, session: withTurn(moved.session, { phase: { is: "switching", move } }) }
}

function backingOff({ turn, facts }: Candidates, move: Move, ms: number): { is: "waiting"; wait: Wait } {
  const until = facts.now + ms
  const { kind, text } = turn.unannounced?.reason ?? move.reason ?? { kind: "overloaded" }
  return {
    is: "waiting",
    wait: { type: "wait", to: move.to, until, reason: { kind, text, guessed: true, probeAt: until } },
  }
}

/** The session is put on the model that it waits for, so that its next request needs no further move. */
function wait(candidates: Candidates, wait: Wait): Change {
  const { turn, facts } = candidates
  const { session, effects } = recordMove(candidates.session, moveOf(candidates, wait.to))
  const name = wait.reason.guessed ? "retries" : `${nameOf(wait.to)} ${wait.reason.until}`
  const tells = !wait.question && wait.until - facts.now > NOTICEABLE_MS && turn.step.toldWait !== name
  const waiting = withStep(withTurn(session, { phase: { is: "waiting", wait } }), {
    troubleSince: turn.step.troubleSince ?? facts.uptime,
    queuedSince: undefined,
    question: wait.question ? (turn.step.question ?? { since: facts.uptime }) : turn.step.question,
    toldWait: tells ? name : turn.step.toldWait,
    freshFailure: turn.step.freshFailure && sameModel(wait.to, currentOf(candidates.session)),
  })
  return { session: waiting, effects: tells ? [...effects, { do: "record", action: wait }] : effects }
}

/** It holds for the rest of the turn, since a host may retry whatever it is told. */
const stop = (session: Session, stop: Stop): Change =>
  only(withTurn(session, { phase: { is: "stopped", stop } }), { do: "record", action: stop })
