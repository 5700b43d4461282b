import { describe, expect, test } from "bun:test"
import fc from "fast-check"
import { leastLoads, quick, simulated, type Workload, workload } from "../../bench/burst/burst"
import { overSeeds } from "../../bench/burst/on-core"
import { gateWorld } from "./gate-world"

const KINDS = ["router", "llama-swap", "Ollama"] as const
const swapping = (kind, more: Partial<Workload> = {}) =>
  workload(quick, { kind, slots: kind === "Ollama" ? 1 : 2, loadMs: 2000, steps: 4, models: ["a", "b"], ...more })
const once = (load: Workload, policy, second = false) => overSeeds(load, policy, { seeds: 1, second })

describe.each(KINDS)("%s", (kind) => {
  test.each([
    { models: ["a", "b"] },
    { models: ["a", "b", "c"] },
    { models: ["b", "c", "a"], parent: "a" },
    { models: ["a", "b"], parent: "c" },
  ])("a burst on %j loads at most one model more than it must, and is sooner than bare", async (more) => {
    const load = swapping(kind, more)
    const [bare, first] = [await once(load, "bare"), await once(load, "ours")]
    expect(first.loads).toBeLessThanOrEqual(leastLoads(load) + 1)
    expect(first.totalMs).toBeLessThan(bare.totalMs)
    expect((await once(load, "ours", true)).loads).toBe(leastLoads(load))
  })

  test("models that fit together run together", async () => {
    const [together, apart] = [swapping(kind, { holds: 2, steps: 8 }), swapping(kind, { steps: 8 })]
    const [fitting, serial] = [await once(together, "ours"), await once(apart, "ours", true)]
    expect(fitting.loads).toBe(2)
    expect(fitting.totalMs).toBeLessThan(0.7 * serial.totalMs)
  })
})

/** Sessions on one server, whose steps take about 0.4 s. `answers` has the model of every reply. */
function server(load = swapping("router", { models: ["a", "b", "c"] }), banner = false) {
  const world = gateWorld((url) => local.get(url))
  const { clock, gate } = world
  const local = simulated(clock, load)
  const answers: string[] = []
  let sessions = 0

  function session(model: string, parentID?: string, options?: object) {
    const claim = world.claim(`session ${sessions++}`, `local/${model}`, parentID, options)
    async function step() {
      const permit = await world.permit(claim)
      if (banner) permit.content()
      const { finished } = await local.answer({ model, conversation: crypto.randomUUID(), shared: 0, own: 2000 })
      if (!banner) permit.content()
      await finished
      answers.push(model)
      permit.release({})
    }
    return { claim, id: claim.sessionID, step, end: () => gate.leave(claim.sessionID) }
  }

  async function subagent(
    model: string,
    { steps = 2, toolMs = 50, parentID = "parent", waits = true, options = {} } = {},
  ) {
    const child = session(model, parentID, options)
    await gate.prepare(child.claim)
    gate.reserve(child.claim, waits)
    for (let step = 0; step < steps; step++) await clock.sleep(step && toolMs).then(child.step)
    child.end()
  }

  const order = () => answers.join("").replace(/(.)\1+/g, "$1")
  return { ...world, local, session, subagent, answers, order }
}

test.each([{}, { cap: 4 }, { caps: { local: 4 } }])("with %j the loaded model goes first", async (options) => {
  const { clock, subagent, order } = server()
  await clock.run(subagent("b"))
  await clock.run(Promise.all([..."abab"].map((model) => subagent(model, { options }))))
  expect(order()).toBe("ba")
})

test("the parent's model goes last, unless it is loaded", async () => {
  const { clock, session, subagent, order } = server()
  const parent = session("a")
  await clock.run(parent.step().then(() => subagent("b", { parentID: parent.id })))
  await clock.run(Promise.all([..."abc"].map((model) => subagent(model, { parentID: parent.id }))))
  expect(order()).toBe("abca")
})

test.each([
  [5, "ab"],
  [400, "aba"],
])("a background subagent gives its parent's %i steps up to a minute", async (steps, expected) => {
  const { clock, session, subagent, order } = server()
  const parent = session("a")
  await clock.run(parent.step())
  const child = subagent("b", { steps: 1, parentID: parent.id, waits: false })
  for (let step = 0; step < steps; step++) await clock.run(clock.sleep(50).then(parent.step))
  parent.end()
  await clock.run(child)
  expect(order()).toBe(expected)
})

test("a stream of newcomers for the loaded model keeps nobody waiting for ever", async () => {
  const { clock, subagent } = server()
  let served = false
  async function stream() {
    while (!served) await subagent("a")
  }
  const streams = [stream(), stream(), stream()]
  await clock.advance(5000)
  await clock.run(subagent("b"), 30_000)
  served = true
  await clock.run(Promise.all(streams))
})

test.each([
  [1000, "ab"],
  [60_000, "aba"],
])("during a tool of %i ms the order of models is %s", async (toolMs, expected) => {
  const { clock, subagent, order } = server()
  await clock.run(Promise.all([subagent("a", { toolMs }), subagent("b")]))
  expect(order()).toBe(expected)
})

test("llama-swap's note that it is loading is no proof that two models fit", async () => {
  const { clock, subagent, local } = server(swapping("llama-swap"), true)
  await clock.run(Promise.all([..."aaabbb"].map((model) => subagent(model, { steps: 6 }))))
  expect(local.loads()).toBe(3)
})

test("under random launches, nesting and tools, every subagent finishes", async () => {
  const ms = fc.constantFrom(0, 100, 3000, 15_000)
  const model = fc.constantFrom("a", "b", "c")
  const job = fc.record({ at: ms, model, toolMs: ms, nested: fc.option(model, { freq: 2 }) })
  const settings = fc.record({ holds: fc.constantFrom(1, 2), ramCache: fc.boolean() })
  const cap = fc.constantFrom(undefined, 1, 3)
  const jobs = fc.array(job, { maxLength: 7 })

  const property = fc.asyncProperty(fc.constantFrom(...KINDS), settings, cap, jobs, async (kind, more, cap, jobs) => {
    const { clock, gate, session, subagent } = server(swapping(kind, { ...more, models: ["a", "b", "c"] }))
    const work = jobs.map(async ({ at, model, toolMs, nested }) => {
      const child = session(model, "parent", { cap })
      await clock.sleep(at).then(child.step)
      await (nested ? subagent(nested, { parentID: child.id, options: { cap } }) : clock.sleep(toolMs))
      await child.step()
      child.end()
    })
    await clock.run(Promise.all(work), 300_000)
    expect(gate.slots.tickets()).toEqual([])
  })
  await fc.assert(property, { seed: 17, numRuns: Number(process.env.RUNS ?? 40) })
}, 120_000)
