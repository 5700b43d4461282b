import { expect, test } from "bun:test"
import fc from "fast-check"
import { nameOf, parseRef } from "../../src/options/ref"
import { snapshot } from "../../src/views/snapshot"
import { settle } from "./clock"
import { limited, model, world } from "./world"

const MODELS = [
  model("main/m", { price: { input: 9, output: 9 } }),
  model("local/m"),
  model("free/m", { apiKey: "public", price: { input: 0, output: 0 } }),
  model("free/other", { apiKey: "public", price: { input: 0, output: 0 } }),
  model("cloud/m"),
]

async function setup(options = {}, parentModel = "main/m") {
  const { clock, start, records } = world(MODELS)
  const join = async (more = {}) => {
    const process = start({ cap: 1, ...options, ...more })
    const parent = process.session(parentModel)
    await parent.prompt()
    /** Starts a subagent and asks for its first request. `attempt` is set once that may leave. */
    const launch = async (parentID = parent.id) => {
      const child = { ...process.session("local/m", { parentID }), attempt: undefined }
      const ask = async () => {
        child.attempt = undefined
        void child.request().then((attempt) => Object.assign(child, { attempt }))
        await settle()
      }
      await child.prompt()
      await ask()
      return Object.assign(child, { ask })
    }
    return { ...process, parent, launch }
  }
  return { clock, records, join, ...(await join()) }
}

test("a freed slot reaches a waiter here with no time passing, and elsewhere within 100 ms", async () => {
  const { clock, join, launch, project } = await setup()
  const [first, second, third] = [await launch(), await launch(), await (await join()).launch()]
  project.machine.store.refresh()
  expect(snapshot(project).limits.flatMap(({ waiting }) => waiting)).toEqual([second.id, third.id])
  await first.end()
  await settle()
  expect([second.attempt?.type, third.attempt]).toEqual(["attempt", undefined])
  await second.end()
  await clock.advance(100)
  expect(third.attempt?.type).toBe("attempt")
  await third.end()
  expect(clock.timers).toBe(0)
})

test("a slot is not lent before its holder's first response, nor lost to a sleeping laptop", async () => {
  const { clock, launch } = await setup()
  const [, waiter] = [await launch(), await launch()]
  clock.jump(8 * 3_600_000)
  await clock.advance(120_000)
  expect(waiter.attempt).toBeUndefined()
})

test("a clock that is set back neither keeps a slot nor opens the gate", async () => {
  const { clock, launch } = await setup()
  const [first, second] = [await launch(), await launch()]
  await clock.advance(10)
  await first.end()
  clock.jump(-3_600_000)
  await first.prompt()
  await first.ask()
  expect([first.attempt, second.attempt?.type]).toEqual([undefined, "attempt"])
  clock.jump(-3_600_000)
  await second.end()
  await settle()
  expect(first.attempt?.type).toBe("attempt")
})

test("a dead process's slots are free within 5 s", async () => {
  const { clock, join, launch, kill } = await setup()
  await launch()
  const waiter = await (await join()).launch()
  kill()
  await clock.advance(5000)
  expect(waiter.attempt?.type).toBe("attempt")
})

test("a slot promised to a launch that never starts lapses within 60 s", async () => {
  const { clock, launch, session, parent } = await setup()
  await session("local/m", { parentID: parent.id }).prompt()
  const waiter = await launch()
  expect(waiter.attempt).toBeUndefined()
  await clock.advance(60_000)
  expect(waiter.attempt?.type).toBe("attempt")
})

test("a subagent that has started goes ahead of those that have not", async () => {
  const { clock, launch } = await setup()
  const [lender, borrower, newcomer] = [await launch(), await launch(), await launch()]
  await clock.advance(500)
  lender.attempt.end(true)
  await clock.advance(10_000)
  await lender.ask()
  await borrower.end()
  await settle()
  expect([lender.attempt?.type, newcomer.attempt]).toEqual(["attempt", undefined])
})

test("a slot that could be lent is free only for its holder's own subagent, and for one of them", async () => {
  const { clock, launch, engine } = await setup({ reroute_model: "cloud/m" })
  const holder = await launch()
  holder.attempt.end(true)
  await clock.advance(10_000)
  const stranger = await launch()
  engine.launching(holder.id, { waits: true })
  const children = [stranger, await launch(holder.id), await launch(holder.id)]
  expect(children.map(({ sent }) => sent[0])).toEqual(["cloud/m", "local/m", "cloud/m"])
})

test.each([
  [{ reroute_model: "auto" }, "cloud/m", "cloud/m"],
  [{ reroute_model: "auto", unavailable_models: "main/m" }, "main/m", "cloud/m"],
  [{ reroute_model: "auto" }, "free/other", "free/m"],
  [{ reroute_model: "cloud/gone" }, "main/m", undefined],
  [{ reroute_model: "auto", local_only: true }, "main/m", undefined],
  [{ reroute_model: "cloud/m", daily_budget_usd: 0 }, "main/m", undefined],
  [{ reroute_model: "cloud/m", enabled: false }, "main/m", "cloud/m"],
  [{ routes: [{ model: "local/*", reroute_model: "cloud/m" }] }, "main/m", "cloud/m"],
  [{ fallback_models: "cloud/m" }, "main/m", undefined],
])("with %j under a parent on %s, overflow goes to %s", async (options, parentModel, target) => {
  const { launch } = await setup(options, parentModel)
  await launch()
  expect((await launch()).sent[0]).toBe(target)
})

test("a rerouted subagent goes down its chain rather than queue", async () => {
  const { launch, session, parent } = await setup({ reroute_model: "cloud/m", fallback_models: "main/m" })
  await launch()
  const child = session("local/m", { parentID: parent.id })
  expect(await child.turn((name) => (name === "cloud/m" ? limited(60) : undefined))).toBe("main/m")
  expect(child.state.title).toBe("Job [routed to main/m]")
})

