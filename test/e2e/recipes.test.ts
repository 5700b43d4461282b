import { expect } from "bun:test"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { underLimit } from "../limits/on-host"
import { never, rateLimit, until } from "../rig"
import { checkout } from "../rig/package"
import { scenario } from "../rig/scenario"
import { badKey, delegating, jobs, latch, providers, worker } from "./setup"

// Each scenario runs the block of docs/recipes.md as it is written. Most wait in real time, so they need RECIPES=1.
const SLOW = process.env.RECIPES ? {} : { hosts: [] }

function recipe(title: string) {
  const page = readFileSync(join(checkout, "docs", "recipes.md"), "utf8")
  return JSON.parse(/```json\n(.*?)```/s.exec(page.split(`## ${title}\n`)[1])[1])
}

const priced = { cost: { input: 1, output: 5 } }
const codex = (script) => ({ wire: "responses", models: { "gpt-5.1-codex": priced }, script })

scenario("strictly private: neither an agent, a title nor a failure reaches a cloud model", async (t) => {
  const { anthropic } = await providers(t, {
    lmstudio: () => rateLimit(600),
    workstation: {
      models: { "qwen3-coder": {} },
      script: (request) => (request.prompt === "go" ? delegating(...jobs(1))(request) : "done"),
    },
    anthropic: () => "from the cloud",
  })
  const { plugin, ...settings } = recipe("Strictly private")
  const config = { ...settings, ...worker("anthropic/m"), small_model: "anthropic/m" }
  const host = await t.host({ options: plugin[0][1], config })
  const session = await host.session({ title: null })
  await session.prompt("go")
  const [last] = (await session.messages()).slice(-1)
  await (await host.session()).prompt("go", { model: "anthropic/m" }).catch(() => {})
  expect({ answeredBy: last.model, sentToCloud: anthropic.requests.length }).toEqual({
    answeredBy: "workstation/qwen3-coder",
    sentToCloud: 0,
  })
})

scenario(
  "a subscription first: the same model goes on through the key, and the session returns",
  async (t) => {
    let spent = true
    await providers(t, {
      "github-copilot": { models: { "claude-sonnet-4.5": {} }, script: () => (spent ? rateLimit(12) : "subscription") },
      anthropic: { models: { "claude-sonnet-4-5": priced }, script: () => "key" },
      openai: codex(() => "codex"),
    })
    const session = await (await t.host({ options: recipe("A subscription first, then an API key") })).session()
    expect(await session.prompt("one")).toEqual({ text: "key" })
    spent = false
    await Bun.sleep(12_500)
    expect(await session.prompt("two")).toEqual({ text: "subscription" })
  },
  SLOW,
)

scenario(
  "local first: overflow fills the second machine, and then goes to the cloud",
  async (t) => {
    const finish = latch()
    const held = () => ({ text: "done", after: finish })
    const { local, workstation, openai } = await providers(t, {
      main: delegating(...jobs(6)),
      local: { routes: { "/props": { total_slots: 1 } }, script: held },
      workstation: { models: { "qwen3-coder": {} }, script: held },
      openai: codex(held),
    })
    const host = await t.host({ options: recipe("Local first"), config: worker("local/m") })
    const turn = (await host.session()).prompt("go")
    await until(() => local.active + workstation.active + openai.active === 6, "all six run", 60_000)
    finish.open()
    expect((await turn).text.match(/done/g)).toHaveLength(6)
    expect({ local: local.peak, workstation: workstation.peak, cloud: openai.peak }).toEqual({
      local: 1,
      workstation: 4,
      cloud: 1,
    })
  },
  SLOW,
)

scenario(
  "overnight: with the whole chain spent for five hours, the turn waits",
  async (t) => {
    const spent = () => rateLimit(5 * 3600)
    const { google } = await providers(t, {
      a: spent,
      openai: codex(spent),
      google: { models: { "gemini-2.5-pro": priced }, script: spent },
    })
    const session = await (await t.host({ options: recipe("Overnight, with a chain") })).session()
    const turn = session.prompt("go")
    await until(() => google.requests.length > 0, "the last model is tried")
    expect(await Promise.race([turn, Bun.sleep(5000).then(() => "waiting")])).toBe("waiting")
    await session.interrupt()
  },
  SLOW,
)

