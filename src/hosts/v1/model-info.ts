import type { Model } from "../../core/catalog"
import { headerValues, windowOf } from "../translate"

/** The published V1 types lag the host. These are the fields that it sends. */
export type Provider = { id: string; key?: string; options: Record<string, unknown>; models: Record<string, ModelInfo> }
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

export const modelsOf = (providers: Provider[]): Model[] =>
  providers.flatMap((provider) => Object.values(provider.models).map((model) => toModel(provider, model)))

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
