import { expect } from "bun:test"
import { type ModelRequest, rateLimit, type Script, shell, summary, type WireName } from "../rig"
import { scenario } from "../rig/scenario"
import { ALL_HOSTS, badKey, delegating, pair, providers, worker } from "./setup"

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

scenario("a request too large for the account's rate limit moves, and cools nothing", async (t) => {
  const message =
    "Request too large for model m on tokens per minute (TPM): Limit 6000, Requested 9000, please reduce your message size."
  const { a, session } = await pair(t, () => ({ status: 413, body: { error: { code: "request_too_large", message } } }))
  expect(await session.prompt("large")).toEqual({ text: "from b" })
  a.script = () => "from a"
  expect(await session.prompt("small")).toEqual({ text: "from a" })
})

for (const wire of ["chat", "anthropic", "responses", "websocket"] as WireName[])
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
    wire === "websocket" ? { hosts: ["v2"] } : wire === "chat" ? ALL_HOSTS : {},
  )

for (const [name, reply] of Object.entries({
  empty: {},
  "cut short": { text: summary.slice(0, 30), end: "eof" as const },
}))
  scenario(`a summary that is ${name} never replaces the history`, async (t) => {
    const { b, session } = await pair(t, ({ kind }) => (kind === "compaction" ? reply : full))
    b.script = summarizing("b")
    expect(await session.prompt("go")).toEqual({ text: "b read b's summary" })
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

scenario("a compaction that fails over Gemini's protocol is written by the stand-in", async (t) => {
  const reply = { candidates: [{ content: { role: "model", parts: [{ text: "from gemini" }] }, finishReason: "STOP" }] }
  const { a } = await providers(t, { a: () => "unused", b: summarizing("b") })
  const path = "/v1/models/m:streamGenerateContent"
  a.routes[path] = new Response(`data: ${JSON.stringify(reply)}\n\n`, {
    headers: { "content-type": "text/event-stream" },
  })
  const host = await t.host({
    options: { fallback_models: ["b/m"] },
    config: { provider: { a: { npm: "@ai-sdk/google" } } },
  })
  const session = await host.session()
  for (const text of ["one", "two"]) expect(await session.prompt(text)).toEqual({ text: "from gemini" })
  a.routes[path] = Response.json({ error: { message: "Resource exhausted" } }, { status: 429 })
  expect((await session.compact()).error).toBeUndefined()
  expect(await session.prompt("three")).toEqual({ text: "b read b's summary" })
})
