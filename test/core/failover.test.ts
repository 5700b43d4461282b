import { expect, test } from "bun:test"
import fc from "fast-check"
import { control } from "../../src/hosts/tool"
import { candidatesOf, chainView } from "../../src/views/chain"
import { snapshot } from "../../src/views/snapshot"
import { settle } from "./clock"
import { badKey, limited, model, offline, outage, overloaded, world } from "./world"

const MINUTE = 60_000
const MODELS = ["a/m", "a/sibling", "b/m", "c/m", "local/m"].map((name) => model(name))
const failing = (failures) => (name: string) => failures[name]
const well = () => undefined
/** These tests are about what follows a move, so a failure that may pass is not tried again. */
const AT_ONCE = { patience_ms: 0 }

function setup(options = {}, models = MODELS) {
  const { clock, start, records } = world(models, () => 0.5)
  const process = start({ fallback_models: ["b/m", "c/m"], ...AT_ONCE, ...options })
  return { clock, start, records, ...process, s: process.session("a/m") }
}

/** The minutes at which `a/m` is asked, when a prompt comes every minute. */
async function probes(failure, minutes: number, options = {}) {
  const { clock, s } = setup(options)
  const asked: number[] = []
  for (let minute = 0; minute <= minutes; minute++) {
    await s.turn((name) => (name === "a/m" && asked.push(minute) ? failure : undefined))
    await clock.advance(MINUTE)
  }
  return asked
}

test("cooldowns double with each failed probe, up to 5 minutes for what may pass and 30 for what will not", async () => {
  expect(await probes(overloaded, 22)).toEqual([0, 1, 2, 3, 4, 6, 9, 14, 19])
  expect(await probes(badKey, 95)).toEqual([0, 1, 3, 7, 15, 31, 61, 91])
})

test("cooldown_ms is the first cooldown, and is kept to", async () => {
  expect(await probes(overloaded, 12, { cooldown_ms: 2 * MINUTE })).toEqual([0, 2, 6, 11])
  expect(await probes(outage, 21, { cooldown_ms: 10 * MINUTE })).toEqual([0, 10, 20])
})

test("a stated wait is used as given, but probed every 30 minutes, or every cooldown_ms if longer", async () => {
  expect(await probes(limited(180), 7)).toEqual([0, 3, 6])
  expect(await probes(limited(5 * 3600), 65)).toEqual([0, 30, 60])
  expect(await probes(limited(5 * 3600), 95, { cooldown_ms: 45 * MINUTE })).toEqual([0, 45, 90])
})

test("a short stated wait that never lifts the limit is asked about ever less often", async () => {
  const daily = { ...limited(10), body: '{"error":{"message":"Daily quota exceeded: requests per day"}}' }
  expect(await probes(daily, 20)).toEqual([0, 1, 2, 3, 4, 6, 9, 14, 19])
})

test.each([
  ["a guessed cooldown", overloaded, "a/m"],
  ["no stated one", limited(120), "b/m"],
])("requests that are out together are one failure, and an answer among them clears %s", async (_, failure, next) => {
  const { clock, session, s } = setup()
  const sessions = [s, session("a/m"), session("a/m")]
  for (const each of sessions) await each.prompt()
  const [first, second, third] = await Promise.all(sessions.map((each) => each.request()))
  first.fail(failure)
  second.fail(failure)
  expect(await session("a/m").turn(well)).toBe("b/m")
  third.end(true)
  expect(await session("a/m").turn(well)).toBe(next)
  await clock.advance(2 * MINUTE)
  expect(await session("a/m").turn(well)).toBe("a/m")
})

test("a bad key benches its provider, and an outage only its model", async () => {
  for (const [failure, next] of [
    [badKey, "b/m"],
    [outage, "a/sibling"],
  ]) {
    const { s } = setup({ fallback_models: ["a/sibling", "b/m"] })
    expect(await s.turn(failing({ "a/m": failure }))).toBe(next)
    expect(s.sent).toHaveLength(2)
  }
})

test("a probe whose process dies passes to the next request", async () => {
  const { clock, start, s, kill } = setup()
  await s.turn(failing({ "a/m": overloaded }))
  await clock.advance(MINUTE)
  await s.prompt()
  await s.request()
  const other = start({ fallback_models: ["b/m"], ...AT_ONCE })
  expect(await other.session("a/m").turn(well)).toBe("b/m")
  kill()
  expect(await other.session("a/m").turn(well)).toBe("a/m")
})

