import type { Ref } from "../options/ref"
import type { Cooldown } from "./cooldown"
import type { Cause, Move, Reason, Stop, Wait } from "./decision"

// These are values. Only `next` makes a changed copy of one.

export type StandIn = { model: Ref; cause: Cause; reason?: Reason }

/** What outlasts a restart, so that a stand-in is never mistaken for the user's choice. */
export type Selection = {
  chosen: Ref
  /** The model that the host holds for the session. */
  placed: Ref
  standIn?: StandIn
}

export type Phase =
  /** The prompt has come, and the host has yet to ask for a request. */
  | { is: "starting" }
  | { is: "ready" }
  | { is: "waiting"; wait: Wait }
  /** After `lookAgainMs`, the work may have to go elsewhere. */
  | { is: "queued"; model: Ref; lookAgainMs?: number }
  | { is: "switching"; move: Move }
  /** `probe` is set when the request tests a cooldown that has ended, and counts the probes that failed before it. */
  | { is: "sending"; model: Ref; probe?: number }
  | { is: "stopped"; stop: Stop }
  /** The host deals with the last failure as it would without the plugin. */
  | { is: "left-to-host"; why: string }

/** How a model has failed in one step. */
export type Failed = {
  reason: Reason
  tries: number
  /** How often the step has given up on it. At 0 the step stays for another try. */
  rounds: number
  /** When it may be tried again, on the steady clock. Absent when time will not mend it. */
  retryAt?: number
  /** The last failure took long to come. */
  slow: boolean
}

/** What has happened since the last answer. */
export type Step = {
  /** By model, in the order of their latest failures. */
  failed: Readonly<Record<string, Failed>>
  /** When it first failed or waited, on the steady clock. */
  troubleSince?: number
  queuedSince?: number
  /** The last failure was a new one, so the move that follows counts towards `max_attempts`. */
  freshFailure?: boolean
  /** `backoff_ms` holds the next request until then, on the steady clock. */
  backoffUntil?: number
  /** Names the wait that the user was last told of. */
  toldWait?: string
  /** The user has been asked how to go on, since this time on the steady clock. */
  question?: { since: number; seen?: boolean; refused?: boolean }
  /** The user chose to wait for this reset, however far off. */
  agreedWaitUntil?: number
}

/** What the host says of the request at hand. */
export type Asked = { compacting: boolean; mayReturn: boolean }

/** From a prompt to idle. */
export type Turn = {
  phase: Phase
  step: Step
  asked: Asked
  /** A subagent that was promised a slot, or has sent a request, is no longer overflow. */
  admitted: boolean
  /** A model has given some content. */
  produced: boolean
  /** The models that have rejected a request since the last prompt. */
  rejected: Readonly<Record<string, Reason>>
  /** A move is announced only once it has come to something. */
  unannounced?: Move
  /** Why failover is off for the rest of the turn. */
  suspended?: string
}

/** A model that the session has left, until that model has answered steadily again. */
export type Setback = {
  cooldown: Cooldown
  /** Whether the cooldown binds this session. If not, it only remembers how long the next one should be. */
  binds: boolean
  /** Steps that the model has answered since. */
  answers: number
  /** It has failed again soon after a return. */
  flapping: boolean
}

/** What `model_fallback_control` reports and resets. */
export type Tally = {
  attempts: readonly number[]
  totalAttempts: number
  failureCounts: Readonly<Record<string, number>>
  switches: readonly { from: string; to: string; reason: Cause; at: number }[]
}

export type Session = Readonly<
  Selection & {
    id: string
    parentID?: string
    agent?: string
    /** A session above it allowed private models only. */
    inheritsLocalOnly: boolean
    /** Set by `model_fallback_control`. */
    override?: boolean
    /** The chosen model gets one real try, cooling or not. */
    tryChosen?: boolean
    /** Stand-ins that the user picked for this session and its subagents, by chosen model. */
    picks?: Readonly<Record<string, readonly string[]>>
    /** Some model has answered in it. */
    answered: boolean
    setbacks: Readonly<Record<string, Setback>>
    tally: Tally
    turn?: Readonly<Turn>
  }
>

export const currentOf = (selection: Selection): Ref => selection.standIn?.model ?? selection.chosen

/** The host has asked for a request, so a further prompt arrives in mid-turn. */
export const isUnderway = (session: Session | undefined): boolean =>
  session?.turn !== undefined && session.turn.phase.is !== "starting"

export const NEW_STEP: Step = { failed: {} }

export const NEW_TURN: Turn = {
  phase: { is: "starting" },
  step: NEW_STEP,
  asked: { compacting: false, mayReturn: false },
  admitted: false,
  produced: false,
  rejected: {},
}

export const NEW_TALLY: Tally = { attempts: [], totalAttempts: 0, failureCounts: {}, switches: [] }

export const newSession = (id: string, selection: Selection): Session => ({
  id,
  ...selection,
  inheritsLocalOnly: false,
  answered: false,
  setbacks: {},
  tally: NEW_TALLY,
})
