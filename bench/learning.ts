import { sharedMemory } from "../test/core/backend"
import { avoidable, bare, drawJob, drawLimit, type Kind, type Size } from "../test/limits/jobs"
import { onCore, RETURN_MS } from "../test/limits/on-core"
import { draw, type Terms } from "../test/limits/provider"

/** What a burst came to. `avoidable` and `bareAvoidable` leave out requests sent before the first refusal came back. */
export type Result = {
  slowdown: number
  bareSlowdown: number
  lost: number
  bareLost: number
  sent: number
  refused: number
  avoidable: number
  bareAvoidable: number
}

export type Setting = Partial<Terms> & { models?: string[]; machines?: number; bursts?: number; told?: boolean }

/** 4 to 50 subagents of 4 to 8 steps, which take 5 to 60 s. */
export const drawSize = (seed: number, models?: string[]): Size => ({
  subagents: 4 + Math.floor(47 * draw(seed, "subagents") ** 1.5),
  steps: 4 + Math.floor(5 * draw(seed, "steps")),
  stepMs: [5000, 60_000],
  models,
})

function limitsFor({ limit }: Terms) {
  if (limit.shape === "concurrency") return { a: { concurrency: limit.most } }
  return { a: { [limit.unit === "requests" ? "rpm" : "tpm"]: Math.floor((limit.most * 60_000) / limit.ms) } }
}

/** The last of `bursts` bursts under a limit that is drawn from the seed. */
export async function runBurst(seed: number, kind: Kind, setting: Setting): Promise<Result> {
  const { models, machines = 1, bursts = 1, told, ...more } = setting
  const size = drawSize(seed, models)
  const terms: Terms = { limit: drawLimit(seed, kind, size), tells: "nothing", ...more }
  const { start, burst, clock } = onCore(terms, seed)
  const options = told ? { limits: limitsFor(terms) } : {}
  const processes = Array.from({ length: machines }, () => start(options, sharedMemory().backend()))
  for (let earlier = 1; earlier < bursts; earlier++) {
    await burst(drawJob(seed + earlier / 10, size), ...processes)
    await clock.advance(120_000)
  }
  const job = drawJob(seed, size)
  const { at, ms, slowdown, refused, lost } = await burst(job, ...processes)
  const without = bare(job, terms, at)
  return {
    slowdown,
    bareSlowdown: (without.ms / ms) * slowdown,
    lost,
    bareLost: without.lost,
    sent: size.subagents * size.steps + refused.length,
    refused: refused.length,
    avoidable: avoidable(refused, 2 * RETURN_MS),
    bareAvoidable: avoidable(without.refused, 2 * RETURN_MS),
  }
}

/** How much of a limit that has doubled is in use two minutes later, while the line is never empty. */
export async function afterDoubling(seed: number, kind: Kind): Promise<number> {
  const size: Size = { subagents: 50, steps: 40, stepMs: [5000, 60_000] }
  const terms: Terms = { limit: drawLimit(seed, kind, { ...size, subagents: 8 + 16 * draw(seed) }), tells: "nothing" }
  const { start, startJob, clock, provider } = onCore(terms, seed)
  void startJob(start(), drawJob(seed, size))
  await clock.advance(120_000 + 480_000 * draw(seed, "when"))
  provider.scale(2)
  await clock.advance(120_000)
  const from = clock.now()
  await clock.advance(120_000)
  const { limit } = provider.terms
  const taken = provider.answered.filter(({ at }) => at >= from)
  if (limit.shape === "concurrency") return (taken[0]?.running ?? 0) / limit.most
  const used = taken.reduce((sum, { tokens }) => sum + (limit.unit === "tokens" ? tokens : 1), 0)
  return used / ((limit.most * 120_000) / limit.ms)
}
