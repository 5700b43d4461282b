import { globs } from "../support/libraries"
import { oncePer } from "../support/once"
import { nameOf, type Ref } from "./ref"
import type { Options } from "./schema"

// `bash` lets a star cross slashes, which model ids hold.
const matcherOf = oncePer((patterns: string[]) => globs()(patterns, { bash: true, nocase: true, dot: true }))

const matches = (patterns: string[] | undefined, text: string | undefined): boolean =>
  !patterns || (text !== undefined && matcherOf(patterns)(text))

/** The options as the first matching route overrides them. */
export function applyRoutes(options: Options, agent: string | undefined, chosen: Ref): Options {
  const route = options.routes.find((route) => matches(route.agent, agent) && matches(route.model, nameOf(chosen)))
  if (!route) return options
  return {
    ...options,
    fallback_models: route.fallback_models ?? options.fallback_models,
    reroute_model: route.reroute_model ?? options.reroute_model,
    local_only: options.local_only || route.local_only === true,
  }
}
