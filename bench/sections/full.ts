import { delegating, jobs, worker } from "../../test/e2e/setup"
import { avoidable, type Job as Burst, drawJob, drawLimit, type Kind, leastMs, type Size } from "../../test/limits/jobs"
import { look, underLimit } from "../../test/limits/on-host"
import type { LimitedProvider, Terms } from "../../test/limits/provider"
import type { Host, ModelRequest } from "../../test/rig"
import { FIRST_SEED } from "../report"
import { type Job, more, type Score, type Scores, scoreboard } from "../scoreboard"
import { type Stage, turn } from "../stage"

/** About how long a refusal takes to come back from a mock to a busy host. */
const RETURN_MS = 500
const CHAIN = { fallback_models: ["xai/m"] }
const TWELVE: Size = { subagents: 12, steps: 5, stepMs: [2000, 6000] }

type Scene = { host: Host; provider: LimitedProvider; now(): number }
type Setting = {
  options?: object
  /** Only the last is scored. */
  bursts?: number
  /** Runs beside the burst, and gives figures of its own. */
  beside?(scene: Scene): Promise<Score["more"]>
}

/** Tools take no time here. */
const burstOf = (size: Size): Burst =>
  drawJob(FIRST_SEED, size).map((own) => ({ ...own, steps: own.steps.map((step) => ({ ...step, toolMs: 0 })) }))

async function run(stage: Stage, burst: Burst, terms: Terms, { options, bursts = 1, beside }: Setting): Promise<Score> {
  const stepsOf = ({ prompt }: ModelRequest) => burst[Number(/\d+/.exec(prompt))]?.steps ?? []
  const answer = (request: ModelRequest) => ({
    ...(request.step + 1 < stepsOf(request).length && request.parentID
      ? { tools: [look(request.step)] }
      : { text: "finished" }),
    before: Bun.sleep(stepsOf(request)[request.step]?.ms ?? 0),
  })
  const { provider, script, now } = underLimit(terms, answer, (request) => stepsOf(request)[request.step]?.tokens ?? 0)
  // The ids make them cloud providers. The first turn loads the host's code for subagents and tools.
  const main = await stage.provider({
    id: "cerebras",
    script: (request) => {
      if (!request.parentID) return delegating(...jobs(2, { agent: "general" }))(request)
      return request.step === 0 ? { tools: [look(0)] } : "done"
    },
  })
  await stage.provider({ id: "groq", script })
  const standIn = await stage.provider({ id: "xai", script: answer })
  const host = await stage.host({ options, config: worker("groq/m") })
  await turn(host, "warm up")
  main.script = delegating(...jobs(burst.length))
  for (let earlier = 1; earlier < bursts; earlier++) await turn(host, "go")

  const [before, taken] = [provider.refused.length, provider.answered.length]
  const [{ text, end }, more] = await Promise.all([
    (await host.session()).prompt("go").then((outcome) => ({ ...outcome, end: now() })),
    beside?.({ host, provider, now }),
  ])
  const refused = provider.refused.slice(before)
  const lost = burst.length - (text.match(/finished/g)?.length ?? 0)
  const start = Math.min(provider.answered[taken]?.at ?? 0, refused[0] ?? Infinity)
  return {
    finished: lost === 0,
    seconds: (end - start) / 1000,
    standIn: standIn.requests.length,
    refused: refused.length,
    more: { ...(lost > 0 && { lost }), ...(more ?? (bursts === 1 && { avoidable: avoidable(refused, RETURN_MS) })) },
  }
}

function job(
  name: string,
  trouble: string,
  size: Size,
  terms: Terms,
  target: Job["target"],
  setting: Setting = {},
): Job {
  const burst = burstOf(size)
  return {
    name,
    trouble: `${trouble}; ${size.subagents} subagents`,
    run: (stage) => run(stage, burst, terms, setting),
    best: { finished: true, seconds: leastMs(burst, terms, 0) / 1000, standIn: 0, refused: 0 },
    target,
  }
}

const inTime = ({ plugin, best }: Scores) => plugin.seconds <= 1.15 * best.seconds
const UNTOLD = {
  text: "1.15x of best; a quarter of the avoidable refusals",
  met: (scores: Scores) => inTime(scores) && more(scores.plugin, "avoidable") <= more(scores.bare, "avoidable") / 4,
}
const known = ({ subagents, steps }: Size) => ({
  text: "1.15x of best; ≤ 5% refused",
  met: (scores: Scores) => inTime(scores) && (scores.plugin.refused ?? 0) <= (0.05 / 0.95) * subagents * steps,
})

