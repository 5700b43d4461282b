import { accountOf, type Model } from "../core/catalog"
import type { Failure } from "../failure/failure"
import type { Kind } from "../options/kinds"
import type { Store, Table } from "../state/store"
import type { Clock } from "../support/clock"
import type { Reason } from "./decision"

/** Long limits often lift early. */
const PROBE_CEILING_MS = 30 * 60_000
/** Keeps a model that fails again and again with no wait from being asked in a hot loop. */
const REPEAT_FLOOR_MS = 1000
/** A probe that has not answered in this time may never, so another request may try. */
const PROBE_LEASE_MS = 15 * 60_000

type Cooldown = {
  key: string
  /** Tells this failure from the one before it. */
  id: string
  kind: Kind
  text: string
  since: number
  until?: number
  probeAt: number
  failedProbes: number
  probe?: { owner: string; sessionID: string; at: number }
}

/** The cooldowns that a request knew of when it left: only these can it clear or lengthen. */
export type Known = { ids: string[] }

/** Which models are cooling, for every session and process on the machine. */
export class Health {
  readonly #table: Table<Cooldown>

  constructor(
    readonly store: Store,
    readonly clock: Clock,
    readonly random: () => number,
  ) {
    this.#table = store.table("cooldowns", 500)
  }

  get revision(): number {
    return this.#table.revision
  }

  /** Why the model must get no request from this session now. A cooldown that has ended admits one probe. */
  obstacle(model: Model, sessionID: string): Reason | undefined {
    const [longest] = this.#cooldowns(model)
      .filter((cooldown) => this.#bars(cooldown, sessionID))
      .toSorted((a, b) => (b.until ?? Number.MAX_VALUE) - (a.until ?? Number.MAX_VALUE))
    return longest && { kind: longest.kind, text: longest.text, until: longest.until, probeAt: longest.probeAt }
  }

  healthy(model: Model): boolean {
    return this.#cooldowns(model).length === 0
  }

  /** Lets a request leave, as the probe where one is due. Fails when another got there first, unless `force`d. */
  depart(model: Model, sessionID: string, force: boolean): Known | undefined {
    if (this.healthy(model)) return { ids: [] }
    return this.store.transaction(() => {
      const cooldowns = this.#cooldowns(model)
      const open = cooldowns.filter((cooldown) => !this.#bars(cooldown, sessionID))
      if (open.length < cooldowns.length && !force) return undefined
      const probe = { owner: this.store.backend.owner(), sessionID, at: this.clock.now() }
      for (const cooldown of open) this.#table.put(cooldown.key, { ...cooldown, probe })
      return { ids: cooldowns.map((cooldown) => cooldown.id) }
    })
  }

  answered(model: Model, known: Known): void {
    this.#settle(model, known, (cooldown) => this.#table.remove(cooldown.key))
  }

  /** A probe that showed nothing either way passes to the next request. */
  abandoned(model: Model, known: Known, sessionID: string): void {
    this.#settle(model, known, ({ probe, ...cooldown }) => {
      if (probe?.sessionID === sessionID) this.#table.put(cooldown.key, cooldown)
    })
  }

  failed(model: Model, known: Known, failure: Failure, cooldownMs: number, repeated: boolean): void {
    if (failure.scope === "request") return
    this.store.transaction(() => {
      const [account, own] = keysOf(model)
      const key = failure.scope === "provider" ? account : own
      const before = this.#table.get(key)
      const now = this.clock.now()
      // Requests that were in flight together are one failure, unless this one knows of a longer wait.
      const together = before !== undefined && !known.ids.includes(before.id)
      if (together && now + (failure.waitMs ?? 0) <= Math.max(now, before.probeAt, before.until ?? 0)) return

      const failedProbes = before ? before.failedProbes + (together ? 0 : 1) : 0
      const ceiling = Math.max(PROBE_CEILING_MS, cooldownMs)
      const floor = failedProbes > 0 || repeated ? REPEAT_FLOOR_MS : 0
      const ordinary = Math.min(Math.max(cooldownMs, floor / 2) * 2 ** Math.min(failedProbes, 30), ceiling)
      const stated = failure.waitMs ?? ordinary
      const wait = Math.max(failure.kind === "quota" ? Math.max(stated, ordinary) : stated, floor)
      this.#table.put(key, {
        key,
        id: `${now}:${this.random()}`,
        kind: failure.kind,
        text: failure.text,
        since: now,
        until: failure.heals ? now + wait : undefined,
        probeAt: now + Math.min(wait, ceiling),
        failedProbes,
      })
    })
  }

  lift(model: Model): void {
    for (const key of keysOf(model)) this.#table.remove(key)
  }

  #settle(model: Model, known: Known, change: (cooldown: Cooldown) => void): void {
    if (known.ids.length === 0) return
    this.store.transaction(() => {
      for (const cooldown of this.#cooldowns(model)) if (known.ids.includes(cooldown.id)) change(cooldown)
    })
  }

  #cooldowns(model: Model): Cooldown[] {
    return keysOf(model).flatMap((key) => this.#table.get(key) ?? [])
  }

  #bars({ since, probeAt, probe }: Cooldown, sessionID: string): boolean {
    const now = this.clock.now()
    // A cooldown from the future means that the clock was set back, and its times mean nothing.
    if (now < probeAt && since <= now + 1000) return true
    if (!probe || probe.sessionID === sessionID || Math.abs(now - probe.at) > PROBE_LEASE_MS) return false
    return this.store.backend.alive(probe.owner)
  }
}

const keysOf = (model: Model): [account: string, model: string] => [accountOf(model), `${accountOf(model)}/${model.id}`]
