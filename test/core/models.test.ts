import { expect, mock, test } from "bun:test"
import { nameOf } from "../../src/options/ref"
import { SETTLE_MS } from "../../src/routing/inventory"
import { badKey, limited, model, world } from "./world"

const MINUTE = 60_000
const MODELS = ["a/m", "b/m", "c/m"].map((name) => model(name))

function setup(options = {}, models = MODELS) {
  const { clock, start } = world(models)
  const process = start({ fallback_models: ["b/m", "c/m"], ...options })
  /** One request. Gives a way to see what has become of it. */
  function ask({ id, state }) {
    let outcome = "held"
    void process.router.request({ sessionID: id, model: state.model, compaction: false }).then(({ type }) => {
      outcome = type
    })
    return (ms = 0) => clock.advance(ms).then(() => outcome)
  }
  async function change(models) {
    process.host.models = async () => models
    await process.project.modelsChanged(clock.now())
  }
  return { clock, ...process, ask, change, s: process.session("a/m") }
}

test("models are read again after a change, but not after late word of an earlier one", async () => {
  const { clock, project, host } = setup()
  let reads = 0
  host.models = async () => MODELS.slice(0, ++reads)
  const readsAfter = async (changeAt: number) => {
    await project.modelsChanged(changeAt)
    await project.ready()
    return project.catalog.models.length
  }
  await project.ready()
  const readAt = clock.now()
  await clock.advance(10)
  expect([await readsAfter(readAt - 1), await readsAfter(readAt)]).toEqual([1, 2])
  clock.jump(-MINUTE)
  expect(await readsAfter(clock.now())).toBe(3)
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
  const { clock, project, host } = setup()
  await project.ready()
  const reloaded = { ...host, models: async () => undefined }
  project.configure(reloaded, { fallback_models: ["new/m", "gone/m"] })
  await project.ready()
  expect([project.catalog.models, project.problems]).toEqual([MODELS, []])
  reloaded.models = async () => [{ ...MODELS[0], providerID: "new", id: "m" }]
  await clock.run(project.ready())
  expect(project.problems).toEqual([expect.stringContaining('got "gone/m"')])
})

test("a request is judged by a list that has its model, while a prompt's model may be gone", async () => {
  const { s, clock, change } = setup()
  await s.prompt()
  await change(MODELS.slice(1))
  expect(await clock.run(s.step(() => undefined))).toBe("a/m")
  await s.end()
  expect(await s.turn(() => undefined)).toBe("b/m")
})

test.each([
  ["reaches this plugin", undefined],
  ["is over", MODELS],
])("a prompt that meets a half-made list stays on its model, once the reload %s", async (_, next) => {
  const { s, clock, host, project, change, notices } = setup()
  await project.ready()
  await change(MODELS.slice(1))
  const turn = s.turn(() => undefined)
  await clock.advance(SETTLE_MS - 1)
  host.models = async () => next
  expect([await clock.run(turn), notices]).toEqual(["a/m", []])
})

test("a half-made list that a prompt has read costs a queued subagent nothing", async () => {
  const { s, clock, session, ask, change } = setup({ caps: { a: 1 } })
  const [first, second] = [1, 2].map(() => session("a/m", { parentID: s.id }))
  for (const each of [s, first, second]) await each.prompt()
  await first.request()
  const outcomeAfter = ask(second)
  await outcomeAfter()
  for (const half of [MODELS.slice(2), []]) {
    await change(half)
    await clock.run(session("a/m").prompt())
  }
  expect(await outcomeAfter()).toBe("held")
  await first.end()
  expect(await outcomeAfter()).toBe("flight")
})

test("a burst of changes during a turn is looked into once", async () => {
  const { s, clock, host, project } = setup()
  await s.prompt()
  await s.request()
  const at = clock.now()
  await clock.advance(1)
  host.models = mock(async () => MODELS)
  await Promise.all([at, at, at].map((time) => project.modelsChanged(time)))
  expect(host.models).toHaveBeenCalledTimes(1)
})

test("a request that waits goes back to the host when the models change, and no other word disturbs it", async () => {
  const { s, ask, change, router, project } = setup({ fallback_models: ["a/m"] })
  await s.prompt()
  ;(await s.request()).fail(limited(600))
  router.failed(s.id, {})
  const outcomeAfter = ask(s)
  await outcomeAfter()
  await change(structuredClone(MODELS))
  expect(await outcomeAfter(MINUTE)).toBe("held")
  // A half-made list, by which the turn would have to give up.
  await change([])
  expect([await outcomeAfter(), project.catalog.models]).toEqual(["wait", MODELS])
  await change(MODELS)
  expect(await ask(s)(MINUTE)).toBe("held")
})

