import { expect, test } from "bun:test"
import { resetMachine } from "../../src/engine/reset"
import { DEFAULTS } from "../../src/options/schema"
import { report } from "../../src/views/report"
import { machineStatus } from "../../src/views/status"
import { badKey, limited, model, offline, world } from "./world"

const [SECOND, HOUR] = [1000, 3_600_000]
const MODELS = ["a/m", "b/m", "c/m", "local/m"].map((name) => model(name))

function setup(options = {}) {
  const { clock, start } = world(MODELS, () => 0.5)
  const [window, reader] = [start(options), start()]
  const began = clock.now()
  /** The report as another process sees it, in seconds since the start. */
  const rows = (since = 0) => {
    reader.machine.store.refresh()
    return report(reader.machine, began + since).rows.map(({ kind, model, reason, start, end, steps, usd, state }) => ({
      what: `${kind} ${model} ${reason} ${state}`,
      seconds: [start, end].map((time) => Math.round((time - began) / SECOND)),
      ...(kind === "stand-in" && { steps, usd }),
    }))
  }
  /** Steps that take ten seconds and cost a dollar each. */
  async function steps(session, count, server) {
    await session.prompt()
    for (let step = 0; step < count; step++) {
      await session.step(server)
      await clock.sleep(10 * SECOND)
      window.engine.spent(session.id, `${session.id} ${clock.now()}`, 1)
    }
  }
  return { clock, window, reader, began, rows, steps }
}

test("a time on a stand-in has its start, length, reason, steps and cost, and the chosen model's steps do not count", async () => {
  const { clock, window, rows, steps } = setup({ fallback_models: ["b/m"] })
  const session = window.session("a/m")
  const server = (name) => (name === "a/m" && clock.uptime() === 20 * SECOND ? limited(25) : undefined)
  await clock.run(steps(session, 8, server).then(session.end))
  expect(rows()).toEqual([{ what: "stand-in b/m rate_limit over", seconds: [20, 50], steps: 3, usd: 3 }])
})

test("a stand-in that fails too is not listed, and a cost that is told after the turn is counted once", async () => {
  const { clock, window, reader, began, rows, steps } = setup({ fallback_models: ["b/m", "c/m"] })
  const session = window.session("a/m")
  await clock.run(steps(session, 1, (name) => (name === "c/m" ? undefined : badKey)).then(session.end))
  for (const _ of [1, 2]) window.engine.spent(session.id, "late", 0.5)
  expect(rows()).toEqual([{ what: "stand-in c/m auth over", seconds: [0, 10], steps: 1, usd: 1.5 }])
  expect(report(reader.machine, began).standIns).toEqual([{ model: "c/m", count: 1, ms: 10_000, steps: 1, usd: 1.5 }])
})

test("a wait shows while it lasts, however long ago it began, and then with its real length", async () => {
  const { clock, window, rows } = setup()
  const session = window.session("a/m")
  const turn = session.turn(() => (clock.uptime() === 0 ? limited(600) : undefined))
  await clock.advance(300 * SECOND)
  expect(rows(290 * SECOND)).toEqual([{ what: "wait a/m rate_limit ongoing", seconds: [0, 300] }])
  await clock.run(turn)
  expect(rows()).toEqual([{ what: "wait a/m rate_limit over", seconds: [0, 600] }])
  expect(rows(HOUR)).toEqual([])
})

test("the tries of one step are one wait, and a moment's pause is none", async () => {
  const { clock, window, rows } = setup({ fallback_models: ["b/m"] })
  await clock.run(window.session("a/m").turn(() => (clock.uptime() === 0 ? limited(1) : undefined)))
  expect(rows()).toEqual([])
  await clock.run(window.session("a/m").turn(() => (clock.uptime() < 40 * SECOND ? offline : undefined)))
  expect(rows()).toEqual([
    { what: expect.stringMatching(/^wait .* unreachable over$/), seconds: [1, Math.round(clock.uptime() / SECOND)] },
  ])
})

test("a wait is not counted as time on the stand-in", async () => {
  const { clock, window, rows, steps } = setup({ fallback_models: ["b/m"] })
  const session = window.session("a/m")
  const server = (name) => (name === "a/m" ? limited(3600) : clock.uptime() === 20 * SECOND ? limited(100) : undefined)
  await clock.run(steps(session, 3, server).then(session.end))
  expect(rows()).toEqual([
    { what: "stand-in b/m rate_limit over", seconds: [0, 20], steps: 2, usd: 2 },
    { what: "wait b/m rate_limit over", seconds: [20, 120] },
    { what: "stand-in b/m rate_limit over", seconds: [120, 130], steps: 1, usd: 1 },
  ])
})

test("a reset from another process ends a wait, and touches only what it names", async () => {
  const { clock, window, reader } = setup()
  const turns = ["a/m", "b/m"].map((name) =>
    window.session(name).turn(() => (clock.uptime() ? undefined : limited(600))),
  )
  await clock.advance(10 * SECOND)
  expect(resetMachine(reader.machine, "a/m").lifted).toEqual(["a/m"])
  await clock.run(turns[0])
  expect(clock.uptime()).toBeLessThanOrEqual(11 * SECOND)
  expect(machineStatus(reader.machine, DEFAULTS).cooling).toMatchObject([{ name: "b/m", kind: "rate_limit" }])
})

test("what a killed process was doing ends where it was last seen", async () => {
  const { clock, window, rows, steps } = setup({ fallback_models: ["b/m"] })
  await clock.run(steps(window.session("a/m"), 3, (name) => (name === "a/m" ? badKey : undefined)))
  window.kill()
  await clock.advance(HOUR)
  expect(rows()).toEqual([{ what: "stand-in b/m auth cut short", seconds: [0, 20], steps: 2, usd: 3 }])
})

test("a time in line and a turn that was ended are listed", async () => {
  const { clock, window, rows } = setup({ cap: 1, fallback_models: ["b/m"] })
  const parent = window.session("a/m")
  const children = [1, 2].map(() => window.session("local/m", { parentID: parent.id }))
  const slow = () => clock.sleep(30 * SECOND)
  await clock.run(Promise.all(children.map((child) => child.turn(slow))))
  await clock.run(parent.turn(() => limited(86_400)))
  expect(rows()).toEqual([
    { what: "line local/m full over", seconds: [0, 30] },
    { what: "stop a/m undefined over", seconds: [60, 60] },
  ])
})
