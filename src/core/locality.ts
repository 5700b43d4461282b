import type { Options } from "../options/schema"
import { addresses } from "../support/libraries"
import { oncePer } from "../support/once"
import { type Model, urlOf } from "./catalog"

type Overrides = Pick<Options, "local_providers" | "extra_cloud_providers">

const CLOUD_PROVIDERS = new Set([
  ...["opencode", "anthropic", "openai", "google", "google-vertex", "github-copilot", "amazon-bedrock", "azure"],
  ...["openrouter", "mistral", "gitlab", "groq", "xai", "deepseek", "together", "fireworks", "cerebras"],
  // V2 runs it through Claude Code, so it has no address, and on a subscription no price.
  "claude-agent",
])
// Tailscale uses the carrier-grade NAT range.
const PRIVATE_RANGES = new Set(["loopback", "private", "linkLocal", "uniqueLocal", "carrierGradeNat", "unspecified"])
const PRIVATE_NAMES = /^[^.]+$|\.(localhost|local|lan|internal|home\.arpa|ts\.net)$/

export function isLocal(model: Model, options: Overrides): boolean {
  const provider = model.providerID.toLowerCase()
  if (options.local_providers.includes(provider)) return true
  if (options.extra_cloud_providers.includes(provider) || isOllamaCloud(model)) return false
  if (CLOUD_PROVIDERS.has(provider)) return false
  return !model.price || atPrivateAddress(model)
}

/** Stricter than `isLocal`, which takes any provider that it does not know for local. */
export const isPrivate = (model: Model, options: Overrides): boolean =>
  options.local_providers.includes(model.providerID.toLowerCase()) ||
  (isLocal(model, options) && atPrivateAddress(model))

export const isOllama = (model: Model): boolean => /ollama/i.test(model.providerID) || urlOf(model)?.port === "11434"

const isOllamaCloud = (model: Model): boolean =>
  /:(.*-)?cloud$/i.test(model.apiID) || (/-cloud$/i.test(model.apiID) && isOllama(model))

const atPrivateAddress = oncePer((model: Model): boolean => {
  const host = urlOf(model)?.hostname.replace(/^\[|[\].]$/g, "")
  if (!host) return false
  const ipaddr = addresses()
  return ipaddr.isValid(host) ? PRIVATE_RANGES.has(ipaddr.process(host).range()) : PRIVATE_NAMES.test(host)
})
