import { Catalog } from "../core/catalog"
import type { Ref } from "../options/ref"
import type { Host } from "./host"

/** The host's models and plugins. Reading thousands of models is slow, so they are kept until they change. */
export class Inventory {
  catalog = new Catalog([])
  plugins: string[] = []
  /** The plugin instance that they were read from. */
  readFrom?: Host
  #loading?: Promise<void>
  #loads = 0

  expire(): void {
    this.#loading = undefined
  }

  /** A model that is `expected` but unknown is looked for afresh. */
  async load(host: Host, expected?: Ref): Promise<void> {
    if (expected && this.readFrom && !this.catalog.get(expected)) this.expire()
    this.#loading ??= this.#read(host)
    await this.#loading.catch((error) => {
      this.expire()
      throw error
    })
  }

  async #read(host: Host): Promise<void> {
    const load = ++this.#loads
    const [models, plugins] = await Promise.all([host.models(), host.plugins()])
    if (!models) return this.expire()
    // A later reading knows better, whichever ends first.
    if (load < this.#loads && this.readFrom === host) return this.#loading
    Object.assign(this, { catalog: new Catalog(models), plugins, readFrom: host })
  }
}
