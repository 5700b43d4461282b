import type { Turn } from "../../routing/session"
import { shared } from "../runtime"
import type { Context } from "./context"

/**
 * A project that has been reloaded stays open for the steps that it has begun, with the models and keys that it had.
 * An edit reloads its plugins even then, and they all get the same `location`. With each are the turns that it has ended
 * a step of.
 */
const slot = shared<WeakMap<Context["location"], WeakSet<Turn>>>("v2-lingering")

export function linger({ location }: Context): void {
  slot.value ??= new WeakMap()
  if (!slot.value.has(location)) slot.value.set(location, new WeakSet())
}

export const lingers = ({ location }: Context): boolean => slot.value?.has(location) ?? false

/**
 * The core judges by the new project's models, so the turn has to get there before it moves. A compaction cannot be
 * ended. Nor can a step in a protocol that we cannot answer in, so that is tried only once.
 */
export const mustEndStep = ({ location }: Context, turn: Turn | undefined): boolean =>
  turn !== undefined && !turn.compacting && slot.value?.get(location)?.has(turn) === false

export const noteEndedStep = ({ location }: Context, turn: Turn): void => void slot.value?.get(location)?.add(turn)
