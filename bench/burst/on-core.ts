import { model, world } from "../../test/core/world"
import { burst, draw, type Outcome, type Policy, type Run, type Workload } from "./burst"

/** About what the real hosts take between two steps. */
export const HOST_MS = 50
const SEEDS = 10

/**
 * Runs bursts one after another through the routing core, on the fake clock and with one state.
 * `hostMs` stands for the host's own work between two steps, and varies by half either way.
 */
export function onCore(hostMs = HOST_MS): Run {
  const { clock, start } = world([model("main/m"), model("local/m")])
  const process = start()

  return async (load, policy) => {
    process.engine.configure(process.host, { cap: policy === "ours" ? load.slots : "off" })
    const server = burst(clock, load, policy)
    const parent = process.session("main/m")
    await parent.prompt()

    async function subagent(_: unknown, index: number) {
      const child = process.session("local/m", { parentID: parent.id })
      await child.prompt()
      for (let step = 0; step < load.steps; step++) {
        const attempt = await child.request()
        if (attempt.type !== "attempt") throw new Error(`A request did not leave: ${attempt.type}`)
        const own = hostMs * (0.5 + draw(load.seed, index, step))
        await clock.sleep(own * 0.1)
        const { usage, finished, toolMs = 0 } = await server.answer(index, step)
        attempt.content()
        await finished
        attempt.usage({ prompt: usage.input, cached: usage.cached, output: usage.output })
        attempt.end(true)
        await clock.sleep(toolMs + own * (step < load.steps - 1 ? 0.9 : 0.3))
      }
      await child.end()
    }

    await clock.run(Promise.all(Array.from({ length: load.subagents }, subagent)))
    return server.outcome()
  }
}

/** The mean of several seeds, each from an empty state. With `second`, of the burst that follows a like one. */
export async function overSeeds(load: Workload, policy: Policy, { hostMs = HOST_MS, second = false } = {}) {
  const mean: Outcome = { totalMs: 0, meanMs: 0, tokens: 0 }
  for (let seed = 1; seed <= SEEDS; seed++) {
    const run = onCore(hostMs)
    if (second) await run({ ...load, seed: -seed }, policy)
    const outcome = await run({ ...load, seed }, policy)
    for (const key of ["totalMs", "meanMs", "tokens"] as const) mean[key] += outcome[key] / SEEDS
  }
  return mean
}
