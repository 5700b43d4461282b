import type { Catalog, Model } from "../core/catalog"
import { isTooSmallForHost } from "../core/fit"
import { slowPatterns } from "../failure/patterns"
import { didYouMean, nearest } from "../options/nearest"
import { nameOf, parseRef } from "../options/ref"
import type { Options, Route } from "../options/schema"
import { printable } from "../support/redact"

const MAX_PROBLEMS = 20
const PREDECESSORS = ["opencode-gate", "opencode-model-fallback"]

/** Names in the options that the host does not have. */
export function modelProblems(options: Options, catalog: Catalog): string[] {
  const names = catalog.models.map(nameOf)
  const providers = [...new Set(catalog.models.map((model) => model.providerID))]
  const lists = (route: Route, path: string): [string, string][] =>
    (["fallback_models", "reroute_model"] as const).flatMap((key) =>
      (route[key] ?? []).filter((name) => name !== "auto").map((name): [string, string] => [path + key, name]),
    )
  const named = [...lists(options, ""), ...options.routes.flatMap((route, index) => lists(route, `routes[${index}].`))]
  const unknown = (key: string, name: string, what: string, known: string[]): string =>
    `${key}: expected a ${what} that OpenCode has, got "${printable(name)}".${didYouMean(nearest(name, known))}`

  function* problems(): Generator<string> {
    for (const [key, name] of named) {
      const ref = catalog.resolve(name)
      const model = catalog.get(ref)
      if (!model) yield unknown(key, name, "model", names)
      else if (parseRef(name).variant && !ref.variant)
        yield unknown(
          key,
          name,
          "variant",
          model.variants.map((variant) => `${nameOf(model)}#${variant}`),
        )
    }
    for (const key of Object.keys(options.caps)) {
      const [what, known] = key.includes("/") ? ["model", names] : ["provider", providers]
      if (!known.some((name) => name.toLowerCase() === key)) yield unknown("caps", key, what, known)
    }
    // A model that is gone belongs in this list, so only a likely misspelling is worth a word.
    for (const name of options.unavailable_models)
      if (!catalog.get(catalog.resolve(name)) && nearest(name, names))
        yield unknown("unavailable_models", name, "model", names)
  }
  return [...problems().take(MAX_PROBLEMS)]
}

export function contextProblems(model: Model, served: number | undefined): string[] {
  if (!isTooSmallForHost(model, served)) return []
  return [
    `Ollama gives ${printable(nameOf(model))} a context of ${served} tokens, which OpenCode's own prompt fills, ` +
      "and drops the rest without an error. Restart Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more.",
  ]
}

export const predecessorProblems = (plugins: string[]): string[] =>
  PREDECESSORS.filter((name) => plugins.some((plugin) => new RegExp(`(^|/)${name}($|[@/#.])`).test(plugin))).map(
    (name) =>
      `${name} is still configured. opencode-spillover replaces it, and both would act on each turn: remove it.`,
  )

export const patternProblems = (options: Options): string[] =>
  slowPatterns()
    .filter((pattern) => options.retry_on_patterns.includes(pattern))
    .map((pattern) => `retry_on_patterns: "${printable(pattern)}" backtracks too much, and is no longer used.`)
