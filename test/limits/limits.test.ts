import { describe, expect, test } from "bun:test"
import { runBurst } from "../../bench/sections/learning"
import { resetMachine } from "../../src/engine/reset"
import { sharedMemory } from "../core/backend"
import { limited } from "../core/world"
import { avoidable, bare, drawJob, drawLimit, KINDS, type Size } from "./jobs"
import { onCore, RETURN_MS } from "./on-core"
import type { Terms } from "./provider"

// Steps are short here, since the fake clock's cost is in the line's polling. `npm run bench -- learning` has long ones.
const SIZE: Size = { subagents: 10, steps: 5, stepMs: [1000, 3000] }
const CHAIN = { fallback_models: ["b/m"] }

const atOnce = (most: number, more: Partial<Terms> = {}): Terms => ({
  limit: { shape: "concurrency", most },
  tells: "words",
  ...more,
})
const small = (more: Partial<Size> = {}) => drawJob(1, { subagents: 6, steps: 3, stepMs: [500, 1000], ...more })
const step = (ms: number) => ({ ms, toolMs: 0, tokens: 8000 })
const shown = ({ machine }: ReturnType<ReturnType<typeof onCore>["start"]>) =>
  machine.admission.providers.lines().map(({ text }) => text)

describe("a limit that is not told", () => {
  test.each([...KINDS])("%s: a burst loses nobody and little time, with few refusals", async (kind) => {
    const size = { ...SIZE, subagents: 14 }
    const terms: Terms = { limit: drawLimit(1, kind, size, 10_000), tells: "nothing" }
    const [{ start, burst }, job] = [onCore(terms), drawJob(1, size)]
    const { at, slowdown, refused, lost } = await burst(job, start())
    expect(lost).toBe(0)
    expect(slowdown).toBeLessThan(1.2)
    expect(avoidable(refused, 2 * RETURN_MS)).toBeLessThan(avoidable(bare(job, terms, at).refused, 2 * RETURN_MS) / 2)
  })

  test("draws fewer refusals than the bare host when requests and replies are up to 800 ms late", async () => {
    const refusals = { ours: 0, bare: 0 }
    for (const seed of [1, 2, 3]) {
      const size: Size = { subagents: 12, steps: 5, stepMs: [2000, 6000] }
      const [terms, job] = [
        { limit: drawLimit(seed, "concurrency", size), tells: "nothing" } as const,
        drawJob(seed, size),
      ]
      const { start, burst } = onCore(terms, seed, 800)
      const { at, refused } = await burst(job, start())
      refusals.ours += refused.length
      refusals.bare += bare(job, terms, at).refused.length
    }
    expect(refusals.ours).toBeLessThan(refusals.bare)
  })

  test("is known to the next process, and forgotten after a day", async () => {
    const { start, burst, clock } = onCore(atOnce(2))
    const first = start()
    await burst(small({ steps: 2 }), first)
    first.kill()
    const second = start()
    const { refused } = await burst(small({ steps: 2 }), second)
    // One may be a probe.
    expect({ few: refused.length <= 1, shown: shown(second) }).toEqual({ few: true, shown: ["a/m: 2 at once"] })
    clock.jump(25 * 3_600_000)
    expect(shown(second)).toEqual([])
  })

  test("is forgotten on request", async () => {
    const { start, burst } = onCore(atOnce(2))
    const process = start()
    await burst(small({ steps: 1 }), process)
    const reset = (name: string) => ({ forgotten: resetMachine(process.machine, name).forgotten, left: shown(process) })
    expect(reset("a/n")).toEqual({ forgotten: [], left: ["a/m: 2 at once"] })
    expect(reset("a/m")).toEqual({ forgotten: ["a/m"], left: [] })
  })

  test("holds across processes", async () => {
    const { start, burst } = onCore(atOnce(3))
    const processes = [start(), start()]
    await burst(small({ subagents: 8, steps: 6 }), ...processes)
    const { slowdown, refusedShare } = await burst(small({ subagents: 8 }), ...processes)
    expect(refusedShare).toBeLessThanOrEqual(0.05)
    expect(slowdown).toBeLessThan(1.15)
  })

  test.each([true, false])("is found whether or not all models share it: %p", async (perAccount) => {
    const { start, burst } = onCore(atOnce(2, { perAccount }))
    const [process, job] = [start(), small({ subagents: 8, steps: 5, models: ["m", "n"] })]
    // Each model's probes take a while to grow rare.
    for (const _ of [1, 2]) await burst(job, process)
    const { slowdown, refusedShare } = await burst(job, process)
    expect(refusedShare).toBeLessThanOrEqual(0.05)
    expect(slowdown).toBeLessThan(1.15)
  })

  test.each([2, 0.5])("is followed when it changes by a factor of %p", async (factor) => {
    const { start, burst, clock, provider } = onCore(atOnce(4))
    const process = start()
    clock.after(2000, () => provider.scale(factor))
    const { lost } = await burst(small({ subagents: 10, steps: 8 }), process)
    expect({ lost, shown: shown(process) }).toEqual({ lost: 0, shown: [`a/m: ${4 * factor} at once`] })
  })

  test("is shared with a second machine, which sees only refusals", async () => {
    const [here, there] = [onCore(atOnce(4)), sharedMemory().backend()]
    const { lost, slowdown } = await here.burst(drawJob(1, SIZE), here.start(), here.start({}, there))
    expect(lost).toBe(0)
    expect(slowdown).toBeLessThan(1.3)
  })

  test("is learnt afresh when a second machine, which had left us next to nothing, has finished", async () => {
    const { slowdown, lost } = await runBurst(3271, "even pace", { machines: 2 })
    expect(lost).toBe(0)
    expect(slowdown).toBeLessThan(2)
  }, 60_000)
})

