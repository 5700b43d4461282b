import type { Clock } from "../../src/support/clock"
import { mean } from "../report"
import { LocalServer, type ServerSettings } from "./local-server"

const SHARED_TOKENS = 500
const FIRST_TOKENS = 1500
const TOKENS_PER_STEP = 400
const QUICK_MS = 20

/** How long the tool after a subagent's step takes. */
export type Tools = (subagent: number, step: number, load: Workload) => number
export type Workload = ServerSettings & { subagents: number; steps: number; tools: Tools; seed: number }
export type Policy = "bare" | "lifetime" | "ours"
export type Outcome = { totalMs: number; meanMs: number; tokens: number }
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
  ...{ subagents: 8, steps: 6, slots: 2, ramCache: false, reportsCached: true, seed: 1 },
  tools,
  ...more,
})

/** What the server processes when no cache is ever lost. */
export const leastTokens = ({ subagents, steps, slots }: Workload) =>
  slots * SHARED_TOKENS + subagents * (FIRST_TOKENS + (steps - 1) * TOKENS_PER_STEP)

/** The server's side of one burst, on any clock. A lifetime cap sits in front of the server, where it costs nothing. */
export function burst(clock: Clock, load: Workload, policy: Policy) {
  const server = new LocalServer(clock, load)
  const places = Array.from({ length: load.subagents }, () => Promise.withResolvers<void>())
  for (const place of places.slice(0, policy === "lifetime" ? load.slots : undefined)) place.resolve()
  const ends: number[] = []
  let arrivals = 0
  let start: number | undefined

  return {
    /** `toolMs` is missing from a subagent's last answer. */
    async answer(subagent: number, step: number) {
      start ??= clock.uptime()
      if (step === 0) await places[arrivals++]?.promise
      const own = FIRST_TOKENS + step * TOKENS_PER_STEP
      const answer = await server.answer({ conversation: String(subagent), shared: SHARED_TOKENS, own })
      if (step < load.steps - 1) return { ...answer, toolMs: load.tools(subagent, step, load) }
      const finished = answer.finished.then(() => {
        places[load.slots + ends.length]?.resolve()
        ends.push(clock.uptime() - (start ?? 0))
      })
      return { ...answer, finished, toolMs: undefined }
    },

    /** Timed from the first request. */
    outcome(): Outcome {
      if (ends.length !== load.subagents) throw new Error(`${ends.length} of ${load.subagents} subagents finished`)
      return { totalMs: Math.max(...ends), meanMs: mean(ends), tokens: server.processed }
    },
  }
}
