import type { Selection } from "../../core/session"
import { type Ref, sameModel } from "../../options/ref"
import { shared } from "../runtime"

/** The window renews a handover while it shows the home screen, so one from a closed window lapses. */
const HANDOVER_MS = 60_000

const slot = shared<Map<string, { from: Selection; at: number }>>("v2-handovers")

/** `/new` carries a session's stand-in to the home screen. The session that starts there must not take it for a pick. */
export function handOver(directory: string, from: Selection | undefined): void {
  slot.value ??= new Map()
  if (from) slot.value.set(directory, { from, at: performance.now() })
  else slot.value.delete(directory)
}

/** The session that `model` was carried from. A session on any other model has nothing to do with it. */
export function handoverOf(directory: string, model: Ref | undefined): Selection | undefined {
  const handover = slot.value?.get(directory)
  const holds = handover && performance.now() - handover.at < HANDOVER_MS
  return holds && sameModel(handover.from.standIn?.model, model) ? handover.from : undefined
}
