import { mockProvider, type Provider, rateLimit, type Script, subagent } from "../test/rig"
import type { SandboxOptions } from "../test/rig/sandbox"

export const CHOSEN = "anthropic/claude-opus-4-5"
export const FALLBACK = "openai/gpt-5.1-codex"
export const LOCAL = "llama/qwen3-coder"
export const OVERFLOW = "anthropic/claude-haiku-4-5"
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

export type Stage = Record<"anthropic" | "openai" | "llama", Provider> & {
  setup: SandboxOptions
  stop(): Promise<void>
}

/** A main agent that starts every task as a subagent when asked for a review. */
const lead =
  (name: string): Script =>
  ({ kind, prompt, step, toolResults }) => {
    if (kind === "title") return "Review the project"
    if (!/review/i.test(prompt)) return `${name} here. Ask me to review the project, and I will start six subagents.`
    if (step > 0) return `${toolResults.slice(-TASKS.length).length} subagents have reported back.`
    const tools = TASKS.map((task) => subagent({ agent: "scout", prompt: task }))
    return { text: "I will split the review between six subagents.", tools }
  }

/** Mock providers on loopback ports, and a project that uses them. */
export async function stage({ limitedSeconds, work, options }: Pace): Promise<Stage> {
  const scout: Script = ({ prompt }) => ({ text: `${prompt}: done.`, before: work(prompt) })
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
  const providers = [anthropic, openai, llama]
  const setup: SandboxOptions = {
    version: "v2",
    providers,
    model: CHOSEN,
    options: { fallback_models: [FALLBACK], cap: CAP, reroute_model: OVERFLOW, ...options },
    config: { agent: { scout: { mode: "subagent", description: "Reads part of the project", model: LOCAL } } },
  }
  return { anthropic, openai, llama, setup, stop: async () => void (await Promise.all(providers.map((p) => p.stop()))) }
}
