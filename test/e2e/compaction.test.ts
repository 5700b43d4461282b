import { expect } from "bun:test"
import { type ModelRequest, never, rateLimit, type Script, shell, summary, until, type WireName } from "../rig"
import { type Context, ruleScenario, scenario } from "../rig/scenario"
import { ALL_HOSTS, AT_ONCE, badKey, delegating, jobs, pair, providers, throttled, V2_ONLY, worker } from "./setup"
import { told } from "./told"

const summaryOf = (writer: string) => `${summary}\n2. Written by ${writer}.`
const full = { tools: [shell("echo the-history")], usage: { input: 195_000 } }
const summarizing =
  (name: string): Script =>
  ({ kind, text }: ModelRequest) =>
    kind === "compaction" ? summaryOf(name) : `${name} read ${/Written by (\w+)/.exec(text)?.[1]}'s summary`

scenario("a context overflow is left to the host's compaction", async (t) => {
  const overflow = { status: 400, body: { error: { code: "context_length_exceeded", message: "prompt is too long" } } }
  const { a, b, session } = await pair(t, () => "first")
  await session.prompt("one")
  a.script = (request) =>
    request.kind === "primary" && !request.text.includes("Written by") ? overflow : summarizing("a")(request)
  expect(await session.prompt("two")).toEqual({ text: "a read a's summary" })
  expect(b.requests).toHaveLength(0)
})

ruleScenario("a request too large for the account's rate limit moves, and cools nothing", async (t) => {
  const message =
    "Request too large for model m on tokens per minute (TPM): Limit 6000, Requested 9000, please reduce your message size."
  const { a, session } = await pair(t, () => ({ status: 413, body: { error: { code: "request_too_large", message } } }))
  expect(await session.prompt("large")).toEqual({ text: "from b" })
  a.script = () => "from a"
  expect(await session.prompt("small")).toEqual({ text: "from a" })
})

for (const wire of ["chat", "anthropic", "responses", "websocket", "unseen"] as WireName[])
  scenario(
    `a subagent's compaction that fails over ${wire} is written by the stand-in, unseen by its parent`,
    async (t) => {
      const { a, b } = await providers(t, {
        main: delegating({ agent: "worker", prompt: "job" }),
        a: { wire, script: ({ kind }) => (kind === "compaction" ? rateLimit(600) : full) },
        b: summarizing("b"),
      })
      const host = await t.host({ options: { fallback_models: ["b/m"] }, config: worker("a/m") })
      const session = await host.session()
      expect((await session.prompt("go")).text).toContain("b read b's summary")
      expect(a.requests.map(({ kind }) => kind)).toEqual(["primary", "compaction"])
      expect(b.requests[0].text).toContain("job")
      expect(await session.children()).toHaveLength(1)
    },
    wire === "websocket" || wire === "unseen" ? V2_ONLY : wire === "chat" ? ALL_HOSTS : {},
  )

for (const wire of ["chat", "sdk"] as const)
  scenario(`a summary over ${wire} that is empty or cut short never replaces the history`, async (t) => {
    const replies = { empty: {}, cut: { text: summary.slice(0, 30), end: "eof" as const } }
    const script: Script = ({ kind, model }) => (kind === "compaction" ? replies[model] : full)
    await providers(t, { a: { wire, models: { empty: {}, cut: {} }, script }, b: summarizing("b") })
    const host = await t.host({ options: { ...AT_ONCE, cooldown_ms: 60_000, fallback_models: ["b/m"] } })
    const answers = Object.keys(replies).map(async (id) => (await host.session({ model: `a/${id}` })).prompt("go"))
    expect(await Promise.all(answers)).toEqual([{ text: "b read b's summary" }, { text: "b read b's summary" }])
  })

scenario("a compaction that no model can write keeps the history whole", async (t) => {
  const { a, b, session } = await pair(t, ({ kind }) => (kind === "compaction" ? badKey : "first answer"))
  b.script = () => badKey
  await session.prompt("remember the number 4711")
  await session.prompt("and this")
  expect((await session.compact()).error).toContain("No model can take this turn")
  a.script = summarizing("a")
  await session.prompt("what was it?")
  expect(a.requests.at(-1)?.text).toContain("remember the number 4711")
})

