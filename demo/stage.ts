import { underLimit } from "../test/limits/on-host"
import { type ModelRequest, mockProvider, type Provider, rateLimit, type Script, subagent } from "../test/rig"
import type { SandboxOptions } from "../test/rig/sandbox"

export const CHOSEN = "anthropic/claude-opus-4-5"
export const FALLBACK = "openai/gpt-5.1-codex"
export const LOCAL = "llama/qwen3-coder"
export const OVERFLOW = "anthropic/claude-haiku-4-5"
export const FULL = "groq/gpt-oss-120b"
export const AT_ONCE = 3
export const CAP = 2
export const TASKS = [
  "Map the source tree",
  "Read the tests",
  "Audit the dependencies",
  "Find dead code",
  "Review error handling",
  "Check the docs",
]

export type Pace = {
  /** The wait that the chosen model's 429 states. */
  limitedSeconds: number
  /** Settles when a subagent's model should answer. */
  work(task: string): Promise<unknown>
  /** Plugin options on top of the demo's own. */
  options?: object
}

export type Stage = Record<"anthropic" | "openai" | "llama" | "groq", Provider> & {
  setup: SandboxOptions
  stop(): Promise<void>
}

/** A main agent that starts every task as a subagent when asked for a review or an audit. */
const lead =
  (name: string): Script =>
  ({ kind, prompt, step, toolResults }) => {
    if (kind === "title") return "Review the project"
    if (!/review|audit/i.test(prompt)) return `${name} here. Ask me to review or audit the project with six subagents.`
    if (step > 0) return `${toolResults.slice(-TASKS.length).length} subagents have reported back.`
    const tools = TASKS.map((task) => subagent({ agent: /audit/i.test(prompt) ? "auditor" : "scout", prompt: task }))
    return { text: "I will split the review between six subagents.", tools }
  }

/** Mock providers on loopback ports, and a project that uses them. */
export async function stage({ limitedSeconds, work, options }: Pace): Promise<Stage> {
  const scout = ({ prompt }: ModelRequest) => ({ text: `${prompt}: done.`, before: work(prompt) })
  let limitedUntil: number | undefined
  const opus: Script = (request) => {
    limitedUntil ??= Date.now() + limitedSeconds * 1000
    const left = Math.ceil((limitedUntil - Date.now()) / 1000)
    return left > 0 ? rateLimit(left) : lead("Claude Opus")(request)
  }
  const anthropic = await mockProvider({
    id: "anthropic",
    wire: "anthropic",
    models: { "claude-opus-4-5": { name: "Claude Opus 4.5" }, "claude-haiku-4-5": { name: "Claude Haiku 4.5" } },
    script(request) {
      if (request.parentID) return scout(request)
      return request.kind === "primary" && request.model.includes("opus") ? opus(request) : lead("Claude")(request)
    },
  })
  const openai = await mockProvider({
    id: "openai",
    wire: "responses",
    models: { "gpt-5.1-codex": { name: "GPT-5.1 Codex" } },
    script: (request) => (request.parentID ? scout(request) : lead("GPT-5.1 Codex")(request)),
  })
  const llama = await mockProvider({ id: "llama", models: { "qwen3-coder": { name: "Qwen3 Coder" } }, script: scout })
  const { script } = underLimit({ limit: { shape: "concurrency", most: AT_ONCE }, tells: "words" }, scout)
  const groq = await mockProvider({ id: "groq", models: { "gpt-oss-120b": { name: "GPT OSS 120B" } }, script })
  const providers = [anthropic, openai, llama, groq]
  const setup: SandboxOptions = {
    version: "v2",
    providers,
    model: CHOSEN,
    options: { fallback_models: [FALLBACK], cap: CAP, reroute_model: OVERFLOW, ...options },
    config: {
      agent: {
        scout: { mode: "subagent", description: "Reads part of the project", model: LOCAL },
        auditor: { mode: "subagent", description: "Audits part of the project", model: FULL },
      },
    },
  }
  return {
    anthropic,
    openai,
    llama,
    groq,
    setup,
    stop: async () => void (await Promise.all(providers.map((p) => p.stop()))),
  }
}
