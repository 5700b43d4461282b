import type { PluginInput } from "@opencode-ai/plugin"
import type { Host, Outlet } from "../../engine/host"
import type { Ref } from "../../options/ref"
import { type Tokens, tokensUsed, toRef } from "../translate"
import { modelsOf, type Provider } from "./model-info"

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
      return modelsOf(providers)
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
