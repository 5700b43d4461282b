import { expect } from "bun:test"
import { rateLimit, type Script, summary } from "../rig"
import { scenario } from "../rig/scenario"
import { PROTOCOLS, type Protocol } from "./protocols"
import { AT_ONCE, providers, throttled, V2_ONLY } from "./setup"
import { told } from "./told"

const sse = (event: object) => Buffer.from(`data: ${JSON.stringify(event)}\n\n`)
const streamOf =
  ({ frame = sse, type = "text/event-stream" }: Protocol) =>
  (events: object[], end?: number) =>
    new Response(Buffer.concat(events.map(frame)).subarray(0, end), { headers: { "content-type": type } })
const standIn: Script = ({ kind, text }) =>
  kind === "compaction" ? `${summary}\n2. By b.` : text.includes("By b.") ? "b read its summary" : "from b"

for (const [name, protocol] of Object.entries(PROTOCOLS))
  scenario(
    `every kind of failure moves from ${name}, and its failed compaction is written by the stand-in`,
    async (t) => {
      const { begin, finish, error, path } = protocol
      const stream = streamOf(protocol)
      const failures = Object.entries({
        "a 429": throttled,
        "an error before any text": stream([...begin(), error]),
        "an error after some text": stream([...begin("half an"), error]),
        "no finish": stream(begin("half an")),
        "a cut inside an event": stream([...begin("half an"), finish[0]], -9),
        "an empty reply": stream([...begin(), ...finish]),
      })
      const { a } = await providers(t, {
        a: { models: Object.fromEntries(["m", ...failures.keys()].map((id) => [id, {}])), script: () => "unused" },
        b: standIn,
      })
      const config = { provider: { a: protocol.config(a.url) } }
      const host = await t.host({ options: { ...AT_ONCE, fallback_models: ["b/m"] }, config, model: "a/m" })

      const outcomes = {}
      for (const [index, [failure, response]] of failures.entries()) {
        a.routes[path(String(index))] = response
        const reply = await (await host.session({ model: `a/${index}` })).prompt("go")
        outcomes[failure] = { ...reply, tries: a.posts.splice(0).length }
      }
      expect(outcomes).toEqual(Object.fromEntries(failures.map(([failure]) => [failure, { text: "from b", tries: 1 }])))

      a.routes[path("m")] = stream([...begin("from a ✓"), ...finish])
      const session = await host.session()
      for (const text of ["one", "two"]) expect(await session.prompt(text)).toEqual({ text: "from a ✓" })
      a.routes[path("m")] = throttled
      expect((await session.compact()).error).toBeUndefined()
      expect(await session.prompt("three")).toEqual({ text: "b read its summary" })
      expect(a.posts).toHaveLength(3)
      expect((await told(host)).failedRuns).toEqual([])
    },
    { hosts: protocol.hosts },
  )

for (const [name, { config, path, hosts = ["v2"] }] of Object.entries(PROTOCOLS))
  if (hosts.includes("v2"))
    scenario(
      `a chain longer than the host's retries still reaches its end, from ${name}`,
      async (t) => {
        const ids = Array.from({ length: 12 }, (_, index) => `m${index}`)
        const models = Object.fromEntries(ids.map((id) => [id, {}]))
        const { a } = await providers(t, { a: { models, script: () => "unused" }, b: standIn })
        for (const id of ids) a.routes[path(id)] = Response.json({ message: "Service unavailable" }, { status: 503 })
        const options = { ...AT_ONCE, fallback_models: [...ids.map((id) => `a/${id}`), "b/m"] }
        const host = await t.host({ options, config: { provider: { a: config(a.url) } } })
        expect([await (await host.session()).prompt("go"), a.posts.length]).toEqual([{ text: "from b" }, 12])
      },
      V2_ONLY,
    )

scenario("a request that is signed for AWS arrives with every header that was signed, and moves", async (t) => {
  const { Bedrock } = PROTOCOLS
  const { a } = await providers(t, { a: () => "unused", b: standIn })
  const missing: string[][] = []
  a.routes[Bedrock.path("m")] = (_, headers) => {
    const signed = /SignedHeaders=([^,]+)/.exec(headers.authorization)[1].split(";")
    missing.push(signed.filter((name) => !(name in headers)))
    return missing.length > 1 ? throttled : streamOf(Bedrock)([...Bedrock.begin("from a"), ...Bedrock.finish])
  }
  const credentials = { accessKeyId: "mock-id", secretAccessKey: "mock-secret" }
  const options = { region: "us-east-1", apiKey: undefined, ...credentials }
  const config = { provider: { a: { npm: "@ai-sdk/amazon-bedrock", options } } }
  // Both hosts have their credentials then, and look for no others.
  const env = { AWS_EC2_METADATA_DISABLED: "true", AWS_ACCESS_KEY_ID: "mock-id", AWS_SECRET_ACCESS_KEY: "mock-secret" }
  const session = await (await t.host({ options: { ...AT_ONCE, fallback_models: ["b/m"] }, config, env })).session()
  expect([await session.prompt("one"), await session.prompt("two")]).toEqual([{ text: "from a" }, { text: "from b" }])
  expect((await session.compact()).error).toBeUndefined()
  expect(missing).toEqual([[], []])
})

/** Each has a reader of its own for Chat Completions, which must accept the replies that we make up. */
const PACKAGES = [
  ...["mistral", "groq", "deepinfra", "cerebras", "togetherai", "alibaba"].map((name) => `@ai-sdk/${name}`),
  ...["@openrouter/ai-sdk-provider", "venice-ai-sdk-provider"],
]

scenario("a failed compaction and a 429 move from each provider package", async (t) => {
  await providers(t, { b: standIn })
  const script: Script = ({ kind, model }) => (kind === "compaction" || model === "n" ? rateLimit(600) : "first")
  for (const index of PACKAGES.keys()) await t.provider({ id: `p${index}`, models: { m: {}, n: {} }, script })
  const provider = Object.fromEntries(PACKAGES.map((npm, index) => [`p${index}`, { npm }]))
  const host = await t.host({ options: { ...AT_ONCE, fallback_models: ["b/m"] }, config: { provider } })
  for (const [index, npm] of PACKAGES.entries()) {
    const session = await host.session({ model: `p${index}/m` })
    for (const text of ["one", "two"]) await session.prompt(text)
    await session.compact()
    const replies = [await session.prompt("three"), await (await host.session({ model: `p${index}/n` })).prompt("go")]
    expect({ npm, replies }).toEqual({ npm, replies: [{ text: "b read its summary" }, { text: "from b" }] })
  }
  expect((await told(host)).failedRuns).toEqual([])
})
