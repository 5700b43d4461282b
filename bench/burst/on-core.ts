import type { Claim } from "../../src/admission/claim"
import { gateWorld } from "../../test/core/gate-world"
import { burst, draw, modelOf, type Outcome, type Run, type Workload } from "./burst"

/** About what the real hosts take between two steps. */
export const HOST_MS = 50
const SEEDS = 10

/**
 * Runs bursts one after another through the gate, on the fake clock and with one state.
 * `hostMs` stands for the host's own work between two steps, and varies by half either way.
 */
export function onCore(hostMs = HOST_MS): Run {
  let running: ReturnType<typeof burst>
  const { clock, gate, claim, permit } = gateWorld((url) => running.server.get(url))

  async function step<Answer extends Awaited<ReturnType<typeof running.answerParent>>>(
    claim: Claim,
    ownMs: number,
    ask: () => Promise<Answer>,
  ) {
    const permitted = await permit(claim)
    await clock.sleep(ownMs * 0.1)
    const answer = await ask()
    permitted.content()
    await answer.finished
    permitted.release({ prompt: answer.usage.input, cached: answer.usage.cached })
    return answer
  }

  return async (load, policy) => {
    const options = { cap: policy === "ours" ? undefined : "off" }
    const parent = claim("parent", `local/${load.parent}`, undefined, options)
    running = burst(clock, load, policy)

    async function subagent(_: unknown, index: number) {
      const child = claim(`child ${index}`, `local/${modelOf(load, index)}`, parent.sessionID, options)
      await clock.sleep((index * hostMs) / 5)
      await gate.prepare(child)
      gate.reserve(child, true)
      for (let number = 0; number < load.steps; number++) {
        const own = hostMs * (0.5 + draw(load.seed, index, number))
        const { toolMs = 0 } = await step(child, own, () => running.answer(index, number))
        await clock.sleep(toolMs + own * (number < load.steps - 1 ? 0.9 : 0.3))
      }
      gate.leave(child.sessionID)
    }

    async function turn() {
      if (load.parent) await step(parent, hostMs, () => running.answerParent(0))
      await Promise.all(Array.from({ length: load.subagents }, subagent))
      if (load.parent) await step(parent, hostMs, () => running.answerParent(1))
      gate.leave(parent.sessionID)
    }

    await clock.run(turn())
    const outcome = running.outcome()
    await clock.advance(60_000)
    return outcome
  }
}

/** The mean of several seeds, each from an empty state. With `second`, of the burst that follows a like one. */
export async function overSeeds(
  load: Workload,
  policy: Parameters<Run>[1],
  { hostMs = HOST_MS, second = false, seeds = SEEDS } = {},
) {
  const mean: Outcome = { totalMs: 0, meanMs: 0, tokens: 0, loads: 0 }
  for (let seed = 1; seed <= seeds; seed++) {
    const run = onCore(hostMs)
    if (second) await run({ ...load, seed: -seed }, policy)
    const outcome = await run({ ...load, seed }, policy)
    for (const key of ["totalMs", "meanMs", "tokens", "loads"] as const) mean[key] += outcome[key]
  }
  for (const key of ["totalMs", "meanMs", "tokens", "loads"] as const) mean[key] /= seeds
  return mean
}
