import { Engine } from "../engine/engine"
import type { Host } from "../engine/host"
import { Machine } from "../engine/machine"
import { systemClock } from "../support/clock"

/** The bundler puts a digest of the build here, so that two builds in one process share no objects. */
const BUILD = "unbundled-source"
/** A reload cleans the old instance up before it sets the new one up, and must not pass for a removal. */
const GRACE_MS = 2000

/** The header by which a wrapper of ours tells whose request it has. The wrapper takes it off. */
export const TAG = `x-opencode-spillover-${BUILD}`

/** One of a project's instances leads it: its options hold, and its host is the one asked. */
type Instance = { engine: Engine; lead(): void; detach(): void }
type Runtime = { machine: Machine; projects: Map<string, { engine: Engine; instances: Instance[] }> }

/** The host may evaluate this module once per project and per reload. Only `globalThis` is common to them. */
export function shared<Value>(name: string): { value?: Value } {
  const slots = globalThis as Record<symbol, { value?: Value } | undefined>
  const key = Symbol.for(`opencode-spillover/${BUILD}/${name}`)
  slots[key] ??= {}
  return slots[key]
}

/** Joins one instance of the plugin to the process's machine, in the lead unless it `yields` to another. */
export function attach(directory: string, host: Host, options: unknown, yields = false): Instance {
  const slot = shared<Runtime>("runtime")
  slot.value ??= { machine: Machine.open(), projects: new Map() }
  const { machine, projects } = slot.value
  const entry = projects.get(directory) ?? { engine: new Engine(machine, directory), instances: [] }
  projects.set(directory, entry)
  const { engine } = entry
  const { project } = engine

  const remove = guard(engine, "cleanup", () => {
    if (entry.instances.length > 0 || projects.get(directory) !== entry) return
    projects.delete(directory)
    engine.release()
    if (projects.size > 0) return
    slot.value = undefined
    machine.close()
  })
  const instance: Instance = {
    engine,
    lead() {
      if (project.host !== host) engine.configure(host, options)
    },
    detach() {
      entry.instances = entry.instances.filter((other) => other !== instance)
      if (project.host === host) entry.instances.at(-1)?.lead()
      systemClock.after(GRACE_MS, remove)
    },
  }
  if (!yields || entry.instances.length === 0) instance.lead()
  entry.instances.push(instance)
  project.journal.logProblems(project.problems)
  return instance
}

/** A decision to end the turn, which is the only thing that may pass from our hooks to the host. */
export class Refusal extends Error {}

/** A session may be deleted at any moment, which is nobody's fault. */
const isDeleted = (error: unknown): boolean => /NotFoundError/.test(String(error))

export function unlessDeleted(error: unknown): void {
  if (!isDeleted(error)) throw error
}

/** A fault of ours is logged, and the host carries on as if the hook were not there. */
export function guard<Args extends unknown[], Result>(
  engine: Engine,
  where: string,
  hook: (...args: Args) => Result | Promise<Result>,
): (...args: Args) => Promise<Result | undefined> {
  return async (...args) => {
    try {
      return await hook(...args)
    } catch (error) {
      if (error instanceof Refusal) throw new Error(error.message)
      if (!isDeleted(error)) engine.fault(where, error)
      return undefined
    }
  }
}
