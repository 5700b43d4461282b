import type { Model } from "../../core/catalog"
import { isUnderway } from "../../core/session"
import type { Engine } from "../../engine/engine"
import { follows, systemClock } from "../../support/clock"

/** Tells the engine when the host's models or logins have really changed. Most events that say so change nothing. */
export class Models {
  #seen?: string
  #readAt?: number

  constructor(
    readonly list: () => Promise<Model[] | undefined>,
    readonly engine: () => Engine,
  ) {}

  async read(): Promise<Model[] | undefined> {
    this.#readAt = Date.now()
    const models = await this.list()
    const [before, seen] = [this.#seen, models && JSON.stringify(models)]
    this.#seen = seen ?? before
    if (seen && before && seen !== before && this.engine().sessions().some(isUnderway)) this.engine().modelsChanged()
    return models
  }

  /** The host tells of a change `at` some time. A turn that waits has no next step at which to find out. */
  async changed(at: number): Promise<void> {
    if (follows(systemClock, this.#readAt, at)) return
    if (this.engine().sessions().some(isUnderway)) await this.read()
    else this.engine().modelsChanged()
  }
}
