import { expect } from "bun:test"
import { join } from "node:path"
import { builtPackage, rateLimit, shell, summary, until } from "../rig"
import { tempDirectory } from "../rig/janitor"
import type { ProviderOptions, WireName } from "../rig/provider"
import { type Context, scenario } from "../rig/scenario"
import { AT_ONCE, badKey, delegating, jobs, latch, providers, throttled, V2_ONLY, worker } from "./setup"
import { logged, toast, told } from "./told"

/**
 * The config takes its chain, the key of `a` and a switch for `c` from files that the host does not watch. So a step
 * that began before a reload never sees what the reload brings.
 */
async function unwatched(t: Context, spec: Omit<ProviderOptions, "id">, more = {}, options = {}) {
  const files = tempDirectory("unwatched")
  const file = (name: string) => `{file:${join(files, name)}}`
  const write = (values: object) =>
    Promise.all(Object.entries(values).map(([name, value]) => Bun.write(join(files, name), value)))
  await write({ chain: "b/m", off: "c", key: "old" })
  const { a, b, c } = await providers(t, {
    a: { ...spec, apiKey: file("key") },
    b: () => rateLimit(600),
    c: { wire: "anthropic", script: () => "from c" },
  })
  const config = { disabled_providers: ["opencode", file("off")], ...more }
  const host = await t.host({
    options: { ...AT_ONCE, cooldown_ms: 60_000, fallback_models: file("chain"), ...options },
    config,
  })
  const session = await host.session()
  await session.send("go")
  async function reload(window: boolean, values: object = { chain: "c/m", off: "none" }) {
    await write(values)
    await host.reload()
    if (window) await host.rpc("spillover", "snapshot")
  }
  return { a, b, c, host, session, reload }
}

for (const [name, window] of Object.entries({ "a window": true, "no window": false }))
  scenario(
    `a turn that waits goes on with a provider that only the reloaded project has, with ${name} open`,
    async (t) => {
      const { a, host, session, reload } = await unwatched(t, { script: () => rateLimit(600) })
      await toast(host, "Waiting for")
      await reload(window)
      expect([await session.idle(), a.requests.length]).toEqual([{ text: "from c" }, 1])
    },
    V2_ONLY,
  )

scenario(
  "a turn that waits goes on with a key that only the reloaded project has",
  async (t) => {
    const script = ({ headers }) => (headers.authorization === "Bearer new" ? "from a" : rateLimit(600))
    const { a, host, session, reload } = await unwatched(t, { script })
    await toast(host, "Waiting for")
    await reload(true, { key: "new" })
    expect([await session.idle(), a.requests.length]).toEqual([{ text: "from a" }, 2])
  },
  V2_ONLY,
)

for (const wire of ["chat", "anthropic", "websocket", "unseen"] as WireName[])
  scenario(
    `a request that is out over ${wire} moves to a provider that only the reloaded project has`,
    async (t) => {
      const reloaded = latch()
      const { a, c, host, session, reload } = await unwatched(t, { wire, script: () => reloaded.then(() => badKey) })
      await until(() => a.requests.length, "the request is out")
      await reload(wire !== "chat")
      reloaded.open()
      expect([await session.idle(), a.requests.length]).toEqual([{ text: "from c" }, 1])
      // Anthropic refuses a message with no content, such as the reply that ended the step.
      expect(c.requests[0].body.messages.filter(({ role }) => role !== "user")).toEqual([])
      expect((await told(host)).failedRuns).toEqual([])
    },
    V2_ONLY,
  )

scenario(
  "a step that cannot be ended after a reload still moves to a provider that it knows",
  async (t) => {
    const reloaded = latch()
    const routes = { "/v1/chat": () => reloaded.then(() => throttled) }
    const spec = { wire: "responses" as const, routes, script: () => "unused" }
    const { a, b, host, session, reload } = await unwatched(t, spec, { provider: { a: { npm: "@ai-sdk/cohere" } } })
    b.script = () => "from b"
    await until(() => a.posts.length, "the request is out")
    await reload(true, {})
    reloaded.open()
    expect([await session.idle(), a.posts.length]).toEqual([{ text: "from b" }, 1])
    expect((await told(host)).failedRuns).toEqual([])
  },
  V2_ONLY,
)

