import { join } from "node:path"
import { installFromTarball, type Version } from "../../test/rig"
import { tempDirectory } from "../../test/rig/janitor"
import { count, eachHost, estimate, inTurn, median, ms, type Row, type Section, times, verdict } from "../report"
import { catalog, type Stage, staged } from "../stage"

const TARGET_MS = 30

/** At some sizes a full garbage collection falls just before the first request, so each round takes another. */
const SPREAD = [1, 0.8, 1.2, 0.6, 1.4]

async function emptyPlugin() {
  const directory = tempDirectory("empty")
  await Bun.write(join(directory, "index.js"), 'export default { id: "empty", server: async () => ({}), setup() {} }')
  return directory
}

async function measure(stage: Stage, models: number, rounds: number) {
  const provider = await stage.provider({ id: "a", models: { m: {}, n: {} }, script: () => "done" })
  async function side(plugin: string | false) {
    const settings = { providers: [provider], plugin, options: { fallback_models: ["a/n"] } }
    const host = await stage.host(settings)
    await host.kill()
    async function boot(round: number) {
      const config = catalog(provider, models * (SPREAD[round % SPREAD.length] ?? 1))
      await host.sandbox.configure(host.directory, { ...settings, config })
      const [seen, start] = [provider.requests.length, performance.now()]
      const { stderr } = await host.run("go")
      const request = provider.requests[seen]
      if (!request) throw new Error(`No request was sent\n${stderr}`)
      return request.at - start
    }
    // The first run in a home fills its caches.
    await boot(0)
    return { boot, took: [] as number[] }
  }
  const [bare, ours, empty] = [
    await side(false),
    await side(await installFromTarball()),
    await side(await emptyPlugin()),
  ]
  for (let round = 0; round < rounds; round++)
    for (const { boot, took } of inTurn(round, [ours, bare, empty])) took.push(await boot(round))
  const added = ({ took }: typeof bare) => estimate(took.map((time, round) => time - (bare.took[round] ?? 0)))
  return { models, bare: median(bare.took), ours: added(ours), empty: added(empty) }
}

async function rows(version: Version): Promise<Row[]> {
  const at = (models: number, rounds: number) => staged(version, (stage) => measure(stage, models, rounds))
  const [least, tenth, full] = [await at(0, 30), await at(300, 30), await at(3000, 10)]
  const shown = ({ value, error }: typeof least.ours) => `${count(value)} ± ${count(error)} ms`
  const row = ({ models, bare, ours, empty }: typeof least): Row => ({
    ...{ "Extra models": count(models), Bare: ms(bare) },
    ...{ "An empty plugin adds": shown(empty), "This one adds": shown(ours) },
  })
  const growth = full.ours.value / tenth.ours.value
  const grown = { Bare: times(full.bare / tenth.bare), "This one adds": times(growth) }
  return [
    ...[least, tenth].map((size) => ({ ...row(size), ...verdict(`≤ ${TARGET_MS} ms`, size.ours.value <= TARGET_MS) })),
    row(full),
    { "Extra models": "growth at 10x", ...grown, ...verdict("≤ 10x", growth <= 10) },
  ]
}

export const startup: Section = { title: "Start-up", run: eachHost(rows) }
