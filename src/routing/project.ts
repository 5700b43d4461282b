import type { Catalog } from "../core/catalog"
import { Settings } from "../engine/settings"
import { readOptions } from "../options/read"
import type { Ref } from "../options/ref"
import type { Options } from "../options/schema"
import { Choice } from "./choice"
import { Inventory, type Source } from "./inventory"
import { Journal, type Outlet } from "./journal"
import type { Machine } from "./machine"
import { modelProblems, patternProblems, predecessorProblems } from "./problems"
import { nudge } from "./selection"
import type { Selection, Session, Turn } from "./session"

/** A session as the host has it. `inherits` says that its model did not come from its agent. */
export type Description = { parentID?: string; agent?: string; model?: Ref; inherits?: boolean; forkOf?: string }

/** What the core asks of a host. */
export type Host = Outlet &
  Source & {
    describe(sessionID: string): Promise<Description>
    /** The stored history, and the tokens last reported for it. */
    history(sessionID: string): Promise<{ content: unknown; tokens: number }>
    retitle(sessionID: string, change: (title: string) => string): Promise<void>
  }

/** One directory's options and models. It outlives a plugin reload, so that turns in progress do too. */
export class Project {
  readonly journal: Journal
  host!: Host
  settings!: Settings
  /** The session that the user has just left for a new one, which the client starts on its stand-in. */
  handover?: Selection
  /** A terminal UI has asked about this project. */
  watched = false
  readonly #inventory: Inventory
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
    this.#inventory = new Inventory(
      machine.clock,
      () => this.host,
      () => this.#outdate(),
    )
  }

  configure(host: Host, input: unknown): void {
    const { options, problems } = readOptions(input)
    this.host = host
    this.settings = new Settings(this.machine.store, options)
    this.#optionProblems = problems
    this.#inventory.expire()
    this.#outdate()
  }

  get options(): Options {
    return this.settings.options
  }

  get catalog(): Catalog {
    return this.#inventory.catalog
  }

  choice(
    session: Session,
    catalog: Catalog = session.turn?.underway ? this.#inventory.having(session.placed) : this.catalog,
  ): Choice {
    return new Choice(this.machine, catalog, session, this.options)
  }

  /** The host tells of a change `at` some time. A turn that waits has no next step at which to find out. */
  async modelsChanged(at: number): Promise<void> {
    if (this.#inventory.expire(at) && this.#underway().length > 0) await this.#inventory.peek(at)
  }

  /** Brings the models and the store up to date. */
  async ready(expected?: Ref): Promise<void> {
    await this.#inventory.ready(expected)
    this.machine.store.refresh()
    this.journal.problems(this.problems)
  }

  get problems(): string[] {
    return [
      ...this.#optionProblems,
      ...this.#hostProblems(),
      ...patternProblems(this.options),
      ...this.machine.problems,
    ]
  }

  #hostProblems(): string[] {
    const { options } = this
    const { catalog, plugins, readFrom } = this.#inventory
    // The edit that caused a reload may have added the very models that it names.
    if (readFrom !== this.host) return []
    if (this.#checked?.catalog !== catalog || this.#checked.options !== options) {
      const unknown = catalog.models.length > 0 ? modelProblems(options, catalog) : []
      this.#checked = { catalog, options, problems: [...unknown, ...predecessorProblems(plugins)] }
    }
    return this.#checked.problems
  }

  #underway(): Turn[] {
    return this.machine.sessions.in(this.directory).flatMap(({ turn }) => (turn?.underway ? turn : []))
  }

  #outdate(): void {
    for (const turn of this.#underway()) {
      turn.outdated = true
      nudge(this, turn)
    }
  }
}
