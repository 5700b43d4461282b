import { expect, test } from "bun:test"
import { badKey, limited, model, offline, outage, overloaded, world } from "./world"

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000]
const MODELS = ["a/m", "b/m", "c/m"].map((name) => model(name))
const well = () => undefined
const onlyA = (failure) => (name: string) => (name === "a/m" ? failure : undefined)
const rejection = (message: string) => ({ status: 400, body: JSON.stringify({ error: { message } }) })
const badHistory = rejection("messages.3: tool_use ids must be unique")
const loading = { status: 503, body: '{"error":{"message":"Loading model","type":"unavailable_error"}}' }

function setup(options = {}) {
  const { clock, start } = world(MODELS, () => 0.5)
  const process = start({ fallback_models: ["b/m"], ...options })
  const s = process.session("a/m")
  /** A turn of steps that take `stepMs` each. Gives the model that answered each, and when each request left. */
  async function job(server, steps = 1, { stepMs = SECOND, on = s } = {}) {
    const [answers, requests] = [[], []]
    const timed = (name: string) => {
      requests.push(`${name} ${clock.uptime() / SECOND}`)
      return server(name, answers.length)
    }
    const work = async () => {
      await on.prompt()
      while (answers.length < steps) {
        answers.push(await on.step(timed))
        await clock.sleep(stepMs)
      }
      await on.end()
    }
    await clock.run(work(), 24 * HOUR)
    return { answers, requests, letters: answers.map((name) => name[0]).join("") }
  }
  const before = (ms: number, server) => (name: string) => (clock.uptime() < ms ? server(name) : undefined)
  const toasts = () => process.notices.map(({ message }) => message.split("\n")[0])
  return { clock, ...process, s, job, before, toasts }
}

test("a blip is tried again on the same model, and nobody hears of it", async () => {
  const { job, toasts } = setup()
  const failures = [outage]
  const { letters } = await job((_, step) => (step === 2 ? failures.pop() : undefined), 5)
  expect({ letters, toasts: toasts() }).toEqual({ letters: "aaaaa", toasts: [] })
})

test.each([
  ["may pass", outage, {}, ["a/m 0", "a/m 0.4", "a/m 1.9", "b/m 1.9"]],
  ["may pass, with little patience", outage, { patience_ms: 1000 }, ["a/m 0", "a/m 0.4", "b/m 0.4"]],
  ["may pass, with no patience", outage, { patience_ms: 0 }, ["a/m 0", "b/m 0"]],
  ["may pass, with much patience", outage, { patience_ms: "6h" }, ["a/m 0", "a/m 0.4", "a/m 1.9", "b/m 1.9"]],
  ["will not pass", badKey, {}, ["a/m 0", "b/m 0"]],
  ["is a stall", { observed: "stall", error: "Silent" }, {}, ["a/m 0", "b/m 0"]],
  ["matches the user's pattern", rejection("Gremlins"), { retry_on_patterns: ["gremlins"] }, ["a/m 0", "b/m 0"]],
  ["states a long wait", limited(11), {}, ["a/m 0", "b/m 0"]],
  ["states a short wait each time", limited(4), {}, ["a/m 0", "a/m 4", "a/m 8", "b/m 8"]],
])("a failure that %s", async (_, failure, options, requests) => {
  expect((await setup(options).job(onlyA(failure))).requests).toEqual(requests)
})

test("a failure that is slow to come is tried again once, and its probes take under a tenth of a long turn", async () => {
  const { clock, job } = setup()
  const { requests } = await job(
    (name) => (name === "a/m" ? clock.sleep(30 * SECOND).then(() => outage) : undefined),
    200,
    { stepMs: 10 * SECOND },
  )
  expect(requests.slice(0, 3)).toEqual(["a/m 0", "a/m 30.4", "b/m 60.4"])
  const probes = requests.filter((request) => request.startsWith("a")).length - 2
  expect((probes * 30 * SECOND) / clock.uptime()).toBeLessThan(0.1)
})

test("a short stated wait is sat out by every session", async () => {
  const { clock, job, before, session, s } = setup()
  const other = session("a/m")
  await other.prompt()
  await other.step(well)
  const waiting = s.turn(before(4 * SECOND, onlyA(limited(4))))
  await clock.advance(SECOND)
  expect({ other: await clock.run(other.step(well)), first: await waiting }).toEqual({ other: "a/m", first: "a/m" })
  expect({ seconds: clock.uptime() / SECOND, later: (await job(well)).letters }).toEqual({ seconds: 4, later: "a" })
})