test.each([0.1, 0.3])(
  "refusals that come at random, to %p of requests, cost no more time on average than without us",
  async (noise) => {
    const totals = { ours: 0, bare: 0, lost: 0 }
    for (const seed of [1, 2, 3, 4, 5, 6, 7, 8]) {
      const terms = atOnce(1000, { tells: "nothing", noise })
      const [{ start, burst }, job] = [onCore(terms, seed), drawJob(seed, { ...SIZE, subagents: 20 })]
      const { at, ms, lost } = await burst(job, start())
      totals.ours += ms
      totals.bare += bare(job, terms, at).ms
      totals.lost += lost
    }
    expect(totals.lost).toBe(0)
    expect(totals.ours).toBeLessThanOrEqual(totals.bare)
  },
)

describe("a limit that is told", () => {
  test.each(["token bucket", "request window"] as const)("in headers draws few refusals: %s", async (kind) => {
    const limit = drawLimit(2, kind, SIZE, 10_000)
    const { start, burst } = onCore({ limit, tells: "headers" })
    const { refusedShare, slowdown } = await burst(drawJob(2, SIZE), start())
    expect(refusedShare).toBeLessThanOrEqual(0.05)
    expect(slowdown).toBeLessThan(1.15)
  })

  test("in headers costs no wait when the provider leaves out cached tokens", async () => {
    const { start, burst, provider } = onCore({
      limit: { shape: "bucket", unit: "tokens", most: 20_000, ms: 60_000 },
      tells: "headers",
    })
    const request = provider.request.bind(provider)
    provider.request = (model, tokens) => request(model, tokens / 10)
    const { ms } = await burst([{ model: "m", steps: Array.from({ length: 18 }, () => step(500)) }], start())
    expect(ms).toBeLessThan(18 * 560)
  })

  test.each([
    [{ "A/M": { concurrency: 2 } }, atOnce(2), ["m"]],
    [{ a: { concurrency: 2 } }, atOnce(2, { perAccount: true }), ["m", "n"]],
    [{ a: { rpm: 120 } }, { limit: { shape: "bucket", unit: "requests", most: 2, ms: 1000 }, tells: "nothing" }, ["m"]],
    [
      { a: { tpm: 60_000 } },
      { limit: { shape: "sliding", unit: "tokens", most: 66_000, ms: 60_000 }, tells: "nothing" },
      ["m"],
    ],
  ] as [object, Terms, string[]][])("in the options is kept to: %j", async (limits, terms, models) => {
    const { start, burst } = onCore(terms)
    const { refused, lost } = await burst(small({ steps: 2, models }), start({ limits }))
    expect({ refused, lost }).toEqual({ refused: [], lost: 0 })
  })
})

