import type { Model } from "../../core/catalog"
import { headerValues, windowOf } from "../translate"
import type { Context } from "./context"

export type ModelInfo = Awaited<ReturnType<Context["model"]["list"]>>["data"][number]

export function toModel(info: ModelInfo): Model {
  const { baseURL, apiKey, headers } = (info.settings ?? {}) as Record<string, unknown>
  const price = info.cost.find((cost) => !cost.tier) ?? info.cost[0]
  return {
    providerID: info.providerID,
    id: info.id,
    apiID: info.modelID,
    name: info.name,
    baseURL: typeof baseURL === "string" ? baseURL : undefined,
    apiKey: typeof apiKey === "string" ? apiKey : undefined,
    headers: headerValues(headers, info.headers),
    tools: info.capabilities.tools,
    inputs: info.capabilities.input,
    context: windowOf(info.limit),
    output: info.limit.output,
    price: price && { input: price.input, output: price.output },
    variants: info.variants.map((variant) => variant.id),
    deprecated: info.status === "deprecated",
  }
}
