import { expect, test } from "bun:test"
import { nameOf } from "../../src/options/ref"
import { badKey, limited, model, world } from "./world"

const MINUTE = 60_000
const MODELS = ["a/m", "b/m", "c/m"].map((name) => model(name))

function setup(options = {}, models = MODELS) {
  const { clock, start } = world(models)
  const process = start({ fallback_models: ["b/m", "c/m"], ...options })
  /** One request. Gives a way to see what has become of it. */
  function ask({ id, state }, more = {}) {
    let outcome = "held"
    void process.engine.request({ sessionID: id, model: state.model, compaction: false, ...more }).then(({ type }) => {
      outcome = type
    })
    return (ms = 0) => clock.advance(ms).then(() => outcome)
  }
  function change(models) {
    process.host.models = async () => models
    process.engine.modelsChanged()
  }
  return { clock, ...process, ask, change, s: process.session("a/m") }
}

test("models are read once, and again after a change", async () => {
  const { engine, project, host } = setup()
  let reads = 0
  host.models = async () => MODELS.slice(0, ++reads)
  for (const _ of [1, 2]) await project.ready()
  expect(reads).toBe(1)
  engine.modelsChanged()
  await project.ready()
  expect(project.catalog.models).toHaveLength(2)
})

test("an empty list of models is read again for a model that is expected", async () => {
  const { project, host } = setup()
  host.models = async () => []
  await project.ready()
  host.models = async () => MODELS
  await project.ready(MODELS[0])
  expect(project.catalog.models).toEqual(MODELS)
})

test("after a reload the old models serve until the new ones are whole, and no name is judged by them", async () => {
  const { engine, project, host } = setup()
  await project.ready()
  const reloaded = { ...host, models: async () => undefined }
  engine.configure(reloaded, { fallback_models: ["new/m", "gone/m"] })
  await project.ready()
  expect({ models: project.catalog.models, problems: project.problems }).toEqual({ models: MODELS, problems: [] })
  reloaded.models = async () => [{ ...MODELS[0], providerID: "new", id: "m" }]
  await project.ready()
  expect(project.problems).toEqual([expect.stringContaining('got "gone/m"')])
})

test("a request for a model that the list lacks is left to the host, while a prompt moves", async () => {
  const { s, ask, change } = setup()
  await s.prompt()
  change(MODELS.slice(1))
  expect(await ask(s)()).toBe("stay")
  await s.end()
  expect(await s.turn(() => undefined)).toBe("b/m")
})

test("a request that waits is prepared again when the models change, on the chosen model", async () => {
  const { s, clock, change, engine } = setup({ fallback_models: ["b/m"] })
  await s.prompt()
  for (const seconds of [600, 60])
    await engine.applyDecision(s.id, (await s.request()).fail(limited(seconds)), s.switchModel)
  const held = engine.request({ sessionID: s.id, model: s.state.model, compaction: false })
  await clock.advance(1)
  change([model("a/m")])
  const { type } = await engine.applyDecision(s.id, await held, s.switchModel)
  expect({ type, placed: nameOf(s.state.model) }).toEqual({ type: "wait", placed: "a/m" })
})

test("a failure that comes after a change of models is judged by the new ones", async () => {
  const { s, change } = setup()
  const answeredBy = await s.turn((name) => {
    if (name !== "a/m") return undefined
    change([MODELS[0], MODELS[2]])
    return badKey
  })
  expect({ answeredBy, sent: s.sent }).toEqual({ answeredBy: "c/m", sent: ["a/m", "c/m"] })
})

test("a turn gives up after one more look, should the models stay unread after a reload", async () => {
  const { s, engine, project, host } = setup()
  const result = await s.turn(() => {
    if (s.sent.length === 3) engine.configure({ ...host, models: async () => undefined }, project.options)
    return badKey
  })
  expect(result).toStartWith("No model can take this turn")
  expect(s.sent).toEqual(["a/m", "b/m", "c/m", "a/m"])
})

test.each([
  [MINUTE, "attempt"],
  [5 * MINUTE, "wait"],
])("a request that is good for four minutes, and has queued for %i ms, gives %s", async (ms, outcome) => {
  const { s, clock, session, ask } = setup({ caps: { a: 1 } })
  const [first, second, third] = [1, 2, 3].map(() => session("a/m", { parentID: s.id }))
  for (const each of [s, first, second, third]) await each.prompt()
  await first.request()
  const outcomeAfter = ask(second, { expiresAt: clock.now() + 4 * MINUTE })
  await outcomeAfter()
  const behind = ask(third)
  expect(await outcomeAfter(ms)).toBe("held")
  await first.end()
  expect({ second: await outcomeAfter(), third: await behind() }).toEqual({ second: outcome, third: "held" })
})