test.each([
  [true, "bbbaaa"],
  ["prompt", "bbbbbb"],
  [false, "bbbbbb"],
])("with recover_original_model %p, a reset in mid-turn gives %s", async (recover_original_model, letters) => {
  const { job, before } = setup({ recover_original_model })
  expect((await job(before(30 * SECOND, onlyA(limited(30))), 6, { stepMs: 10 * SECOND })).letters).toBe(letters)
  expect((await job(well)).letters).toBe(recover_original_model ? "a" : "b")
})

test("a step that continues a cut reply does not return", async () => {
  const { clock, job } = setup({ fallback_models: ["b/m"] })
  const [onA, onB] = [[limited(11)], [{ observed: "unreachable", error: "The stream ended early" }]]
  const slowFailure = () => clock.sleep(20 * SECOND).then(() => onB.pop())
  const server = (name: string, step: number) => (name === "a/m" ? onA.pop() : step === 1 ? slowFailure() : undefined)
  expect((await job(server, 3)).letters).toBe("bba")
})

test.each([outage, overloaded])(
  "a model that fails a step after each return gets ever rarer tries, and few toasts",
  async (failure) => {
    const { job, toasts } = setup()
    let last = -2
    const { letters } = await job((name, step) => {
      if (name !== "a/m") return undefined
      if (step === last + 1) return failure
      last = step
    }, 200)
    const stretches = letters
      .split("a")
      .filter(Boolean)
      .map(({ length }) => length)
    expect(stretches.slice(0, 5)).toEqual([5, 10, 20, 40, 80])
    expect(toasts()).toEqual(["Switched to b/m", "Recovered to a/m", "Switched to b/m"])
  },
)

test.each([
  ["a bare 503", outage, ["a", "b"]],
  ["a stall", { observed: "stall", error: "Silent" }, ["a", "b"]],
  ["an overload", overloaded, ["b", "b"]],
  ["a refused connection", offline, ["b", "b"]],
])(
  "after one session and then a second have left a model for %s, a new one starts on %j",
  async (_, failure, starts) => {
    const { clock, session } = setup({ patience_ms: 0 })
    const [first, second, ...onlookers] = [1, 2, 3, 4].map(() => session("a/m"))
    const seen = []
    for (const [index, each] of [first, second].entries()) {
      await clock.run(each.turn(onlyA(failure)))
      await onlookers[index].prompt()
      seen.push(onlookers[index].state.model.providerID)
    }
    expect(seen).toEqual(starts)
  },
)

test("a conversation that every model fails ends about when the host's retries would, and disturbs no other", async () => {
  const { clock, session, s } = setup()
  let result: string
  void s
    .turn(() => outage)
    .then((message) => {
      result = message
    })
  const other = session("a/m")
  while (!result) {
    expect(await other.turn(well)).toBe("a/m")
    await clock.advance(SECOND)
  }
  expect(result).toMatch(/^No model can take this turn\.\na\/m: overloaded.*\nb\/m: overloaded/)
  expect(clock.uptime() / SECOND).toBeWithin(100, 115)
})

test.each([3, 30, 300])(
  "with no network for %i s, the chosen model goes on within 9 s, and nothing cools",
  async (seconds) => {
    const { job, before, machine, clock } = setup({ fallback_models: ["b/m", "c/m"] })
    const { letters } = await job(
      before(seconds * SECOND, () => offline),
      3,
      { stepMs: 0 },
    )
    expect({ letters, well: MODELS.map((each) => machine.cooldowns.isWell(each)) }).toEqual({
      letters: "aaa",
      well: [true, true, true],
    })
    expect(clock.uptime() / SECOND).toBeLessThanOrEqual(seconds + 9)
  },
)

test("when only the stand-in's connection comes back, the work goes there", async () => {
  const { job, clock } = setup()
  const { letters } = await job((name) => (name === "a/m" || clock.uptime() < MINUTE ? offline : undefined))
  expect(letters).toBe("b")
  expect(clock.uptime()).toBeLessThan(MINUTE + 25 * SECOND)
})

