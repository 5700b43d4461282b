import { expect } from "bun:test"
import { join } from "node:path"
import { never, rateLimit, shell, summary, until } from "../rig"
import { type Context, scenario } from "../rig/scenario"
import { AT_ONCE, badKey, pair, providers, V1_ONLY } from "./setup"
import { told } from "./told"
import { wrapped } from "./wrapped"

const BOTH_V1 = { hosts: ["v1", "v1-old"] as const }

scenario(
  "/undo still undoes the whole turn, or on an old version as far as the move",
  async (t) => {
    const { a, b, session } = await pair(t, () => "from a")
    await session.prompt("one")
    a.script = ({ step }) => (step === 0 ? { tools: [shell("true")] } : rateLimit(30))
    await session.prompt("two")
    const lastPrompt = async () => (await session.messages()).findLast(({ role }) => role !== "assistant")
    await until(async () => (await lastPrompt())?.model === "a/m", "the turn is closed")
    expect(b.requests[0].body.messages.slice(1)).toEqual(a.requests[2].body.messages.slice(1))
    await session.undo()
    if (t.version === "v1-old") {
      expect((await lastPrompt())?.text).toBe("two")
      await session.undo()
    }
    expect((await session.messages()).map(({ text }) => text)).toEqual(["one", "from a"])
  },
  BOTH_V1,
)

scenario(
  "a move that the host refuses leaves the real error, with no hot loop",
  async (t) => {
    const { a, b } = await providers(t, { a: () => badKey, b: () => "from b" })
    const plugin = await wrapped(`server: (input, options) => {
      input.client.session.prompt = async () => ({ error: "refused" })
      return plugin.server(input, options)
    }`)
    const session = await (await t.host({ plugin, options: { ...AT_ONCE, fallback_models: ["b/m"] } })).session()
    expect((await session.prompt("go")).error).toContain("Invalid API key")
    expect([a.requests.length, b.requests.length, (await session.messages()).length]).toEqual([1, 0, 2])
  },
  BOTH_V1,
)

for (const wire of ["chat", "sdk"] as const)
  scenario(
    `a cut ${wire} stream with no candidate left ends in one clear error, with no hot loop`,
    async (t) => {
      const { a, b } = await providers(t, {
        a: () => badKey,
        b: { wire, script: () => ({ text: "half", end: "eof" }) },
      })
      const session = await (
        await t.host({ options: { ...AT_ONCE, fallback_models: ["b/m"], max_wait_ms: 0 } })
      ).session()
      expect((await session.prompt("go")).error).toMatch(/^No model can take this turn.*cut short/s)
      expect([a.requests.length, b.requests.length]).toEqual([1, 1])
    },
    wire === "chat" ? BOTH_V1 : V1_ONLY,
  )

scenario(
  "on a version that we do not know, the turn is still answered",
  async (t) => {
    const { b } = await providers(t, { a: () => rateLimit(30), b: () => "from b" })
    const plugin = await wrapped(`server: (input, options) => {
      const client = Object.create(input.client, { _client: { value: { get: async () => ({ data: { version: "1.77.0" } }) } } })
      return plugin.server({ ...input, client }, options)
    }`)
    const session = await (await t.host({ plugin, options: { ...AT_ONCE, fallback_models: ["b/m"] } })).session()
    expect(await session.prompt("go")).toEqual({ text: "from b" })
    expect((await session.messages()).map(({ role }) => role)).toContain("synthetic")
    expect(b.requests[0].body.messages.map(({ role }) => role)).toEqual(["system", "user"])
  },
  V1_ONLY,
)

/** Our plugin, with an auth plugin's `fetch` for the provider `a`. */
const withAuth = async (fetch: string) => ({
  plugin: await wrapped(`server: async (input, options) => ({
    ...(await plugin.server(input, options)),
    auth: { provider: "a", methods: [], loader: async () => ({ fetch: ${fetch} }) },
  })`),
  env: { OPENCODE_AUTH_CONTENT: JSON.stringify({ a: { type: "api", key: "key" } }) },
})

scenario(
  "the wrapper works beneath an auth plugin's fetch, and its tag reaches no provider",
  async (t) => {
    const { a, b } = await providers(t, { a: () => rateLimit(30), b: () => "from b" })
    const auth = await withAuth(`(url, init) => {
      const request = new Request(url, init)
      request.headers.set("x-signed", "yes")
      return fetch(request)
    }`)
    const host = await t.host({ ...auth, options: { ...AT_ONCE, fallback_models: ["b/m"] } })
    expect(await (await host.session()).prompt("go")).toEqual({ text: "from b" })
    expect(a.requests[0]).toMatchObject({ prompt: "go", headers: { "x-signed": "yes" } })
    expect(JSON.stringify([...a.requests, ...b.requests].map(({ headers }) => headers))).not.toContain("spillover")
  },
  V1_ONLY,
)