test("a waiter whose model starts cooling moves without ever sending to it", async () => {
  const { launch } = await setup({ fallback_models: "cloud/m" })
  const [first, waiter] = [await launch(), await launch()]
  first.attempt.fail(limited(60))
  await settle()
  expect(waiter.sent).toEqual(["cloud/m"])
})

test("under random starts, requests, endings, crashes and cap changes, the cap holds and all are served", async () => {
  const ms = fc.constantFrom(0, 10, 300, 4000)
  const step = fc.record({ request: ms, tool: ms, nested: fc.nat(5).map((n) => n === 0) })
  const job = fc.record({
    at: ms,
    process: fc.nat(2),
    steps: fc.array(step, { minLength: 1, maxLength: 4 }),
    interruptAt: fc.option(ms, { freq: 2 }),
  })
  const event = fc.record({ at: ms, cap: fc.integer({ min: 1, max: 4 }), crash: fc.option(fc.nat(1), { freq: 2 }) })

  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 3 }),
    fc.array(job, { maxLength: 12 }),
    fc.array(event, { maxLength: 3 }),
    async (firstCap, jobs, events) => {
      const { clock, records, join } = await setup({ cap: firstCap })
      const processes = [await join(), await join(), await join()].map((process) => ({
        ...process,
        death: Promise.withResolvers(),
        dead: false,
      }))
      const running = new Map<string, object>()
      /** The highest cap that each running subagent has lived under: lowering a cap stops nothing that runs. */
      const caps = new Map<string, number>()
      let cap = firstCap

      async function run(process, parentID: string, steps, stop: Promise<unknown>) {
        const child = process.session("local/m", { parentID })
        let stopped = false
        const orStop = (work) => Promise.race([work, stop.then(() => (stopped ||= true))])
        caps.set(child.id, cap)
        await child.prompt()
        for (const { request, tool, nested } of steps) {
          const attempt = await orStop(child.request())
          if (stopped || process.dead) break
          running.set(child.id, process)
          expect(running.size).toBeLessThanOrEqual(Math.max(...caps.values()))
          await orStop(clock.sleep(request))
          running.delete(child.id)
          if (stopped) break
          attempt.end(true)
          if (nested) process.engine.launching(child.id, { waits: true })
          await (nested ? run(process, child.id, [{ request, tool }], stop) : orStop(clock.sleep(tool)))
          if (stopped) break
        }
        if (!process.dead) await child.end()
        caps.delete(child.id)
      }

      const work = jobs.map(async ({ at, process: index, steps, interruptAt }) => {
        const process = processes[index]
        await clock.sleep(at)
        const stop = Promise.race([process.death.promise, ...(interruptAt === null ? [] : [clock.sleep(interruptAt)])])
        if (!process.dead) await run(process, process.parent.id, steps, stop)
      })
      const changes = events.map(async (event) => {
        await clock.sleep(event.at)
        cap = event.cap
        for (const [id, highest] of caps) caps.set(id, Math.max(highest, cap))
        processes[2].project.settings.save("cap", cap)
        const victim = processes[event.crash ?? -1]
        if (!victim) return
        Object.assign(victim, { dead: true }).kill()
        victim.death.resolve()
      })
      await clock.run(Promise.all([...work, ...changes]), 600_000)
      await clock.advance(2000)
      processes[2].machine.store.refresh()
      processes[2].machine.admission.tick()
      expect([...(records.get("tickets") ?? [])]).toEqual([])
    },
  )
  await fc.assert(property, { seed: 11, numRuns: 200 })
}, 120_000)

test.each([
  [4096, "cloud/m"],
  [32_768, "local/m"],
])("when Ollama gives a stand-in a context of %i tokens, work moves to %s", async (context_length, expected) => {
  const { clock, pages, start } = world(MODELS)
  pages["http://local:8080/api/ps"] = { models: [{ model: "m:latest", context_length }] }
  const session = start({ fallback_models: "local/m, cloud/m" }).session("main/m")
  const server = (name: string) => clock.sleep(10).then(() => (name === "main/m" ? limited(600) : undefined))
  expect(await clock.run(session.turn(server))).toBe(expected)
})

test("with no cap, the counters show the sum of the limits of the servers in use", async () => {
  const { pages, start } = world([model("main/m"), model("local/m"), model("local2/m")])
  pages["http://local:8080/props"] = { total_slots: 1 }
  const { project, session } = start()
  const parent = session("main/m")
  await parent.prompt()
  for (const name of ["local/m", "local2/m"]) await session(name, { parentID: parent.id }).prompt()
  expect(snapshot(project).gate).toMatchObject({ active: 2, cap: 3 })
})

test("overflow whose time in line ends together fills a target's slots, and the rest goes to the next", async () => {
  const { clock, start } = world([...MODELS, model("second/m")])
  const options = { cap: 1, caps: { second: 2 }, reroute_model: ["second/m", "cloud/m"], reroute_after_ms: 5000 }
  const process = start(options)
  const parent = process.session("main/m")
  await parent.prompt()
  const subagents = [1, 2, 3, 4].map(() => process.session("local/m", { parentID: parent.id }))
  for (const each of subagents) await each.prompt()
  // The host has yet to switch any of them when the last is decided.
  const ask = ({ id }) => process.engine.request({ sessionID: id, model: parseRef("local/m"), compaction: false })
  const outcomes = await clock.run(Promise.all(subagents.map(ask)))
  expect(outcomes.map(({ model, to }) => nameOf(model ?? to))).toEqual(["local/m", "second/m", "second/m", "cloud/m"])
})