test("a probe's first content wakes those who wait, in any process", async () => {
  const { clock, start, s } = setup({ fallback_models: ["b/m"] })
  let failures = { "a/m": limited(600), "b/m": limited(700) }
  const waiting = s.turn((name) => failures[name])
  await clock.advance(MINUTE)
  failures = {}
  await start({ fallback_models: ["b/m"], ...AT_ONCE })
    .session("a/m")
    .turn(well)
  expect(await clock.run(waiting, 1000)).toBe("a/m")
  expect(clock.timers).toBe(0)
})

test("waiting is judged by the stated reset, stops at max_wait_ms in total, and skips what never heals", async () => {
  const spent = async (failures, options = {}) => {
    const { clock, s } = setup({ fallback_models: ["b/m"], ...options })
    expect(await clock.run(s.turn(failing(failures)), 3 * 3_600_000)).toStartWith("No model can take this turn.")
    return { seconds: clock.uptime() / 1000, requests: s.sent.length }
  }
  expect(await spent({ "a/m": limited(7200), "b/m": badKey }, { max_wait_ms: 60 * MINUTE })).toEqual({
    seconds: 0,
    requests: 2,
  })
  expect(await spent({ "a/m": limited(40), "b/m": badKey }, { max_wait_ms: 100_000 })).toEqual({
    seconds: 80,
    requests: 4,
  })
  expect(await spent({ "a/m": badKey, "b/m": badKey })).toEqual({ seconds: 0, requests: 2 })
  expect(await spent({ "a/m": outage, "b/m": outage }, { max_wait_ms: 0, cooldown_ms: 0 })).toEqual({
    seconds: 0,
    requests: 2,
  })
})

test("a clock that is set back does not lengthen a cooldown or a wait", async () => {
  const { clock, s } = setup({ fallback_models: ["b/m"] })
  let failures = { "a/m": limited(60), "b/m": limited(60) }
  const waiting = s.turn((name) => failures[name])
  await settle()
  failures = {}
  clock.jump(-24 * 3_600_000)
  expect(await clock.run(waiting, 2000)).toBe("a/m")
})

test("backoff doubles with equal jitter, up to its limit", async () => {
  const { clock, s } = setup({ backoff_ms: 1000, backoff_max_ms: 3000, fallback_models: ["b/m", "c/m", "local/m"] })
  const times: number[] = []
  await clock.run(s.turn((name) => (times.push(clock.uptime()) && name !== "local/m" ? outage : undefined)))
  expect(times).toEqual([0, 750, 2250, 4500])
})

test("attempts count within their window; probes and skips do not, and a pick clears them", async () => {
  for (const [attempts_window_ms, later] of [
    [10 * MINUTE, "b/m"],
    [0, "left to the host: max_attempts reached"],
  ]) {
    const { clock, s } = setup({ max_attempts: 1, attempts_window_ms })
    const freshFailure = async () => {
      await clock.advance(4 * MINUTE)
      expect(await s.turn(well)).toBe("a/m")
      return s.turn(failing({ "a/m": outage }))
    }
    await s.turn(failing({ "a/m": outage }))
    await clock.advance(MINUTE)
    expect(await s.turn(failing({ "a/m": outage }))).toBe("b/m")
    expect(await freshFailure()).toBe("left to the host: max_attempts reached")
    await clock.advance(2 * MINUTE)
    expect(await freshFailure()).toBe(later)
    expect(await s.turn(failing({ "a/sibling": outage }), "a/sibling")).toBe("b/m")
  }
})

test("a variant is kept where the target has it, unless the chain names one", async () => {
  const models = [
    model("a/m", { variants: ["high"] }),
    model("b/m"),
    model("c/m", { variants: ["low", "high"] }),
    model("d/M", { variants: ["low", "high"] }),
  ]
  const { session } = setup({ fallback_models: ["b/m", "c/m", "D/m#LOW"] }, models)
  const s = session("a/m#high")
  await s.turn((name) => (name === "d/M" ? undefined : outage))
  expect(s.sent).toEqual(["a/m#high", "b/m", "c/m#high", "d/M#low"])
  expect(s.state.model).toEqual({ providerID: "a", id: "m", variant: "high" })
})

test("a stand-in must hold an estimate of the history, and read its files", async () => {
  const models = [
    model("a/m", { inputs: ["pdf"] }),
    model("b/m", { context: 8000, inputs: ["pdf"] }),
    model("c/m"),
    model("d/m", { inputs: ["pdf"] }),
  ]
  const { s } = setup({ fallback_models: ["b/m", "c/m", "d/m"] }, models)
  await s.prompt()
  const history = [{ text: "word ".repeat(6000) }, { mime: "application/pdf", url: "x".repeat(1e6) }]
  expect(await s.step(failing({ "a/m": outage }), history)).toBe("d/m")
})

