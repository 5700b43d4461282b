import type { Engine } from "../../engine/engine"
import { shared } from "../runtime"
import type { Context } from "./context"
import { stepOf } from "./step"

/**
 * A project that has been reloaded stays open for the steps that it has begun, with the models and keys that it had.
 * An edit reloads its plugins even then, and they all get the same `location`.
 */
const slot = shared<WeakSet<Context["location"]>>("v2-lingering")

export function linger({ location }: Context): void {
  slot.value ??= new WeakSet()
  slot.value.add(location)
}

export const lingers = ({ location }: Context): boolean => slot.value?.has(location) ?? false

/**
 * There, a request is prepared again by ending its step, so that the next one begins in the new project. A compaction
 * cannot be ended. Nor can a step in a protocol that we cannot answer in, so that is tried only once.
 */
export const mustEndStep = (ctx: Context, engine: Engine, sessionID: string): boolean =>
  lingers(ctx) &&
  engine.session(sessionID)?.turn?.asked.compacting === false &&
  stepOf(sessionID).endedIn !== ctx.location
