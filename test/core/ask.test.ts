import { expect, test } from "bun:test"
import { parseRef } from "../../src/options/ref"
import { snapshot } from "../../src/views/snapshot"
import { limited, model, outage, type Server, world } from "./world"

const MINUTE = 60_000
const HOUR = 60 * MINUTE
const noCredit = { status: 402, body: '{"error":{"message":"Insufficient credits"}}' }

/** A turn on `a/m`, whose limit resets in five hours, in a project that a window has opened. */
function limitedTurn(options: object = {}, { hasWindow = true, server = undefined as Server | undefined } = {}) {
  const { clock, start } = world([model("a/m"), model("b/m"), model("c/m")])
  const process = start(options)
  process.host.hasWindow = () => hasWindow
  const began = clock.now()
  const left = (hours: number) => (began + hours * HOUR - clock.now()) / 1000
  const limits: Server = (name) => {
    const seconds = { "a/m": left(5), "b/m": left(2) }[name] ?? 0
    return seconds > 0 ? limited(seconds) : undefined
  }
  const session = process.session("a/m")
  const turn = session.turn(server ?? limits).then((result) => ({ result, ms: clock.now() - began }))
  const question = () => snapshot(process.project).sessions[session.id]?.waiting?.question
  const answer = (choice: string, model?: string) =>
    process.engine.answer(session.id, { choice, model: model && parseRef(model) } as never)
  async function seen() {
    await clock.advance(1000)
    answer("seen")
  }
  return { ...process, clock, began, limits, main: session, turn, question, answer, seen }
}

test("with no options, a five-hour limit is waited out if the user says so", async () => {
  const { clock, began, turn, question, answer, seen } = limitedTurn()
  await seen()
  await clock.advance(10 * MINUTE)
  expect(question()).toMatchObject({ model: { providerID: "a" }, resetsAt: began + 5 * HOUR })
  answer("wait")
  await clock.advance(1000)
  expect(question()).toBeUndefined()
  expect(await clock.run(turn, 6 * HOUR)).toEqual({ result: "a/m", ms: 5 * HOUR })
})

test("with a chain, the question names the model that is back first", async () => {
  const { clock, turn, question, answer, seen } = limitedTurn({ fallback_models: ["b/m"] })
  await seen()
  expect(question()?.model.providerID).toBe("b")
  answer("wait")
  expect(await clock.run(turn, 6 * HOUR)).toEqual({ result: "b/m", ms: 2 * HOUR })
})

test("a pick holds for the session and its subagents, and for no other session", async () => {
  const { clock, turn, answer, seen, main, session, limits, host, project } = limitedTurn()
  await seen()
  answer("model", "c/m")
  const first = (await clock.run(turn)).result
  host.hasWindow = () => false
  const next = await clock.run(main.turn(limits))
  const child = await clock.run(session("a/m", { parentID: main.id }).turn(limits))
  const other = await clock.run(session("a/m").turn(limits))
  expect({ first, next, child, other, chain: project.options.fallback_models }).toEqual({
    first: "c/m",
    next: "c/m",
    child: "c/m",
    other: "left to the host: no fallback_models",
    chain: [],
  })
})

test("a pick cannot send work where local_only forbids it", async () => {
  const { clock, question, answer, seen, main } = limitedTurn({ local_only: true })
  await seen()
  answer("model", "c/m")
  await clock.advance(1000)
  expect({ sent: main.sent, asks: question() !== undefined }).toEqual({ sent: ["a/m"], asks: true })
})

test("stop ends the turn at once, with no further request", async () => {
  const { clock, turn, answer, seen, main } = limitedTurn()
  await seen()
  answer("stop")
  const { result, ms } = await clock.run(turn)
  expect({ result, ms, sent: main.sent }).toEqual({
    result: expect.stringMatching(/^No model can take this turn.\na\/m: rate limit/),
    ms: 1000,
    sent: ["a/m"],
  })
})

test.each([
  ["no chain", {}, "left to the host: no fallback_models"],
  ["a chain", { fallback_models: ["b/m"] }, "No model can take this turn."],
])("with %s, a question that nobody answers or sees ends as if it had not been asked", async (_, options, ending) => {
  const unanswered = limitedTurn(options)
  await unanswered.seen()
  const [unseen, headless] = [limitedTurn(options), limitedTurn(options, { hasWindow: false })]
  const ends = []
  for (const { clock, turn } of [unanswered, unseen, headless]) ends.push(await clock.run(turn, HOUR))
  const result = expect.stringContaining(ending)
  expect(ends).toEqual([
    { result, ms: 15 * MINUTE },
    { result, ms: 5000 },
    { result, ms: 0 },
  ])
})

test("an empty balance is asked about, with no reset to wait for", async () => {
  const { clock, turn, question, answer, seen } = limitedTurn(
    {},
    { server: (name) => (name === "a/m" ? noCredit : undefined) },
  )
  await seen()
  answer("wait")
  await clock.advance(1000)
  expect({ kind: question()?.reason.kind, resetsAt: question()?.resetsAt }).toEqual({
    kind: "quota",
    resetsAt: undefined,
  })
  answer("model", "c/m")
  expect((await clock.run(turn)).result).toBe("c/m")
})

test("nobody is asked about an outage, for a subagent, with failover off or with max_wait_ms 0", async () => {
  const cases = [
    limitedTurn({}, { server: () => outage }),
    limitedTurn({ enabled: false }),
    limitedTurn({ max_wait_ms: 0 }),
  ]
  const took = []
  for (const { clock, turn } of cases) took.push((await clock.run(turn)).ms)
  const { clock, session, main, limits } = limitedTurn()
  const before = clock.now()
  await clock.run(session("a/m", { parentID: main.id }).turn(limits))
  expect([...took, clock.now() - before]).toEqual([0, 0, 0, 0])
})
