import { expect } from "bun:test"
import { type Reply, type Script, summary } from "../rig"
import { scenario } from "../rig/scenario"
import { AT_ONCE, providers } from "./setup"

const frames = (...events: object[]) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")
const stream = (body: string): Reply => ({ status: 200, headers: { "content-type": "text/event-stream" }, body })
const chunk = (delta: object, finish_reason: string | null = null) => ({
  choices: [{ index: 0, delta, finish_reason }],
})
const chat = (...events: object[]) => stream(`${frames(...events)}data: [DONE]\n\n`)
const modelsFor = (cases: object) => Object.fromEntries(Object.keys(cases).map((name) => [name, {}]))

const BAD_KEY = { status: 200, body: { code: 1000, msg: "Authentication Failed", success: false } }
const BLOCKED = stream(frames({ promptFeedback: { blockReason: "SAFETY" } }))

/** By wire and then by model, replies with status 200 that hold no answer. */
const NO_ANSWER = {
  chat: {
    key: BAD_KEY,
    balance: { status: 200, body: { base_resp: { status_code: 1008, status_msg: "insufficient balance" } } },
    fault: chat(chunk({ content: "half" }, "insufficient_system_resource")),
    unfinished: chat(chunk({ content: "whole" })),
    reasoning: { reasoning: "Hm.", text: "\n" },
    // Our reader takes this for a reply. Only the host shows that it is none.
    unstreamed: { status: 200, body: { choices: [{ message: { content: "hi" }, finish_reason: "stop" }] } },
  },
  anthropic: {
    hollow: stream(
      frames({ type: "message_start", message: { id: "m", usage: { input_tokens: 1 } } }, { type: "message_stop" }),
    ),
  },
  responses: {
    limits: stream(
      frames(
        { type: "codex.rate_limits" },
        { type: "response.completed", response: { usage: { input_tokens: 1, output_tokens: 0 } } },
      ),
    ),
  },
  gemini: {
    other: stream(frames({ candidates: [{ finishReason: "OTHER" }] })),
    malformed: stream(frames({ candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] })),
  },
} as const

scenario(
  "a reply that holds no answer moves, whatever its shape, and one that only looks empty does not",
  async (t) => {
    const sent = {}
    const early = { late: chat(chunk({}, "stop"), chunk({ content: "from a" })) }
    const names: string[] = []
    for (const [wire, cases] of [...Object.entries(NO_ANSWER), ["chat", early] as const])
      for (const [id, reply] of Object.entries(cases)) {
        // A provider each, since some of these cool a whole account.
        const script = () => reply
        sent[id] = (await t.provider({ id, wire: wire as "chat", script })).requests
        names.push(id)
      }
    await providers(t, { b: () => "from b" })
    const host = await t.host({ options: { ...AT_ONCE, fallback_models: ["b/m"] } })
    const got = {}
    for (const id of names)
      got[id] = { ...(await (await host.session({ model: `${id}/m` })).prompt("go")), sent: sent[id].length }
    expect(got).toEqual(
      Object.fromEntries(names.map((id) => [id, { text: id === "late" ? "from a" : "from b", sent: 1 }])),
    )
  },
)

scenario(
  "with no chain, a reply that the host would ask for again and again ends the turn in the provider's words",
  async (t) => {
    const { a, g } = await providers(t, { a: () => BAD_KEY, g: { wire: "gemini", script: () => BLOCKED } })
    const host = await t.host()
    const ask = async (model: string) => (await (await host.session({ model })).prompt("go")).error
    expect({ key: await ask("a/m"), blocked: await ask("g/m"), sent: [a.requests.length, g.requests.length] }).toEqual({
      key: expect.stringContaining("Authentication Failed"),
      blocked: expect.stringContaining("content filter"),
      sent: [2, 2],
    })
  },
  { hosts: ["v1"] },
)

if (process.env.SLOW)
  scenario(
    "with no chain, no reply makes a host loop",
    async (t) => {
      const cases = { ...NO_ANSWER.chat, call: chat(chunk({ content: "hi" }, "tool_calls")), empty: stream("") }
      const { a, u } = await providers(t, {
        a: { models: modelsFor(cases), script: ({ model }) => cases[model] },
        u: { wire: "unseen", script: () => cases.unfinished },
      })
      const host = await t.host()
      const models = [...Object.keys(cases).map((id) => `a/${id}`), "u/m"]
      await Promise.all(models.map(async (model) => (await host.session({ model })).prompt("go")))
      const counts = Object.values(Object.groupBy([...a.requests, ...u.requests], ({ sessionID }) => sessionID))
      expect(Math.max(...counts.map((requests) => requests.length))).toBeLessThanOrEqual(11)
    },
    { timeoutMs: 180_000 },
  )

scenario("an overflow makes the host compact, in any wording and however it arrives", async (t) => {
  const error = { error: { message: "total message size 10176584 exceeds limit 2097152" } }
  async function* late() {
    yield await Bun.sleep(1500).then(() => JSON.stringify({ error: { message: "The prompt is too long" } }))
  }
  const cases = {
    wording: () => ({ status: 400, body: error }),
    status: () => ({ status: 401, body: { error: { message: "This model supports only 256K context." } } }),
    event: () => stream(frames(error)),
    banner: () => stream(`${frames(chunk({ reasoning_content: "Loading" }))}${JSON.stringify(error)}`),
    late: () => ({ status: 400, body: late() }),
    echo: () => ({
      status: 400,
      body: { input: "echo ".repeat(20_000), error: { message: "The prompt is too long" } },
    }),
  }
  const script: Script = ({ kind, text, prompt, model }) => {
    if (kind === "compaction") return `${summary}\n2. Compacted.`
    if (text.includes("Compacted.") && model !== "always") return "after compacting"
    return prompt === "one" ? "first" : (cases[model] ?? cases.wording)()
  }
  const { a, b } = await providers(t, {
    a: { models: { ...modelsFor(cases), always: {} }, script },
    sdk: { wire: "sdk", script },
    b: () => "from b",
  })
  const host = await t.host({ options: { fallback_models: ["b/m"] } })
  const ask = async (model: string) => {
    const session = await host.session({ model })
    await session.prompt("one")
    return session.prompt("two")
  }
  const models = [...Object.keys(cases).map((id) => `a/${id}`), "sdk/m"]
  const replies = await Promise.all(models.map(async (model) => [model, await ask(model)]))
  expect(replies).toEqual(models.map((model) => [model, { text: "after compacting" }]))

  expect((await ask("a/always")).error).toMatch(/too long|does not fit/)
  const compactions = a.requests.filter(({ model, kind }) => model === "always" && kind === "compaction")
  expect({ compactions: compactions.length, moved: b.requests.length }).toEqual({
    compactions: t.version === "v2" ? 1 : 2,
    moved: 0,
  })
})
