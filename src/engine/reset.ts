import type { Machine } from "./machine"

/** The names that were reset, and those that could have been. */
export type Reset = { lifted: string[]; forgotten: string[]; others: string[] }

/** Lifts cooldowns and forgets learnt limits: all, or those of one lower-case `provider` or `provider/model`. */
export function resetMachine({ store, cooldowns, admission }: Machine, wanted?: string): Reset {
  // A model stays barred unless its whole account's cooldown goes too.
  const matches = (name: string): boolean =>
    !wanted ||
    [wanted, wanted.split("/")[0]].includes(name.toLowerCase()) ||
    name.toLowerCase().split("/")[0] === wanted
  return store.transaction(() => {
    const cooling = cooldowns.all().map(({ name }) => name)
    const limited = admission.providers.lines().map(({ name }) => name)
    const servers = wanted ? [] : admission.gate.servers.lowered().map(({ server }) => server)
    const learnt = admission.providers.accounts.forget(matches)
    cooldowns.liftWhere(matches)
    if (!wanted) admission.gate.servers.forget()
    return {
      lifted: [...new Set(cooling.filter(matches))],
      forgotten: [...servers, ...learnt],
      others: [...cooling, ...limited],
    }
  })
}
