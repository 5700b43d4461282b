import { expect } from "bun:test"
import { shell, subagent, summary, type Version } from "."
import { scenario } from "./scenario"

const hosts: Version[] = ["v2", "v1", "v1-old"]

scenario(
  "every wire carries text and a tool round",
  async (t) => {
    const wires = ["chat", "anthropic", "responses", "websocket"] as const
    const providers = await Promise.all(
      wires.map((wire) =>
        t.provider({
          id: wire === "websocket" ? "openai" : `over-${wire}`,
          wire,
          script: ({ prompt, step, toolResults }) => {
            if (prompt === "greet") return { reasoning: "Be polite.", text: "Hello there", chunks: 3 }
            return step ? toolResults.join("").replace(/\s/g, "") : { tools: [shell("echo a"), shell("echo b")] }
          },
        }),
      ),
    )
    const host = await t.host({ plugin: false })
    for (const { id, wire, requests } of providers) {
      const session = await host.session({ model: `${id}/m` })
      expect(await session.prompt("greet")).toEqual({ text: "Hello there" })
      expect(await session.prompt("work")).toEqual({ text: "ab" })
      const shared = { sessionID: session.id, transport: wire === "websocket" && t.version === "v2" ? wire : "http" }
      expect(requests).toMatchObject([
        { ...shared, prompt: "greet", step: 0 },
        { ...shared, prompt: "work", step: 0 },
        { ...shared, prompt: "work", step: 1 },
      ])
    }
  },
  { hosts },
)

scenario(
  "a nested subagent answers",
  async (t) => {
    await t.provider({
      id: "a",
      script: ({ prompt, step, toolResults }) => {
        if (prompt === "grandchild") return "the answer"
        return step
          ? toolResults.join()
          : { tools: [subagent({ prompt: prompt === "child" ? "grandchild" : "child" })] }
      },
    })
    const session = await (await t.host({ plugin: false })).session()
    expect((await session.prompt("delegate")).text).toContain("the answer")
    expect(await session.children()).toMatchObject([{ title: expect.stringContaining("child") }])
  },
  { hosts },
)

scenario(
  "title and compaction requests are told apart",
  async (t) => {
    const replies = { primary: "done", title: "A title", compaction: summary }
    const { requests } = await t.provider({ id: "a", script: ({ kind }) => replies[kind] })
    const session = await (await t.host({ plugin: false })).session({ title: null })
    await session.prompt("work")
    expect(await session.compact()).toEqual({ text: summary })
    expect(requests.map(({ kind }) => kind).sort()).toEqual(["compaction", "primary", "title"])
  },
  { hosts },
)