test("a picture that the chosen model never got rules no stand-in out", async () => {
  const { s } = setup({ fallback_models: ["b/m"] }, [model("a/m"), model("b/m")])
  await s.prompt()
  expect(await s.step(failing({ "a/m": outage }), [{ mime: "image/png" }])).toBe("b/m")
})

test("a prompt tries the cooling chosen model when its only stand-in does not fit", async () => {
  const { clock, s } = setup({ fallback_models: ["b/m"] }, [model("a/m"), model("b/m", { tools: false })])
  let failure = limited(600)
  const waiting = s.turn(() => failure)
  await clock.advance(MINUTE)
  failure = undefined
  await s.prompt()
  expect(await clock.run(waiting, 100)).toBe("a/m")
})

test("a continued subagent that is handed its parent's stand-in keeps its chosen model", async () => {
  const { clock, session, s } = setup()
  await s.prompt()
  const child = session("a/m", { parentID: s.id, inherits: true })
  await child.turn(well)
  await s.step(failing({ "a/m": overloaded }))
  expect(await child.turn(well, "b/m")).toBe("b/m")
  await clock.advance(MINUTE)
  expect(await child.turn(well)).toBe("a/m")
})

test("a probe whose response no adapter can see clears the cooldown unless it fails", async () => {
  const { clock, engine, machine, s } = setup()
  await s.turn(failing({ "a/m": overloaded }))
  await clock.advance(MINUTE)
  await s.prompt()
  await engine.request({ sessionID: s.id, model: s.state.model, compaction: false })
  expect(machine.cooldowns.isWell(MODELS[0])).toBe(false)
  await s.end()
  expect(machine.cooldowns.isWell(MODELS[0])).toBe(true)
})

test("patience is per step", async () => {
  const { clock, s } = setup({ patience_ms: 1000 })
  await s.prompt()
  for (const _ of [1, 2]) {
    const failures = [limited(1)]
    expect(await clock.run(s.step(() => failures.pop()))).toBe("a/m")
  }
  expect(clock.uptime()).toBe(2000)
})

test("a turn that cannot be moved is left to the host, with nothing announced", async () => {
  const { engine, notices, s } = setup()
  await s.prompt()
  const decision = (await s.request()).fail(outage)
  expect((await engine.applyDecision(s.id, decision, () => Promise.reject(new Error("refused")))).type).toBe("stay")
  expect(await s.step(well)).toBe("a/m")
  expect(notices).toEqual([])
})

test("a failed probe is no news, and a return is told once for all sessions", async () => {
  const { clock, session, notices, s } = setup()
  for (const each of [s, session("a/m"), s]) {
    await each.turn(failing({ "a/m": limited(30) }))
    await clock.advance(MINUTE)
  }
  for (const each of [s, session("a/m")]) await each.turn(well)
  expect(notices.map(({ message }) => message.split("\n")[0])).toEqual(["Switched to b/m", "Recovered to a/m"])
})

test("the budget is the machine's, for one day, and spares free models", async () => {
  const { clock, engine, s } = setup({ daily_budget_usd: 1, fallback_models: ["b/m", "local/m"] })
  const down = failing({ "a/m": badKey })
  expect(await s.turn(down)).toBe("b/m")
  for (const _ of [1, 2]) engine.spent(s.id, "the same step", 0.6)
  expect(await s.turn(down)).toBe("b/m")
  engine.spent(s.id, "another step", 0.6)
  expect(await s.turn(down)).toBe("local/m")
  clock.jump(24 * 3_600_000)
  expect(await s.turn(down)).toBe("b/m")
})

test("a saved chain applies only where the option is the one it replaced", async () => {
  const { start, project } = setup()
  project.settings.save("fallback_models", ["local/m"])
  project.settings.save("cap", "5")
  const optionsOf = (options) => snapshot(start(options).project).settings
  expect(optionsOf({ fallback_models: "b/m, c/m" })).toMatchObject({ fallback_models: ["local/m"], cap: 5 })
  expect(optionsOf({ fallback_models: "c/m", cap: 1 })).toMatchObject({ fallback_models: ["c/m"], cap: 5 })
  project.settings.save("cap", null)
  expect(project.options.cap).toBeUndefined()
})

