import { expect, test } from "bun:test"
import fc from "fast-check"
import { BARE_HOSTS } from "./bare-host"
import { bareStep, CHOSEN, luck, type Plan, play, STAND_INS, type Step } from "./troubles"

/** `WORLDS=20000 WORLDS_SEED=2 bun test never-worse` looks further. */
const RUNS = { numRuns: Number(process.env.WORLDS ?? 150), seed: Number(process.env.WORLDS_SEED ?? 1) }

const seconds = (...values: number[]) => fc.constantFrom(...values.map((value) => value * 1000))
const someModels = fc.constantFrom([CHOSEN], [CHOSEN, "b/m"], ["b/m"], STAND_INS, undefined)
const passing = fc.constantFrom("unavailable", "broken", "overloaded", "throttled", "cut", "offline")
const takesMs = fc.constantFrom(50, 50, 50, 2000, 30_000)

const forAWhile = (trouble: Record<string, fc.Arbitrary<unknown>>) =>
  fc
    .record({ ...trouble, fromMs: fc.nat(60_000), lastsMs: seconds(1, 3, 8, 12, 30, 60, 80, 95, 300) })
    .map(({ lastsMs, ...rest }) => ({ ...rest, toMs: rest.fromMs + lastsMs }))

const troubles = fc.oneof(
  fc.record({ is: passing, models: someModels, share: fc.constantFrom(0.05, 0.1, 0.3) }),
  forAWhile({ is: passing, models: someModels, takesMs }),
  forAWhile({ is: fc.constant("offline"), takesMs }),
  forAWhile({ is: fc.constant("stated"), models: someModels }),
  fc.record({ is: fc.constant("badKey"), models: someModels, fromMs: fc.nat(60_000) }),
  fc.record({ is: fc.constant("badKey"), models: someModels, toMs: fc.nat(60_000) }),
  fc.record({ is: passing, models: fc.constantFrom([CHOSEN], ["b/m"], STAND_INS), fromMs: fc.nat(60_000), takesMs }),
  fc.record({ is: fc.constantFrom("broken", "cut"), models: someModels, conversation: fc.nat(2) }),
)

const conversations = fc.record({
  steps: fc.integer({ min: 1, max: 15 }),
  stepMs: seconds(1, 5, 20),
  startMs: fc.nat(60_000),
  process: fc.nat(1),
  turns: fc.integer({ min: 1, max: 2 }),
})

const plans = fc.record({
  seed: fc.nat(1000),
  host: fc.constantFrom("v2", "v1"),
  chain: fc.constantFrom(["b/m"], STAND_INS, []),
  conversations: fc.array(conversations, { minLength: 1, maxLength: 4 }),
  troubles: fc.array(troubles, { minLength: 1, maxLength: 4 }),
})

/** The longest pause between two tries, and a little for the tries themselves. */
const LATE_MS = 10_000
const IN_LINE_MS = 20_000
/** A host's pauses are random, so it has no one time. It must finish with each of these, and the slowest counts. */
const JITTERS = [0, 0.25, 0.5, 0.75, 1]

/**
 * Each step is compared with the bare host's from the same moment. Whole turns could not be: the side that is a second
 * ahead may run into an outage that the other misses.
 */
function complaint(plan: Plan, { conversation, step, startMs, requests, answer, error }: Step) {
  const bareMs = Math.max(...JITTERS.map((jitter) => bareStep(plan, conversation, step, startMs, () => jitter)))
  const where = `Step ${step} of conversation ${conversation}, from ${startMs} ms`
  const tries = requests.map(({ model, atMs }) => `${model} at ${atMs}`).join(", ")
  if (requests.some(({ atMs }, index) => atMs - requests[index - 20]?.atMs < 10_000)) return `${where}, loops: ${tries}`
  if (bareMs === Infinity) return undefined
  if (!answer) return `${where}, fails where the bare host is answered at ${bareMs}: ${tries}\n${error}`
  // A try that is under way when the trouble ends has to be sat out.
  const slowest = Math.max(...plan.troubles.map(({ takesMs = 0 }) => takesMs))
  // A lasting 429 beside other requests is what a full provider looks like, and its line takes a while to be doubted.
  const looksFull = plan.conversations.length > 1 && plan.troubles.some(({ is, share }) => is === "throttled" && !share)
  const allowed = bareMs + LATE_MS + 2 * slowest + (looksFull ? IN_LINE_MS : 0)
  return answer.atMs > allowed ? `${where}, is late, since the bare host is answered at ${bareMs}: ${tries}` : undefined
}

