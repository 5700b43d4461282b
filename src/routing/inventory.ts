import { Catalog, type Model } from "../core/catalog"
import type { Ref } from "../options/ref"
import { type Clock, follows } from "../support/clock"

const FORMER_LISTS = 3
/** Long enough for a reload that has taken the providers away to reach this plugin too. */
export const SETTLE_MS = 250

export type Source = {
  /** Nothing while the list may be half made. The last one then stays in use. */
  models(): Promise<Model[] | undefined>
  /** The names of all configured plugins. */
  plugins(): Promise<string[]>
}

/** The host's models and plugins. Reading thousands of models is slow, so they are kept until they change. */
export class Inventory {
  catalog = new Catalog([])
  plugins: string[] = []
  /** Whose they are. After a reload that is the host before, until the new one has been read. */
  readFrom?: Source
  #loading?: Promise<void>
  #loadingSince = 0
  #loads = 0
  #loaded = 0
  #peekedAt?: number
  #seen?: Model[]
  #former: Catalog[] = []

  constructor(
    readonly clock: Clock,
    readonly source: () => Source,
    readonly onChange: () => void,
  ) {}

  /** Has them read again when next needed, unless the change was `at` a time before they were last read. */
  expire(at = Number.POSITIVE_INFINITY): boolean {
    const news = !follows(this.clock, this.#loadingSince, at)
    if (news) this.#loading = undefined
    return news
  }

  /** A model that is `expected` but unknown is looked for afresh. */
  async ready(expected?: Ref): Promise<void> {
    if (expected && !this.catalog.get(expected) && this.#loaded > 0) this.expire()
    this.#loading ??= this.#load()
    await this.#loading.catch((error) => {
      this.expire()
      throw error
    })
  }

  /** The newest list with a model that is in use. A reload may begin as we read, and leave us a half-made one. */
  having(ref: Ref): Catalog {
    return [this.catalog, ...this.#former].find((catalog) => catalog.get(ref)) ?? this.catalog
  }

  /** Only finds out whether the models have changed. The host may be reloading, so nothing is decided by this list. */
  async peek(at: number): Promise<void> {
    if (follows(this.clock, this.#peekedAt, at)) return
    this.#peekedAt = this.clock.now()
    this.#compare(await this.source().models())
  }

  async #load(): Promise<void> {
    const source = this.source()
    const load = ++this.#loads
    this.#loadingSince = this.clock.now()
    const [catalog, plugins] = await Promise.all([this.#settled(source), source.plugins()])
    if (!catalog) return void this.expire()
    // A later load knows better, whichever ends first.
    if (load < this.#loaded) return
    this.#loaded = load
    this.readFrom = source
    if (this.#loses(catalog)) this.#former = [this.catalog, ...this.#former].slice(0, FORMER_LISTS)
    this.catalog = catalog
    this.plugins = plugins
    this.#compare(catalog.models)
  }

  /** No host says that a reload has begun, so a list that has lost models is read once more before it is believed. */
  async #settled(source: Source): Promise<Catalog | undefined> {
    const read = () => source.models().then((models) => models && new Catalog(models))
    const first = await read()
    if (!first || !this.#loses(first)) return first
    await new Promise<void>((resolve) => this.clock.after(SETTLE_MS, resolve))
    return read()
  }

  #loses(next: Catalog): boolean {
    return this.catalog.models.some((model) => !next.get(model))
  }

  #compare(models: Model[] | undefined): void {
    if (!models) return
    const changed = this.#seen && JSON.stringify(models) !== JSON.stringify(this.#seen)
    this.#seen = models
    if (changed) this.onChange()
  }
}
