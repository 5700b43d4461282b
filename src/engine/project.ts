import type { Claim } from "../admission/admission"
import { Candidates, type Facts } from "../core/candidates"
import type { Catalog, Model } from "../core/catalog"
import { measure, type Needs } from "../core/fit"
import { type Event, next } from "../core/next"
import type { Session } from "../core/session"
import { readOptions } from "../options/read"
import type { Ref } from "../options/ref"
import type { Options } from "../options/schema"
import { runEffect } from "./effects"
import type { Host } from "./host"
import { Inventory } from "./inventory"
import { Journal } from "./journal"
import type { Machine } from "./machine"
import { modelProblems, patternProblems, predecessorProblems } from "./problems"
import type { Tracked } from "./sessions"
import { Settings } from "./settings"

/** One directory's options and models. It gathers the facts for the core, and runs the core's effects. */
export class Project {
  readonly journal: Journal
  readonly inventory = new Inventory()
  host!: Host
  settings!: Settings
  #optionProblems: string[] = []
  #checked?: { catalog: Catalog; options: Options; problems: string[] }

  constructor(
    readonly machine: Machine,
    readonly directory: string,
  ) {
    this.journal = new Journal(
      machine,
      () => this.options,
      () => this.host,
    )
  }

  configure(host: Host, input: unknown): void {
    const { options, problems } = readOptions(input)
    this.host = host
    this.settings = new Settings(this.machine.store, options)
    this.#optionProblems = problems
    this.inventory.expire()
  }

  get options(): Options {
    return this.settings.options
  }

  get catalog(): Catalog {
    return this.inventory.catalog
  }

  /** Brings the models and the store up to date. */
  async ready(expected?: Ref): Promise<void> {
    await this.inventory.load(this.host, expected)
    this.machine.store.refresh()
    this.journal.problems(this.problems)
  }

  get problems(): string[] {
    const { options, machine } = this
    return [...this.#optionProblems, ...this.#hostProblems(), ...patternProblems(options), ...machine.problems]
  }

  /** For questions about a session. It changes nothing. */
  candidates(session: Session, needs?: Needs): Candidates {
    return new Candidates(session, this.#facts(session, needs))
  }

  /** Every change to a session passes here. */
  dispatch(tracked: Tracked, event: Event): void {
    const before = tracked.session
    const { session, effects } = next(before, event, this.#facts(before))
    tracked.session = session
    for (const effect of effects) runEffect(this, tracked, effect)
    this.machine.spans.observe(tracked, event, before)
    this.machine.waiters.notify()
    this.host.changed()
  }

  claim(session: Session, model: Model): Claim {
    const tokens = (): number => this.#needs(session).tokens
    const { options } = this
    const paced = session.override ?? options.enabled
    return { sessionID: session.id, parentID: session.parentID, model, options, paced, tokens }
  }

  #facts(session: Session, needs?: Needs): Facts {
    const { clock, random, cooldowns, admission, sessions, ledger } = this.machine
    return {
      now: clock.now(),
      uptime: clock.uptime(),
      random: random(),
      options: this.options,
      catalog: this.catalog,
      outdated: sessions.get(session.id)?.run?.outdated === true,
      parent: sessions.get(session.parentID)?.session,
      spentToday: ledger.today,
      hasWindow: this.host.hasWindow?.() ?? false,
      needs: () => needs ?? this.#needs(session),
      cooldown: (model) => cooldowns.reason(model, session.id),
      failsForOthers: (model) => cooldowns.failsForOthers(model, session.id),
      plan: (model) => admission.plans.of(model),
      hasRoom: (model) => admission.hasRoom(this.claim(session, model)),
      servedContext: (model) => admission.gate.contextOf(model),
    }
  }

  #needs({ id, turn }: Session): Needs {
    const { run, reportedTokens = 0 } = this.machine.sessions.get(id) ?? {}
    const needs = run?.needs ?? measure(run?.history)
    if (run) run.needs = needs
    // A history that is being compacted has just outgrown a window, and the host trims it to the model that it asks.
    const share = turn?.asked.compacting ? 0.5 : 1
    return { ...needs, tokens: Math.max(needs.tokens, reportedTokens) * share, reported: reportedTokens > needs.tokens }
  }

  #hostProblems(): string[] {
    const { options } = this
    const { catalog, plugins, readFrom } = this.inventory
    // The edit that changed the options may have added the very models that they name.
    if (readFrom !== this.host) return []
    if (this.#checked?.catalog !== catalog || this.#checked.options !== options) {
      const unknown = catalog.models.length > 0 ? modelProblems(options, catalog) : []
      this.#checked = { catalog, options, problems: [...unknown, ...predecessorProblems(plugins)] }
    }
    return this.#checked.problems
  }
}
