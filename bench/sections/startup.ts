import { join } from "node:path"
import { type Host, installFromTarball, type Provider } from "../../test/rig"
import { eachHost, median, ms, type Row, type Section, verdict } from "../report"
import { type Stage, staged, turn } from "../stage"

const ROUNDS = 5
const TARGET_MS = 30

/** A plugin beside the installed package that loads it piece by piece, and prints how long each piece took. */
async function stopwatch(installed: string) {
  const entry = join(installed, "dist", "server.js")
  const imports = new Bun.Transpiler().scanImports(await Bun.file(entry).text())
  const packages = new Set(imports.flatMap(({ kind, path }) => (kind === "import-statement" ? path : [])))
  const directory = join(installed, "..", "..", "stopwatch")
  const dependencies = [...packages].filter((name) => !/^(node:|#)/.test(name))
  const source = `
    async function lap(name, work) {
      const start = performance.now()
      const result = await work()
      console.error("lap " + JSON.stringify([name, performance.now() - start]))
      return result
    }
    ${dependencies.map((name) => `await lap("Importing ${name}", () => import("${name}"))`).join("\n")}
    const { default: plugin } = await lap("Importing the plugin's own code", () => import("opencode-spillover"))
    export default {
      id: plugin.id,
      server: (...args) => lap("Setting up", () => plugin.server(...args)),
      setup: (ctx) => (ctx.session ? lap("Setting up", () => plugin.setup(ctx)) : undefined),
    }`
  const exports = { ".": "./server.js", "./server": "./server.js" }
  await Bun.write(join(directory, "package.json"), JSON.stringify({ name: "stopwatch", type: "module", exports }))
  await Bun.write(join(directory, "server.js"), source)
  return directory
}

/** From starting the process to its first request, in a home that has been used before. */
async function boot(host: Host, provider: Provider) {
  await host.kill()
  const [start, logged] = [performance.now(), host.stderr().length]
  await host.restart()
  await turn(host, "go")
  const lines = host
    .stderr()
    .slice(logged)
    .matchAll(/^lap (.*)$/gm)
  const laps = new Map<string, number>([...lines].map(([, lap = ""]) => JSON.parse(lap)))
  await host.kill()
  return { took: (provider.requests.at(-1)?.at ?? Number.NaN) - start, laps }
}

async function measure(stage: Stage): Promise<Row[]> {
  const provider = await stage.provider({ id: "a", script: () => "done" })
  const plugin = await stopwatch(await installFromTarball())
  const hosts = await Promise.all([stage.host({ plugin: false }), stage.host({ plugin })])
  await Promise.all(hosts.map((host) => turn(host, "warm up").then(host.kill)))
  const [bare, ours]: Awaited<ReturnType<typeof boot>>[][] = [[], []]
  for (let round = 0; round < ROUNDS; round++) {
    bare.push(await boot(hosts[0], provider))
    ours.push(await boot(hosts[1], provider))
  }

  const spread = (boots: typeof bare) => {
    const all = boots.map(({ took }) => took)
    return `${ms(median(all))} ± ${ms((Math.max(...all) - Math.min(...all)) / 2)}`
  }
  const names = [...(ours[0]?.laps.keys() ?? [])]
  if (names.length === 0) throw new Error(`The plugin was not loaded\n${hosts[1].stderr()}`)
  const parts = names.map((name) => ({ name, took: median(ours.map(({ laps }) => laps.get(name) ?? 0)) }))
  const added = parts.reduce((sum, { took }) => sum + took, 0)
  const met = verdict(`≤ ${TARGET_MS} ms`, added <= TARGET_MS)
  return [
    { What: "Process start to first request", Bare: spread(bare), Plugin: spread(ours) },
    { What: "Loading and setting up the plugin", Plugin: ms(added), ...met },
    ...(added > TARGET_MS ? parts.map(({ name, took }) => ({ What: `· ${name}`, Plugin: ms(took) })) : []),
  ]
}

export const startup: Section = { title: "Start-up", run: eachHost((version) => staged(version, measure)) }
