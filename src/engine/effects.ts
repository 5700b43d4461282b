import type { Catalog } from "../core/catalog"
import type { Effect } from "../core/change"
import { tagTitle } from "../core/explain"
import type { Host } from "./host"
import type { Journal } from "./journal"
import type { Machine } from "./machine"
import type { Tracked } from "./sessions"

type Means = { machine: Machine; journal: Journal; host: Host; catalog: Catalog }

/** Does what the core has asked for. */
export function runEffect({ machine, journal, host, catalog }: Means, tracked: Tracked, effect: Effect): void {
  const { cooldowns } = machine
  const { session } = tracked
  if (effect.do === "record") journal.record(session, effect.action)
  if (effect.do === "tell-recovered") journal.recovered(session)
  if (effect.do === "suggest-chain") journal.suggestChain(session, effect.failure)
  if (effect.do === "trace") journal.trace(session, effect.text)
  if (effect.do === "cool") cooldowns.start(effect.model, effect.wholeProvider, effect.cooldown)
  if (effect.do === "suspect") cooldowns.suspect(effect.model, session.id)
  if (effect.do === "lift") for (const model of [catalog.get(effect.model) ?? []].flat()) cooldowns.lift(model)
  if (effect.do === "retitle")
    tracked.titling = Promise.resolve(tracked.titling)
      .then(() => host.retitle(session.id, (title) => tagTitle(title, effect.routedTo)))
      .catch((error) => journal.fault("retitling", error))
}
