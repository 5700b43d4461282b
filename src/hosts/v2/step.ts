import type { Router } from "../../routing/router"
import type { Turn } from "../../routing/session"
import type { Reply } from "../../wire/reply"
import { shared } from "../runtime"

/** What the hooks of one turn pass on to each other. A reload may fall between any two of them. */
export type Step = {
  history?: unknown
  /** The next request is answered in the provider's place, with this text. */
  canned?: string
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
  /** The address of a request that was kept from leaving. */
  skipped?: string
  /** What the session had cost when it was last asked. */
  cost?: number
  /** The reply that is arriving over WebSocket. */
  socket?: Reply
}

const slot = shared<WeakMap<Turn, Step>>("v2-steps")

export function stepOf(router: Router, sessionID: string): Step {
  slot.value ??= new WeakMap()
  const turn = router.machine.sessions.get(sessionID)?.turn
  const step = (turn && slot.value.get(turn)) ?? {}
  if (turn) slot.value.set(turn, step)
  return step
}
