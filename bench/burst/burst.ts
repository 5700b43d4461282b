import type { Clock } from "../../src/support/clock"
import { mean } from "../report"
import { OUTPUT_TOKENS } from "./instance"
import { LocalServer } from "./local-server"
import type { Server, ServerSettings } from "./server"

const QUICK_MS = 20

/** How long the tool after a subagent's step takes. */
export type Tools = (subagent: number, step: number, load: Workload) => number
export type Workload = ServerSettings & {
  subagents: number
  steps: number
  tools: Tools
  seed: number
  /** The prefix that all prompts share, a subagent's own part at first, and what each step adds. */
  tokens: { shared: number; first: number; perStep: number }
  /** The subagents take these in turn. */
  models: string[]
  /** The parent's model, if it is on this server too. */
  parent?: string
}
export type Policy = "bare" | "lifetime" | "ours"
export type Outcome = { totalMs: number; meanMs: number; tokens: number; loads: number }
export type Run = (load: Workload, policy: Policy) => Promise<Outcome>

export const every =
  (ms: number): Tools =>
  () =>
    ms

export const quick = every(QUICK_MS)

/** From 0 to 1, and always the same for the same keys. */
export const draw = (...keys: number[]) => Number(Bun.hash(keys.join()) % 1000n) / 1000

export const oneSlow =
  (ms: number): Tools =>
  (subagent, step, { seed, steps }) =>
    step === Math.floor(draw(seed, subagent) * (steps - 1)) ? ms : QUICK_MS

export const workload = (tools: Tools, more: Partial<Workload> = {}): Workload => ({
  ...{ kind: "llama.cpp", slots: 2, ramCache: false, reportsCached: true, holds: 1, loadMs: 0 },
  ...{ subagents: 8, steps: 6, seed: 1, tokens: { shared: 500, first: 1500, perStep: 400 }, models: ["m"] },
  tools,
  ...more,
})

export const modelOf = ({ models }: Workload, subagent: number) => models[subagent % models.length] as string

export const modelsOf = ({ models, parent }: Workload) => [...new Set([...models, parent ?? []].flat())]

/** What a server processes for the subagents when no cache is ever lost, on at most two slots of each model. */
export const leastTokens = ({ subagents, steps, slots, models, tokens }: Workload) =>
  models.length * Math.min(slots, 2) * tokens.shared + subagents * (tokens.first + (steps - 1) * tokens.perStep)

/** A parent on the server needs its model before the subagents and after them. */
export function leastLoads(load: Workload) {
  const models = modelsOf(load).length
  return models + Number(load.parent !== undefined && models > load.holds)
}

export const simulated = (clock: Clock, load: Workload) => new LocalServer(clock, load, modelsOf(load))

/** The server's side of one burst, on any clock. A lifetime cap sits in front of the server, where it costs nothing. */
export function burst(clock: Clock, load: Workload, policy: Policy, server: Server = simulated(clock, load)) {
  const places = Array.from({ length: load.subagents }, () => Promise.withResolvers<void>())
  for (const place of places.slice(0, policy === "lifetime" ? load.slots : undefined)) place.resolve()
  const ends: number[] = []
  let [arrivals, tokens, totalMs] = [0, 0, 0]
  let start: number | undefined

  async function answer(model: string, conversation: string, step: number) {
    const { shared, first, perStep } = load.tokens
    const own = first + step * perStep
    const { cached, finished } = await server.answer({ model, conversation, shared, own })
    tokens += shared + own - cached
    const usage = { input: shared + own, output: OUTPUT_TOKENS, cached: load.reportsCached ? cached : 0 }
    const timed = finished.then(() => {
      totalMs = clock.uptime() - (start ?? 0)
    })
    return { usage, finished: timed }
  }

  return {
    server,

    /** `toolMs` is missing from a subagent's last answer. */
    async answer(subagent: number, step: number) {
      start ??= clock.uptime()
      if (step === 0) await places[arrivals++]?.promise
      const { usage, finished } = await answer(modelOf(load, subagent), String(subagent), step)
      if (step < load.steps - 1) return { usage, finished, toolMs: load.tools(subagent, step, load) }
      const ended = finished.then(() => {
        places[load.slots + ends.length]?.resolve()
        ends.push(totalMs)
      })
      return { usage, finished: ended, toolMs: undefined }
    },

    answerParent(step: number) {
      start ??= clock.uptime()
      return answer(load.parent ?? "", "parent", step)
    },

    /** Timed from the first request. */
    outcome(): Outcome {
      if (ends.length !== load.subagents) throw new Error(`${ends.length} of ${load.subagents} subagents finished`)
      return { totalMs, meanMs: mean(ends), tokens, loads: server.loads() }
    },
  }
}