/** Compacts a session on `a`, which fails, and whose auth plugin puts each request under the key `envelope`. */
async function compactInEnvelope(t: Context, envelope: string) {
  const { a, b } = await providers(t, { a: () => "unused", b: ({ kind }) => (kind === "primary" ? "from b" : summary) })
  a.routes["/internal:streamGenerateContent"] = Response.json(badKey.body, badKey)
  const auth = await withAuth(`(url, init) =>
    fetch("${a.url}/internal:streamGenerateContent", { ...init, body: '{"${envelope}":' + init.body + "}" })`)
  const config = { provider: { a: { npm: "@ai-sdk/google" } } }
  const session = await (await t.host({ ...auth, config, options: { ...AT_ONCE, fallback_models: ["b/m"] } })).session()
  for (const text of ["remember 4711", "two"]) await session.prompt(text, { model: "b/m" })
  await session.prompt("three", { model: "a/m" })
  const { error } = await session.compact()
  await session.prompt("four", { model: "b/m" })
  return { error, later: b.requests.slice(3).map(({ kind, text }) => [kind, text.includes("remember 4711")]) }
}

scenario(
  "a compaction that an auth plugin sends in Google's envelope is written by the stand-in, from the history",
  async (t) => {
    const { error, later } = await compactInEnvelope(t, "request")
    expect([error, later.length, later[0]]).toEqual([undefined, 2, ["compaction", true]])
  },
  V1_ONLY,
)

scenario(
  "a compaction that an auth plugin has made unreadable fails with the history whole",
  async (t) => {
    const { error, later } = await compactInEnvelope(t, "payload")
    // The host takes the compaction up again at the next prompt, on that prompt's model.
    expect([typeof error, later]).toEqual(["string", [["compaction", true]]])
  },
  V1_ONLY,
)

scenario(
  "a route with no chain leaves a provider's failures to its auth plugin",
  async (t) => {
    const script = ({ headers }) => (headers.authorization === "second" ? "from the second account" : rateLimit(600))
    await providers(t, { a: script, b: () => "from b" })
    const auth = await withAuth(`async (url, init) => {
      const first = await fetch(url, init)
      return first.ok ? first : fetch(url, { ...init, headers: { ...init.headers, authorization: "second" } })
    }`)
    const options = { ...AT_ONCE, fallback_models: ["b/m"], routes: [{ model: "a/*", fallback_models: [] }] }
    const session = await (await t.host({ ...auth, options })).session()
    for (const text of ["one", "two"]) expect(await session.prompt(text)).toEqual({ text: "from the second account" })
  },
  V1_ONLY,
)

scenario(
  "the host's own timeout is a stall, not an interrupt",
  async (t) => {
    const { session } = await pair(t, () => never, {}, { provider: { a: { options: { headerTimeout: 300 } } } })
    expect(await session.prompt("go")).toEqual({ text: "from b" })
  },
  { hosts: ["v2", "v1"] },
)

scenario(
  "a half reply stays out of every later request of the stand-in",
  async (t) => {
    const { b, session } = await pair(t, () => ({ text: "half an", end: "eof" }), AT_ONCE)
    b.script = ({ step }) => (step === 0 ? { tools: [shell("true")] } : "from b")
    await session.prompt("go")
    expect(b.requests.map(({ text }) => text.includes("half an"))).toEqual([false, false])
  },
  V1_ONLY,
)

scenario(
  "the prompt's own system text and attached file survive a move, once",
  async (t) => {
    const { b, host, session } = await pair(t)
    await Bun.write(join(host.directory, "notes.txt"), "the attached words")
    const file = { type: "file", mime: "text/plain", url: `file://${host.directory}/notes.txt`, filename: "notes.txt" }
    const body = { system: "Answer in Latin.", parts: [{ type: "text", text: "go" }, file] }
    await host.api("POST", `/session/${session.id}/message?directory=${host.directory}`, body)
    expect(b.requests[0].system).toContain("Answer in Latin.")
    expect(b.requests[0].text.match(/the attached words/g)).toHaveLength(1)
  },
  V1_ONLY,
)

scenario(
  "a new session's first prompt is stored on the chosen model, and no title goes to it while it cools",
  async (t) => {
    const { a, b, host, session } = await pair(t, () => rateLimit(600))
    await session.prompt("go")
    b.script = ({ kind }) => (kind === "title" ? "A good title" : "from b")
    const fresh = await host.session({ title: null })
    expect(await fresh.prompt("go")).toEqual({ text: "from b" })
    const first = await until(
      () => host.events.find(({ type, data }) => type === "message.updated" && data.info.sessionID === fresh.id),
      "the prompt is stored",
    )
    expect(first.data.info.model.providerID).toBe("a")
    await until(async () => (await fresh.info()).title === "A good title", "the session has its title")
    expect([a.requests.length, await fresh.children()]).toEqual([1, []])
  },
  V1_ONLY,
)

scenario(
  "a request that the host makes outside any session is left alone",
  async (t) => {
    const { host } = await pair(t, () => "tidy name")
    const path = `/experimental/project/global/copy/generate-name?directory=${host.directory}`
    expect(await host.api("POST", path, { context: "Tidy up" })).toEqual({ name: "tidy-name" })
    expect((await told(host)).stderr).not.toContain("[spillover]")
  },
  V1_ONLY,
)
