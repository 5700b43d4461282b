import type { PluginInput } from "@opencode-ai/plugin"
import type { Model } from "../../core/catalog"
import type { Host, Outlet } from "../../engine/host"
import type { Ref } from "../../options/ref"
import { headerValues, type Tokens, tokensUsed, toRef, windowOf } from "../translate"

export type Client = PluginInput["client"]

/** The published V1 types lag the host. These are the fields that it sends. */
export type ModelRef = { providerID: string; modelID: string; variant?: string }
export type Message = {
  id: string
  sessionID: string
  role: string
  agent: string
  model: ModelRef
  time: { created: number; completed?: number }
  summary?: unknown
  finish?: string
  error?: unknown
  cost?: number
  tokens?: Tokens
}
type Part = {
  type: string
  text?: string
  ignored?: boolean
  callID?: string
  metadata?: { providerExecuted?: boolean }
}
export type Stored = { info: Message; parts: Part[] }
type SessionInfo = { parentID?: string; title: string; agent?: string; model?: Ref }
type Provider = { id: string; key?: string; options: Record<string, unknown>; models: Record<string, ModelInfo> }
type ModelInfo = {
  id: string
  name: string
  api: { id: string; url?: string }
  capabilities: { toolcall: boolean; input: Record<string, boolean> }
  cost: { input: number; output: number }
  limit: { context: number; input?: number; output: number }
  status: string
  variants?: object
  headers?: object
}

export const refOf = ({ providerID, modelID, variant }: ModelRef): Ref => toRef({ providerID, id: modelID, variant })

export const fromRef = ({ providerID, id, variant }: Ref): ModelRef => ({ providerID, modelID: id, variant })

/** The client returns errors rather than throw them. */
export async function data<Value>(call: Promise<{ data?: unknown; error?: unknown }>): Promise<Value> {
  const result = await call
  if (result.error) throw new Error(JSON.stringify(result.error))
  return result.data as Value
}

export function createHost(client: Client, outlet: Outlet, plugins: () => string[]): Host {
  const session = (id: string): Promise<SessionInfo> => data(client.session.get({ path: { id } }))
  return {
    ...outlet,
    async models() {
      const { providers } = await data<{ providers: Provider[] }>(client.config.providers())
      return providers.flatMap((provider) => Object.values(provider.models).map((model) => toModel(provider, model)))
    },
    async describe(id) {
      const { parentID, agent, model } = await session(id)
      return { parentID, agent, model: model && toRef(model) }
    },
    async history(id) {
      const all = await data<Stored[]>(client.session.messages({ path: { id } }))
      const content = all.slice(
        Math.max(
          0,
          all.findLastIndex(({ info }) => info.summary === true && info.finish),
        ),
      )
      const used = content.findLast(({ info }) => info.summary !== true && info.tokens?.input)?.info.tokens
      return { content, tokens: tokensUsed(used) }
    },
    async retitle(id, change) {
      await data(client.session.update({ path: { id }, body: { title: change((await session(id)).title) } }))
    },
    plugins: async () => plugins(),
  }
}

function toModel({ id: providerID, key, options }: Provider, info: ModelInfo): Model {
  const { input, output } = info.cost
  return {
    providerID,
    id: info.id,
    apiID: info.api.id,
    name: info.name,
    baseURL: (typeof options.baseURL === "string" && options.baseURL) || info.api.url || undefined,
    apiKey: typeof options.apiKey === "string" ? options.apiKey : key,
    headers: headerValues(options.headers, info.headers),
    tools: info.capabilities.toolcall,
    inputs: Object.keys(info.capabilities.input).filter((kind) => info.capabilities.input[kind]),
    context: windowOf(info.limit),
    output: info.limit.output,
    // V1 writes 0 for a price that it does not know.
    price: input + output > 0 ? { input, output } : undefined,
    variants: Object.keys(info.variants ?? {}),
    deprecated: info.status === "deprecated",
  }
}
