import { join } from "node:path"
import { installFromTarball, type Provider, type Version } from "../../test/rig"
import { tempDirectory } from "../../test/rig/janitor"
import { count, eachHost, estimate, inTurn, median, ms, type Row, type Section, timed, verdict } from "../report"
import { catalog, type Stage, staged } from "../stage"

const TARGET_MS = 30

/** At some sizes a full garbage collection falls just before the first request, so each round takes another. */
const SPREAD = [1, 0.8, 1.2, 0.6, 1.4]

async function emptyPlugin() {
  const directory = tempDirectory("empty")
  await Bun.write(join(directory, "index.js"), 'export default { id: "empty", server: async () => ({}), setup() {} }')
  return directory
}

type Times = { ready: number; request: number }

async function side(stage: Stage, provider: Provider, models: number, plugin: string | false) {
  const settings = { providers: [provider], plugin, options: { fallback_models: ["a/n"] } }
  const host = await stage.host(settings)
  await host.kill()
  async function boot(round: number): Promise<Times> {
    const config = catalog(provider, models * (SPREAD[round % SPREAD.length] ?? 1))
    await host.sandbox.configure(host.directory, { ...settings, config })
    const ready = await timed(host.restart)
    await host.kill()
    const [seen, start] = [provider.requests.length, performance.now()]
    const { stderr } = await host.run("go")
    const request = provider.requests[seen]
    if (!request) throw new Error(`No request was sent\n${stderr}`)
    return { ready, request: request.at - start }
  }
  // The first run in a home fills its caches.
  await boot(0)
  return { boot, took: [] as Times[] }
}

async function measure(stage: Stage, models: number, rounds: number) {
  const provider = await stage.provider({ id: "a", models: { m: {}, n: {} }, script: () => "done" })
  const bare = await side(stage, provider, models, false)
  const ours = await side(stage, provider, models, await installFromTarball())
  const empty = await side(stage, provider, models, await emptyPlugin())
  for (let round = 0; round < rounds; round++)
    for (const { boot, took } of inTurn(round, [ours, bare, empty])) took.push(await boot(round))
  const until = (end: keyof Times) => {
    const before = bare.took.map((took) => took[end])
    const added = ({ took }: typeof bare) => estimate(took.map((time, round) => time[end] - (before[round] ?? 0)))
    return { models, bare: median(before), ours: added(ours), empty: added(empty) }
  }
  return { ready: until("ready"), request: until("request") }
}

const ENDS = { ready: "`serve` has loaded the project", request: "`run` has sent its first request" }

async function rows(version: Version): Promise<Row[]> {
  const at = (models: number, rounds: number) => staged(version, (stage) => measure(stage, models, rounds))
  const sizes = [await at(0, 30), await at(300, 30), await at(3000, 10)] as const
  return (["ready", "request"] as const).flatMap((end) => {
    const [least, tenth, full] = [sizes[0][end], sizes[1][end], sizes[2][end]]
    const shown = ({ value, error }: typeof least.ours) => `${count(value)} ± ${count(error)} ms`
    const row = ({ models, bare, ours, empty }: typeof least): Row => ({
      ...{ Until: ENDS[end], "Extra models": count(models), Bare: ms(bare) },
      ...{ "An empty plugin adds": shown(empty), "This one adds": shown(ours) },
    })
    const judged = (size: typeof least) => ({
      ...row(size),
      ...verdict(`≤ ${TARGET_MS} ms`, size.ours.value <= TARGET_MS),
    })
    const linear = verdict("≤ 10x the row above", full.ours.value <= 10 * tenth.ours.value)
    return [judged(least), judged(tenth), { ...row(full), ...linear }]
  })
}

export const startup: Section = { title: "Start-up", run: eachHost(rows) }
