import { renew } from "../../support/bounded"
import type { Reply } from "../../wire/reply"
import { shared } from "../runtime"

/** What the hooks of one turn pass on to each other. A reload may fall between any two of them. */
export type Step = {
  history?: unknown
  /** The history holds an earlier answer. */
  answered?: boolean
  /** The next request is answered in the provider's place, with this text. */
  canned?: string
  /** The next request is answered with a context overflow that the host knows, quoting these words. */
  overflow?: string
  /** The host's instruction for the compaction at hand, when we could answer it. */
  instruction?: string
  /** Our own `generate` request stands for that compaction. */
  summarizing?: boolean
  /** The stand-ins on which a compaction that we could not answer was run again. */
  ranOn?: string[]
  /** The run that fails next is followed by another, in the same turn. */
  resumed?: boolean
  /** The request at hand must not leave. */
  held?: boolean
  /** Why the turn ends, once a request has been kept from leaving for that reason. */
  refusal?: string
  /** The address of a request that was kept from leaving. */
  skipped?: string
  /** What the session had cost when it was last asked. */
  cost?: number
  /** The reply that is arriving over WebSocket. */
  socket?: Reply
  /** The reloaded project in which a step of this turn was ended. */
  endedIn?: object
}

const slot = shared<Map<string, Step>>("v2-steps")

/** Some hooks come before the engine knows of a turn, so the notes are kept by session. */
export function stepOf(sessionID: string): Step {
  slot.value ??= new Map()
  const step = slot.value.get(sessionID) ?? {}
  renew(slot.value, sessionID, step, 10_000)
  return step
}

export const forgetStep = (sessionID: string): void => void slot.value?.delete(sessionID)

/** Whether the next request is answered in the provider's place. */
export const isAnswered = ({ canned, overflow }: Step): boolean => canned !== undefined || overflow !== undefined
