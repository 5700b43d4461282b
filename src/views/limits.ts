import type { Admission, Line } from "../admission/admission"
import type { ProviderLine } from "../admission/learnt/view"
import { UNLIMITED } from "../admission/local/pools"
import type { Project } from "../engine/project"

/** A server, pool or provider's model that has a limit. */
export type LimitRow = {
  name: string
  /** Such as "2 at once". */
  limit: string
  /** Where the limit came from. */
  from: string
  active: number
  /** The sessions in its line, in order. */
  waiting: string[]
  /** The models in a local server's memory, where it swaps them. */
  loaded: string[]
  cloud: boolean
}

const SOURCES = {
  cap: "set by cap",
  caps: "set by caps",
  server: "from the server",
  default: "by default",
  limits: "set by limits",
  headers: "from its headers",
  refusals: "learnt",
}

function localRow({ key, limit, from, active, waiting, loaded }: Line): LimitRow {
  const name = from === "cap" ? "All local models" : key.replace(/^\w+:/, "")
  return { name, limit: `${limit} at once`, from: SOURCES[from], active, waiting, loaded, cloud: false }
}

function providerRow({ name, limits, active, waiting }: ProviderLine): LimitRow {
  const from = [...new Set(limits.map(({ from }) => SOURCES[from]))].join(", ")
  const limit = limits.map(({ text }) => text).join(", ") || "full for now"
  return { name, limit, from, active, waiting, loaded: [], cloud: true }
}

/** What can be told without a project: the lines in use, servers that have refused, and the providers. */
export function machineLimits({ gate, providers }: Admission): LimitRow[] {
  const inUse = gate.lines()
  const idle = { from: SOURCES.refusals, active: 0, waiting: [], loaded: [], cloud: false }
  const lowered = gate.servers.lowered().filter(({ server }) => !inUse.some((line) => line.server === server))
  return [
    ...inUse.filter(({ limit }) => limit < UNLIMITED).map(localRow),
    ...lowered.map(({ server, limit }) => ({ name: server, limit: `${limit} at once`, ...idle })),
    ...providers.lines().map(providerRow),
  ]
}

/** The lines in use, then one row for each of the project's servers and pools that is idle, then the providers. */
export function limitRows({ machine: { admission }, catalog, options }: Project): LimitRow[] {
  const place = ({ key, from, server }: Line): string => (from === "cap" || from === "caps" ? key : server)
  const inUse = admission.lines()
  const idle = new Map(admission.gate.emptyLines(catalog.models, options).map((line) => [place(line), line]))
  for (const line of inUse) idle.delete(place(line))
  // Where each model has a limit of its own, the server's row stands for them all.
  const servers = [...idle].map(([name, line]) => ({
    ...line,
    key: line.key.startsWith("auto:") ? `auto:${name}` : line.key,
  }))
  const local = [...inUse, ...servers].filter(({ limit }) => limit < UNLIMITED)
  return [...local.map(localRow), ...admission.providers.lines().map(providerRow)]
}
