import { join } from "node:path"
import manifest from "../../package.json"
import { type Host, installFromGit, type Provider, type Version } from "../../test/rig"
import { tempDirectory } from "../../test/rig/janitor"
import { repository } from "../../test/rig/package"
import { BOOT_POLL_MS } from "../../test/rig/wait"
import { openWindow } from "../../test/ui/terminal"
import { count, eachHost, estimate, inTurn, median, ms, type Row, type Section, timed, verdict } from "../report"
import { catalog, type Stage, staged, turn } from "../stage"

const TARGET_MS = 30

/** At some sizes a full garbage collection falls just before the first request, so each round takes another. */
const SPREAD = [1, 0.8, 1.2, 0.6, 1.4]

/** Entries like ours that do nothing, installed the same way. */
async function emptyPlugin() {
  const directory = tempDirectory("empty")
  const files = {
    "package.json": JSON.stringify({ name: "empty", version: "1.0.0", type: "module", exports: manifest.exports }),
    "dist/server.js": 'export default { id: "empty", server: async () => ({}), setup() {} }',
    "dist/server-effect.js": 'import * as E from "effect/Effect"\nexport default { id: "empty", effect: () => E.void }',
    "dist/tui.js": 'export default { id: "empty", async tui() {}, setup() {} }',
  }
  for (const [name, text] of Object.entries(files)) await Bun.write(join(directory, name), text)
  return `empty@${await repository(directory)}`
}

const ENDS = {
  ready: "`serve` has loaded the project",
  window: "a terminal UI on that server shows its prompt",
  request: "`run` has sent its first request",
}

type End = keyof typeof ENDS
type Times = Record<End, number>

async function timeWindow(host: Host) {
  const start = performance.now()
  const window = openWindow(host, { pollMs: BOOT_POLL_MS })
  await window.ready()
  const took = performance.now() - start
  await window.close()
  return took
}

async function side(stage: Stage, provider: Provider, models: number, plugin: string | false) {
  const settings = { providers: [provider], plugin, options: { fallback_models: ["a/n"] } }
  const host = await stage.host(settings)
  // V2 installs a package after it has started, and a prompt waits for that.
  await turn(host, "go")
  await host.kill()
  async function boot(round: number): Promise<Times> {
    const config = catalog(provider, models * (SPREAD[round % SPREAD.length] ?? 1))
    await host.sandbox.configure(host.directory, { ...settings, config })
    const ready = await timed(host.restart)
    const window = host.version === "v2" ? await timeWindow(host) : Number.NaN
    await host.kill()
    const [seen, start] = [provider.requests.length, performance.now()]
    const { stderr } = await host.run("go")
    const request = provider.requests[seen]
    if (!request) throw new Error(`No request was sent\n${stderr}`)
    return { ready, window, request: request.at - start }
  }
  // The first run in a home fills its caches.
  await boot(0)
  return { boot, took: [] as Times[] }
}

async function measure(stage: Stage, models: number, rounds: number) {
  const provider = await stage.provider({ id: "a", models: { m: {}, n: {} }, script: () => "done" })
  const bare = await side(stage, provider, models, false)
  const ours = await side(stage, provider, models, await installFromGit())
  const empty = await side(stage, provider, models, await emptyPlugin())
  for (let round = 0; round < rounds; round++)
    for (const { boot, took } of inTurn(round, [ours, bare, empty])) took.push(await boot(round))
  return (end: End) => {
    const before = bare.took.map((took) => took[end])
    const added = ({ took }: typeof bare) => estimate(took.map((time, round) => time[end] - (before[round] ?? 0)))
    return { models, bare: median(before), ours: added(ours), empty: added(empty) }
  }
}

async function rows(version: Version): Promise<Row[]> {
  const at = (models: number, rounds: number) => staged(version, (stage) => measure(stage, models, rounds))
  const sizes = [await at(0, 30), await at(300, 30), await at(3000, 10)] as const
  const ends: End[] = version === "v2" ? ["ready", "window", "request"] : ["ready", "request"]
  return ends.flatMap((end) => {
    const [least, tenth, full] = [sizes[0](end), sizes[1](end), sizes[2](end)]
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
