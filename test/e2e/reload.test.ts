import { expect } from "bun:test"
import { join } from "node:path"
import { builtPackage, never, rateLimit, type Script, shell, until } from "../rig"
import { tempDirectory } from "../rig/janitor"
import { type Context, scenario } from "../rig/scenario"
import { located } from "../rig/v2"
import { badKey, latch, pair, providers, V2_ONLY } from "./setup"
import { logged, toast, told } from "./told"

/** Loads after ours, and waits while the file `hold` exists. Until it is done the host lists only its model. */
const slowPlugin = (hold: string) => `import { existsSync } from "node:fs"
  export default { id: "slow", async setup(ctx) {
    await ctx.provider.transform((providers) => providers.update("early", (draft) => { draft.activation = "enabled" }))
    await ctx.model.transform((models) => models.update("early", "m", () => {}))
    console.error("slow begins with", (await ctx.model.list()).data.map((model) => model.providerID).join())
    while (existsSync(${JSON.stringify(hold)})) await Bun.sleep(5)
  } }`

/** `a` fails once `failure` opens. The edit that reloads the plugin brings in `c`, as a provider and a stand-in. */
async function reloadable(t: Context, how: string) {
  const failure = latch()
  const { a, b, c } = await providers(t, {
    a: () => failure.then(() => rateLimit(600)),
    b: () => "from b",
    c: () => "from c",
  })
  const [ours, slow, hold] = [await builtPackage(), tempDirectory("slow"), join(tempDirectory("hold"), "hold")]
  await Bun.write(join(slow, "index.js"), slowPlugin(hold))
  const plugins = (chain: string) => ({ plugin: [[ours, { fallback_models: chain, debug: true }], slow] })
  const host = await t.host({ providers: [a, b], config: plugins("b/m") })
  await host.rpc("spillover", "snapshot")
  async function during(work: () => Promise<unknown>) {
    await Bun.write(hold, "")
    const reloading =
      how === "the project"
        ? host.api("POST", located("/api/location/reload", host.directory))
        : host.edit({ providers: [a, b, c], config: plugins("c/m") })
    await logged(host, "slow begins with early\n", 2)
    await work()
    await Bun.file(hold).delete()
    await reloading
  }
  return { a, host, failure, during }
}

for (const [how, text] of Object.entries({ "the project": "from b", "the plugin": "from c" })) {
  scenario(
    `a window that is open while ${how} reloads leaves no half-made list of models behind`,
    async (t) => {
      const { host, failure, during } = await reloadable(t, how)
      const since = host.events.length
      const word = () => host.events.slice(since).some(({ type }) => type.startsWith("rpc.spillover."))
      await during(() => until(word, "the window hears of the reload"))
      failure.open()
      expect(await (await host.session()).prompt("go")).toEqual({ text })
      expect((await told(host)).stderr).not.toContain("[spillover]")
    },
    V2_ONLY,
  )

  scenario(
    `a failure that arrives while ${how} reloads still moves`,
    async (t) => {
      const { a, host, failure, during } = await reloadable(t, how)
      const session = await host.session()
      await session.send("go")
      await until(() => a.requests.length, "the request is out")
      await during(async () => {
        failure.open()
        await logged(host, "a/m: rate limit")
      })
      expect(await session.idle()).toEqual({ text })
      expect((await told(host)).stderr).not.toContain("[spillover]")
    },
    V2_ONLY,
  )
}

scenario(
  "a reload in the middle of a turn loses neither the turn nor the user's choice",
  async (t) => {
    const reloaded = latch()
    const { a, b, host, session } = await pair(t, () => rateLimit(600))
    b.script = ({ step }) => (step === 0 ? { tools: [shell("true")], after: reloaded } : "from b")
    await session.send("go")
    await until(() => b.requests.length, "the stand-in has the request")
    const configuring = host.configure({ options: { fallback_models: ["b/m"], cap: 7 } })
    await until(
      async () => (await host.rpc("spillover", "snapshot").catch(() => undefined))?.gate.cap === 7,
      "the plugin is back",
    )
    reloaded.open()
    await configuring
    expect(await session.idle()).toEqual({ text: "from b" })
    await until(async () => (await session.info()).model === "a/m", "the session is back on its chosen model")
    expect(a.requests).toHaveLength(1)
  },
  V2_ONLY,
)

/** An edit brings in `c`, as a provider and the only stand-in. No window is open to have the models read again. */
async function gaining(t: Context, how: string, script: Script) {
  const { a, b, c } = await providers(t, { a: script, b: () => rateLimit(600), c: () => "from c" })
  const host = await t.host({ providers: [a, b], options: { fallback_models: "b/m" } })
  const session = await host.session()
  await session.send("go")
  async function edit(more = {}) {
    const options = { fallback_models: "c/m", edited: true, ...more }
    const settings = { providers: [a, b, c], options }
    await (how === "the project" ? host.configure(settings) : host.edit(settings))
    await logged(host, "edited: unknown option")
  }
  return { a, b, host, session, edit }
}

for (const how of ["the project", "the plugin"]) {
  scenario(
    `a turn that waits goes on with the provider that is added as ${how} reloads`,
    async (t) => {
      const { a, host, session, edit } = await gaining(t, how, () => rateLimit(600))
      await toast(host, "Waiting for")
      await edit()
      expect([await session.idle(), a.requests.length]).toEqual([{ text: "from c" }, 1])
    },
    V2_ONLY,
  )

  scenario(
    `a request that is out while ${how} reloads moves to the provider that is added`,
    async (t) => {
      const edited = latch()
      const { a, session, edit } = await gaining(t, how, () => edited.then(() => badKey))
      await until(() => a.requests.length, "the request is out")
      await edit()
      edited.open()
      expect([await session.idle(), a.requests.length]).toEqual([{ text: "from c" }, 1])
    },
    V2_ONLY,
  )
}

for (const how of ["the project", "the plugin"])
  scenario(
    `stall_ms holds for the rest of a turn in which ${how} reloads`,
    async (t) => {
      const edited = latch()
      const script = ({ step }) => (step === 0 ? { tools: [shell("true")], after: edited } : never)
      const { a, b, session, edit } = await gaining(t, how, script)
      b.script = () => "from b"
      await until(() => a.requests.length, "the request is out")
      await edit({ fallback_models: "b/m", stall_ms: 2000 })
      edited.open()
      expect([await session.idle(), a.requests.length]).toEqual([{ text: "from b" }, 2])
    },
    V2_ONLY,
  )
