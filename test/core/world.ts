import type { Model } from "../../src/core/catalog"
import type { Attempt } from "../../src/engine/attempt"
import { Engine } from "../../src/engine/engine"
import type { Host, Notice } from "../../src/engine/host"
import { Machine } from "../../src/engine/machine"
import type { Evidence } from "../../src/failure/failure"
import { formatRef, nameOf, parseRef, type Ref } from "../../src/options/ref"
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
/** It may pass, and may be one conversation's fault. */
export const outage: Evidence = { status: 503 }
/** It may pass, and is every conversation's trouble. */
export const overloaded: Evidence = { status: 529, body: '{"error":{"message":"Overloaded"}}' }
export const offline: Evidence = { error: { code: "ECONNREFUSED", message: "connect ECONNREFUSED" } }
export const badKey: Evidence = { status: 401, body: '{"error":{"message":"Invalid API key"}}' }

/** What one request meets: a failure, or nothing. */
export type Server = (name: string, attempt: Attempt) => Evidence | undefined | Promise<Evidence | undefined>

/** Processes that share records in memory and one fake clock, with the least of a host that can drive the core. */
export function world(models: Model[], random = Math.random) {
  const clock = new FakeClock()
  const { records, backend } = sharedMemory()

  /** What local servers say of themselves, by URL. */
  const pages: Record<string, object> = {}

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
    const machine = new Machine(store, clock, random, async (url) =>
      Response.json(pages[url] ?? {}, { status: pages[url] ? 200 : 404 }),
    )
    const engine = new Engine(machine, "project")
    engine.configure(host, options)
    const { project } = engine

    function session(
      name: string,
      { parentID, agent = "build", inherits }: { parentID?: string; agent?: string; inherits?: boolean } = {},
    ) {
      const id = `session-${sessions++}`
      const state = { model: parseRef(name), parentID, agent, inherits, title: "Job" }
      held.set(id, state)
      const switchModel = async (model: Ref) => void Object.assign(state, { model })
      const sent: string[] = []

      const prompt = (pick?: string) => {
        if (pick) state.model = parseRef(pick)
        const description = { ...state }
        return engine.prompt(
          { sessionID: id, description, content: [], clientFollows: true, at: clock.now() },
          switchModel,
        )
      }

      /** Asks until a request leaves, or the turn cannot go on. */
      async function request(history?: unknown) {
        for (;;) {
          const outcome = await engine.request({ sessionID: id, model: state.model, agent, compaction: false, history })
          if (outcome.type === "attempt") {
            outcome.watch()
            sent.push(formatRef(state.model))
          }
          if (outcome.type !== "move" && outcome.type !== "wait") return outcome
          await engine.applyDecision(id, outcome, switchModel)
        }
      }

      /** One step to its end. Gives the model that answered, or why none did. */
      async function step(server: Server, history?: unknown): Promise<string> {
        for (;;) {
          const attempt = await request(history)
          if (attempt.type !== "attempt") return "message" in attempt ? attempt.message : "ended"
          const failure = await server(nameOf(attempt.model), attempt)
          if (!failure) {
            attempt.end(true)
            return nameOf(attempt.model)
          }
          const decision = attempt.fail(failure)
          if (decision.type === "stay") return `left to the host: ${decision.why}`
          await engine.applyDecision(id, decision, switchModel)
        }
      }

      const end = () => engine.ended(id, clock.now(), switchModel)

      async function turn(server: Server, pick?: string) {
        const result = (await prompt(pick))?.message ?? (await step(server))
        await end()
        return result
      }

      const forget = () => void held.delete(id)
      return { id, state, sent, switchModel, prompt, request, step, end, turn, forget }
    }

    return { machine, project, engine, host, notices, lines, session, kill: () => store.close() }
  }

  return { clock, records, pages, start }
}
