import { formatRef, nameOf, type Ref } from "../options/ref"
import type { Candidates } from "./candidates"
import { withStep } from "./change"
import type { Question, Reason, Wait } from "./decision"
import { currentOf, type Session } from "./session"

/** A window that shows the session says so within this time. If none does, the run is headless. */
const NOTICE_MS = 5000

const LIMITS: Reason["kind"][] = ["rate_limit", "quota", "budget"]

/** `seen` comes from a window that shows the question, and the others from its user. */
export type Answer = { choice: "seen" | "wait" | "stop" } | { choice: "model"; model: Ref }

/** How much longer the turn may be held for the user's answer. */
function timeToAnswer({ turn, options, facts }: Candidates): number {
  const { question } = turn.step
  const allowed = question?.seen ? options.max_wait_ms : Math.min(NOTICE_MS, options.max_wait_ms)
  if (!question) return facts.hasWindow ? allowed : 0
  return question.refused ? 0 : question.since + allowed - facts.uptime
}

export function mayAsk(candidates: Candidates): boolean {
  const { session, enabled } = candidates
  return !session.parentID && enabled && !!session.turn && !session.turn.suspended && timeToAnswer(candidates) > 0
}

/** Holds a turn that these limits would end. The question is about the one that resets first. */
export function ask(candidates: Candidates, blocked: { model: Ref; reason: Reason }[]): Wait | undefined {
  if (!mayAsk(candidates)) return undefined
  const [first] = blocked
    .map(({ model, reason }): Question => ({ model, reason, resetsAt: reason.guessed ? undefined : reason.until }))
    .filter(({ reason, resetsAt }) => resetsAt !== undefined || LIMITS.includes(reason.kind))
    .sort((a, b) => (a.resetsAt ?? Number.MAX_VALUE) - (b.resetsAt ?? Number.MAX_VALUE))
  const until = candidates.facts.now + timeToAnswer(candidates)
  if (!first) return undefined
  const question = { ...first, seen: candidates.turn.step.question?.seen }
  return { type: "wait", to: currentOf(candidates.session), until, reason: question.reason, question }
}

/** An answer to a question that is no longer open changes nothing. */
export function applyAnswer({ session, turn }: Candidates, answer: Answer): Session {
  const asked = turn.phase.is === "waiting" ? turn.phase.wait.question : undefined
  const { question } = turn.step
  if (!asked || !question) return session
  switch (answer.choice) {
    case "seen":
      return withStep(session, { question: { ...question, seen: true } })
    case "stop":
      return withStep(session, { question: { ...question, refused: true } })
    case "wait":
      return asked.resetsAt ? withStep(session, { question: undefined, agreedWaitUntil: asked.resetsAt }) : session
    case "model": {
      const chosen = nameOf(session.chosen)
      const picks = { ...session.picks, [chosen]: [...(session.picks?.[chosen] ?? []), formatRef(answer.model)] }
      return withStep({ ...session, picks }, { question: undefined })
    }
  }
}
