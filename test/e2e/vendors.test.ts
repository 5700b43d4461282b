import { expect } from "bun:test"
import { type Provider, type Script, shell, type WireName } from "../rig"
import { scenario } from "../rig/scenario"
import { providers } from "./setup"
import { toast } from "./told"

const PICTURE =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

/** The mock refuses what the vendor of each model's name is known to refuse. */
const VENDORS: Record<string, [wire: WireName, model: string]> = {
  anthropic: ["anthropic", "claude-sonnet"],
  chat: ["chat", "gpt-chat"],
  responses: ["responses", "gpt-responses"],
  gemini: ["gemini", "gemini-3-pro"],
  mistral: ["mistral", "mistral-large"],
  kimi: ["chat", "kimi-k2"],
  deepseek: ["chat", "deepseek-v4"],
  "gemini-by-chat": ["chat", "gemini-3-flash"],
  "kimi-by-messages": ["anthropic", "kimi-for-coding"],
}

/** Between them these need every repair, on a move or on a return. `MATRIX=all` runs all pairs. */
const QUICK = [
  ["kimi", "mistral"],
  ["gemini", "deepseek"],
  ["kimi-by-messages", "gemini-by-chat"],
]
const names = Object.keys(VENDORS)
/** The mock does not sign Gemini's own calls in this protocol, so it would refuse a session that starts there. */
const starts = names.filter((name) => name !== "gemini-by-chat")
const pairs = process.env.MATRIX
  ? starts.flatMap((from) => names.filter((to) => to !== from).map((to) => [from, to]))
  : QUICK

/**
 * The chosen model calls two tools and then hits a limit. The stand-in does the same, so that the work returns within the
 * turn, where Gemini checks signatures. The chosen model then answers.
 */
function working(role: "chosen" | "stand-in", thinks: boolean): Script {
  const limited = (ms: number) => ({
    status: 429,
    headers: { "retry-after-ms": String(ms) },
    body: { error: "Slow down" },
  })
  const work = { reasoning: thinks ? "Two at once." : undefined, tools: [shell("echo one"), shell("echo two")] }
  return ({ step, toolResults }) => {
    if (role === "stand-in") return step === 1 ? work : limited(600_000)
    return [work, limited(500)][step] ?? `read ${toolResults.length} results`
  }
}

scenario(
  "a history with parallel calls, reasoning and a picture moves between vendors and back at the first try",
  async (t) => {
    const start = (index: number, vendor: string, role: "chosen" | "stand-in"): Promise<Provider> => {
      const [wire, model] = VENDORS[vendor]
      const models = { [model]: { attachment: true, modalities: { input: ["text", "image"], output: ["text"] } } }
      const thinks = vendor !== "chat" && vendor !== "mistral"
      return t.provider({ id: `${role}${index}`, wire, models, script: working(role, thinks) })
    }
    const ref = ({ id, config }: Provider) => `${id}/${Object.keys(config.models)[0]}`
    const runs = []
    for (const [index, [from, to]] of pairs.entries())
      runs.push({
        pair: `${from} to ${to}`,
        a: await start(index, from, "chosen"),
        b: await start(index, to, "stand-in"),
      })
    const routes = runs.map(({ a, b }) => ({ model: ref(a), fallback_models: [ref(b)] }))
    const host = await t.host({ options: { routes, patience_ms: 0 } })

    const [got, wanted] = [{}, {}]
    for (const { pair, a, b } of runs) {
      const session = await host.session({ model: ref(a) })
      const reply = await session.prompt("go", { files: [PICTURE] })
      const sent = [...a.requests, ...b.requests].map(({ body }) => JSON.stringify(body))
      const path = t.version === "v2" ? `/api/session/${session.id}/message` : `/session/${session.id}/message`
      const stored = JSON.stringify(await host.api("GET", path))
      got[pair] = {
        reply,
        rejected: [...a.rejected, ...b.rejected],
        pictureSent: sent.every((body) => body.includes("iVBORw0KGgo")),
        repairStored: /skip_thought|"text":"\."/.test(stored),
        ownIDsStored: /kimi/.test(pair) === stored.includes('"functions.'),
      }
      wanted[pair] = {
        reply: { text: "read 4 results" },
        rejected: [],
        pictureSent: true,
        repairStored: false,
        ownIDsStored: true,
      }
    }
    expect(got).toEqual(wanted)
  },
  { timeoutMs: 30_000 + pairs.length * 10_000 },
)

scenario(
  "a history is left as it is until its session moves, and a model that rejects it is passed over",
  async (t) => {
    const refuses = { status: 400, body: { error: { message: "No strangers, please" } } }
    const { d, r } = await providers(t, {
      a: ({ step, prompt }) =>
        prompt === "move" ? refuses : step === 0 ? { reasoning: "Hm.", tools: [shell("true")] } : "from a",
      r: () => refuses,
      d: { models: { deepseek: {} }, script: () => "from d" },
    })
    const host = await t.host({
      options: {
        routes: [{ model: "a/m", fallback_models: ["r/m", "d/deepseek"] }, { fallback_models: ["d/deepseek"] }],
      },
    })
    const session = await host.session()
    await session.prompt("go")
    // The user's own switch is not a move, so the vendor gets what the bare host would send it.
    const { error } = await session.prompt("pick", { model: "d/deepseek" })
    expect({ error, sent: d.requests.length }).toEqual({ error: expect.stringContaining("reasoning_content"), sent: 1 })

    expect(await session.prompt("move", { model: "a/m" })).toEqual({ text: "from d" })
    expect({ passedOver: r.requests.length, rejected: d.rejected.length }).toEqual({ passedOver: 1, rejected: 1 })
    await toast(host, "No strangers, please")
  },
)
