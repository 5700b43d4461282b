import { expect } from "bun:test"
import { look, underLimit } from "../limits/on-host"
import type { Terms } from "../limits/provider"
import { type Answer, type ModelRequest, subagent, summary, until } from "../rig"
import { type Context, scenario } from "../rig/scenario"
import { controllable, delegating, jobs, latch, providers, worker } from "./setup"

const atOnce = (most: number): Terms => ({ limit: { shape: "concurrency", most }, tells: "words" })
const primary = ({ kind }: ModelRequest) => kind === "primary"

/** The parent is on `cerebras`, its subagents on `groq`, which has the limit, and `xai` is spare. All are cloud. */
async function limitedTo(t: Context, most: number, count: number, answer: (request: ModelRequest) => Answer) {
  const { provider, script } = underLimit(atOnce(most), answer)
  const made = await providers(t, {
    cerebras: controllable(delegating(...jobs(count))),
    groq: script,
    xai: ({ prompt }) => `xai did ${prompt}`,
  })
  const start = (options: object = {}) => t.host({ options, config: worker("groq/m") })
  return { ...made, limit: provider, start }
}

async function statusOf(session: { prompt(text: string): Promise<{ text: string }> }) {
  return JSON.parse((await session.prompt("control status")).text)
}

scenario("a burst at a full provider keeps to the learnt limit, and pays no stand-in", async (t) => {
  const release = latch()
  const { groq, xai, limit, start } = await limitedTo(t, 2, 6, ({ prompt, step }) => ({
    ...(step === 0 ? { tools: [look(step)] } : { text: `groq did ${prompt}` }),
    before: release,
  }))
  const host = await start({ fallback_models: ["xai/m"] })
  const [session, onlooker] = [await host.session(), await host.session()]
  await session.send("go")
  const line = async () => (await statusOf(onlooker)).limits.find(({ name }) => name === "groq/m")
  await until(async () => (await line())?.waiting.length === 4, "four subagents are in line")
  expect(await line()).toMatchObject({ limit: "2 at once", from: "learnt", active: 2 })
  release.open()
  expect((await session.idle()).text.match(/groq did job/g)).toHaveLength(6)
  expect({ answered: limit.answered.length, standIn: xai.requests.length }).toEqual({ answered: 12, standIn: 0 })
  expect(groq.requests.every(primary)).toBe(true)
})

scenario("one request at a time is enough for a title, nested subagents and a compaction", async (t) => {
  const { script } = underLimit(atOnce(1), ({ kind, prompt, step, toolResults }) => {
    if (kind !== "primary") return { text: kind === "title" ? "Title" : summary }
    if (prompt.startsWith("leaf")) return { text: `did ${prompt}` }
    if (step > 0) return { text: toolResults.join("\n") }
    const names = prompt === "go" ? ["branch a", "branch b"] : [`leaf 1 of ${prompt}`, `leaf 2 of ${prompt}`]
    return { tools: names.map((name) => subagent({ agent: "worker", prompt: name })) }
  })
  const { groq } = await providers(t, { groq: script })
  const options = { limits: { groq: { concurrency: 1 } } }
  const host = await t.host({ options, config: { ...worker("groq/m"), subagent_depth: 2 } })
  const session = await host.session({ title: null })
  expect((await session.prompt("go")).text.match(/did leaf \d of branch \w/g)).toHaveLength(4)
  expect((await session.compact()).error).toBeUndefined()
  expect(new Set(groq.requests.map(({ kind }) => kind))).toEqual(new Set(["title", "primary", "compaction"]))
})

scenario("an interrupt leaves the line, and those behind it go on", async (t) => {
  const release = latch()
  const { groq, start } = await limitedTo(t, 1, 0, ({ prompt }) => ({ text: `did ${prompt}`, before: release }))
  const host = await start({ limits: { "groq/m": { concurrency: 1 } } })
  const onlooker = await host.session()
  const waiting = async (count: number) =>
    until(async () => (await statusOf(onlooker)).limits[0]?.waiting.length === count, `${count} are in line`)
  const sessions = []
  for (const [index, prompt] of ["first", "second", "third"].entries()) {
    sessions.push(await host.session({ model: "groq/m" }))
    await sessions[index].send(prompt)
    await waiting(index)
  }
  await sessions[1].interrupt()
  await waiting(1)
  release.open()
  expect((await sessions[2].idle()).text).toBe("did third")
  expect(groq.requests.map(({ prompt }) => prompt)).toEqual(["first", "third"])
})

scenario("a plan's use is read from a reply, and its reserve is kept for the main session", async (t) => {
  const headers = {
    "anthropic-ratelimit-unified-5h-utilization": "0.93",
    "anthropic-ratelimit-unified-5h-reset": String(Math.round(Date.now() / 1000) + 3600),
  }
  const { anthropic } = await providers(t, {
    anthropic: {
      wire: "anthropic",
      script: controllable((request) => {
        const reply = delegating(...jobs(1))(request)
        return { ...(typeof reply === "string" ? { text: reply } : reply), headers }
      }),
    },
    xai: ({ prompt }) => `xai did ${prompt}`,
  })
  const options = { fallback_models: ["xai/m"], reserve_percent: 10 }
  const session = await (await t.host({ options, config: worker("anthropic/m") })).session()
  expect((await session.prompt("go")).text).toContain("xai did job 0")
  expect(anthropic.requests.filter(({ parentID }) => parentID)).toEqual([])
  expect((await statusOf(session)).plans).toMatchObject([{ name: "anthropic", window: "5h", usedPercent: 93 }])
})
