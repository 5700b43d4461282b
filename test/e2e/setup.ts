import { type ModelRequest, type Provider, rateLimit, type Script, subagent, tool } from "../rig"
import type { ProviderOptions } from "../rig/provider"
import { type Context, ifAsked } from "../rig/scenario"

export const ALL_HOSTS = { hosts: ["v2", "v1", ...ifAsked("v1-old")] as const }
export const ALWAYS_ALL_HOSTS = { hosts: ["v2", "v1", "v1-old"] as const }
export const V2_ONLY = { hosts: ["v2"] as const }
export const V1_ONLY = { hosts: ["v1"] as const }

/** For a scenario about what follows a move: a failure that may pass is not tried again first. */
export const AT_ONCE = { patience_ms: 0 }

type Spec = Script | Omit<ProviderOptions, "id">

/** One provider for each key, in order. The first is the default model. */
export async function providers<Id extends string>(t: Context, specs: Record<Id, Spec>) {
  const made = {} as Record<Id, Provider>
  for (const [id, spec] of Object.entries<Spec>(specs))
    made[id as Id] = await t.provider({ id, ...(typeof spec === "function" ? { script: spec } : spec) })
  return made
}

/** `a` is the chosen model and `b` its only stand-in. */
export async function pair(t: Context, script: Script = () => rateLimit(30), options: object = {}, config?: object) {
  const { a, b } = await providers(t, { a: script, b: () => "from b" })
  const host = await t.host({ options: { fallback_models: ["b/m"], ...options }, config })
  return { a, b, host, session: await host.session() }
}

export const overloaded = { status: 503, body: { error: { message: "Overloaded" } } }
export const throttled = Response.json({ message: "Too many requests" }, { status: 429 })
export const badKey = { status: 401, body: { error: { message: "Invalid API key" } } }

/** A parent that starts these subagents in one step, then repeats what they told it. */
export const delegating =
  (...children: Parameters<typeof subagent>[0][]): Script =>
  (request) =>
    request.step === 0 ? { tools: children.map(subagent) } : request.toolResults.join("\n")

export const worker = (model: string, name = "worker") => ({
  agent: { [name]: { mode: "subagent", description: "Does the work", model, permission: { task: "allow" } } },
})

export const jobs = (count: number, extra: object = {}) =>
  Array.from({ length: count }, (_, index) => ({ agent: "worker", prompt: `job ${index}`, ...extra }))

export function latch() {
  const { promise, resolve } = Promise.withResolvers<void>()
  return Object.assign(promise, { open: resolve })
}

/** Answers the prompt `control <action>` with the tool's own words, and leaves the rest to `script`. */
export const controllable =
  (script: Script): Script =>
  (request: ModelRequest) => {
    const action = /^control (.*)/.exec(request.prompt)?.[1]
    if (!action) return script(request)
    return request.step === 0
      ? { tools: [tool("model_fallback_control", { action })] }
      : `${request.toolResults.at(-1)}`
  }
