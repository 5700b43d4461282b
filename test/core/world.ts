import type { Model } from "../../src/core/catalog"
import type { Evidence } from "../../src/failure/failure"
import { formatRef, nameOf, parseRef, type Ref } from "../../src/options/ref"
import type { Flight } from "../../src/routing/flight"
import type { Notice } from "../../src/routing/journal"
import { Machine } from "../../src/routing/machine"
import { type Host, Project } from "../../src/routing/project"
import { Router } from "../../src/routing/router"
import { sharedMemory } from "./backend"
import { FakeClock } from "./clock"

export function model(name: string, more: Partial<Model> = {}): Model {
  const { providerID, id } = parseRef(name)
  const baseURL = providerID.startsWith("local")
    ? `http://${providerID}:8080/v1`
    : `https://${providerID}.example.com/v1`
  const price = providerID.startsWith("local") ? undefined : { input: 1, output: 1 }
  const defaults = { tools: true, inputs: ["text"], context: 100_000, output: 4000, variants: [], deprecated: false }
  return { providerID, id, apiID: id, name: id, baseURL, price, ...defaults, ...more }
}

export const limited = (seconds?: number): Evidence => ({
  status: 429,
  headers: seconds ? { "retry-after": `${seconds}` } : {},
})
export const outage: Evidence = { status: 503 }
export const badKey: Evidence = { status: 401, body: '{"error":{"message":"Invalid API key"}}' }

/** What one request meets: a failure, or nothing. */
export type Server = (name: string, flight: Flight) => Evidence | undefined | Promise<Evidence | undefined>

/** Processes that share records in memory and one fake clock, with the least of a host that can drive the core. */
export function world(models: Model[], random = Math.random) {
  const clock = new FakeClock()
  const { records, backend } = sharedMemory()

  let sessions = 0
  function start(options: object = {}, store = backend()) {
    const held = new Map<string, { model: Ref; parentID?: string; agent: string; title: string; inherits?: boolean }>()
    const notices: Notice[] = []
    const lines: string[] = []
    const host: Host = {
      models: async () => models,
      describe: async (id) => held.get(id) ?? {},
      history: async () => ({ content: [], tokens: 0 }),
      retitle: async (id, change) =>
        void Object.assign(held.get(id) ?? {}, { title: change(held.get(id)?.title ?? "") }),
      plugins: async () => [],
      log: (line) => void lines.push(line),
      notify: (notice) => void notices.push(notice),
      changed: () => {},
    }
    const machine = new Machine(store, clock, random)
    const project = new Project(machine, "project")
    project.configure(host, options)
    const router = new Router(project)

    function session(
      name: string,
      { parentID, agent = "build", inherits }: { parentID?: string; agent?: string; inherits?: boolean } = {},
    ) {
      const id = `session-${sessions++}`
      const state = { model: parseRef(name), parentID, agent, inherits, title: "Job" }
      held.set(id, state)
      const place = async (model: Ref) => void Object.assign(state, { model })
      const sent: string[] = []

      const prompt = (pick?: string) => {
        if (pick) state.model = parseRef(pick)
        const description = { ...state }
        return router.prompt({ sessionID: id, description, content: [], clientFollows: true, at: clock.now() }, place)
      }

      /** Asks until a request leaves, or the turn cannot go on. */
      async function request(history?: unknown) {
        for (;;) {
          const outcome = await router.request({ sessionID: id, model: state.model, agent, compaction: false, history })
          if (outcome.type === "flight") {
            outcome.watched = true
            sent.push(formatRef(state.model))
          }
          if (outcome.type !== "move" && outcome.type !== "wait") return outcome
          await router.follow(id, outcome, place)
        }
      }

      /** One step to its end. Gives the model that answered, or why none did. */
      async function step(server: Server, history?: unknown): Promise<string> {
        for (;;) {
          const flight = await request(history)
          if (flight.type !== "flight") return "message" in flight ? flight.message : "ended"
          const failure = await server(nameOf(flight.model), flight)
          if (!failure) {
            flight.end(true)
            return nameOf(flight.model)
          }
          const decision = flight.fail(failure)
          if (decision.type === "stay") return `left to the host: ${decision.why}`
          await router.follow(id, decision, place)
        }
      }

      const end = () => router.ended(id, clock.now(), place)

      async function turn(server: Server, pick?: string) {
        const decision = await prompt(pick)
        const result = decision.type === "deny" ? decision.message : await step(server)
        await end()
        return result
      }

      const forget = () => void held.delete(id)
      return { id, state, sent, place, prompt, request, step, end, turn, forget }
    }

    return { machine, project, router, host, notices, lines, session, kill: () => store.close() }
  }

  return { clock, records, start }
}
