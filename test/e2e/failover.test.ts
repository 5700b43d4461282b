import { expect } from "bun:test"
import { join } from "node:path"
import { never, rateLimit, shell, until } from "../rig"
import type { WireName } from "../rig/provider"
import { ruleScenario, scenario } from "../rig/scenario"
import {
  ALL_HOSTS,
  ALWAYS_ALL_HOSTS,
  AT_ONCE,
  badKey,
  controllable,
  delegating,
  latch,
  overloaded,
  pair,
  providers,
  V2_ONLY,
  worker,
} from "./setup"
import { logged, toast, told } from "./told"
import { wrapped } from "./wrapped"

scenario(
  "a 429 is answered by the fallback, with one failed request and one stored prompt",
  async (t) => {
    const { a, b, host, session } = await pair(t)
    expect(await session.prompt("hello")).toEqual({ text: "from b" })
    expect([a.requests.length, b.requests.length]).toEqual([1, 1])
    expect((await session.messages()).filter(({ role }) => role === "user")).toHaveLength(1)
    expect(await toast(host, "Switched")).toMatch(/^Switched to b\/m\na\/m: rate limit · back in (30|2\d)s$/)

    expect(await session.prompt("again")).toEqual({ text: "from b" })
    expect(await (await host.session()).prompt("elsewhere")).toEqual({ text: "from b" })
    expect(a.requests).toHaveLength(1)
    expect((await told(host)).toasts).toHaveLength(1)
  },
  ALL_HOSTS,
)

scenario(
  "a failure after a tool does not run the tool again",
  async (t) => {
    const { b, host, session } = await pair(t, ({ step }) =>
      step === 0 ? { tools: [shell("echo ran >> log; echo tool-output")] } : rateLimit(30),
    )
    expect(await session.prompt("work")).toEqual({ text: "from b" })
    expect(await Bun.file(join(host.directory, "log")).text()).toBe("ran\n")
    expect(b.requests[0].toolResults).toEqual([expect.stringContaining("tool-output")])
  },
  ALWAYS_ALL_HOSTS,
)

scenario(
  "a subagent that fails over gives its parent the answer",
  async (t) => {
    await providers(t, {
      main: delegating({ agent: "worker", prompt: "job" }),
      a: () => rateLimit(30),
      b: () => "from b",
    })
    const host = await t.host({ options: { fallback_models: ["b/m"] }, config: worker("a/m") })
    const { text } = await (await host.session()).prompt("go")
    expect(text).toContain("from b")
    expect(text).not.toMatch(/fail|error/i)
  },
  ALWAYS_ALL_HOSTS,
)

for (const failure of ["a 429", "a refused connection"])
  scenario(`a background subagent meets ${failure}, and its parent sees only the answer`, async (t) => {
    const script = delegating({ agent: "worker", prompt: "job", background: true })
    const { main, a } = await providers(t, { main: script, a: () => rateLimit(30), b: () => "from b" })
    if (failure !== "a 429") await a.stop()
    const host = await t.host({ options: { fallback_models: ["b/m"] }, config: worker("a/m") })
    await (await host.session()).prompt("go")
    const told = await until(() => main.requests.find(({ text }) => text.includes("from b")), "the parent is told")
    expect(told.text).not.toContain('state="error"')
  })

scenario("when every model of a background subagent fails, one failure reaches the parent", async (t) => {
  const script = delegating({ agent: "worker", prompt: "job", background: true })
  const { main, a, b } = await providers(t, { main: script, a: () => badKey, b: () => badKey })
  const host = await t.host({ options: { fallback_models: ["b/m"] }, config: worker("a/m") })
  const session = await host.session()
  await session.prompt("go")
  await until(() => main.requests.some(({ text }) => text.includes("No model can take")), "the parent is told")
  const [child] = await session.children()
  expect((await child.idle()).error).toMatch(/a\/m: auth failed.*\nb\/m: auth failed/)
  await session.idle()
  expect(main.requests.at(-1)?.text.match(/state="error"/g)).toHaveLength(1)
  expect([a.requests.length, b.requests.length]).toEqual([1, 1])
})

