import { expect, test } from "bun:test"
import { readdir } from "node:fs/promises"
import { join } from "node:path"
import manifest from "../../package.json"
import { builtPackage, rateLimit, until } from "../rig"
import { scenario } from "../rig/scenario"
import { providers, V2_ONLY } from "./setup"
import { wrapped } from "./wrapped"

/** Tells on stderr of each reading of the models, and of each event that the host hands over. */
const WITNESS = `setup: (ctx) => plugin.setup({
  ...ctx,
  model: { ...ctx.model, list: () => (console.error("witness models"), ctx.model.list()) },
  event: {
    async *subscribe(options) {
      for await (const event of ctx.event.subscribe(options)) yield (console.error("witness " + event.type), event)
    },
  },
})`

scenario(
  "a first turn reads the models once, and the host sends only the events that are asked for",
  async (t) => {
    await providers(t, { a: () => ({ text: "one two three", chunks: 3 }), b: () => "unused" })
    const host = await t.host({ plugin: await wrapped(WITNESS), options: { fallback_models: ["b/m"] } })
    await (await host.session()).prompt("go")
    await until(() => host.stderr().includes("witness session.execution.succeeded"), "the ending is heard")
    expect(host.stderr().match(/(?<=^witness ).*/gm)).toEqual(["models", "session.execution.succeeded"])

    const logs = join(host.home, ".local/share/opencode/log")
    await host.restart()
    const log = await Promise.all((await readdir(logs)).map((name) => Bun.file(join(logs, name)).text()))
    expect(log.join()).toContain("loading plugin")
    expect(log.join()).not.toContain("unknown event types")
  },
  V2_ONLY,
)

scenario(
  "a model that the host gains while it runs can stand in",
  async (t) => {
    const { a, b } = await providers(t, { a: () => "from a", b: () => "from b" })
    const settings = { plugin: await wrapped(WITNESS), options: { fallback_models: ["b/m"] } }
    const host = await t.host({ ...settings, providers: [a] })
    const session = await host.session()
    expect(await session.prompt("go")).toEqual({ text: "from a" })
    await host.sandbox.configure(host.directory, { ...settings, providers: [a, b] })
    await until(() => host.stderr().includes("witness model.updated"), "the change is heard")
    a.script = () => rateLimit(600)
    expect(await session.prompt("again")).toEqual({ text: "from b" })
  },
  V2_ONLY,
)

test("the entry imports nothing, and an adapter only the libraries that every turn needs", async () => {
  const dist = join(await builtPackage(), "dist")
  const importsOf = async (name: string) =>
    new Bun.Transpiler()
      .scanImports(await Bun.file(join(dist, name)).text())
      .flatMap(({ kind, path }) => (kind === "import-statement" ? path : []))
  expect(await importsOf("server.js")).toEqual([])
  const eager = (await Promise.all(["core.js", "v1.js", "v2.js"].map(importsOf))).flat()
  expect(Object.keys(manifest.dependencies).filter((name) => eager.includes(name))).toEqual([
    "eventsource-parser",
    "valibot",
  ])
})