test("a budget that is spent returns at midnight", async () => {
  const { clock, engine, s, job } = setup({ daily_budget_usd: 1, max_wait_ms: "6h" })
  clock.jump(11 * HOUR + 55 * MINUTE)
  await s.turn(onlyA(badKey))
  engine.spent(s.id, "step", 2)
  expect((await job(onlyA(badKey), 1, { stepMs: 0 })).letters).toBe("b")
  expect(clock.uptime()).toBe(5 * MINUTE)
})

test.each([[{ patience_ms: "6h" }], [{ fallback_models: [], max_wait_ms: "6h" }]])(
  "with %j, a five-hour limit is slept out",
  async (options) => {
    const { job, clock } = setup(options)
    const left = () => 5 * 3600 - clock.uptime() / SECOND
    expect((await job(() => (left() > 0 ? limited(left()) : undefined), 1, { stepMs: 0 })).letters).toBe("a")
    expect(clock.uptime()).toBe(5 * HOUR)
  },
)

test.each([[[]], [["no/such"]]])(
  "with the chain %j, all but a stated reset is the host's, and cools nothing",
  async (fallback_models) => {
    const { job, machine } = setup({ fallback_models })
    for (const failure of [outage, overloaded, limited(), badKey])
      expect((await job(() => failure)).answers).toEqual(["left to the host: no fallback_models"])
    expect(machine.cooldowns.isWell(MODELS[0])).toBe(true)
    expect((await job(() => limited(3600))).answers).toEqual(["left to the host: no fallback_models"])
  },
)

test("with failover disabled, a stated reset is the host's too", async () => {
  expect((await setup({ enabled: false }).job(() => limited(5))).answers).toEqual(["left to the host: disabled"])
})

test.each([
  [40, "a"],
  [200, "b"],
])("a model that loads for %i s is answered by %s, and cools for nobody else", async (seconds, letters) => {
  const { job, before, session } = setup()
  expect((await job(before(seconds * SECOND, onlyA(loading)))).letters).toBe(letters)
  expect(await session("a/m").turn(well)).toBe("a/m")
})

test("a stand-in that rejects the history is passed over until the next prompt, and cools for nobody", async () => {
  const { job, s, session } = setup({ fallback_models: ["b/m", "c/m"] })
  const server = (name: string) => ({ "a/m": limited(600), "b/m": badHistory })[name]
  expect((await job(server, 3)).letters).toBe("ccc")
  expect(s.sent).toEqual(["a/m", "b/m", "c/m", "c/m", "c/m"])
  expect({ other: await session("a/m").turn(well), nextPrompt: await s.turn(well) }).toEqual({
    other: "b/m",
    nextPrompt: "b/m",
  })
})

test("a first request that the chosen model rejects is shown, a later one moves, and every rejection is listed", async () => {
  const { s } = setup()
  expect(await s.turn(() => badHistory)).toStartWith("left to the host: not retryable")
  await s.turn(well)
  expect(await s.turn(onlyA(badHistory))).toBe("b/m")
  expect((await s.turn((name) => rejection(`Invalid schema for ${name[0]}`))).split("\n")).toEqual([
    "No model can take this turn.",
    "a/m: request rejected (Invalid schema for a)",
    "b/m: request rejected (Invalid schema for b)",
  ])
})

test("stand-ins that fail slowly do not keep a step from the chosen model, once that is back", async () => {
  const { clock, job, before } = setup({ fallback_models: ["b/m", "c/m"] })
  const chosen = before(10 * SECOND, () => outage)
  const { requests } = await job((name) =>
    name === "a/m" ? chosen(name) : clock.sleep(30 * SECOND).then(() => outage),
  )
  expect(requests).toEqual(["a/m 0", "a/m 0.4", "a/m 1.9", "b/m 1.9", "a/m 31.9"])
})

test("a step does not fail for a bad key that only another session has met", async () => {
  const { job, session } = setup()
  await session("a/m").turn(() => badKey)
  const failures = [outage]
  expect((await job(() => failures.pop())).letters).toBe("a")
})

test("where each switch takes one of the agent's steps, a minute's outage of every model takes two", async () => {
  const { clock, engine, s, before } = setup()
  const request = engine.request.bind(engine)
  engine.request = (asked) => request({ ...asked, mayReturn: false })
  expect(await clock.run(s.turn(before(MINUTE, () => outage)))).toBe("a/m")
  expect(s.sent.map((name) => name[0]).join("")).toMatch(/^a+b+a+$/)
})
