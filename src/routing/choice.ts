import { type Catalog, type Model, priceOf } from "../core/catalog"
import { measure, misfit, type Needs } from "../core/fit"
import { isLocal, isPrivate } from "../core/locality"
import { nameOf, type Ref, sameModel } from "../options/ref"
import { applyRoutes } from "../options/routes"
import type { Options } from "../options/schema"
import type { Reason } from "./decision"
import type { Machine } from "./machine"
import { currentOf, type Session } from "./session"

/** The key that OpenCode gives a provider that works without a login. */
const NO_LOGIN = "public"

/** One session's view of the models: which are its candidates, and what keeps each from taking its work. */
export class Choice {
  readonly options: Options

  constructor(
    readonly machine: Machine,
    readonly catalog: Catalog,
    readonly session: Session,
    options: Options,
  ) {
    const routed = applyRoutes(options, session.agent, session.chosen)
    this.options = session.inheritsLocalOnly ? { ...routed, local_only: true } : routed
  }

  get enabled(): boolean {
    return this.session.override ?? this.options.enabled
  }

  /** Whether failures are ours to handle. A rerouted subagent always has its own model to go back to. */
  get protects(): boolean {
    if (!this.enabled || this.session.turn?.released) return false
    return this.options.fallback_models.length > 0 || this.session.standIn?.cause === "reroute"
  }

  get maxAttempts(): number {
    return this.options.max_attempts ?? Math.max(3, this.options.fallback_models.length)
  }

  get windowAttempts(): number[] {
    const window = this.options.attempts_window_ms
    return this.session.attempts.filter((at) => window === 0 || this.machine.clock.now() - at < window)
  }

  /** The chosen model, then its chain. */
  chain(): Ref[] {
    return distinct([this.session.chosen, ...this.options.fallback_models.map((name) => this.#resolve(name))])
  }

  /** Where overflow may go, best first. */
  *targets(names = this.options.reroute_model): Generator<Ref> {
    for (const name of names) {
      if (name !== "auto") yield this.#resolve(name)
      else for (const model of this.#cheapest()) yield this.#resolve(nameOf(model))
    }
  }

  /** What keeps a model from this session's work. The rules for stand-ins do not bind the user's own choice. */
  obstacle(ref: Ref, { fit = true } = {}): Reason | undefined {
    const { session, machine } = this
    const chosen = sameModel(ref, session.chosen)
    if (this.isUnavailable(ref)) return { kind: "unavailable" }
    const model = this.catalog.get(ref)
    if (!model) return { kind: "missing" }
    const barred = chosen ? undefined : this.#barred(model, fit)
    if (barred) return barred
    if (this.ignoresHealth(ref)) return undefined
    return machine.health.obstacle(model, session.id)
  }

  /** With failover off, the list still binds where we send work of our own accord. */
  isUnavailable(ref: Ref): boolean {
    if (!this.enabled && sameModel(ref, this.session.chosen)) return false
    return this.options.unavailable_models.some((name) => sameModel(this.catalog.resolve(name), ref))
  }

  ignoresHealth(ref: Ref): boolean {
    const chosen = sameModel(ref, this.session.chosen)
    if (chosen && this.session.turn?.pass) return true
    return !this.protects && (chosen || sameModel(ref, currentOf(this.session)))
  }

  #barred(model: Model, fit: boolean): Reason | undefined {
    const { local_only, daily_budget_usd } = this.options
    if (local_only && !isPrivate(model, this.options)) return { kind: "local_only" }
    if (priceOf(model) && this.machine.ledger.today >= (daily_budget_usd ?? Infinity)) return { kind: "budget" }
    const text = fit ? misfit(model, this.#needs()) : undefined
    return text ? { kind: "unfit", text } : undefined
  }

  #needs(): Needs {
    const { turn, reportedTokens } = this.session
    const needs = turn?.needs ?? measure(turn?.history)
    if (turn) turn.needs = needs
    // A history that is being compacted has just outgrown a window, and the host trims it to the model that it asks.
    const share = turn?.compacting ? 0.5 : 1
    return { ...needs, tokens: Math.max(needs.tokens, reportedTokens) * share }
  }

  #resolve(name: string): Ref {
    return this.catalog.resolve(name, this.session.chosen.variant)
  }

  /** The cloud models that `"auto"` stands for: the parent's provider first, then by price. */
  #cheapest(): Model[] {
    const home = currentOf(this.machine.sessions.get(this.session.parentID) ?? this.session).providerID
    const rank = (model: Model): number => (priceOf(model) ?? 1e6) + (model.providerID === home ? 0 : 1e9)
    const key = JSON.stringify([home, this.options.local_providers, this.options.extra_cloud_providers])
    return this.catalog.selection(key, (models) =>
      models
        .filter((model) => model.tools && !model.deprecated && !isLocal(model, this.options))
        .filter((model) => model.apiKey !== NO_LOGIN || model.providerID === home)
        .sort((a, b) => rank(a) - rank(b)),
    )
  }
}

export const distinct = (refs: Ref[]): Ref[] => {
  const seen = new Set<string>()
  return refs.filter((ref) => !seen.has(nameOf(ref)) && seen.add(nameOf(ref)))
}
