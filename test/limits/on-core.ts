import { model, type Server, world } from "../core/world"
import { type Job, leastMs, type Step } from "./jobs"
import { draw, LimitedProvider, type Terms } from "./provider"

/** How long a request takes to arrive, at least and at most, and an answer's or a refusal's headers to come back. */
const TRAVEL_MS = [20, 50]
export const RETURN_MS = 60

/**
 * The provider `a`, with models `m` and `n` under `terms`, and `b`, which has no limit, on the fake clock. With
 * `lagMs`, as on a busy machine or a slow link, each request and each reply is late by up to so much.
 */
export function onCore(terms: Terms, seed = 0, lagMs = 0) {
  let draws = 0
  const random = () => draw(seed, "random", draws++)
  const made = world([model("a/m"), model("a/n"), model("b/m"), model("main/m")], random)
  const { clock } = made
  clock.jump(Math.round(60_000 * random()))
  const provider = new LimitedProvider(clock, terms)
  const counts = { standIn: 0, lost: 0 }

  const lag = async () => lagMs > 0 && (await clock.sleep(lagMs * random()))
  const serving =
    (step: Step): Server =>
    async (name, attempt) => {
      await clock.sleep(TRAVEL_MS[0] + (TRAVEL_MS[1] - TRAVEL_MS[0] + lagMs) * random())
      const verdict = name.startsWith("a/") ? provider.request(name.slice(2), step.tokens) : undefined
      await clock.sleep(RETURN_MS)
      if (verdict && "status" in verdict) return lag().then(() => ({ ...verdict, body: JSON.stringify(verdict.body) }))
      attempt.headers(verdict?.headers ?? {})
      attempt.content()
      await clock.sleep(step.ms - RETURN_MS)
      attempt.usage({ prompt: step.tokens })
      verdict?.end()
      await lag()
      if (name === "b/m") counts.standIn++
      return undefined
    }

  /** One session's turn. A failure that is left to the host is retried as V2 would. */
  async function work(session: ReturnType<ReturnType<typeof made.start>["session"]>, steps: Step[]) {
    await session.prompt()
    for (const step of steps) {
      // The estimate is a tenth short.
      const history = "x".repeat(step.tokens * 3.6)
      let result = await session.step(serving(step), history)
      for (let retry = 0; retry < 10 && result.startsWith("left to the host"); retry++) {
        await clock.sleep(Math.min(10_000, 2000 * 2 ** retry))
        result = await session.step(serving(step), history)
      }
      if (!/^\w+\/\w$/.test(result)) {
        counts.lost++
        break
      }
      if (step !== steps.at(-1)) await clock.sleep(step.toolMs)
    }
    await session.end()
  }

  /** Starts a job's subagents in one process. */
  async function start(process: ReturnType<typeof made.start>, job: Job) {
    const parent = process.session("main/m")
    await parent.prompt()
    const subagent = ({ model, steps }: Job[number]) =>
      work(process.session(`a/${model}`, { parentID: parent.id }), steps)
    await Promise.all(job.map(subagent))
    await parent.end()
  }

  /** Runs a job to its end, shared out among the processes. `slowdown` is its time over the least. */
  async function burst(job: Job, ...processes: ReturnType<typeof made.start>[]) {
    const [at, before] = [clock.now(), { ...counts, refused: provider.refused.length }]
    const shareOf = (index: number) => job.filter((_, subagent) => subagent % processes.length === index)
    await clock.run(Promise.all(processes.map((process, index) => start(process, shareOf(index)))), 4 * 3_600_000)
    const refused = provider.refused.slice(before.refused)
    const steps = job.flatMap(({ steps }) => steps).length
    return {
      at,
      ms: clock.now() - at,
      slowdown: (clock.now() - at) / leastMs(job, provider.terms, at, TRAVEL_MS[0]),
      refused,
      refusedShare: refused.length / (refused.length + steps),
      standIn: counts.standIn - before.standIn,
      lost: counts.lost - before.lost,
    }
  }

  return { ...made, provider, serving, work, startJob: start, burst }
}
