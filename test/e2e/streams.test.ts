import { expect } from "bun:test"
import { never, type Reply, rateLimit, shell, tool, until, type WireName } from "../rig"
import { ruleScenario, scenario } from "../rig/scenario"
import { ALL_HOSTS, AT_ONCE, overloaded, pair, providers, V2_ONLY } from "./setup"
import { toast } from "./told"

const errorEvent = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } }

const FAILURES: Record<string, Reply> = {
  "a 429": rateLimit(30),
  "a socket that drops mid-stream": { text: "half an", end: "cut" },
  "a stream that ends with no finish": { text: "half an", end: "eof" },
  "an error inside a 200 stream": { text: "half an", end: { event: errorEvent } },
  "an empty reply": {},
  "keep-alives only": { before: never, pings: 50 },
  "a stream that stops": { text: "half an", after: never },
  "no headers": never as never,
}

const MOVES: [from: WireName, to: WireName][] = [
  ["chat", "anthropic"],
  ["anthropic", "responses"],
  ["responses", "chat"],
  ["websocket", "websocket"],
  ["sdk", "chat"],
]

for (const [from, to] of MOVES)
  scenario(
    `every kind of failure after a tool moves from ${from} to ${to}`,
    async (t) => {
      // Over WebSocket a keep-alive is a frame that the host counts as a sign of life.
      const cases = Object.entries(FAILURES).filter(([name]) => from !== "websocket" || name !== "keep-alives only")
      const models = Object.fromEntries(cases.map((_, index) => [`m${index}`, {}]))
      const { a, b } = await providers(t, {
        a: {
          wire: from,
          models,
          script: ({ prompt, step }) =>
            step === 0 && prompt !== "an empty reply" ? { tools: [shell("echo seen")] } : FAILURES[prompt],
        },
        b: { wire: to, script: ({ prompt, toolResults }) => `${prompt}: ${toolResults.length}` },
      })
      const host = await t.host({ options: { ...AT_ONCE, fallback_models: ["b/m"], stall_ms: 3000 } })
      const answers = cases.map(async ([name], index) => (await host.session({ model: `a/m${index}` })).prompt(name))
      expect(await Promise.all(answers)).toEqual(
        cases.map(([name]) => ({ text: `${name}: ${name === "an empty reply" ? 0 : 1}` })),
      )
      expect(b.requests).toHaveLength(cases.length)
      // Many providers refuse a history that ends in an assistant's message.
      for (const { body } of b.requests) expect((body.messages ?? body.input).at(-1).role).not.toBe("assistant")
      await until(() => a.active === 0, "every failed request is closed")
    },
    from === "websocket" ? V2_ONLY : from === "chat" ? ALL_HOSTS : {},
  )

ruleScenario("a reply that takes longer than stall_ms, but is never silent that long, is not cut off", async (t) => {
  const slow = () => ({ text: "from a", before: Bun.sleep(1200), after: Bun.sleep(2400) })
  const { b, session } = await pair(t, slow, { stall_ms: 2000 })
  expect(await session.prompt("go")).toEqual({ text: "from a" })
  expect(b.requests).toHaveLength(0)
})

ruleScenario("silence does not end a request that has nowhere to go", async (t) => {
  const { a, b, host, session } = await pair(t, () => never, { stall_ms: 300 })
  // The stand-in is silent for twice the limit before its headers, and again inside its stream.
  b.script = () => Bun.sleep(600).then(() => ({ text: "from b", after: Bun.sleep(600) }))
  expect(await session.prompt("go")).toEqual({ text: "from b" })
  await toast(host, "a/m: stalled")
  expect([a.requests.length, b.requests.length]).toEqual([1, 1])
})

ruleScenario("silence ends a later step of a turn that has gained somewhere to go", async (t) => {
  const enable = tool("model_fallback_control", { action: "enable" })
  const script = ({ step }) => (step === 0 ? { tools: [enable] } : never)
  const { session } = await pair(t, script, { enabled: false, stall_ms: 2000 })
  expect(await session.prompt("go")).toEqual({ text: "from b" })
})

scenario("an empty reply after a tool is an ordinary end", async (t) => {
  const { b, session } = await pair(t, ({ step }) => (step === 0 ? { tools: [shell("true")] } : {}))
  expect(await session.prompt("go")).toEqual({ text: "" })
  expect(b.requests).toHaveLength(0)
})

scenario("error bodies that are huge, binary, deeply nested or endless still move", async (t) => {
  async function* endless() {
    for (;;) yield await Bun.sleep(5).then(() => "x".repeat(100))
  }
  const bodies = {
    huge: () => `{"error":{"message":"${"x".repeat(20_000_000)}"}}`,
    binary: () => crypto.getRandomValues(new Uint8Array(60_000)),
    nested: () => `${'{"error":'.repeat(50_000)}1${"}".repeat(50_000)}`,
    endless,
  }
  const models = Object.fromEntries(Object.keys(bodies).map((name) => [name, {}]))
  const { a } = await providers(t, {
    a: { models, script: ({ model }) => ({ ...overloaded, body: bodies[model]() }) },
    b: () => "from b",
  })
  const host = await t.host({ options: { ...AT_ONCE, fallback_models: ["b/m"] } })
  for (const model of Object.keys(bodies))
    expect(await (await host.session({ model: `a/${model}` })).prompt("go")).toEqual({ text: "from b" })
  await until(() => a.active === 0, "every failed request is closed")
})

for (const wire of ["chat", "anthropic", "sdk"] as const)
  scenario(`a tool call whose ${wire} stream is then cut runs once in all`, async (t) => {
    const call = shell("echo ran >> log; echo tool-'output'")
    await providers(t, {
      a: { wire, script: () => ({ tools: [call], end: "cut" }) },
      b: ({ toolResults }) => (toolResults.join().includes("tool-output") ? "from b" : { tools: [call] }),
    })
    const host = await t.host({ options: { ...AT_ONCE, fallback_models: ["b/m"] } })
    expect(await (await host.session()).prompt("go")).toEqual({ text: "from b" })
    expect(await Bun.file(`${host.directory}/log`).text()).toBe("ran\n")
  })