scenario(
  "when A and B both fail the turn goes to C, even if A has stopped cooling",
  async (t) => {
    const { a, b } = await providers(t, { a: () => overloaded, b: () => overloaded, c: () => "from c" })
    const host = await t.host({ options: { fallback_models: ["b/m", "c/m"], ...AT_ONCE, cooldown_ms: 0 } })
    expect(await (await host.session()).prompt("go")).toEqual({ text: "from c" })
    expect([a.requests.length, b.requests.length]).toEqual([1, 1])
  },
  ALL_HOSTS,
)

for (const wire of ["chat", "responses", "websocket"] as WireName[])
  scenario(
    `a chain longer than the host's retries still reaches its end, over ${wire}`,
    async (t) => {
      const models = Object.fromEntries(Array.from({ length: 24 }, (_, index) => [`m${index}`, {}]))
      const { a } = await providers(t, {
        a: { wire, models, script: ({ model }) => (model === "m23" ? "from the last" : overloaded) },
      })
      const host = await t.host({
        options: { ...AT_ONCE, fallback_models: Object.keys(models).map((id) => `a/${id}`) },
      })
      expect(await (await host.session()).prompt("go")).toEqual({ text: "from the last" })
      expect(a.requests.map(({ model }) => model)).toEqual(Object.keys(models))
    },
    wire === "chat" ? {} : V2_ONLY,
  )

ruleScenario("a stated wait of five hours moves at once, and the status tool explains it", async (t) => {
  const { b, session } = await pair(t, () => rateLimit(5 * 3600))
  b.script = controllable(() => "from b")
  const status = JSON.parse((await session.prompt("control status")).text)
  expect(status).toMatchObject({
    enabled: true,
    defaultEnabled: true,
    override: null,
    currentModel: "b/m",
    originalModel: "a/m",
    attempts: 1,
    windowAttempts: 1,
    attemptsWindowMs: 600_000,
    maxAttempts: null,
    fallbackModels: ["b/m"],
    unavailableModels: [],
    failureCounts: { "a/m": 1 },
    switches: [{ from: "a/m", to: "b/m", reason: "fallback" }],
    gate: { active: 0, cap: "auto", queued: 0 },
  })
  const { at } = status.switches[0]
  expect((status.cooling["a/m"] - at) / 3_600_000).toBeCloseTo(5, 1)
  expect((status.coolingDetails["a/m"].nextTryAt - at) / 60_000).toBeCloseTo(30, 0)
})

scenario("the tool disables, enables and resets failover for its session", async (t) => {
  const { a, b, session } = await pair(
    t,
    controllable(() => badKey),
  )
  b.script = controllable(() => "from b")
  expect(JSON.parse((await session.prompt("control disable")).text)).toMatchObject({ enabled: false, override: false })
  expect((await session.prompt("go")).error).toContain("Invalid API key")
  expect(b.requests).toHaveLength(0)
  await session.prompt("control enable")
  expect(await session.prompt("go")).toEqual({ text: "from b" })

  expect(JSON.parse((await session.prompt("control reset")).text)).toMatchObject({ override: null, cooling: {} })
  a.script = () => "from a"
  expect(await session.prompt("go")).toEqual({ text: "from a" })
})

scenario("an interrupt is no failure, and nothing moves after it", async (t) => {
  const { a, b, host, session } = await pair(t, () => ({ text: "partial", after: never }))
  await session.send("go")
  await until(() => host.events.some(({ data }) => data?.delta === "partial"), "the reply has begun")
  await session.interrupt()
  expect((await session.idle()).error).toBe("interrupted")
  await a.requests[0].closed
  a.script = () => "from a"
  expect(await session.prompt("again")).toEqual({ text: "from a" })
  expect([(await told(host)).toasts, b.requests]).toEqual([[], []])
})