const drawn = (kind: Kind, size: Size, more: Partial<Terms> = {}): Terms => ({
  limit: drawLimit(FIRST_SEED, kind, size, 10_000),
  tells: "nothing",
  ...more,
})
const atOnce = (most: number): Terms => ({ limit: { shape: "concurrency", most }, tells: "words" })

const FOUR: Size = { ...TWELVE, subagents: 4 }
const FIFTY: Size = { subagents: 50, steps: 2, stepMs: [5000, 15_000] }
const LONG_STEPS: Size = { subagents: 12, steps: 2, stepMs: [30_000, 30_000] }
const ENDLESS: Size = { subagents: 12, steps: 16, stepMs: [2000, 6000] }

async function mainSession({ host, provider, now }: Scene) {
  while (provider.answered.length < 10) await Bun.sleep(100)
  const [session, start] = [await host.session({ model: "groq/m" }), now()]
  await session.prompt("hello")
  return { "s for the main session": (now() - start) / 1000 - (burstOf(TWELVE)[0]?.steps[0]?.ms ?? 0) / 1000 }
}

async function doubling({ provider, now }: Scene) {
  while (now() < 30_000) await Bun.sleep(100)
  provider.scale(2)
  const isUsed = () => provider.answered.some(({ running }) => running === 6)
  while (!isUsed() && now() < 160_000) await Bun.sleep(100)
  return { "s to use it": now() / 1000 - 30 }
}

const patient = job(
  "long-steps",
  "3 at once, with a chain, 30 s steps",
  LONG_STEPS,
  atOnce(3),
  { text: "No step on the stand-in", met: ({ plugin }) => plugin.standIn === 0 },
  { options: CHAIN },
)

const impatient = job(
  "no-patience",
  "3 at once, with a chain and `patience_ms: 0`",
  TWELVE,
  atOnce(3),
  {
    text: "1.15x of best; chosen model 80% used",
    met: (scores) => inTime(scores) && more(scores.plugin, "% used") >= 80,
  },
  {
    options: { ...CHAIN, patience_ms: 0 },
    // Of the time in which every subagent still has work.
    async beside({ provider, now }) {
      const samples: number[] = []
      const shortest = Math.min(...burstOf(TWELVE).map(({ steps }) => steps.reduce((sum, { ms }) => sum + ms, 0)))
      while (now() < shortest) await Bun.sleep(50).then(() => now() > 0 && samples.push(provider.running("m")))
      return { "% used": (100 * samples.reduce((sum, running) => sum + running, 0)) / (3 * samples.length) }
    },
  },
)

const doubled = job(
  "doubled",
  "3 at once, and 6 after 30 s",
  ENDLESS,
  atOnce(3),
  { text: "All 6 in use within 2 min", met: ({ plugin }) => more(plugin, "s to use it") <= 120 },
  { beside: doubling },
)

export const full = scoreboard({
  title: "Full providers",
  about:
    `A burst of subagents, with no options unless the row names some. Limits and steps are drawn from seed ${FIRST_SEED}. ` +
    "Steps take 2 to 6 s and windows 10 s. *Avoidable* refusals are of requests sent after the first had come back.",
  lanes: 8,
  jobs: [
    { ...patient, long: true },
    { ...doubled, long: true, best: { ...doubled.best, seconds: 30 + (doubled.best.seconds - 30) / 2 } },
    job("second-burst", "Concurrency, second burst", TWELVE, drawn("concurrency", TWELVE), known(TWELVE), {
      bursts: 2,
    }),
    job("at-once", "Concurrency, not told", TWELVE, drawn("concurrency", TWELVE), UNTOLD),
    job(
      "even-pace",
      "An even pace, refusals count",
      TWELVE,
      drawn("even pace", TWELVE, { countsRefusals: true }),
      UNTOLD,
    ),
    job("window", "Requests in a sliding window", FOUR, drawn("sliding window", FOUR), UNTOLD),
    job("fifty", "Tokens in a fixed window, 5 to 15 s steps", FIFTY, drawn("token window", FIFTY), UNTOLD),
    job(
      "headers",
      "Tokens, told in headers",
      TWELVE,
      drawn("token bucket", TWELVE, { tells: "headers" }),
      known(TWELVE),
    ),
    job(
      "main-session",
      "3 at once, and a main session asks",
      TWELVE,
      atOnce(3),
      { text: "Waits for one request at most", met: ({ plugin }) => more(plugin, "s for the main session") <= 6 },
      { beside: mainSession },
    ),
    { ...impatient, best: { ...impatient.best, seconds: leastMs(burstOf(TWELVE), atOnce(12), 0) / 1000, standIn: 45 } },
  ],
})
