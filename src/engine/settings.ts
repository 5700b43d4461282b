import { readSetting } from "../options/read"
import type { Options } from "../options/schema"
import type { Store, Table } from "../state/store"

export const SETTINGS = ["cap", "reroute_model", "extra_cloud_providers", "debug", "fallback_models"] as const
export type Setting = (typeof SETTINGS)[number]

/** A project's options under the settings that were saved from the UI. */
export class Settings {
  readonly #table: Table<unknown>
  #merged?: { revision: number; options: Options }

  constructor(
    store: Store,
    readonly configured: Options,
  ) {
    this.#table = store.table("settings", 200)
  }

  /** The same object for as long as nothing changes, so that callers can compare by identity. */
  get options(): Options {
    const revision = this.#table.revision
    if (this.#merged?.revision === revision) return this.#merged.options
    const saved = Object.fromEntries(this.saved.map((key) => [key, this.#table.get(this.#key(key))]))
    const options = { ...this.configured, ...saved }
    const same = JSON.stringify(options) === JSON.stringify(this.#merged?.options)
    this.#merged = { revision, options: same && this.#merged ? this.#merged.options : options }
    return this.#merged.options
  }

  get saved(): Setting[] {
    return SETTINGS.filter((key) => this.#table.get(this.#key(key)) !== undefined)
  }

  /** `null` clears the setting. Returns the problem when the value is refused. */
  save(key: Setting, input: unknown): string | undefined {
    if (input === null) return void this.#table.remove(this.#key(key))
    const result = readSetting(key, input)
    if ("problem" in result) return result.problem
    return void this.#table.put(this.#key(key), result.value)
  }

  /** A saved list is filed under the list that it replaced, so it never overrides another project's own. */
  #key(key: Setting): string {
    return key === "fallback_models" || key === "reroute_model" ? `${key}:${this.configured[key].join()}` : key
  }
}
