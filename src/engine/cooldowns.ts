import { accountOf, type Model } from "../core/catalog"
import { asReason, type Cooldown, isRemembered, isRunning, replaces } from "../core/cooldown"
import type { Reason } from "../core/decision"
import type { Store, Table } from "../state/store"
import type { Clock } from "../support/clock"

/** A probe that has not answered in this time may never, so another request may try. */
const PROBE_MS = 15 * 60_000
/** Longer than any guessed cooldown, so that a probe still finds the evidence that started it. */
const SUSPECT_MS = 35 * 60_000

type Stored = Cooldown & { key: string; id: string; probe?: { owner: string; sessionID: string; at: number } }

/** The last two sessions that gave up on a model for a failure that could have been their own. */
type Suspect = { sessionIDs: string[]; at: number }

/** What a request knew of its model's cooldowns when it left. */
export type Known = { ids: string[]; failedProbes?: number }

/** Which models are cooling, for every session and process on the machine. */
export class Cooldowns {
  readonly #table: Table<Stored>
  readonly #suspects: Table<Suspect>

  constructor(
    readonly store: Store,
    readonly clock: Clock,
  ) {
    this.#table = store.table("cooldowns", 500)
    this.#suspects = store.table("suspects", 500)
  }

  /** Changes whenever `reason` may have, other than by time. */
  get revision(): number {
    return this.#table.revision
  }

  /** Why the model must get no request from this session now. A cooldown that has ended admits one probe. */
  reason(model: Model, sessionID: string): Reason | undefined {
    const [firmest] = this.#of(model)
      .filter((cooldown) => this.#bars(cooldown, sessionID))
      .toSorted((a, b) => Number(!!a.guessed) - Number(!!b.guessed) || b.probeAt - a.probeAt)
    return firmest && asReason(firmest)
  }

  isWell(model: Model): boolean {
    return !this.#of(model).some((cooldown) => this.#needsProbe(cooldown))
  }

  failsForOthers(model: Model, sessionID: string): boolean {
    return this.#suspectedBy(model).some((id) => id !== sessionID)
  }

  /** A request leaves. It becomes the probe of each cooldown that has ended. */
  sent(model: Model, sessionID: string): Known {
    const cooldowns = this.#of(model)
    const due = cooldowns.filter((cooldown) => this.#needsProbe(cooldown) && !this.#bars(cooldown, sessionID))
    const ids = due.map(({ id }) => id)
    const at = this.clock.now()
    this.#update(model, ids, (cooldown) => ({
      ...cooldown,
      probe: { owner: this.store.backend.owner(), sessionID, at },
    }))
    return { ids: cooldowns.map(({ id }) => id), failedProbes: due[0]?.failedProbes }
  }

  /** Any content ends a guessed cooldown. A stated one is ended only by a request that left after it began. */
  answering(model: Model, known: Known): void {
    const ended = this.#of(model).filter(({ guessed, id }) => guessed || known.ids.includes(id))
    this.#update(
      model,
      ended.map(({ id }) => id),
      () => undefined,
    )
  }

  answered(model: Model): void {
    if (this.#suspects.get(keyOf(model))) this.#suspects.remove(keyOf(model))
  }

  /** A probe that showed nothing either way passes to the next request. */
  passProbe(model: Model, sessionID: string): void {
    const own = this.#of(model).filter(({ probe }) => probe?.sessionID === sessionID)
    this.#update(
      model,
      own.map(({ id }) => id),
      ({ probe: _, ...cooldown }) => cooldown,
    )
  }

  start(model: Model, wholeProvider: boolean, cooldown: Cooldown): void {
    const key = wholeProvider ? accountOf(model) : keyOf(model)
    this.store.transaction(() => {
      if (replaces(cooldown, this.#table.get(key))) this.#table.put(key, { ...cooldown, key, id: crypto.randomUUID() })
    })
  }

  suspect(model: Model, sessionID: string): void {
    this.store.transaction(() => {
      const others = this.#suspectedBy(model).filter((id) => id !== sessionID)
      this.#suspects.put(keyOf(model), { sessionIDs: [...others.slice(-1), sessionID], at: this.clock.now() })
    })
  }

  lift(model: Model): void {
    for (const { key } of this.#of(model)) this.#table.remove(key)
    this.answered(model)
  }

  /** What is cooling now, by `provider` or `provider/model`. */
  all(): (Reason & { name: string; since: number })[] {
    return this.#table
      .values()
      .filter((cooldown) => this.#bars(cooldown, ""))
      .map((cooldown) => ({ name: nameIn(cooldown.key), since: cooldown.since, ...asReason(cooldown) }))
  }

  /** Lifts the cooldowns of every account whose `provider` or `provider/model` matches. */
  liftWhere(matches: (name: string) => boolean): void {
    for (const table of [this.#table, this.#suspects])
      for (const key of table.keys()) if (matches(nameIn(key))) table.remove(key)
  }

  #update(model: Model, ids: string[], change: (cooldown: Stored) => Stored | undefined): void {
    if (ids.length === 0) return
    this.store.transaction(() => {
      for (const cooldown of this.#of(model).filter(({ id }) => ids.includes(id))) {
        const changed = change(cooldown)
        if (changed) this.#table.put(cooldown.key, changed)
        else this.#table.remove(cooldown.key)
      }
    })
  }

  #of(model: Model): Stored[] {
    return [accountOf(model), keyOf(model)].flatMap((key) => this.#table.get(key) ?? [])
  }

  #suspectedBy(model: Model): string[] {
    const suspect = this.#suspects.get(keyOf(model))
    return suspect && Math.abs(this.clock.now() - suspect.at) < SUSPECT_MS ? suspect.sessionIDs : []
  }

  /** Once a stated reset has come, the provider's word is enough. */
  #needsProbe(cooldown: Stored): boolean {
    const now = this.clock.now()
    return isRemembered(cooldown, now) && (cooldown.guessed === true || now < (cooldown.until ?? Infinity))
  }

  #bars(cooldown: Stored, sessionID: string): boolean {
    const { probe } = cooldown
    const now = this.clock.now()
    if (isRunning(cooldown, now)) return true
    if (!probe || probe.sessionID === sessionID || Math.abs(now - probe.at) > PROBE_MS) return false
    return this.#needsProbe(cooldown) && this.store.backend.alive(probe.owner)
  }
}

const keyOf = (model: Model): string => `${accountOf(model)}/${model.id}`

/** A key without the hash that tells accounts apart. */
const nameIn = (key: string): string => key.replace(/@[\da-f]{16}(?=\/|$)/, "")
