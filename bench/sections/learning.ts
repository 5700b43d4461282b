import { sharedMemory } from "../../test/core/backend"
import { avoidable, bare, drawJob, drawLimit, KINDS, type Kind, type Size } from "../../test/limits/jobs"
import { onCore, RETURN_MS } from "../../test/limits/on-core"
import { draw, type Terms } from "../../test/limits/provider"

import { FIRST_SEED, mean, type Row, type Section, times } from "../report"

/** What a burst came to. `avoidable` and `bareAvoidable` leave out requests sent before the first refusal came back. */
type Result = {
  slowdown: number
  bareSlowdown: number
  lost: number
  bareLost: number
  sent: number
  refused: number
  avoidable: number
  bareAvoidable: number
}

type Setting = Partial<Terms> & { models?: string[]; machines?: number; bursts?: number; told?: boolean }

/** 4 to 50 subagents of 4 to 8 steps, which take 5 to 60 s. */
const drawSize = (seed: number, models?: string[]): Size => ({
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
async function afterDoubling(seed: number, kind: Kind): Promise<number> {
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

const SEEDS = Array.from({ length: 3 }, (_, index) => FIRST_SEED + index)

const SETTINGS: Record<string, Setting> = {
  "Not told": {},
  "Not told, and refusals count": { countsRefusals: true },
  "Two models on one account": { perAccount: true, models: ["m", "n"] },
  "Two machines on one key": { machines: 2 },
  "A second burst": { bursts: 2 },
  "Told in headers": { tells: "headers" },
  "Told in `limits`": { told: true },
}

async function each<Result>(measure: (seed: number, kind: Kind) => Promise<Result>, kinds: readonly Kind[] = KINDS) {
  const results: (Result & { kind: Kind })[] = []
  for (const kind of kinds) for (const seed of SEEDS) results.push({ ...(await measure(seed, kind)), kind })
  return results
}

const percent = (share: number) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`

function rowOf(limit: string, results: (Result & { kind: Kind })[]): Row {
  const sum = (key: keyof Result) => results.reduce((total, result) => total + result[key], 0)
  const [worst] = results.toSorted((a, b) => b.slowdown - a.slowdown)
  return {
    Limit: limit,
    "Time over the least": times(sum("slowdown") / results.length),
    "Within 1.15x": `${results.filter(({ slowdown }) => slowdown <= 1.15).length} of ${results.length}`,
    Worst: `${times(worst.slowdown)}, ${worst.kind}`,
    "Subagents lost (bare)": `${sum("lost")} (${sum("bareLost")})`,
    "Avoidable refusals, of bare's": percent(sum("avoidable") / sum("bareAvoidable")),
    Refused: percent(sum("refused") / sum("sent")),
  }
}

export const learning: Section = {
  title: "Full providers, with steps of real length",
  about:
    "The core on a fake clock, beside a model of V2's retries. A burst has 4 to 50 subagents of 4 to 8 steps, which " +
    `take 5 to 60 s. A row covers seeds ${SEEDS.join(", ")} for each kind of limit: ${KINDS.join(", ")}.`,
  async run() {
    const rows: Row[] = []
    for (const [limit, setting] of Object.entries(SETTINGS))
      rows.push(rowOf(limit, await each((seed, kind) => runBurst(seed, kind, setting))))
    const random = { noise: 0.3, limit: { shape: "concurrency", most: 1000 } } as const
    rows.push(
      rowOf(
        "None, but 30% refused at random",
        await each((seed, kind) => runBurst(seed, kind, random), ["concurrency"]),
      ),
    )
    const used = await each(async (seed, kind) => ({ share: await afterDoubling(seed, kind) }))
    const [least] = used.toSorted((a, b) => a.share - b.share)
    rows.push({
      Limit: "Doubled: its use after two minutes",
      "Time over the least": `${percent(mean(used.map(({ share }) => Math.min(1, share))))} used`,
      "Within 1.15x": `${used.filter(({ share }) => share >= 0.9).length} of ${used.length} at 90%`,
      Worst: `${percent(least.share)}, ${least.kind}`,
    })
    return rows
  },
}
