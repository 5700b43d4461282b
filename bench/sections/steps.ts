import { type Reply, rateLimit, type Version } from "../../test/rig"
import { count, eachHost, estimate, inTurn, median, ms, type Row, type Section, times, verdict } from "../report"
import { catalog, named, type Stage, staged } from "../stage"
import { readNote, stepper } from "../stepper"

/** Steps, and processes, differ by more than the plugin adds. It takes many of both to tell. */
const PAIRS = 10
const WARM_UP_STEPS = 20
const MOST_FAILOVERS = 10
const STREAM_EVENTS = 2000

/** A session grows while it is measured, so a short history takes several, with a few samples of each kind in each. */
type Size = { models: number; messages: number; sessions: number; steps: number; failovers: number; streams: number }
type Samples = { bare: number[]; ours: number[] }

const healthy: Reply = { tools: [readNote] }
const long: Reply = { ...healthy, text: "word ".repeat(STREAM_EVENTS), chunks: STREAM_EVENTS }

/** Each failover cools a model, so each needs a fresh one. They alternate between two providers. */
const chain = Array.from({ length: MOST_FAILOVERS + 2 }, (_, i) => `${"ab"[i % 2]}/m${i >> 1}`)

async function side(stage: Stage, size: Size, plugin?: false) {
  const driver = stepper()
  const models = named("m", Math.ceil(chain.length / 2), {})
  const provider = (id: string) => stage.provider({ id, models, script: driver.script })
  const [a, b] = [await provider("a"), await provider("b")]
  const config = catalog(a, size.models)
  const host = await stage.host({ providers: [a, b], plugin, options: { fallback_models: chain }, config })
  return { ...driver, begin: (model = "") => driver.begin(host, model) }
}

async function measurePair(stage: Stage, size: Size, index: number) {
  const [bare, ours] = await Promise.all([side(stage, size, false), side(stage, size)])
  const none = (): Samples => ({ bare: [], ours: [] })
  const found = { first: none(), failover: none(), step: none(), stream: none() }
  let [cooled, round] = [0, index]

  async function sample(into: Samples, rounds: number, reply: Reply, oursReply = reply) {
    const timeBare = async () => into.bare.push(await bare.step(reply))
    const timeOurs = async () => into.ours.push(await ours.step(oursReply))
    for (let left = rounds; left > 0; left--) {
      for (const time of inTurn(round++, [timeBare, timeOurs])) await time()
      if (oursReply === reply) continue
      cooled++
      await ours.step(reply)
    }
  }
  async function session(steps: number, work: () => Promise<void>) {
    const prepare = async (driver: typeof bare) => {
      await driver.begin(chain[cooled])
      for (let step = 0; step < steps; step++) await driver.step(healthy)
    }
    await Promise.all([prepare(bare), prepare(ours)])
    await work()
    await Promise.all([bare.end(), ours.end()])
  }

  await session(WARM_UP_STEPS, async () => {
    await sample(found.first, 1, healthy, rateLimit(600))
    await sample(none(), 1, long)
  })
  // A step adds two messages: the call and its result.
  for (let left = size.sessions; left > 0; left--)
    await session(size.messages / 2 - size.steps, async () => {
      await sample(found.step, size.steps, healthy)
      await sample(found.stream, size.streams, long)
      // Last, since a failover leaves the two sides on different models with different histories.
      await sample(found.failover, size.failovers, healthy, rateLimit(600))
    })
  return found
}

type Pair = Awaited<ReturnType<typeof measurePair>>

async function measure(version: Version, size: Size) {
  const pairs: Pair[] = []
  while (pairs.length < PAIRS) pairs.push(await staged(version, (stage) => measurePair(stage, size, pairs.length)))
  return { label: `${count(size.models)} / ${size.messages}`, pairs }
}

const usual = (pairs: Pair[], kind: keyof Pair, side: keyof Samples) =>
  estimate(pairs.map((pair) => median(pair[kind][side]))).value

function compare(pairs: Pair[], kind: keyof Pair, most: number): Row {
  const { value, error } = estimate(pairs.map(({ [kind]: { bare, ours } }) => median(ours) / median(bare)))
  return {
    ...{ Bare: ms(usual(pairs, kind, "bare")), Plugin: ms(usual(pairs, kind, "ours")) },
    Ratio: `${times(value)} ± ${error.toFixed(2)}`,
    ...verdict(`≤ ${times(most)}`, value <= most),
  }
}

const KINDS = [
  { kind: "failover", what: "Failure to stand-in's request", most: 1 },
  { kind: "step", what: "Healthy step", most: 1.05 },
  { kind: "stream", what: `Reply of ${count(STREAM_EVENTS)} events`, most: 1.05 },
] as const

async function rows(version: Version): Promise<Row[]> {
  const short = { sessions: 8, steps: 10, failovers: 1, streams: 2 }
  const single = { sessions: 1, steps: 40, failovers: MOST_FAILOVERS, streams: 10 }
  const least = await measure(version, { models: 0, messages: 20, ...short })
  const tenth = await measure(version, { models: 300, messages: 50, ...short })
  const full = await measure(version, { models: 3000, messages: 500, ...single })
  const sizes = [least, tenth, full]
  const row = (what: string, size: string, cells: Row) => ({ What: what, "Extra models / messages": size, ...cells })
  const all = sizes.flatMap(({ pairs }) => pairs)
  const first = row("A process's first failure", `0–3,000 / ${2 * WARM_UP_STEPS}`, compare(all, "first", 1))
  const later = KINDS.flatMap(({ kind, what, most }) => {
    const growth = (side: keyof Samples) => usual(full.pairs, kind, side) / usual(tenth.pairs, kind, side)
    const grown = { Bare: times(growth("bare")), Plugin: times(growth("ours")) }
    return [
      ...sizes.map(({ label, pairs }) => row(what, label, compare(pairs, kind, most))),
      row(what, "growth at 10x", { ...grown, ...verdict("≤ 10x", growth("ours") <= 10) }),
    ]
  })
  return [first, ...later]
}

export const steps: Section = { title: "Failover, steps and streams", run: eachHost(rows) }
