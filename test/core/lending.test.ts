import { describe, expect, test } from "bun:test"
import { every, leastTokens, quick, type Workload, workload } from "../../bench/burst/burst"
import { TOOLS } from "../../bench/burst/cases"
import { overSeeds } from "../../bench/burst/on-core"
import { Lending } from "../../src/admission/lending"
import type { Usage } from "../../src/wire/protocols"
import { world } from "./world"

describe.each([true, false])("bursts, where reporting cached tokens is %p", (reportsCached) => {
  async function compare(tools: Workload["tools"], ramCache: boolean, second = false) {
    const load = workload(tools, { ramCache, reportsCached })
    const [bare, lifetime] = [await overSeeds(load, "bare"), await overSeeds(load, "lifetime")]
    return { bare, lifetime, ours: await overSeeds(load, "ours", { second }) }
  }

  test("quick tools lose no cache", async () => {
    const { bare, ours } = await compare(quick, false)
    expect(bare.totalMs / ours.totalMs).toBeGreaterThan(2.5)
    expect(ours.tokens).toBeCloseTo(leastTokens(workload(quick)))
  })

  test("a slow tool's slot is lent", async () => {
    const { bare, lifetime, ours } = await compare(TOOLS["One of 2.1 s"], false)
    expect(bare.totalMs / ours.totalMs).toBeGreaterThan(1.6)
    expect(ours.totalMs).toBeLessThan(lifetime.totalMs)
  })

  test.each([300, 600])("tools that all take %i ms are sat out, after one trial", async (ms) => {
    const { lifetime, ours } = await compare(every(ms), false)
    expect(ours.totalMs / lifetime.totalMs).toBeLessThan(1.1)
    expect((await compare(every(ms), false, true)).ours.tokens).toBeLessThan(lifetime.tokens * 1.1)
  })

  test("tools that all take far longer than a rebuild do not idle the server", async () => {
    const { bare, ours } = await compare(every(2000), false, true)
    expect(ours.totalMs / bare.totalMs).toBeLessThan(1.1)
  })

  // Those who have started go first, so the last subagent's slow tool has little work left to overlap with.
  test.each([
    ["Quick", 1.15],
    ["All 300 ms", 1.15],
    ["One of 2.1 s", 1.25],
  ] as const)("a server that keeps caches is kept busy: %s", async (tools, most) => {
    const { bare, ours } = await compare(TOOLS[tools], true)
    expect(ours.totalMs / bare.totalMs).toBeLessThan(most)
    expect(ours.meanMs).toBeLessThan(bare.meanMs)
  })
})

/** A subagent whose cache took 3 s to build. */
function subagent(usage: Usage = { prompt: 3000, cached: 0 }) {
  const { clock, start } = world([])
  const { servers } = start().machine.admission
  const lending = new Lending(servers)
  const first = { firstContentMs: 3000, totalMs: 4000, usage, afterLoan: false }
  const cache = lending.answered("server", undefined, first, 0)
  const pause = (...lengths: number[]) => {
    for (const ms of lengths) lending.paused(cache, ms)
  }
  const comeBack = (firstContentMs: number, usage: Usage) =>
    lending.answered("server", cache, { ...first, firstContentMs, usage, afterLoan: true }, 0)
  return { clock, servers, pause, comeBack, lendMs: () => lending.loan(cache).lendMs }
}

test("an untried server is tried early, unless pauses are usually short", () => {
  const { pause, lendMs } = subagent()
  expect(lendMs()).toBe(1000)
  pause(50, 50)
  expect(lendMs()).toBe(1500)
})

test("where caches are lost, a slot stays for one rebuild, or past the pauses that are not worth a loan", () => {
  const { servers, pause, lendMs } = subagent()
  servers.cameBack("server", false)
  pause(50, 60_000)
  expect(lendMs()).toBe(3000)
  pause(4000)
  expect(lendMs()).toBe(5000)
})

test.each([
  ["cached tokens", 5000, { prompt: 3200, cached: 3000 }, 1],
  ["only the shared prefix", 100, { prompt: 3200, cached: 500 }, 0],
  ["a quick first content", 300, { prompt: 3200, cached: 0 }, 1],
  ["a slow first content", 3200, { prompt: 3200, cached: 0 }, 0],
  ["no usage and a quick first content", 300, {}, 1],
])("coming back from a loan with %s", (_, firstContentMs, usage, share) => {
  const { servers, comeBack } = subagent("prompt" in usage ? undefined : {})
  comeBack(firstContentMs, usage)
  expect(servers.keepsCaches("server")).toBe(share)
})

test("loans are free while caches are kept, dearer with each loss, and tried again after a day", () => {
  const { clock, servers, lendMs } = subagent()
  const after = (warm: boolean) => {
    servers.cameBack("server", warm)
    return lendMs()
  }
  expect([after(true), after(false), after(false)]).toEqual([0, 1500, 2250])
  clock.jump(25 * 3_600_000)
  expect(lendMs()).toBe(1000)
})

function gate() {
  const { slots } = world([]).start().machine.admission
  const pool = { key: "local", limit: 1, server: "server" }
  const take = (...ids: string[]) => ids.map((id) => slots.take(id, pool))
  return { slots, take }
}

test("a trial brings one lender back early, and never starts a newcomer", () => {
  const { slots, take } = gate()
  const stays = { lendMs: 1000, trial: true }
  take("lender", "borrower", "newcomer")
  slots.rest("lender", { lendMs: 0, trial: true })
  take("borrower")
  slots.rest("borrower", stays)
  expect(take("newcomer", "lender")).toEqual([false, true])
  slots.rest("lender", stays)
  expect(take("borrower")).toEqual([false])
})

test("lenders are served in the order in which they come back", () => {
  const { slots, take } = gate()
  for (const id of ["a", "b"]) {
    take(id)
    slots.rest(id, { lendMs: 0, trial: false })
  }
  take("c", "d", "b", "a")
  slots.free("c")
  expect(take("d", "a", "b")).toEqual([false, false, true])
})
