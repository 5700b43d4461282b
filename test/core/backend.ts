import type { Backend, Row } from "../../src/state/store"

/** Stands for the state file. Each `backend()` is one process's connection to it. */
export function sharedMemory() {
  const records = new Map<string, Map<string, string>>()
  const living = new Set<string>()
  let writes = 0
  let processes = 0

  const load = (table: string) => [...(records.get(table) ?? [])].map(([key, value]): Row => [key, JSON.parse(value)])

  function backend(): Backend {
    const self = `process-${processes++}`
    let own = 0
    living.add(self)
    return {
      sharing: () => (living.has(self) ? "on" : "off"),
      version: () => String(writes - own),
      load,
      scan: (table, { from = "", skip = 0, limit = Infinity }) =>
        load(table)
          .filter(([key]) => key >= from)
          .sort(([a], [b]) => (a < b ? 1 : -1))
          .slice(skip, skip + limit),
      begin: () => living.has(self),
      commit(changes) {
        for (const { table, key, value } of changes) {
          const rows = records.get(table) ?? new Map()
          records.set(table, rows)
          rows.delete(key)
          if (value !== undefined) rows.set(key, JSON.stringify(value))
        }
        writes += changes.length
        own += changes.length
        return true
      },
      owner: () => self,
      alive: (owner) => owner === self || living.has(owner),
      watch: () => () => {},
      close: () => void living.delete(self),
      get closed() {
        return !living.has(self)
      },
    }
  }

  return { records, backend }
}
