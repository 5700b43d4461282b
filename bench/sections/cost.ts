import { installFromGit, type Provider, type Reply, rateLimit, type Version } from "../../test/rig"
import { count, eachHost, estimate, inTurn, median, ms, type Row, type Section, times, verdict } from "../report"
import { catalog, named, type Stage, staged, turn } from "../stage"
import { readNote, stepper } from "../stepper"

const MODELS = 300
/** Processes differ by more than the plugin adds, so it takes several pairs to tell. */
const PAIRS = 5
const WARM_UP_STEPS = 20
const STEPS = 40
const MOVES = 7
const STARTS = 10

const healthy: Reply = { tools: [readNote] }

/** Each move cools a model, so each needs a fresh one. They alternate between two providers. */
const chain = Array.from({ length: MOVES + 1 }, (_, i) => `${"ab"[i % 2]}/m${i >> 1}`)

async function warmTurn(stage: Stage, plugin?: false) {
  const driver = stepper()
  const models = named("m", Math.ceil(chain.length / 2), {})
  const provider = (id: string) => stage.provider({ id, models, script: driver.script })
  const [a, b] = [await provider("a"), await provider("b")]
  const options = { fallback_models: chain }
  await driver.begin(await stage.host({ providers: [a, b], plugin, options, config: catalog(a, MODELS) }), "a/m0")
  for (let step = 0; step < WARM_UP_STEPS; step++) await driver.step(healthy)
  return driver
}

/** A bare host and one with the plugin take turns, step by step. */
async function measurePair(stage: Stage) {
  const [bare, ours] = await Promise.all([warmTurn(stage, false), warmTurn(stage)])
  async function sample(rounds: number, reply: Reply) {
    const took = { bare: [] as number[], ours: [] as number[] }
    const timeBare = async () => took.bare.push(await bare.step(healthy))
    const timeOurs = async () => took.ours.push(await ours.step(reply))
    for (let round = 0; round < rounds; round++) {
      for (const time of inTurn(round, [timeBare, timeOurs])) await time()
      // The stand-in answers, which keeps the two histories equally long.
      if (reply !== healthy) await ours.step(healthy)
    }
    return { bare: median(took.bare), ours: median(took.ours) }
  }
  return { step: await sample(STEPS, healthy), move: await sample(MOVES, rateLimit(600)) }
}

async function steps(version: Version): Promise<Row[]> {
  const pairs: Awaited<ReturnType<typeof measurePair>>[] = []
  while (pairs.length < PAIRS) pairs.push(await staged(version, measurePair))
  function row(What: string, kind: "step" | "move", most: number) {
    const samples = pairs.map((pair) => pair[kind])
    const { value, error } = estimate(samples.map(({ bare, ours }) => ours / bare))
    const usual = (side: "bare" | "ours") => ms(median(samples.map((sample) => sample[side])))
    const Cost = `${times(value)} ± ${error.toFixed(2)}`
    return { What, Bare: usual("bare"), Plugin: usual("ours"), Cost, ...verdict(`≤ ${times(most)}`, value <= most) }
  }
  return [row("A healthy step", "step", 1.1), row("A move, beside a bare step", "move", 1.25)]
}

async function starter(stage: Stage, provider: Provider, plugin: string | false) {
  const host = await stage.host({ plugin, options: { fallback_models: ["a/n"] }, config: catalog(provider, MODELS) })
  // V2 installs a package after it has started, and a prompt waits for that.
  await turn(host, "go")
  await host.kill()
  async function start() {
    const [seen, begun] = [provider.requests.length, performance.now()]
    const { stderr } = await host.run("go")
    const request = provider.requests[seen]
    if (!request) throw new Error(`No request was sent\n${stderr}`)
    return request.at - begun
  }
  // The first run in a home fills its caches.
  await start()
  return { start, took: [] as number[] }
}

async function startUp(stage: Stage): Promise<Row> {
  const provider = await stage.provider({ id: "a", models: { m: {}, n: {} }, script: () => "done" })
  const [bare, ours] = [await starter(stage, provider, false), await starter(stage, provider, await installFromGit())]
  for (let round = 0; round < STARTS; round++)
    for (const { start, took } of inTurn(round, [bare, ours])) took.push(await start())
  const { value, error } = estimate(ours.took.map((time, round) => time - (bare.took[round] ?? 0)))
  return {
    What: "Start-up, to the first request",
    ...{ Bare: ms(median(bare.took)), Plugin: ms(median(ours.took)), Cost: `${count(value)} ± ${count(error)} ms` },
    ...verdict("≤ 150 ms", value <= 150),
  }
}

export const cost: Section = {
  title: "What the plugin costs",
  about:
    `With ${MODELS} models in the host's list. A step runs from a reply to the next request, and a move from a 429 to ` +
    `the stand-in's request, in ${PAIRS} pairs of processes that take turns. Start-up is \`opencode run\` with the ` +
    `package installed from git, ${STARTS} times. \`±\` is the standard error of a trimmed mean.`,
  run: eachHost(async (version) => [...(await steps(version)), await staged(version, startUp)]),
}
