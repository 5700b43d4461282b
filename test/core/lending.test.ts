import { describe, expect, test } from "bun:test"
import { every, leastTokens, quick, type Workload, workload } from "../../bench/burst/burst"
import { SHORT, TOOLS } from "../../bench/burst/cases"
import { overSeeds } from "../../bench/burst/on-core"
import { Lending } from "../../src/admission/local/lending"
import type { Usage } from "../../src/wire/protocols"
import { gateWorld } from "./gate-world"

const unknownServer = () => gateWorld(async () => new Response("", { status: 404 }))
const SEEDS = { seeds: 4 }

describe.each([true, false])("bursts, where reporting cached tokens is %p", (reportsCached) => {
  async function compare(tools: Workload["tools"], ramCache: boolean, second = false) {
    const load = workload(tools, { ramCache, reportsCached })
    const [bare, lifetime] = [await overSeeds(load, "bare", SEEDS), await overSeeds(load, "lifetime", SEEDS)]
    return { bare, lifetime, ours: await overSeeds(load, "ours", { ...SEEDS, second }) }
  }

  test("quick tools lose one cache to the trial, and none afterwards", async () => {
    const { bare, ours } = await compare(quick, false)
    expect(bare.totalMs / ours.totalMs).toBeGreaterThan(2.5)
    expect(ours.tokens).toBe(leastTokens(workload(quick)) + 1500)
    expect((await compare(quick, false, true)).ours.tokens).toBe(leastTokens(workload(quick)))
  })

  test.each([1, 2, 4])("on %i slots, a long shared prefix does not pass for a cache that was kept", async (slots) => {
    const load = workload(quick, { ...SHORT, slots, reportsCached })
    expect((await overSeeds(load, "ours", SEEDS)).tokens).toBeLessThan(1.1 * leastTokens(load))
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

  test.each(Object.keys(TOOLS))("a server that keeps caches is kept busy: %s", async (tools) => {
    const { bare, ours } = await compare(TOOLS[tools], true)
    expect(bare.totalMs / ours.totalMs).toBeGreaterThan(0.95)
  })
})

/** A subagent whose cache took 3 s to build. */
function subagent(usage: Usage = { prompt: 3000, cached: 0 }) {
  const { clock, gate } = unknownServer()
  const { servers } = gate
  const lending = new Lending(servers)
  const first = { firstContentMs: 3000, usage, afterLoan: false }
  const cache = lending.answered("server", undefined, first, 0)
  const pause = (...lengths: number[]) => {
    for (const ms of lengths) lending.paused(cache, ms)
  }
  const comeBack = (firstContentMs: number, usage: Usage) =>
    lending.answered("server", cache, { ...first, firstContentMs, usage, afterLoan: true }, 0)
  return { clock, servers, pause, comeBack, lendMs: () => lending.loan(cache).lendMs }
}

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
  expect(servers.keepsCaches("server", true)).toBe(share)
})

test("loans are free while caches are kept, dearer with each loss, and tried again after a day", () => {
  const { clock, servers, lendMs } = subagent()
  const after = (warm: boolean) => {
    servers.cameBack("server", warm)
    return lendMs()
  }
  expect([after(true), after(false), after(false)]).toEqual([0, 1500, 2250])
  clock.jump(25 * 3_600_000)
  expect(lendMs()).toBe(1500)
})

test("losing short caches says nothing of long ones", () => {
  const { servers, comeBack } = subagent()
  comeBack(100, { prompt: 3200, cached: 2500 })
  const kept = { short: servers.keepsCaches("server", true), long: servers.keepsCaches("server") }
  expect(kept).toEqual({ short: 0, long: undefined })
})

function gate() {
  const { clock, gate } = unknownServer()
  const pool = { key: "local", limit: 1, server: "server" }
  const take = (...ids: string[]) => ids.filter((id) => gate.slots.take(id, pool))
  return { clock, slots: gate.slots, take }
}

test("under a cap, a trial lends one slot during a slow tool, and brings its lender back early once", async () => {
  const { clock, slots, take } = gate()
  const pause = async (id: string) => {
    slots.rest(id, { lendMs: 1000, trial: true })
    expect(take("borrower", "newcomer")).not.toContain("newcomer")
    await clock.advance(600)
  }
  take("lender", "borrower", "newcomer")
  await pause("lender")
  expect(take("borrower")).toEqual(["borrower"])
  slots.rest("borrower", { lendMs: 1000, trial: true })
  await clock.advance(600)
  expect(take("newcomer", "lender")).toEqual(["lender"])
  await pause("lender")
  expect(take("borrower")).toEqual([])
})

test("lenders are served in the order in which they come back", () => {
  const { slots, take } = gate()
  for (const id of ["a", "b"]) {
    take(id)
    slots.rest(id, { lendMs: 0, trial: false })
  }
  take("c", "d", "b", "a")
  slots.free("c")
  expect(take("d", "a", "b")).toEqual(["b"])
})
