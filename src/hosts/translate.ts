import type { Model } from "../core/catalog"
import type { Ref } from "../options/ref"

export type Tokens = { input: number; output: number; cache: { read: number; write: number } }

/** Both hosts say "default" where no variant is set. */
export const toRef = ({ providerID, id, variant }: Ref): Ref => ({
  providerID,
  id,
  ...(variant && variant !== "default" ? { variant } : {}),
})

/** How much of the window a step had filled by its end. */
export const tokensUsed = (tokens: Tokens | undefined): number =>
  tokens ? tokens.input + tokens.output + tokens.cache.read + tokens.cache.write : 0

/** Some models take less input than their context holds. */
export const windowOf = (limit: { context: number; input?: number }): number =>
  Math.min(limit.input || Infinity, limit.context)

/** The text values of headers from the config, wherever the host lists them. */
export const headerValues = (...sets: unknown[]): string[] =>
  sets.flatMap((headers) => Object.values(headers ?? {})).filter((value) => typeof value === "string")

/** All that names a model's vendor. */
export const vendorOf = ({ providerID, baseURL = "", apiID }: Model): string => `${providerID} ${baseURL} ${apiID}`