ruleScenario("a move that is interrupted during its backoff is never announced", async (t) => {
  const { b, host, session } = await pair(t, undefined, { backoff_ms: 600_000, backoff_max_ms: 600_000, debug: true })
  await session.send("go")
  await logged(host, "a/m: rate limit")
  await session.interrupt()
  await session.idle()
  const { toasts, stderr } = await told(host)
  expect([toasts, b.requests]).toEqual([[], []])
  expect(stderr).not.toContain("Switched")
})

ruleScenario("after a chain was exhausted, a later turn falls back again", async (t) => {
  const { a, b, session } = await pair(t, () => badKey, { cooldown_ms: 1 })
  b.script = () => badKey
  expect((await session.prompt("go")).error).toMatch(
    /^No model can take this turn\.\na\/m: auth failed.*\nb\/m: auth failed/,
  )
  b.script = () => "from b"
  expect(await session.prompt("again")).toEqual({ text: "from b" })
  expect(a.requests).toHaveLength(2)
})

scenario("a chosen model that the host lacks is skipped, and the user is told why", async (t) => {
  const { host } = await pair(t)
  const session = await host.session({ model: "a/gone" })
  expect(await session.prompt("go")).toEqual({ text: "from b" })
  await toast(host, "a/gone: not available in OpenCode")
  expect(await session.prompt("again")).toEqual({ text: "from b" })
})

scenario("an unavailable model gets no request, with a stand-in or without", async (t) => {
  const { a, host, session } = await pair(t, () => "from a", { unavailable_models: ["A/M"] })
  expect(await session.prompt("go")).toEqual({ text: "from b" })
  const project = await host.project({ options: { unavailable_models: "a/m" } })
  expect((await (await host.session({ project })).prompt("go")).error).toContain("a/m: in unavailable_models")
  expect(a.requests).toHaveLength(0)
})

scenario("the agent, its permissions, its variant and the attachments survive a move", async (t) => {
  const variants = { high: { reasoningEffort: "high" } }
  const models = { m: { variants, reasoning: true, modalities: { input: ["text", "image"], output: ["text"] } } }
  const { a, blind, b } = await providers(t, {
    a: { models, script: () => rateLimit(30) },
    blind: { models: { m: { modalities: { input: ["text"], output: ["text"] } } }, script: () => "from blind" },
    b: { models, script: () => "from b" },
  })
  const reader = { mode: "primary", prompt: "You only read.", permission: { bash: "deny" } }
  const host = await t.host({ options: { fallback_models: ["blind/m", "b/m"] }, config: { agent: { reader } } })
  const image =
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
  const session = await host.session({ agent: "reader", model: "a/m", variant: "high" })
  expect(await session.prompt("look", { files: [image] })).toEqual({ text: "from b" })
  const [request] = b.requests
  expect(request.system).toContain("You only read.")
  expect(request.tools).toEqual(a.requests[0].tools)
  expect(request.tools.join()).not.toMatch(/shell|bash/)
  expect(request.body.reasoning_effort).toBe("high")
  expect(JSON.stringify(request.body).match(/data:image\/png/g)).toHaveLength(1)
  expect(await session.prompt("and again")).toEqual({ text: "from b" })
  expect(blind.requests).toHaveLength(0)
})

ruleScenario("a stand-in whose window is too small, or that has no tools, is passed over", async (t) => {
  const { b } = await providers(t, {
    a: ({ step }) => (step === 0 ? { tools: [shell("true")], usage: { input: 90_000 } } : rateLimit(30)),
    b: { models: { small: { limit: { context: 64_000 } }, mute: { tool_call: false }, m: {} }, script: () => "from b" },
  })
  const host = await t.host({ options: { fallback_models: ["b/small", "b/mute", "b/m"] } })
  await (await host.session()).prompt("go")
  expect(b.requests.map(({ model }) => model)).toEqual(["m"])
})