scenario("a compaction model of its own is used while well, and avoided once it fails", async (t) => {
  const { small } = await providers(t, { a: summarizing("a"), b: summarizing("b"), small: summarizing("small") })
  const host = await t.host({
    options: { fallback_models: ["b/m"] },
    config: { agent: { compaction: { model: "small/m" } } },
  })
  const compacted = async () => {
    const session = await host.session()
    for (const text of ["one", "two"]) await session.prompt(text)
    await session.compact()
    return (await session.prompt("three")).text
  }
  expect(await compacted()).toBe("a read small's summary")
  small.script = () => rateLimit(600)
  for (const _ of [1, 2]) expect(await compacted()).toBe("a read a's summary")
  expect(small.requests).toHaveLength(2)
})

scenario("a compaction model of its own never becomes the chosen one, even first thing after a restart", async (t) => {
  await providers(t, { a: summarizing("a"), b: summarizing("b"), small: () => rateLimit(600) })
  const config = { agent: { compaction: { model: "small/m" } } }
  const host = await t.host({ options: { fallback_models: ["b/m"] }, config })
  const session = await host.session({ model: "a/m" })
  for (const text of ["one", "two"]) await session.prompt(text)
  await host.restart()
  await session.compact()
  expect((await session.info()).model).toBe("a/m")
  expect(await session.prompt("three")).toEqual({ text: "a read a's summary" })
})

for (const encoding of ["zstd", "gzip"])
  scenario(
    `a compaction that fails in a ${encoding} request is written by the stand-in`,
    async (t) => {
      const script: Script = ({ kind }) => (kind === "compaction" ? rateLimit(600) : full)
      const { a } = await providers(t, { a: { wire: "responses", script }, b: summarizing("b") })
      const config = { provider: { a: { options: { encoding } } } }
      const host = await t.host({ options: { fallback_models: ["b/m"] }, config })
      expect(await (await host.session()).prompt("go")).toEqual({ text: "b read b's summary" })
      expect(a.requests.map(({ headers }) => headers["content-encoding"])).toEqual([encoding, encoding])
      expect((await told(host)).failedRuns).toEqual([])
    },
    V2_ONLY,
  )

/** `a` is rate limited, at a path that names no protocol that we know. The session has had two long turns on `b`. */
async function unanswerable(t: Context, config = {}) {
  const small = { m: { limit: { context: 40_000, output: 4000 } } }
  const { a, b } = await providers(t, {
    b: summarizing("b"),
    a: { models: small, wire: "responses", routes: { "/v1/chat": throttled }, script: () => rateLimit(600) },
    c: { models: small, script: () => "from c" },
  })
  const provider = { a: { npm: "@ai-sdk/cohere" } }
  const host = await t.host({ options: { ...AT_ONCE, fallback_models: ["b/m"] }, config: { provider, ...config } })
  const session = await host.session()
  for (const text of ["4711 ", "this "]) await session.prompt(text.repeat(20_000))
  const count = (type: string) => host.events.filter((event) => event.type === `session.${type}`).length
  return {
    ...{ a, b, session, count },
    pick: (providerID: string) =>
      host.api("POST", `/api/session/${session.id}/model`, { model: { providerID, id: "m" } }),
    backOnA: () => until(async () => (await session.info()).model === "a/m", "the session is back on the user's pick"),
  }
}

const native = { provider: { a: { options: { compaction: { type: "native" } } } } }

for (const [name, config] of Object.entries({ compaction: {}, "native compaction": native }))
  scenario(
    `a turn whose ${name} cannot be answered is resumed once, on the stand-in, with its history whole`,
    async (t) => {
      const { a, b, session, count, backOnA } = await unanswerable(t, config)
      await session.send("go on", { model: "a/m" })
      await until(() => count("execution.succeeded") === 3, "the second run has ended")
      expect(b.requests.slice(2)).toMatchObject([{ prompt: "go on", text: expect.stringContaining("4711") }])
      expect([a.posts.length + a.requests.length, count("execution.failed")]).toEqual([1, 1])
      await backOnA()
    },
    V2_ONLY,
  )

scenario(
  "a compaction that the user asked for, and that cannot be answered, is run again and starts no turn",
  async (t) => {
    const { a, b, session, pick, backOnA } = await unanswerable(t)
    await pick("a")
    await session.compact()
    expect([a.posts.length, b.requests.slice(2).map(({ kind }) => kind)]).toEqual([1, ["compaction"]])
    await backOnA()
    expect(await session.prompt("go on")).toEqual({ text: "b read b's summary" })
  },
  V2_ONLY,
)

scenario(
  "a compaction model of its own that cannot be answered for fails the turn, and says so",
  async (t) => {
    const { a, session, count } = await unanswerable(t, { agent: { compaction: { model: "a/m" } } })
    await session.send("go on", { model: "c/m" })
    await until(() => count("execution.failed") === 2, "both runs have failed")
    expect((await session.idle()).error).toContain("Compaction failed on a/m")
    expect([a.posts.length, count("execution.started")]).toEqual([1, 4])
  },
  V2_ONLY,
)

