import { nameOf, type Ref, sameModel } from "../options/ref"
import { applyRoutes } from "../options/routes"
import type { Options } from "../options/schema"
import { type Catalog, type Model, priceOf } from "./catalog"
import { asReason, isRunning } from "./cooldown"
import type { Reason } from "./decision"
import { misfit, type Needs } from "./fit"
import { isLocal, isPrivate } from "./locality"
import { currentOf, NEW_TURN, type Session, type Turn } from "./session"

/** The key that OpenCode gives a provider that works without a login. */
const NO_LOGIN = "public"

/** All that the core knows of the world outside one session. The functions only read. */
export type Facts = {
  now: number
  /** The steady clock, which a laptop's sleep does not advance. */
  uptime: number
  /** From 0 to 1. */
  random: number
  options: Options
  catalog: Catalog
  /** The host may have models by now that the catalog lacks. */
  outdated: boolean
  parent?: Session
  spentToday: number
  /** A terminal UI has opened the project, so there may be someone to ask. */
  hasWindow: boolean
  /** What the session's history asks of a model. */
  needs(): Needs
  /** The cooldown that keeps every session from the model. */
  cooldown(model: Model): Reason | undefined
  /** Whether another session has given up on the model since it last answered. */
  failsForOthers(model: Model): boolean
  hasRoom(model: Model): boolean
  /** The fullest window of the model's subscription, where replies have told of one. */
  plan(model: Model): { usedPercent: number; resetsAt?: number } | undefined
  /** The context that a local server really gives the model, where it has told. */
  servedContext(model: Model): number | undefined
}

/** One session's view of the models: which may take its work, and what keeps each from it. */
export class Candidates {
  /** With the session's route applied. */
  readonly options: Options
  /** Between turns, the turn that the next prompt would start. */
  readonly turn: Readonly<Turn>

  constructor(
    readonly session: Session,
    readonly facts: Facts,
  ) {
    const routed = applyRoutes(facts.options, session.agent, session.chosen)
    this.options = session.inheritsLocalOnly ? { ...routed, local_only: true } : routed
    this.turn = session.turn ?? NEW_TURN
  }

  get enabled(): boolean {
    return this.session.override ?? this.options.enabled
  }

  /** Why failures are left to the host, if they are. A rerouted subagent always has its own model to go back to. */
  get inactive(): string | undefined {
    if (!this.enabled) return "disabled"
    if (this.turn.suspended) return this.turn.suspended
    const { catalog, outdated } = this.facts
    const hasChain = this.#fallbacks.some((name) => outdated || catalog.get(this.#resolve(name)))
    return hasChain || this.session.standIn?.cause === "reroute" ? undefined : "no fallback_models"
  }

  get failoverActive(): boolean {
    return this.inactive === undefined
  }

  get windowAttempts(): number[] {
    const window = this.options.attempts_window_ms
    return this.session.tally.attempts.filter((at) => window === 0 || this.facts.now - at < window)
  }

  get hasAttemptsLeft(): boolean {
    return this.windowAttempts.length < (this.options.max_attempts ?? Infinity)
  }

  /** How long the step has been failing or waiting. */
  get troubleMs(): number {
    return this.facts.uptime - (this.turn.step.troubleSince ?? this.facts.uptime)
  }