scenario(
  "a queued subagent spills over to a provider that only the reloaded project has",
  async (t) => {
    const release = latch()
    const script = (request) =>
      request.parentID ? { text: "from a", after: release } : delegating(...jobs(2))(request)
    const options = { cap: 1, reroute_model: "c/m", extra_cloud_providers: "c", debug: true }
    const { c, host, session, reload } = await unwatched(t, { script }, worker("a/m"), options)
    await logged(host, "queued for a slot")
    await reload(true)
    await until(() => c.requests.length, "the subagent is rerouted")
    release.open()
    expect((await session.idle()).text.match(/from \w/g)?.sort()).toEqual(["from a", "from c"])
  },
  V2_ONLY,
)

for (const [name, window] of Object.entries({ "a window": true, "no window": false }))
  scenario(
    `a compaction that is out is written by a provider that only the reloaded project has, with ${name} open`,
    async (t) => {
      const reloaded = latch()
      const full = { tools: [shell("true")], usage: { input: 195_000 } }
      const script = ({ kind }) => (kind === "compaction" ? reloaded.then(() => badKey) : full)
      const { a, c, host, session, reload } = await unwatched(t, { script })
      c.script = ({ kind, text }) => (kind === "compaction" ? `${summary}\n2. By c.` : `read ${/By c/.exec(text)}`)
      await until(() => a.requests.length === 2, "the compaction is out")
      await reload(window)
      reloaded.open()
      expect([await session.idle(), a.requests.length]).toEqual([{ text: "read By c" }, 2])
      expect((await told(host)).failedRuns).toEqual([])
    },
    V2_ONLY,
  )

/** Tells of each instance by its number. The first one's cleanup waits while the file `hold` exists. */
const counting = (hold: string) => `import { existsSync } from "node:fs"
  export default { id: "counting", setup() {
    const number = globalThis.instances = (globalThis.instances ?? 0) + 1
    console.error("begins", number)
    return async () => {
      while (number === 1 && existsSync(${JSON.stringify(hold)})) await Bun.sleep(5)
      console.error("ends", number)
    }
  } }`

scenario(
  "an edit that also reloads the project from before a reload leaves the current one in charge",
  async (t) => {
    const [finish, failure] = [latch(), latch()]
    const script = ({ prompt }) =>
      prompt === "long" ? { text: "done", after: finish } : failure.then(() => rateLimit(600))
    const { a, b } = await providers(t, { a: script, b: () => "from b" })
    const [ours, other, hold] = [await builtPackage(), tempDirectory("other"), join(tempDirectory("hold"), "hold")]
    await Promise.all([Bun.write(join(other, "index.js"), counting(hold)), Bun.write(hold, "")])
    const plugins = (cap: number) => ({ plugin: [[ours, { fallback_models: "b/m", cap }], other] })
    const host = await t.host({ providers: [a], config: plugins(1) })
    const [long, current] = [await host.session(), await host.session()]
    await long.send("long")
    await until(() => a.requests.length, "a step keeps the old project open")
    await host.reload()
    await current.send("go")
    await until(() => a.requests.length === 2, "the current project has a request out")
    await host.edit({ providers: [a, b], config: plugins(2) })
    await logged(host, "begins 3")
    await Bun.file(hold).delete()
    await logged(host, "begins 4")
    failure.open()
    expect(await current.idle()).toEqual({ text: "from b" })
    await toast(host, "Switched to b/m")
    finish.open()
    await logged(host, "ends 4")
    expect(await (await host.session()).prompt("go")).toEqual({ text: "from b" })
  },
  V2_ONLY,
)