const background = { experimental: { background_compaction: true } }
/** Near enough to the limit for V2 to start a summary behind the session's own steps. */
const nearlyFull = { usage: { input: 160_000 } }
const working: Script = ({ step }) => (step < 3 ? { ...nearlyFull, tools: [shell("true")] } : "done")
const isSummary = ({ kind }: ModelRequest) => kind === "compaction"

scenario(
  "a step that fails beside a background summary moves as any other",
  async (t) => {
    const { a, b, session } = await pair(t, undefined, {}, background)
    const summarizing = () => until(() => a.requests.some(isSummary), "the summary is asked for")
    a.script = async (request) => {
      if (isSummary(request)) return { text: summary, after: never }
      return request.step === 0 ? working(request) : summarizing().then(() => rateLimit(600))
    }
    expect(await session.prompt("go")).toEqual({ text: "from b" })
    expect(b.requests.map(({ kind }) => kind)).toEqual(["primary"])
  },
  V2_ONLY,
)

scenario(
  "a background summary that fails leaves the running step alone, and is not asked for again",
  async (t) => {
    const { a, b, session } = await pair(t, undefined, {}, background)
    const refused = () => until(() => a.requests.find(isSummary)?.endedAt, "the summary has failed")
    a.script = (request) => {
      if (isSummary(request)) return rateLimit(600)
      return request.step === 0 ? working(request) : { text: "from a", after: refused() }
    }
    expect(await session.prompt("go")).toEqual({ text: "from a" })
    expect([a.requests.filter(isSummary).length, b.requests.length]).toEqual([1, 0])
  },
  V2_ONLY,
)

scenario(
  "a background summary's own model that drops its connection does not bench the step's",
  async (t) => {
    const { a, b, small } = await providers(t, { a: working, b: () => "from b", small: () => ({ drop: true }) })
    const retried = () => until(() => small.requests.length > 1, "the host has tried the summary again")
    a.script = (request) => (request.step === 1 ? { ...working(request), after: retried() } : working(request))
    const config = { ...background, agent: { compaction: { model: "small/m" } } }
    const host = await t.host({ options: { fallback_models: ["b/m"] }, config })
    expect(await (await host.session()).prompt("go")).toEqual({ text: "done" })
    expect(b.requests).toHaveLength(0)
  },
  V2_ONLY,
)

scenario(
  "a background summary that is cut short beside a step loses neither",
  async (t) => {
    const { a, b, session } = await pair(t, undefined, AT_ONCE, background)
    const cut = () => until(() => a.requests.find(isSummary)?.endedAt, "the summary is cut")
    b.script = working
    a.script = (request) => {
      if (isSummary(request)) return { text: summary.slice(0, 30), end: "cut" }
      return request.step === 1 ? { ...working(request), after: cut() } : working(request)
    }
    expect(await session.prompt("go")).toEqual({ text: "done" })
    const steps = [...a.requests, ...b.requests].filter(({ kind }) => kind === "primary")
    expect(steps.map(({ step }) => step)).toEqual([0, 1, 2, 3])
  },
  V2_ONLY,
)

scenario(
  "a background summary after a turn is used when it is needed",
  async (t) => {
    const { a, host, session } = await pair(t, () => "first", {}, background)
    await session.prompt("one")
    a.script = (request) => (isSummary(request) ? summaryOf("a") : { ...nearlyFull, text: "second" })
    await session.prompt("two")
    await until(() => a.requests.find(isSummary)?.endedAt, "the summary is written")
    a.script = (request) => (request.text.includes("Written by") ? summarizing("a")(request) : full)
    expect(await session.prompt("three")).toEqual({ text: "a read a's summary" })
    expect([a.requests.filter(isSummary).length, (await told(host)).stderr]).toEqual([1, ""])
  },
  V2_ONLY,
)

scenario(
  "a subagent's background summary does not go over the cap",
  async (t) => {
    const { local } = await providers(t, {
      main: delegating(...jobs(2)),
      local: (request) => Bun.sleep(50).then(() => (isSummary(request) ? summary : working(request))),
    })
    const host = await t.host({ options: { cap: 1 }, config: { ...worker("local/m"), ...background } })
    expect((await (await host.session()).prompt("go")).text.match(/done/g)).toHaveLength(2)
    expect(local.peak).toBe(1)
  },
  V2_ONLY,
)