test("a misspelt model is reported once, with its nearest match, and only it is dropped", async () => {
  const { lines, s } = setup({ fallback_models: ["a/sibbling", "b/m"] })
  for (const _ of [1, 2]) expect(await s.turn(failing({ "a/m": outage }))).toBe("b/m")
  expect(lines).toEqual([
    '[spillover] fallback_models: expected a model that OpenCode has, got "a/sibbling". Did you mean "a/sibling"?',
  ])
})

test("the tool names what it does not know", async () => {
  const { engine, s } = setup()
  expect(await control(engine, s.id, "stop")).toBe("Unknown action: stop. Use enable, disable, status, or reset.")
})

test("no turn loops, or sends work before a stated reset or to an unnamed or forbidden model", async () => {
  const names = MODELS.map(({ providerID, id }) => `${providerID}/${id}`)
  const tooLarge = { status: 413, body: "Request too large on tokens per minute (TPM): Limit 6000, Requested 9000" }
  const failure = fc.constantFrom(
    undefined,
    outage,
    offline,
    badKey,
    limited(1),
    limited(45),
    limited(9000),
    tooLarge,
    {
      status: 400,
    },
  )
  const options = fc.record({
    fallback_models: fc.shuffledSubarray([...names, "x/missing"], { minLength: 1 }),
    unavailable_models: fc.subarray(names, { maxLength: 2 }),
    local_only: fc.boolean(),
    cooldown_ms: fc.constantFrom(0, 5000),
    max_attempts: fc.integer({ min: 0, max: 5 }),
    max_wait_ms: fc.constantFrom(0, 20_000),
    recover_original_model: fc.constantFrom(true, false, "prompt"),
  })
  const turn = fc.record({
    session: fc.nat(1),
    pause: fc.constantFrom(0, 3000, MINUTE),
    failures: fc.array(failure, { minLength: 1, maxLength: 7 }),
  })
  const property = fc.asyncProperty(options, fc.array(turn, { maxLength: 6 }), async (options, turns) => {
    const { clock, start } = world(MODELS, () => 0.5)
    const sessions = [0, 1].map(() => start(options).session("a/m"))
    const chain = ["a/m", ...options.fallback_models]
    const allowed = (name) =>
      !options.unavailable_models.includes(name) && (name === "a/m" || !options.local_only || name === "local/m")
    const coolUntil = {}
    for (const { session, pause, failures } of turns) {
      let sent = 0
      const server = (name: string) => {
        expect([name, chain.includes(name) && allowed(name)]).toEqual([name, true])
        // The one exception: a prompt tries the chosen model rather than wait.
        if (sent > 0 || name !== "a/m") expect(clock.now()).toBeGreaterThanOrEqual(coolUntil[name] ?? 0)
        const met = failures[sent++ % failures.length]
        const stated = Number(met?.headers?.["retry-after"] ?? 0) * 1000
        if (!met) delete coolUntil[name]
        else if (stated && options.fallback_models.some((other) => other !== "x/missing"))
          coolUntil[name] = clock.now() + Math.min(stated, 30 * MINUTE)
        expect(sent).toBeLessThan(120)
        return met
      }
      const started = clock.uptime()
      await clock.run(sessions[session].turn(server))
      expect(clock.uptime() - started).toBeLessThanOrEqual(Math.max(options.max_wait_ms, 10_000) + 10_000)
      expect(sessions[session].state.model).toEqual({ providerID: "a", id: "m" })
      await clock.advance(pause)
    }
  })
  await fc.assert(property, { seed: 3, numRuns: 300 })
}, 60_000)

test("with recovery off and then failover disabled, the views name the model that the next prompt goes to", async () => {
  const { engine, project, s } = setup({ recover_original_model: false })
  await s.turn(failing({ "a/m": limited(600) }))
  await engine.control(s.id, "disable")
  const { rows } = chainView(await candidatesOf(project, { sessionID: s.id }))
  const shown = {
    inUse: rows.find(({ state }) => state === "in use")?.model,
    standIn: snapshot(project).sessions[s.id]?.standIn,
  }
  expect(shown).toEqual({ inUse: { providerID: "a", id: "m" }, standIn: undefined })
  expect(await s.turn(well)).toBe("a/m")
})

test("a configured header's value is hidden in an error that repeats it", async () => {
  const { s } = setup({ fallback_models: ["a/m"] }, [model("a/m", { headers: ["plain words as a secret"] })])
  const message = await s.turn(() => ({ status: 401, body: "Invalid API key: plain words as a secret" }))
  expect(message).toContain("Invalid API key: [redacted]")
})
