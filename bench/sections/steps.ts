import { type Provider, type Reply, rateLimit, type Version } from "../../test/rig"
import { count, eachHost, median, ms, type Row, type Section, times, verdict } from "../report"
import { type Stage, staged } from "../stage"
import { readNote, stepper } from "../stepper"

const SAMPLES = 50
const WARM_UP = { steps: 20, failovers: 4 }
const STREAM = { events: 2000, samples: 11 }
const MODELS_PER_PROVIDER = 30

/** A session grows while it is measured, so a short history takes several. */
type Size = { models: number; messages: number; sessions: number }
type Pair = { bare: number[]; ours: number[] }

const healthy: Reply = { tools: [readNote] }
const long: Reply = { ...healthy, text: "word ".repeat(STREAM.events), chunks: STREAM.events }

const named = <Value>(prefix: string, length: number, value: Value) =>
  Object.fromEntries(Array.from({ length }, (_, index) => [`${prefix}${index}`, value]))

/** Each failover cools a model, so each needs a fresh one. They alternate between two providers. */
const chain = Array.from({ length: WARM_UP.failovers + SAMPLES + 1 }, (_, i) => `${"ab"[i % 2]}/m${i >> 1}`)

function catalog({ config }: Provider, models: number) {
  const entry = { ...config, models: named("m", MODELS_PER_PROVIDER, config.models.m0) }
  return named("vendor", models / MODELS_PER_PROVIDER, entry)
}

async function side(stage: Stage, size: Size, plugin?: false) {
  const driver = stepper()
  const models = named("m", Math.ceil(chain.length / 2), {})
  const provider = (id: string) => stage.provider({ id, models, script: driver.script })
  const [a, b] = [await provider("a"), await provider("b")]
  const config = { provider: catalog(a, size.models) }
  const host = await stage.host({ providers: [a, b], plugin, options: { fallback_models: chain }, config })
  return { ...driver, begin: (model = "") => driver.begin(host, model) }
}

async function measure(stage: Stage, size: Size) {
  const [bare, ours] = await Promise.all([side(stage, size, false), side(stage, size)])
  const pair = (): Pair => ({ bare: [], ours: [] })
  const found = { failover: pair(), step: pair(), stream: pair() }
  let cooled = 0

  async function sample(into: Pair, rounds: number, reply: Reply, oursReply = reply) {
    for (let round = 0; round < rounds; round++) {
      into.bare.push(await bare.step(reply))
      into.ours.push(await ours.step(oursReply))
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

  await session(WARM_UP.steps, async () => {
    await sample(pair(), 1, long)
    await sample(pair(), WARM_UP.failovers, healthy, rateLimit(600))
  })
  const rounds = SAMPLES / size.sessions
  // A step adds two messages: the call and its result.
  for (let left = size.sessions; left > 0; left--)
    await session(size.messages / 2 - rounds, async () => {
      await sample(found.step, rounds, healthy)
      if (left === 1) await sample(found.stream, STREAM.samples, long)
      await sample(found.failover, rounds, healthy, rateLimit(600))
    })
  return found
}

const KINDS = [
  { kind: "failover", what: "Failure to stand-in's request", most: 1 },
  { kind: "step", what: "Healthy step", most: 1.05 },
  { kind: "stream", what: `Reply of ${count(STREAM.events)} events`, most: 1.05 },
] as const

async function rows(version: Version): Promise<Row[]> {
  const at = (size: Size) => staged(version, async (stage) => ({ size, ...(await measure(stage, size)) }))
  const least = await at({ models: 0, messages: 20, sessions: 5 })
  const tenth = await at({ models: 300, messages: 50, sessions: 5 })
  const full = await at({ models: 3000, messages: 500, sessions: 1 })
  return KINDS.flatMap(({ kind, what, most }) => {
    const bySize = [least, tenth, full].map(({ size, [kind]: samples }) => {
      const [bare, ours] = [median(samples.bare), median(samples.ours)]
      return {
        What: what,
        "Extra models / messages": `${count(size.models)} / ${size.messages}`,
        ...{ Bare: ms(bare), Plugin: ms(ours), Ratio: times(ours / bare) },
        ...verdict(`≤ ${times(most)}`, ours / bare <= most),
      }
    })
    const growth = (side: keyof Pair) => median(full[kind][side]) / median(tenth[kind][side])
    const grown = { Bare: times(growth("bare")), Plugin: times(growth("ours")) }
    const linear = verdict("≤ 10x", growth("ours") <= 10)
    return [...bySize, { What: what, "Extra models / messages": "growth at 10x", ...grown, ...linear }]
  })
}

export const steps: Section = { title: "Failover, steps and streams", run: eachHost(rows) }
