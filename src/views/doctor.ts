import type { Heard } from "../admission/local/server-kinds"
import { Catalog, type Model, priceOf, serverOf } from "../core/catalog"
import { isLocal, isPrivate } from "../core/locality"
import { contextProblems, modelProblems, predecessorProblems } from "../engine/problems"
import { nameOf, type Ref } from "../options/ref"
import { applyRoutes } from "../options/routes"
import type { Options } from "../options/schema"
import { printable } from "../support/redact"

/** What OpenCode says that it has in a project. */
export type Survey = {
  models: Model[]
  agents: { name: string; model?: Ref }[]
  defaultModel?: Ref
  failedPlugins: { spec: string; error: string }[]
}

/** A problem keeps the plugin from doing what the options say. A warning may be meant. */
export type Finding =
  | { level: "ok"; topic: string; text: string }
  | { level: "warning" | "problem"; topic: string; text: string; mend: string }

/** Makes the findings of one topic. */
export function about(topic: string): Record<"warning" | "problem", (text: string, mend: string) => Finding> & {
  ok(text: string): Finding
} {
  return {
    ok: (text) => ({ level: "ok", topic, text }),
    warning: (text, mend) => ({ level: "warning", topic, text, mend }),
    problem: (text, mend) => ({ level: "problem", topic, text, mend }),
  }
}

const OLDEST = { v1: "1.18.18", v2: "2.0.32" }

export function checkHost(host: { generation: "v1" | "v2"; version: string } | undefined): Finding[] {
  const { ok, warning, problem } = about("OpenCode")
  if (!host) return [warning("opencode is not on the PATH, so no model was checked.", "Put it on the PATH.")]
  const { version, generation } = host
  // A preview is numbered 0.0.0.
  const old = !version.startsWith("0.0.0") && version.localeCompare(OLDEST[generation], "en", { numeric: true }) < 0
  return [old ? problem(`${version} is older than ${OLDEST[generation]}.`, 'Run "opencode upgrade".') : ok(version)]
}

/** The names in each list that work may move to. */
const targetsOf = (options: Options): string[] => [
  ...new Set(
    [options, ...options.routes].flatMap((route) => [...(route.fallback_models ?? []), ...(route.reroute_model ?? [])]),
  ),
]

export function checkModels(options: Options, { models }: Survey): Finding[] {
  const { ok, warning, problem } = about("Models")
  const catalog = new Catalog(models)
  const unknown = modelProblems(options, catalog).map((text) =>
    problem(text, 'Use a name from "opencode models", or connect its provider with "opencode auth login".'),
  )
  const known = targetsOf(options).flatMap((name) => catalog.get(catalog.resolve(name)) ?? [])
  const each = known.map((model) => {
    const name = printable(nameOf(model))
    if (!model.tools)
      return problem(
        `${name} cannot call tools, so it never stands in.`,
        "Declare tool calls in its config, or drop it.",
      )
    if (options.local_only && !isPrivate(model, options))
      return warning(
        `${name} is not private, so local_only bars it.`,
        "Drop it, or add its provider to local_providers.",
      )
    if (options.daily_budget_usd !== undefined && priceOf(model) === undefined && !isLocal(model, options))
      return warning(`${name} has no price, so daily_budget_usd does not limit it.`, 'Give it a "cost" in its config.')
    return ok(`${name} (${isLocal(model, options) ? "local" : "cloud"})`)
  })
  const hasChain = [options, ...options.routes].some((route) => route.fallback_models?.length)
  const chain = hasChain
    ? []
    : [warning("There is no chain, so a failing model has no stand-in.", 'Run "opencode-spillover init".')]
  return [...unknown, ...each, ...chain]
}

/** `local_only` limits where work is moved. It does not change a model that OpenCode's own config chooses. */
export function checkPrivacy(options: Options, { models, agents, defaultModel }: Survey): Finding[] {
  const { ok, problem } = about("Privacy")
  if (![options, ...options.routes].some((route) => route.local_only)) return []
  const catalog = new Catalog(models)
  const leak = (who: string, agent: string | undefined, ref: Ref | undefined): Finding[] => {
    const model = ref && catalog.get(ref)
    if (!model || isPrivate(model, options) || !applyRoutes(options, agent, model).local_only) return []
    const mend = "Give it a local model, or list only local providers in OpenCode's enabled_providers."
    return [problem(`${who} sends to ${printable(nameOf(model))}, despite local_only.`, mend)]
  }
  const usual = leak("The default model", undefined, defaultModel)
  const own = agents
    .filter(({ model }) => model || usual.length === 0)
    .flatMap(({ name, model }) => leak(`The agent "${printable(name, 60)}"`, name, model ?? defaultModel))
  return usual.length + own.length > 0 ? [...usual, ...own] : [ok("No agent under local_only has a cloud model.")]
}

/** One model of each server on the user's own network. It is `needed` if the options or an agent name it. */
export function serversToAsk(options: Options, survey: Survey): { model: Model; needed: boolean }[] {
  const catalog = new Catalog(survey.models)
  const refs = [...targetsOf(options).map((name) => catalog.resolve(name)), ...survey.agents.map(({ model }) => model)]
  const named = new Set([...refs, survey.defaultModel].map((ref) => ref && catalog.get(ref)))
  const local = survey.models.filter((model) => model.baseURL && isPrivate(model, options))
  return [...Map.groupBy(local, serverOf).values()].map((models) => {
    const model = models.find((candidate) => named.has(candidate))
    return { model: model ?? (models[0] as Model), needed: model !== undefined }
  })
}

export function checkServer(model: Model, needed: boolean, heard: Heard | "unknown" | undefined): Finding {
  const { ok, warning, problem } = about("Servers")
  const server = printable(`${model.providerID} at ${serverOf(model)}`)
  if (!heard) return (needed ? problem : warning)(`${server} is down or loading.`, "Start it, or correct its baseURL.")
  if (heard === "unknown") return ok(`${server} answers, and does not tell its limits`)
  const [unusable] = contextProblems(model, heard.context)
  if (unusable) return problem(unusable, "Raise the server's context length.")
  if (heard.context && heard.context < model.context)
    return warning(
      `${server} cuts prompts for ${printable(model.id)} at ${heard.context} tokens, but OpenCode expects ${model.context}.`,
      "Raise the server's context length, or lower limit.context in the model's config.",
    )
  const slots = heard.slots ? `, ${heard.slots} ${heard.slots === 1 ? "slot" : "slots"}` : ""
  return ok(`${server}: ${heard.kind}${slots}`)
}

export function checkPlugins(specs: string[]): Finding[] {
  const { warning, problem } = about("Plugins")
  const remove = "Take it out of the list of plugins."
  return [...new Set(specs)].flatMap((spec) => {
    const [predecessor] = predecessorProblems([spec])
    if (predecessor) return problem(predecessor, remove)
    const rival = /opencode-[\w-]*(fallback|failover)[\w-]*/.exec(spec)?.[0]
    if (rival) return warning(`By its name, ${rival} moves failing turns too, and both would act.`, remove)
    const harness = /oh-my-open(code|agent)(?![\w-])/.exec(spec)?.[0]
    if (!harness) return []
    return warning(
      `With runtime_fallback on, ${harness} aborts a subagent that has waited 90 s in our line.`,
      "Leave runtime_fallback off in its config, and name the stand-ins here.",
    )
  })
}