test("in random worlds the plugin finishes what the bare host does, never much later, and never loops", async () => {
  const property = fc.asyncProperty(plans, async (drawn) => {
    const plan = { ...drawn, host: BARE_HOSTS[drawn.host] }
    const { steps, faults } = await play(plan)
    const complaints = steps.flatMap((step) => complaint(plan, step) ?? [])
    expect({ complaints, faults }).toEqual({ complaints: [], faults: [] })
  })
  await fc.assert(property, RUNS)
}, 3_600_000)

test("no stand-in is paid for trouble that passes in a moment", async () => {
  const moments = fc.oneof(
    fc.record({ is: passing, models: someModels, fromMs: fc.nat(60_000), lastsMs: fc.nat(1500) }),
    fc.record({ is: fc.constant("stated"), models: someModels, fromMs: fc.nat(60_000), lastsMs: fc.nat(9000) }),
  )
  const property = fc.asyncProperty(plans, moments, async (drawn, { lastsMs, ...trouble }) => {
    const troubles = [{ ...trouble, toMs: trouble.fromMs + lastsMs }]
    const { steps } = await play({ ...drawn, host: BARE_HOSTS[drawn.host], troubles })
    expect(steps.filter(({ answer }) => answer?.model !== CHOSEN)).toEqual([])
  })
  await fc.assert(property, { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 3) })
}, 3_600_000)

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0)
const mean = (values: number[]) => sum(values) / values.length
const SEEDS = Array.from({ length: 20 }, (_, seed) => seed)

const turnOf = (steps: number, troubles: Plan["troubles"], more: Partial<Plan> = {}): Plan => ({
  ...{ seed: 0, host: BARE_HOSTS.v2, chain: ["b/m"], conversations: [{ steps, stepMs: 1000 }], troubles },
  ...more,
})
const onStandIn = (steps: Step[]) => steps.filter(({ answer }) => answer && answer.model !== CHOSEN)
const lostMs = ({ startMs, answer }: Step) => (answer?.atMs ?? Infinity) - startMs
const bareLostMs = (plan: Plan, { step, startMs }: Step) =>
  bareStep(plan, 0, step, startMs, (retry) => luck(plan.seed, startMs, retry)) - startMs

test("when 10% of requests fail, 97 of 100 steps stay, and half as much time is lost", async () => {
  const runs = []
  for (const seed of SEEDS) {
    const plan = turnOf(100, [{ is: "unavailable", share: 0.1 }], { seed })
    const { steps } = await play(plan)
    const bare = sum(steps.map((step) => bareLostMs(plan, step)))
    runs.push({ moved: onStandIn(steps).length, lost: sum(steps.map(lostMs)), bare })
  }
  expect(mean(runs.map(({ moved }) => moved))).toBeLessThanOrEqual(3)
  expect(mean(runs.map(({ lost }) => lost))).toBeLessThanOrEqual(mean(runs.map(({ bare }) => bare)) / 2)
})

test("when the network fails under several sessions, all go on with the chosen model", async () => {
  const moved = []
  for (const seed of SEEDS) {
    const conversations = [0, 1, 2, 3].map((i) => ({ steps: 10, stepMs: 2000, startMs: 700 * i, process: i % 2 }))
    const offline = { is: "offline", fromMs: 4000, toMs: 6500 + 1500 * seed } as const
    const { steps } = await play(turnOf(0, [offline], { seed, conversations, chain: STAND_INS }))
    moved.push(onStandIn(steps).length)
  }
  expect(sum(moved)).toBe(0)
})

