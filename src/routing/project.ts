import { readOptions } from "../options/read"
import type { Ref } from "../options/ref"
import { Settings } from "../options/saved"
import type { Options } from "../options/schema"
import { Catalog, type Model } from "./catalog"
import { Choice } from "./choice"
import { follows } from "./clock"
import { Journal, type Outlet } from "./journal"
import type { Machine } from "./machine"
import { modelProblems, patternProblems, predecessorProblems } from "./problems"
import type { Selection, Session } from "./session"

/** A session as the host has it. `inherits` says that its model did not come from its agent. */
export type Description = { parentID?: string; agent?: string; model?: Ref; inherits?: boolean; forkOf?: string }

/** What the core asks of a host. */
export type Host = Outlet & {
  /** Nothing while the list may be half made. The last one then stays in use. */
  models(): Promise<Model[] | undefined>
  describe(sessionID: string): Promise<Description>
  /** The stored history, and the tokens last reported for it. */
  history(sessionID: string): Promise<{ content: unknown; tokens: number }>
  retitle(sessionID: string, change: (title: string) => string): Promise<void>
  /** The names of all configured plugins. */
  plugins(): Promise<string[]>
}

/** One directory's options and models. It outlives a plugin reload, so that turns in progress do too. */
export class Project {
  readonly journal: Journal
  host!: Host
  settings!: Settings
  catalog = new Catalog([])
  /** The session that the user has just left for a new one, which the client starts on its stand-in. */
  handover?: Selection
  /** A terminal UI has asked about this project. */
  watched = false
  #loading?: Promise<void>
  #loadingSince = 0
  #loads = 0
  #loaded = 0
  #loadedFrom?: Host
  #optionProblems: string[] = []
  #checked?: { catalog: Catalog; options: Options; problems: string[] }
  #rivals: string[] = []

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
    this.modelsChanged()
    this.machine.waiters.notify()
  }

  get options(): Options {
    return this.settings.options
  }

  choice(session: Session): Choice {
    return new Choice(this.machine, this.catalog, session, this.options)
  }

  /** The host may tell of a change `at` a time before the models were last read, and reading thousands is slow. */
  modelsChanged(at = Number.POSITIVE_INFINITY): void {
    if (!follows(this.machine.clock, this.#loadingSince, at)) this.#loading = undefined
  }

  /** Brings the models and the store up to date. A model that is `expected` but unknown is looked for afresh. */
  async ready(expected?: Ref): Promise<void> {
    if (expected && !this.catalog.get(expected) && this.#loaded > 0) this.modelsChanged()
    this.#loading ??= this.#load()
    await this.#loading.catch((error) => {
      this.modelsChanged()
      throw error
    })
    this.machine.store.refresh()
    this.journal.problems(this.problems)
  }

  get problems(): string[] {
    return [
      ...this.#optionProblems,
      ...this.#modelProblems(),
      ...this.#rivals,
      ...patternProblems(this.options),
      ...this.machine.problems,
    ]
  }

  #modelProblems(): string[] {
    const { catalog, options } = this
    // The edit that caused a reload may have added the very models that it names.
    if (this.#loadedFrom !== this.host || catalog.models.length === 0) return []
    if (this.#checked?.catalog !== catalog || this.#checked.options !== options)
      this.#checked = { catalog, options, problems: modelProblems(options, catalog) }
    return this.#checked.problems
  }

  async #load(): Promise<void> {
    const { host } = this
    const load = ++this.#loads
    this.#loadingSince = this.machine.clock.now()
    const [models, plugins] = await Promise.all([host.models(), host.plugins()])
    if (!models) return this.modelsChanged()
    // A later load knows better, whichever ends first.
    if (load < this.#loaded) return
    this.#loaded = load
    this.#loadedFrom = host
    this.catalog = new Catalog(models)
    this.#rivals = predecessorProblems(plugins)
  }
}