scenario("another model's reasoning is not sent to the stand-in, while its own is", async (t) => {
  const thinking = (reasoning: string) => ({ reasoning, tools: [shell("true")] })
  const { b, session } = await pair(t, ({ step }) => (step === 0 ? thinking("thoughts of a") : rateLimit(30)))
  b.script = ({ step }) => (step === 1 ? thinking("thoughts of b") : "from b")
  expect(await session.prompt("go")).toEqual({ text: "from b" })
  const sent = b.requests[1].body.messages.map((message) => message.reasoning_content).filter(Boolean)
  expect(sent).toEqual(["thoughts of b"])
})

ruleScenario("a first request that is rejected, and a kind in stay_on, are left to the host", async (t) => {
  const { a, b, session } = await pair(t, () => badKey, { stay_on: ["auth"] })
  expect((await session.prompt("go")).error).toContain("Invalid API key")
  a.script = () => ({ status: 400, body: { error: { message: "messages.7: unexpected role" } } })
  expect((await session.prompt("go")).error).toContain("unexpected role")
  expect(b.requests).toHaveLength(0)
})

scenario("with no chain the host acts alone, and the user is told once what could be", async (t) => {
  const { a } = await providers(t, { a: () => badKey, b: () => "from b" })
  const host = await t.host()
  const session = await host.session()
  for (const text of ["one", "two"]) expect((await session.prompt(text)).error).toContain("Invalid API key")
  expect((await told(host)).toasts).toEqual([expect.stringContaining("fallback_models")])
  expect(a.requests).toHaveLength(2)
})

ruleScenario("past max_attempts the host takes over, and the next turn still skips what is cooling", async (t) => {
  const { a, b } = await providers(t, { a: () => badKey, b: () => badKey, c: () => "from c" })
  const host = await t.host({ options: { fallback_models: ["b/m", "c/m"], max_attempts: 1, debug: true } })
  const session = await host.session()
  expect((await session.prompt("go")).error).toContain("Invalid API key")
  await logged(host, "max_attempts reached")
  expect(host.stderr()).toContain(`[model-fallback] session ${session.id}: Switched to b/m`)
  expect(await session.prompt("again")).toEqual({ text: "from c" })
  expect([a.requests.length, b.requests.length]).toEqual([1, 1])
})

ruleScenario("routes pick the chain, and local_only binds subagents too", async (t) => {
  const { cloud } = await providers(t, {
    a: ({ parentID, ...rest }) => (parentID ? rateLimit(30) : delegating({ prompt: "job" })(rest)),
    cloud: () => "from cloud",
    home: ({ parentID, toolResults }) => (parentID ? "from home" : toolResults.join()),
  })
  const options = {
    fallback_models: ["cloud/m", "home/m"],
    extra_cloud_providers: ["cloud"],
    routes: [{ agent: "bui*", model: "a/*", local_only: true }],
  }
  const host = await t.host({ options })
  expect((await (await host.session()).prompt("go")).text).toContain("from home")
  expect(cloud.requests).toHaveLength(0)
  expect(await (await host.session({ agent: "plan" })).prompt("go")).toEqual({ text: "from cloud" })
})

scenario("once the day's budget is spent, moved work leaves the priced model at its next step", async (t) => {
  const { paid } = await providers(t, {
    a: () => rateLimit(300),
    paid: {
      models: { m: { cost: { input: 100, output: 100 } } },
      script: () => ({ tools: [shell("true")], usage: { input: 6000 } }),
    },
    free: () => "from free",
  })
  const host = await t.host({ options: { fallback_models: ["paid/m", "free/m"], daily_budget_usd: 1 } })
  expect(await (await host.session()).prompt("go")).toEqual({ text: "from free" })
  expect(paid.requests).toHaveLength(2)
  await toast(host, "daily budget spent")
})

scenario(
  "opencode run prints the fallback's answer and exits 0",
  async (t) => {
    const { host } = await pair(t)
    expect(await host.run("hello")).toMatchObject({ code: 0, stdout: expect.stringContaining("from b") })
  },
  ALL_HOSTS,
)

