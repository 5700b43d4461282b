import { rehearse } from "../failure/classify"
import { Machine } from "../routing/machine"
import { type Host, Project } from "../routing/project"
import { Router } from "../routing/router"
import { StateFile, stateDirectory } from "../state/state-file"
import { systemClock } from "../support/clock"
import { once } from "../support/once"

/** A reload cleans the old instance up before it sets the new one up, and must not pass for a removal. */
const GRACE_MS = 2000
/** By then the host has sent a request that we let go, and a provider has seldom answered it. */
export const SENT_MS = 40

/** The header by which a wrapper of ours tells whose request it has. The wrapper takes it off. */
export const TAG = "x-opencode-spillover"

/** One of a project's instances leads it: its options hold, and its host is the one asked. */
type Instance = { router: Router; lead(): void; detach(): void }
type Runtime = { machine: Machine; projects: Map<string, { router: Router; instances: Instance[] }> }

/** The host may evaluate this module once per project and per reload. Only `globalThis` is common to them. */
export function shared<Value>(name: string): { value?: Value } {
  const slots = globalThis as Record<symbol, { value?: Value } | undefined>
  const key = Symbol.for(`opencode-spillover/1/${name}`)
  slots[key] ??= {}
  return slots[key]
}

/** Joins one instance of the plugin to the process's machine, in the lead unless it `yields` to another. */
export function attach(directory: string, host: Host, options: unknown, yields = false): Instance {
  const slot = shared<Runtime>("runtime")
  slot.value ??= start()
  const { machine, projects } = slot.value
  const entry = projects.get(directory) ?? { router: new Router(new Project(machine, directory)), instances: [] }
  projects.set(directory, entry)
  const { router } = entry
  const { project } = router

  const remove = guard(router, "cleanup", () => {
    if (entry.instances.length > 0 || projects.get(directory) !== entry) return
    projects.delete(directory)
    router.release()
    if (projects.size > 0) return
    slot.value = undefined
    machine.store.backend.close()
  })
  const instance: Instance = {
    router,
    lead() {
      if (project.host !== host) project.configure(host, options)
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

function start(): Runtime {
  const file = new StateFile(stateDirectory(), (problem) => machine.problems.push(problem))
  const machine: Machine = new Machine(file, systemClock, Math.random)
  return { machine, projects: new Map() }
}

/** Call it as a request leaves. The first one's wait is spent on what would otherwise delay the first move. */
export const preparing = (router: Router, more = (): unknown => undefined): (() => unknown) =>
  once(() =>
    systemClock.after(
      SENT_MS,
      guard(router, "preparing", () => Promise.all([rehearse(), more()])),
    ),
  )

/** A decision to end the turn, which is the only thing that may pass from our hooks to the host. */
export class Refusal extends Error {}

/** A fault of ours is logged, and the host carries on as if the hook were not there. */
export function guard<Args extends unknown[], Result>(
  router: Router,
  where: string,
  hook: (...args: Args) => Result | Promise<Result>,
): (...args: Args) => Promise<Result | undefined> {
  return async (...args) => {
    try {
      return await hook(...args)
    } catch (error) {
      if (error instanceof Refusal) throw new Error(error.message)
      router.project.journal.fault(where, error)
      return undefined
    }
  }
}