test("a turn gives up after one more look, should the models stay unread after a reload", async () => {
  const { s, project, host } = setup()
  const result = await s.turn(() => {
    if (s.sent.length === 3) project.configure({ ...host, models: async () => undefined }, project.options)
    return badKey
  })
  expect([result, s.sent]).toEqual([expect.stringContaining("No model can take this turn"), ["a/m", "b/m", "c/m"]])
})

test.each([
  ["a login, briefly", { login: "1" }, { login: "1" }, MINUTE, "flight"],
  ["a login, for long enough to run out", { login: "1" }, { login: "1" }, 5 * MINUTE, "wait"],
  ["a login that the user has left", { login: "1" }, { login: "2" }, 0, "wait"],
  ["a key, for long and through another change", { apiKey: "1" }, { apiKey: "1", context: 9 }, 5 * MINUTE, "flight"],
])("a subagent that has queued with %s", async (_, before, after, ms, outcome) => {
  const { s, session, ask, change, project, machine } = setup({ caps: { a: 1 } }, [model("a/m", before)])
  const [first, second] = [1, 2].map(() => session("a/m", { parentID: s.id }))
  for (const each of [s, first, second]) await each.prompt()
  await first.request()
  const outcomeAfter = ask(second)
  expect(await outcomeAfter(ms)).toBe("held")
  await change([model("a/m", after)])
  await project.ready()
  await first.end()
  expect([await outcomeAfter(), machine.slots.ticket(second.id)?.state]).toEqual([outcome, "busy"])
  expect(await ask(second)()).toBe("flight")
})

test.each([
  ["its stand-in", ["a/m", "c/m"], "move", "c/m"],
  ["its own model", ["b/m", "c/m"], "move", "b/m"],
  ["every other model", ["a/m"], "wait", "a/m"],
])("a request that fails after the host has lost %s is left on one that it has", async (_, left, type, placed) => {
  const { s, clock, change, router } = setup()
  await s.prompt()
  const flight = await s.request()
  await change(left.map((name) => model(name)))
  const decision = await clock.run(router.follow(s.id, flight.fail(limited(600)), s.place))
  expect([decision.type, nameOf(decision.to), nameOf(s.state.model)]).toEqual([type, placed, placed])
})

test("a request that waits for a model which is then lost tells of the one that it waits for next", async () => {
  const { s, clock, change, router } = setup({ fallback_models: ["b/m"] })
  await s.prompt()
  for (const seconds of [600, 60]) await router.follow(s.id, (await s.request()).fail(limited(seconds)), s.place)
  const held = router.request({ sessionID: s.id, model: s.state.model, compaction: false })
  await clock.advance(1)
  await change([model("a/m")])
  await clock.run(router.follow(s.id, await held, s.place))
  expect([nameOf(s.state.model), router.failed(s.id, {})]).toMatchObject([
    "a/m",
    { type: "wait", to: { providerID: "a" } },
  ])
})

test("a turn whose models are lost is not left on one that it may not use", async () => {
  const [own, standIn, cloud] = ["local-a/m", "local-b/m", "c/m"].map((name) => model(name))
  const options = { fallback_models: ["local-b/m", "c/m"], local_only: true, local_providers: ["local-a", "local-b"] }
  const { clock, change, router, session } = setup(options, [own, standIn, cloud])
  const s = session("local-a/m")
  await s.prompt()
  const flight = await s.request()
  await change([cloud])
  await clock.run(router.follow(s.id, flight.fail(limited(600)), s.place))
  expect(nameOf(s.state.model)).toBe("local-b/m")
})

test("an edit does not call back a subagent that spills over with failover off", async () => {
  const { s, session, router, clock } = setup({ enabled: false, caps: { a: 1 } })
  const [first, second] = [1, 2].map(() => session("a/m", { parentID: s.id }))
  for (const each of [s, first, second]) await each.prompt()
  await first.request()
  const queued = router.request({ sessionID: second.id, model: second.state.model, compaction: false })
  await clock.advance(1)
  router.project.configure(router.project.host, { enabled: false, caps: { a: 1 }, reroute_model: "c/m" })
  await router.follow(second.id, await clock.run(queued), second.place)
  expect(nameOf(second.state.model)).toBe("c/m")
})