  /** The chosen model, then its chain. */
  chain(): Ref[] {
    return distinct([this.session.chosen, ...this.#fallbacks.map((name) => this.#resolve(name))])
  }

  /** Where a failed step may go, best first. Overflow left a full model, so it queues there only as a last resort. */
  list(): Ref[] {
    const { chosen, standIn } = this.session
    if (standIn?.cause !== "reroute") return this.chain()
    const first = [this.hasRoom(chosen) ? chosen : [], this.rerouteTarget() ?? []].flat()
    return distinct([...first, ...this.chain().slice(1), chosen, standIn.model])
  }

  /** Where overflow may go, best first. */
  *targets(names = this.options.reroute_model): Generator<Ref> {
    for (const name of names) {
      if (name !== "auto") yield this.#resolve(name)
      else for (const model of this.#cheapest()) yield this.#resolve(nameOf(model))
    }
  }

  /** The first target that can take the work and has a slot for it. */
  rerouteTarget(): Ref | undefined {
    return this.targets().find(
      (ref) => !sameModel(ref, this.session.chosen) && this.isAlternative(ref) && this.hasRoom(ref),
    )
  }

  /** Whether the work could leave its present model for this one. */
  isAlternative(ref: Ref): boolean {
    return !sameModel(ref, currentOf(this.session)) && !this.obstacle(ref)
  }

  hasRoom(ref: Ref): boolean {
    const model = this.facts.catalog.get(ref)
    return !model || this.facts.hasRoom(model)
  }

  /** What keeps a model from this session's work. */
  obstacle(ref: Ref, { fit = true } = {}): Reason | undefined {
    return this.#barrier(ref, fit) ?? this.#reserve(ref)
  }

  /** Privacy, budget and size are checked for stand-ins, not for the model that the user chose. */
  ban(ref: Ref, { fit = true } = {}): Reason | undefined {
    const { options, facts } = this
    if (this.isUnavailable(ref)) return { kind: "unavailable" }
    const model = facts.catalog.get(ref)
    if (!model) return { kind: "missing" }
    if (sameModel(ref, this.session.chosen)) return undefined
    if (options.local_only && !isPrivate(model, options)) return { kind: "local_only" }
    const chosen = facts.catalog.get(this.session.chosen)
    const text = fit ? misfit(model, facts.needs(), chosen, facts.servedContext(model)) : undefined
    if (text) return { kind: "unfit", text }
    const budget = options.daily_budget_usd ?? Infinity
    if (!priceOf(model) || facts.spentToday < budget) return undefined
    return { kind: "budget", until: budget > 0 ? new Date(facts.now).setHours(24, 0, 0, 0) : undefined }
  }

  /** The machine's cooldown of the model, or the session's own where that ends later. */
  cooldown(ref: Ref): Reason | undefined {
    const model = this.facts.catalog.get(ref)
    const shared = model && this.facts.cooldown(model)
    const setback = this.session.setbacks[nameOf(ref)]
    if (!setback?.binds || !isRunning(setback.cooldown, this.facts.now)) return shared
    return shared && (!shared.guessed || (shared.probeAt ?? 0) >= setback.cooldown.probeAt)
      ? shared
      : asReason(setback.cooldown)
  }

  /** With failover off, the list still binds where we send work of our own accord. */
  isUnavailable(ref: Ref): boolean {
    if (!this.enabled && sameModel(ref, this.session.chosen)) return false
    return this.options.unavailable_models.some((name) => sameModel(this.facts.catalog.resolve(name), ref))
  }

  get #fallbacks(): string[] {
    return [...this.options.fallback_models, ...(this.session.picks?.[nameOf(this.session.chosen)] ?? [])]
  }

  #barrier(ref: Ref, fit = true): Reason | undefined {
    return this.ban(ref, { fit }) ?? this.turn.rejected[nameOf(ref)] ?? this.cooldown(ref)
  }

  /** A subagent leaves the end of a plan to main sessions, as long as its chain has somewhere else to go. */
  #reserve(ref: Ref): Reason | undefined {
    const { reserve_percent: reserve } = this.options
    if (reserve === undefined || !this.session.parentID || !this.failoverActive) return undefined
    const isLow = (other: Ref): boolean => {
      const model = this.facts.catalog.get(other)
      return 100 - ((model && this.facts.plan(model))?.usedPercent ?? -Infinity) <= reserve
    }
    const serves = (other: Ref): boolean =>
      !isLow(other) && !this.#barrier(other) && !this.turn.step.failed[nameOf(other)]?.rounds
    return isLow(ref) && this.chain().some(serves) ? { kind: "reserved" } : undefined
  }

  #resolve(name: string): Ref {
    return this.facts.catalog.resolve(name, this.session.chosen.variant)
  }

  /** The cloud models that `"auto"` stands for: the parent's provider first, then by price. */
  #cheapest(): Model[] {
    const home = currentOf(this.facts.parent ?? this.session).providerID
    const rank = (model: Model): number => (priceOf(model) ?? 1e6) + (model.providerID === home ? 0 : 1e9)
    const key = JSON.stringify([home, this.options.local_providers, this.options.extra_cloud_providers])
    return this.facts.catalog.selection(key, (models) =>
      models
        .filter((model) => model.tools && !model.deprecated && !isLocal(model, this.options))
        .filter((model) => model.apiKey !== NO_LOGIN || model.providerID === home)
        .sort((a, b) => rank(a) - rank(b)),
    )
  }
}

function distinct(refs: Ref[]): Ref[] {
  const seen = new Set<string>()
  return refs.filter((ref) => !seen.has(nameOf(ref)) && seen.add(nameOf(ref)))
}