test("a model that is down for good is left within 3 s", async () => {
  const { steps } = await play(turnOf(100, [{ is: "unavailable", models: [CHOSEN], fromMs: 3000 }]))
  expect(onStandIn(steps).length).toBe(97)
  expect(lostMs(steps[3])).toBeLessThanOrEqual(3000)
})

test("probes that take 30 s each waste under 10% of a long turn", async () => {
  const { steps } = await play(turnOf(1800, [{ is: "unavailable", models: [CHOSEN], fromMs: 3000, takesMs: 30_000 }]))
  const probes = steps.slice(4).map(lostMs).filter(Boolean)
  expect(probes.length).toBeGreaterThan(2)
  expect(sum(probes)).toBeLessThan(steps.at(-1).endMs / 10)
})

test("a long stated wait moves at once, and the work is back at the reset", async () => {
  const { steps } = await play(turnOf(700, [{ is: "stated", models: [CHOSEN], fromMs: 3000, toMs: 600_000 }]))
  expect(lostMs(steps[3])).toBeLessThanOrEqual(1000)
  expect(onStandIn(steps).filter(({ startMs }) => startMs >= 600_000).length).toBeLessThanOrEqual(1)
  expect(steps.at(-1).answer.model).toBe(CHOSEN)
})

test.each(["unavailable", "overloaded", "cut"])(
  "a model that is %s one step after each return is tried ever more rarely, with few toasts",
  async (is) => {
    const { steps, notices } = await play(turnOf(600, [{ is, models: [CHOSEN], afterAnswerMs: 4000 }]))
    const served = steps.map(({ answer }) => answer.model[0]).join("")
    const stays = [...served.matchAll(/b+(?=a)/g)].map(([stay]) => stay.length)
    expect(stays.length).toBeGreaterThan(3)
    expect(stays).toEqual([...new Set(stays)].sort((a, b) => a - b))
    expect(notices.length).toBeLessThanOrEqual(4)
  },
)

test.each([3000, 30_000, 300_000])("after about %d ms offline, the chosen model goes on soon", async (ms) => {
  const late = { ours: [], v2: [], v1: [] }
  // Any two schedules of retries win by turns, so the length varies by a fifth each way.
  for (const seed of SEEDS) {
    const toMs = 3000 + ms * (0.8 + (0.4 * seed) / SEEDS.length)
    const plan = turnOf(8, [{ is: "offline", fromMs: 3000, toMs }], { seed })
    const { steps } = await play(plan)
    expect({ steps: steps.length, onStandIn: onStandIn(steps).length }).toEqual({ steps: 8, onStandIn: 0 })
    late.ours.push(steps[3].answer.atMs - toMs)
    for (const name of ["v2", "v1"])
      late[name].push(3000 + bareLostMs({ ...plan, host: BARE_HOSTS[name] }, steps[3]) - toMs)
  }
  expect(Math.max(...late.ours)).toBeLessThanOrEqual(9000)
  expect(mean(late.ours)).toBeLessThanOrEqual(Math.min(mean(late.v2), mean(late.v1)))
})

test("a conversation that draws a 500 from every model ends with the reasons, and no other notices", async () => {
  const conversations = [0, 0, 1].map((process) => ({ steps: 150, stepMs: 1000, process }))
  const { steps } = await play(turnOf(0, [{ is: "broken", conversation: 0 }], { conversations }))
  const [poisoned, ...more] = steps.filter(({ conversation }) => conversation === 0)
  const others = steps.filter(({ conversation }) => conversation > 0)
  expect({ more, lost: sum(others.map(lostMs)), moved: onStandIn(others) }).toEqual({ more: [], lost: 0, moved: [] })
  expect(poisoned.error).toMatch(/a\/m.*Internal server error.*\n.*b\/m.*Internal server error/)
  expect(poisoned.endMs).toBeLessThan(120_000)
})
