import { expect, test } from "bun:test"
import { readdir } from "node:fs/promises"
import { join } from "node:path"
import manifest from "../../package.json"
import { builtPackage, rateLimit, until } from "../rig"
import { scenario } from "../rig/scenario"
import { providers, V2_ONLY } from "./setup"
import { wrapped } from "./wrapped"

/** Tells on stderr of a subscription, of each reading of the models, and of each event that the host hands over. */
const WITNESS = `setup: (ctx) => plugin.setup({
  ...ctx,
  model: { ...ctx.model, list: () => (console.error("witness models"), ctx.model.list()) },
  event: {
    async *subscribe(options) {
      console.error("witness subscribed")
      for await (const event of ctx.event.subscribe(options)) yield (console.error("witness " + event.type), event)
    },
  },
})`

/** The host writes its log out as it ends. */
async function logOf(host) {
  const logs = join(host.home, ".local/share/opencode/log")
  await host.restart()
  return (await Promise.all((await readdir(logs)).map((name) => Bun.file(join(logs, name)).text()))).join()
}

scenario(
  "a first turn subscribes and then reads the models once, and the host sends only the events that are asked for",
  async (t) => {
    await providers(t, { a: () => ({ text: "one two three", chunks: 3 }), b: () => "unused" })
    const host = await t.host({ plugin: await wrapped(WITNESS), options: { fallback_models: ["b/m"] } })
    await (await host.session()).prompt("go")
    await until(() => host.stderr().includes("witness session.execution.succeeded"), "the ending is heard")
    expect(host.stderr().match(/(?<=^witness ).*/gm)).toEqual(["subscribed", "models", "session.execution.succeeded"])

    const log = await logOf(host)
    expect(log).toContain("loading plugin")
    expect(log).not.toContain("unknown event types")
  },
  V2_ONLY,
)

scenario(
  "a model that the host gains while it runs can stand in",
  async (t) => {
    const { a, b } = await providers(t, { a: () => "from a", b: () => "from b" })
    const plugin = await wrapped(WITNESS)
    const host = await t.host({ plugin, options: { fallback_models: ["b/m"] }, providers: [a] })
    const session = await host.session()
    expect(await session.prompt("go")).toEqual({ text: "from a" })
    await host.edit({ providers: [a, b] })
    await until(() => host.stderr().includes("witness model.updated"), "the change is heard")
    a.script = () => rateLimit(600)
    expect(await session.prompt("again")).toEqual({ text: "from b" })
  },
  V2_ONLY,
)

scenario(
  "an instance that is reloaded hears no more events",
  async (t) => {
    await providers(t, { a: () => "from a", b: () => "unused" })
    const host = await t.host({ plugin: await wrapped(WITNESS), options: { fallback_models: ["b/m"] } })
    const heard = (type: string) => host.stderr().split(`witness ${type}`).length - 1
    await (await host.session()).prompt("one")
    await until(() => heard("session.execution.succeeded") === 1, "the first ending is heard")
    await host.configure({ options: { fallback_models: ["b/m"], cap: 1 } })
    const session = await host.session()
    await session.prompt("two")
    await host.api("DELETE", `/api/session/${session.id}`)
    await until(() => heard("session.deleted") > 0, "a later event is heard")
    expect(heard("session.execution.succeeded")).toBe(2)
  },
  V2_ONLY,
)

test("V1's entry imports nothing, and an adapter only the libraries that every turn needs", async () => {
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