scenario(
  "a title comes from a stand-in that answers, on the failure and while the model cools",
  async (t) => {
    const { a, b } = await providers(t, {
      a: () => rateLimit(600),
      b: () => rateLimit(600),
      c: ({ text }) => (text.includes("only the title") ? "A good title" : "from c"),
    })
    const host = await t.host({ options: { fallback_models: ["b/m", "c/m"] } })
    const titled = async () => {
      const session = await host.session({ title: null })
      await session.prompt("go")
      await until(async () => (await session.info()).title === "A good title", "the session has its title")
      return a.requests.length
    }
    expect(await titled()).toBe(await titled())
    expect(b.requests).toHaveLength(1)
  },
  V2_ONLY,
)

scenario("a subagent whose own model is missing starts on the chain", async (t) => {
  await providers(t, { main: delegating({ agent: "worker", prompt: "job" }), b: () => "from b" })
  const host = await t.host({ options: { fallback_models: ["b/m"] }, config: worker("gone/m") })
  expect((await (await host.session()).prompt("go")).text).toContain("from b")
})

scenario(
  "where the host picks the model itself, the plugin follows it",
  async (t) => {
    const switched = latch()
    const { a } = await providers(t, {
      a: ({ prompt }) => (prompt === "long" ? { tools: [shell("true")], after: switched } : "from a"),
      b: () => "from b",
    })
    const agent = { stale: { mode: "primary", model: "gone/m" }, other: { mode: "primary", model: "b/m" } }
    const host = await t.host({ config: { agent } })
    const stale = await host.session({ agent: "stale" })
    for (const text of ["go", "again"]) expect(await stale.prompt(text)).toEqual({ text: "from a" })
    const project = await host.project({ options: { fallback_models: ["b/m"] } })
    expect(await (await host.session({ agent: "stale", project })).prompt("go")).toEqual({ text: "from b" })

    const session = await host.session()
    await session.send("long")
    await until(() => a.requests.length === 3, "the first step has begun")
    await host.api("POST", `/api/session/${session.id}/agent`, { agent: "other" })
    switched.open()
    expect(await session.idle()).toEqual({ text: "from b" })
    expect((await session.info()).model).toBeUndefined()
  },
  V2_ONLY,
)

scenario(
  "a 401 that an earlier hook mends is tried once more where it failed",
  async (t) => {
    const { a } = await providers(t, { a: () => (a.requests.length === 2 ? "from a" : badKey), b: () => "from b" })
    const plugin = await wrapped(`async setup(ctx) {
      await ctx.session.hook("retry", (e) => void (e.decision = { retry: true, delay: 0 }))
      return plugin.setup(ctx)
    }`)
    const session = await (await t.host({ plugin, options: { fallback_models: ["b/m"] } })).session()
    expect([await session.prompt("one"), await session.prompt("two")]).toEqual([{ text: "from a" }, { text: "from b" }])
    expect(a.requests).toHaveLength(4)
  },
  V2_ONLY,
)

scenario(
  "an AI SDK model in unavailable_models gets no request when a background subagent reports back",
  async (t) => {
    const done = latch()
    const parent = delegating({ agent: "worker", prompt: "job", background: true })
    const { a, b } = await providers(t, {
      a: { wire: "unseen", script: () => "from a" },
      b: parent,
      local: () => done.then(() => "the result"),
    })
    const host = await t.host({
      options: { fallback_models: ["b/m"], unavailable_models: ["a/m"] },
      config: worker("local/m"),
    })
    const session = await host.session()
    await session.prompt("go")
    await until(async () => (await session.info()).model === "a/m", "the session is back on its chosen model")
    done.open()
    await until(
      () => [...a.requests, ...b.requests].some(({ text }) => text.includes("the result")),
      "the parent is told",
    )
    expect(a.requests).toEqual([])
  },
  V2_ONLY,
)

scenario("deleting a session that runs on its stand-in logs no fault", async (t) => {
  const { b, host, session } = await pair(t)
  b.script = () => never
  await session.send("go")
  await until(() => b.requests.length, "the stand-in has the request")
  await session.remove()
  await session.interrupt().catch(() => {})
  expect((await told(host)).stderr).not.toContain("[spillover]")
})