scenario(
  "wait rather than pay: a limit that lifts is waited for, and a weekly one moves",
  async (t) => {
    const replies = [rateLimit(15), "subscription", rateLimit(7 * 86_400)]
    await providers(t, { a: () => replies.shift() ?? never, openai: codex(() => "paid") })
    const session = await (await t.host({ options: recipe("Wait rather than pay") })).session()
    expect([await session.prompt("one"), await session.prompt("two")]).toEqual([
      { text: "subscription" },
      { text: "paid" },
    ])
  },
  SLOW,
)

scenario(
  "one subscription overnight: a window that resets in five hours is waited for, and the turn then finishes",
  async (t) => {
    const spent = (seconds: number) => ({
      status: 429,
      body: { error: { type: "usage_limit_reached", resets_at: Math.ceil(Date.now() / 1000) + seconds } },
    })
    const replies = [() => spent(12), () => "in the morning", () => spent(5 * 3600)]
    const { openai } = await providers(t, { openai: codex(() => replies.shift()?.() ?? never) })
    const session = await (await t.host({ options: recipe("One subscription overnight") })).session()
    expect(await session.prompt("one")).toEqual({ text: "in the morning" })
    const turn = session.prompt("two")
    await until(() => openai.requests.length === 3, "the second limit is met")
    expect(await Promise.race([turn, Bun.sleep(5000).then(() => "waiting")])).toBe("waiting")
    await session.interrupt()
  },
  SLOW,
)

scenario(
  "a tight free tier: a burst draws no refusal",
  async (t) => {
    const limit = { shape: "bucket", unit: "requests", most: 2, ms: 4000 } as const
    const { provider, script } = underLimit({ limit, tells: "nothing", countsRefusals: true }, () => ({ text: "done" }))
    await providers(t, { cerebras: delegating(...jobs(6)), groq: script })
    const host = await t.host({ options: recipe("A tight free tier"), config: worker("groq/m") })
    expect((await (await host.session()).prompt("go")).text.match(/done/g)).toHaveLength(6)
    expect(provider.refused).toEqual([])
  },
  SLOW,
)

scenario(
  "a second key: it takes over when the first is spent, at the same address",
  async (t) => {
    const { groq } = await providers(t, {
      groq: ({ headers }) => (headers.authorization === "Bearer spare" ? "on the spare key" : rateLimit(3600)),
    })
    const { plugin, provider } = recipe("A second key on the same provider")
    provider["groq-spare"].options.baseURL = groq.config.options.baseURL
    const host = await t.host({ options: plugin[0][1], config: { provider }, env: { GROQ_SPARE_KEY: "spare" } })
    expect(await (await host.session()).prompt("go")).toEqual({ text: "on the spare key" })
  },
  SLOW,
)

scenario(
  "a team behind a gateway: two machines keep to their shares, and lose nothing when those are too much",
  async (t) => {
    const terms = { limit: { shape: "concurrency", most: 6 }, tells: "nothing" } as const
    const { provider, script } = underLimit(terms, () => ({ text: "done", before: Bun.sleep(2000) }))
    await providers(t, { cerebras: delegating(...jobs(8)), gateway: script })
    const start = () => t.host({ options: recipe("A team behind a gateway"), config: worker("gateway/m") })
    const hosts = [await start(), await start()]
    const burst = async (host) => (await (await host.session()).prompt("go")).text.match(/done/g)?.length
    expect(await burst(hosts[0])).toBe(8)
    expect(Math.max(...provider.answered.map(({ running }) => running))).toBe(4)
    expect(await Promise.all(hosts.map(burst))).toEqual([8, 8])
  },
  SLOW,
)

scenario(
  "CI: a wrong key fails the job, and a limit moves it with a line in the log",
  async (t) => {
    await providers(t, {
      a: ({ prompt }) => (prompt === "key" ? badKey : rateLimit(600)),
      openai: codex(() => "codex"),
    })
    const host = await t.host({ options: recipe("CI") })
    expect((await host.run("key")).code).toBe(1)
    expect(await host.run("limit", ["--print-logs"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("codex"),
      stderr: expect.stringContaining("[model-fallback]"),
    })
  },
  SLOW,
)
