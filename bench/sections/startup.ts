import { join } from "node:path"
import { type Host, installFromTarball, type Provider } from "../../test/rig"
import { eachHost, median, ms, type Row, type Section, verdict } from "../report"
import { type Stage, staged } from "../stage"

const ROUNDS = 9
const TARGET_MS = 30
const LAPS = "laps.json"

type Boot = { took: number; laps: Map<string, number> }

const EMPTY = 'export default { id: "empty", server: async () => ({}), setup() {} }'

/** A plugin that loads the installed package piece by piece, and notes in its home how long each piece took. */
async function stopwatch(installed: string) {
  const imports = new Bun.Transpiler().scanImports(await Bun.file(join(installed, "dist", "server.js")).text())
  const names = new Set(imports.flatMap(({ kind, path }) => (kind === "import-statement" ? path : [])))
  const dependencies = [...names].filter((name) => !/^(node:|bun:|#)/.test(name))
  return `
    import { writeFileSync } from "node:fs"
    const laps = []
    async function lap(name, work) {
      const start = performance.now()
      const result = await work()
      laps.push([name, performance.now() - start])
      writeFileSync(process.env.HOME + "/${LAPS}", JSON.stringify(laps))
      return result
    }
    ${dependencies.map((name) => `await lap("importing ${name}", () => import("${name}"))`).join("\n")}
    const { default: plugin } = await lap("importing its own code", () => import("opencode-spillover"))
    export default {
      id: plugin.id,
      server: (...args) => lap("setting up", () => plugin.server(...args)),
      setup: (ctx) => (ctx.session ? lap("setting up", () => plugin.setup(ctx)) : undefined),
    }`
}

async function pluginBeside(installed: string, name: string, source: string) {
  const directory = join(installed, "..", "..", name)
  const exports = { ".": "./server.js", "./server": "./server.js" }
  await Bun.write(join(directory, "package.json"), JSON.stringify({ name, type: "module", exports }))
  await Bun.write(join(directory, "server.js"), source)
  return directory
}

async function boot(host: Host, provider: Provider): Promise<Boot> {
  const [seen, start] = [provider.requests.length, performance.now()]
  const { stderr } = await host.run("go")
  const request = provider.requests[seen]
  if (!request) throw new Error(`No request was sent\n${stderr}`)
  const laps = Bun.file(join(host.home, LAPS))
  return { took: request.at - start, laps: new Map((await laps.exists()) ? await laps.json() : []) }
}

async function measure(stage: Stage): Promise<Row[]> {
  const provider = await stage.provider({ id: "a", script: () => "done" })
  const installed = await installFromTarball()
  async function variant(plugin: string | false) {
    const host = await stage.host({ plugin })
    await host.kill()
    // The first run in a home fills its caches.
    await boot(host, provider)
    return { host, boots: [] as Boot[] }
  }
  const [bare, ours] = [await variant(false), await variant(installed)]
  const empty = await variant(await pluginBeside(installed, "empty", EMPTY))
  const lapped = await variant(await pluginBeside(installed, "laps", await stopwatch(installed)))
  for (let round = 0; round < ROUNDS; round++)
    for (const { host, boots } of [bare, ours, empty, lapped]) boots.push(await boot(host, provider))

  const usual = ({ boots }: typeof bare) => median(boots.map(({ took }) => took))
  const added = (other: typeof bare) => usual(other) - usual(bare)
  const parts = [...(lapped.boots[0]?.laps.keys() ?? [])].map((name) => ({
    What: `Of ours, ${name}`,
    Time: ms(median(lapped.boots.map(({ laps }) => laps.get(name) ?? 0))),
  }))
  const met = added(ours) <= TARGET_MS
  return [
    { What: "Bare `opencode run`, to its first request", Time: ms(usual(bare)) },
    { What: "Added by the plugin", Time: ms(added(ours)), ...verdict(`≤ ${TARGET_MS} ms`, met) },
    ...(met ? [] : [{ What: "Added by a plugin that does nothing", Time: ms(added(empty)) }, ...parts]),
  ]
}

export const startup: Section = { title: "Start-up", run: eachHost((version) => staged(version, measure)) }