describe("the line", () => {
  test("is not there for a provider that never refuses, and nothing is written", async () => {
    const limit = { shape: "bucket", unit: "tokens", most: 200_000, ms: 60_000 } as const
    const { start, burst, records } = onCore({ limit, tells: "headers" })
    const { slowdown } = await burst(small(), start())
    expect(slowdown).toBeLessThan(1.05)
    expect([...records.keys()].filter((table) => /limits|requests|plans/.test(table))).toEqual([])
  })

  test("is not there while failover is disabled", async () => {
    const { start, burst } = onCore(atOnce(2))
    const process = start({ enabled: false })
    const { refused } = await burst(small({ steps: 1 }), process)
    expect({ refused: refused.length, shown: shown(process) }).toEqual({ refused: 6, shown: [] })
  })

  test("shows the limit and who waits, lets a main session go first, and drops an interrupted subagent", async () => {
    const { start, startJob, work, clock, provider } = onCore(atOnce(1))
    const process = start()
    const job = startJob(process, small({ subagents: 4, steps: 1, stepMs: [1000, 1000] }))
    await clock.advance(300)
    const interrupted = process.session("a/m", { parentID: "elsewhere" })
    const waiting = work(interrupted, [step(1000)])
    await clock.advance(100)
    const before = shown(process)
    await interrupted.end()
    expect({ before, after: shown(process) }).toEqual({
      before: ["a/m: 1 at once, 4 waiting"],
      after: ["a/m: 1 at once, 3 waiting"],
    })
    await clock.run(work(process.session("a/m"), [step(1000)]))
    expect(provider.answered.length).toBeLessThanOrEqual(3)
    await clock.run(Promise.all([job, waiting]))
    expect(provider.answered).toHaveLength(5)
  })

  test("keeps 12 subagents with 30 s steps off the stand-in, at 3 at once", async () => {
    const { start, burst } = onCore(atOnce(3))
    const { standIn, slowdown } = await burst(
      small({ subagents: 12, steps: 2, stepMs: [30_000, 30_000] }),
      start(CHAIN),
    )
    expect(standIn).toBe(0)
    expect(slowdown).toBeLessThan(1.15)
  })

  test("with no patience sends only the overflow down the chain, and says so once", async () => {
    const { start, burst, provider } = onCore(atOnce(3))
    const [process, job] = [start({ ...CHAIN, patience_ms: 0 }), drawJob(1, SIZE)]
    const { ms, standIn } = await burst(job, process)
    const longest = Math.max(...job.map(({ steps }) => steps.reduce((sum, { ms, toolMs }) => sum + ms + toolMs, 0)))
    expect(ms).toBeLessThan(longest + 1000)
    expect(provider.answered.length + standIn).toBe(50)
    expect(provider.answered.length).toBeGreaterThanOrEqual(12)
    expect(process.notices.filter(({ message }) => /Switched|Recovered/.test(message))).toHaveLength(1)
  })

  test("is left for the chain when the provider refuses everyone", async () => {
    const { start, clock } = onCore(atOnce(1))
    const process = start(CHAIN)
    const refusing = async (name: string) => clock.sleep(50).then(() => (name === "a/m" ? limited(40) : undefined))
    const at = clock.now()
    const answers = await clock.run(Promise.all([1, 2, 3, 4].map(() => process.session("a/m").turn(refusing))))
    expect({ answers, soon: clock.now() - at < 1000 }).toEqual({ answers: Array(4).fill("b/m"), soon: true })
  })

  test("ends a turn after max_wait_ms if others keep the provider full", async () => {
    const { start, serving, clock, provider } = onCore(atOnce(1))
    provider.request("m", 0)
    const result = await clock.run(
      start({ max_wait_ms: 20_000 })
        .session("a/m")
        .turn(serving(step(1000))),
    )
    expect(result).toContain("a/m: its provider stays full")
  })
})

describe("a plan", () => {
  function planned(options: object) {
    const { start, clock, records } = onCore(atOnce(1))
    const process = start(options)
    const reset = String(Math.round(clock.now() / 1000) + 3600)
    const turn = (used: number, parentID?: string) =>
      process.session("a/m", { parentID }).turn((name, attempt) => {
        const [span, utilization] = ["anthropic-ratelimit-unified-5h", String(used)]
        if (name === "a/m") attempt.headers({ [`${span}-utilization`]: utilization, [`${span}-reset`]: reset })
        return undefined
      })
    return { process, clock, records, turn }
  }

  test("is shown until its reset, with one toast at 90%", async () => {
    const { process, clock, turn } = planned({})
    for (const used of [0.5, 0.9, 0.89, 0.95]) await turn(used)
    const { plans } = process.machine.admission
    expect(plans.all()).toMatchObject([{ name: "a", window: "5h", usedPercent: 95 }])
    expect(process.notices.map(({ message }) => message)).toEqual([
      expect.stringMatching(/^a: 90% of the 5h window used, resets in 1h/),
    ])
    clock.jump(3_601_000)
    expect(plans.all()).toEqual([])
  })

  test("keeps its reserve for main sessions until the reset", async () => {
    const { turn, clock } = planned({ ...CHAIN, reserve_percent: 10 })
    const answers = { plenty: await turn(0.9, "parent"), subagent: await turn(0.9, "parent"), main: await turn(0.91) }
    clock.jump(3_601_000)
    expect({ ...answers, afterReset: await turn(0, "parent") }).toEqual({
      plenty: "a/m",
      subagent: "b/m",
      main: "a/m",
      afterReset: "a/m",
    })
  })

  test("keeps no reserve from a subagent that has nowhere else to go", async () => {
    const { turn } = planned({ ...CHAIN, unavailable_models: ["b/m"], reserve_percent: 10 })
    await turn(0.95)
    expect(await turn(0.95, "parent")).toBe("a/m")
  })

  test.each([{ max_wait_ms: "6h" }, { ...CHAIN, patience_ms: "6h" }])("is slept out with %j", async (options) => {
    const { start, clock } = onCore(atOnce(1))
    const reset = clock.now() + 5 * 3_600_000
    const body = () => JSON.stringify({ error: { type: "usage_limit_reached", resets_at: Math.ceil(reset / 1000) } })
    const session = start(options).session("a/m")
    const turn = session.turn((name) =>
      name === "a/m" && clock.now() < reset ? { status: 429, body: body() } : undefined,
    )
    await clock.advance(5000)
    clock.jump(5 * 3_600_000 - 20_000)
    expect(await clock.run(turn)).toBe("a/m")
  })
})
