import { expect } from "bun:test"
import { never, rateLimit, until } from "../rig"
import { scenario } from "../rig/scenario"
import { AT_ONCE, badKey, delegating, jobs, latch, providers, V2_ONLY, worker } from "./setup"
import { toast } from "./told"

const options = { ...AT_ONCE, fallback_models: ["b/m"] }

scenario(
  "a turn moves from GitHub Copilot on a 429, a dropped socket and no headers",
  async (t) => {
    const replies = { limit: rateLimit(600), cut: { text: "half an", end: "cut" }, silent: never, m: "from Copilot" }
    const models = Object.fromEntries(Object.keys(replies).map((id) => [id, {}]))
    const made = await providers(t, {
      "github-copilot": { models, script: ({ model }) => replies[model] },
      b: () => "from b",
    })
    const config = { provider: { "github-copilot": { npm: "@ai-sdk/github-copilot" } } }
    const host = await t.host({ options: { ...options, stall_ms: 3000 }, config })
    const ask = async (id: string) => (await (await host.session({ model: `github-copilot/${id}` })).prompt("go")).text
    expect(await Promise.all(Object.keys(replies).map(ask))).toEqual(["from b", "from b", "from b", "from Copilot"])
    const sent = made["github-copilot"].requests.map(({ headers }) => headers)
    // The first header shows that the host's own Copilot provider sent them.
    expect(sent.map((headers) => ["openai-intent" in headers, /spillover/.test(Object.keys(headers).join())])).toEqual(
      Array(4).fill([true, false]),
    )
  },
  V2_ONLY,
)

scenario(
  "a model that no HTTP hook sees is left on an error or an empty reply, also after a reload",
  async (t) => {
    const limit = { end: { event: { error: { message: "You've hit your session limit · resets 3pm" } } } }
    const replies = { m: "from a", empty: {}, limit }
    const { a } = await providers(t, {
      a: { wire: "unseen", models: { m: {}, empty: {}, limit: {} }, script: ({ prompt }) => replies[prompt] },
      b: () => "from b",
    })
    const host = await t.host({ options })
    const ask = async (id: string, prompt = id) =>
      (await (await host.session({ model: `a/${id}` })).prompt(prompt)).text
    expect(await ask("empty", "m")).toBe("from a")
    await host.configure({ options: { ...options, debug: true } })
    expect([await ask("empty"), await ask("limit"), await ask("m")]).toEqual(["from b", "from b", "from b"])
    await toast(host, "a/limit: quota")
    expect(a.requests.map(({ headers }) => /spillover/.test(Object.keys(headers).join()))).toEqual([
      false,
      false,
      false,
    ])
  },
  V2_ONLY,
)

scenario(
  "a compaction that fails on models that no HTTP hook sees asks each of them once",
  async (t) => {
    const spec = { wire: "unseen" as const, script: ({ kind }) => (kind === "primary" ? "first" : badKey) }
    const { a, b } = await providers(t, { a: spec, b: { ...spec, script: () => badKey } })
    const session = await (await t.host({ options })).session()
    for (const text of ["one", "two"]) await session.prompt(text)
    expect((await session.compact()).error).toContain("No model can take this turn")
    expect([a.requests.length, b.requests.length]).toEqual([3, 1])
  },
  V2_ONLY,
)

scenario(
  "the first content of a probe that no HTTP hook sees ends the cooldown",
  async (t) => {
    const { a } = await providers(t, { a: { wire: "unseen", script: () => rateLimit() }, b: () => "from b" })
    const host = await t.host({ options: { ...options, cooldown_ms: 1, recover_original_model: "prompt" } })
    expect(await (await host.session()).prompt("go")).toEqual({ text: "from b" })
    a.script = ({ prompt }) => ({ text: "from a", after: prompt === "probe" ? never : undefined })
    await (await host.session()).send("probe")
    await until(() => a.requests.length === 2, "the probe has left")
    await toast(host, "Recovered to a/m")
    expect(await (await host.session()).prompt("go")).toEqual({ text: "from a" })
  },
  V2_ONLY,
)

scenario(
  "a parent behind an AI SDK provider reads a rerouted subagent's result as text",
  async (t) => {
    const rerouted = latch()
    await providers(t, {
      main: { wire: "sdk", script: delegating(...jobs(2)) },
      local: () => rerouted.then(() => "local did it"),
      cloud() {
        rerouted.open()
        return "cloud did it"
      },
    })
    const options = { cap: 1, reroute_model: "cloud/m", extra_cloud_providers: ["main", "cloud"] }
    const session = await (await t.host({ options, config: worker("local/m") })).session()
    expect((await session.prompt("go")).text).toMatch(/\ncloud did it\n<\/subagent>\n.*cloud\/m/)
  },
  V2_ONLY,
)
