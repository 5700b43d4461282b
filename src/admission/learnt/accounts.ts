import { accountOf, type Model } from "../../core/catalog"
import { nameOf } from "../../options/ref"
import type { Store, Table } from "../../state/store"
import { renew } from "../../support/bounded"
import type { Clock } from "../../support/clock"
import type { Account } from "./account"
import { withSent } from "./log"

const MOST = 50

/** Every account's record. It stays in this process's memory until the account needs a line, and is shared from then. */
export class Accounts {
  readonly #table: Table<Account>
  readonly #private = new Map<string, Account>()

  constructor(
    readonly store: Store,
    readonly clock: Clock,
  ) {
    this.#table = store.table("limits", MOST)
  }

  /** The record of an account that has a line. */
  shared(key: string): Account | undefined {
    const account = this.#table.get(key)
    return account && this.#isCurrent(account) && this.clock.now() < account.until ? account : undefined
  }

  allShared(): Account[] {
    return this.#table.values().flatMap(({ key }) => this.shared(key) ?? [])
  }

  of(model: Model): Account {
    const key = accountOf(model)
    const own = this.#private.get(key)
    const blank = { key, providerID: model.providerID, log: [], models: {}, answeredAt: 0, until: 0 }
    return this.shared(key) ?? (own && this.#isCurrent(own) ? own : blank)
  }

  /** A change that sets `until` gives the account a line. */
  change(model: Model, change: (account: Account) => Account): void {
    const key = accountOf(model)
    if (!this.shared(key)) {
      const changed = change(this.of(model))
      if (changed.until <= this.clock.now()) {
        renew(this.#private, key, changed, MOST)
        return
      }
    }
    this.store.transaction(() => {
      // Another process may have shared its record first.
      const [account, own] = [this.of(model), this.#private.get(key)]
      const log = own && own !== account && this.#isCurrent(own) ? withSent(account.log, ...own.log) : account.log
      this.#private.delete(key)
      this.#table.put(key, change({ ...account, log }))
    })
  }

  changeShared(key: string, change: (account: Account) => Account): void {
    this.store.transaction(() => {
      const account = this.shared(key)
      if (account) this.#table.put(key, change(account))
    })
  }

  /** Forgets what was learnt of each `provider/model` that matches, and gives their names. */
  forget(matches: (name: string) => boolean): string[] {
    this.#private.clear()
    return this.store.transaction(() =>
      this.allShared().flatMap((account) => {
        const named = (id: string): string => nameOf({ providerID: account.providerID, id })
        const kept = Object.entries(account.models).filter(([id]) => !matches(named(id)))
        const log = account.log.filter(({ model }) => !matches(named(model)))
        if (kept.length > 0) this.#table.put(account.key, { ...account, log, models: Object.fromEntries(kept) })
        else this.#table.remove(account.key)
        return Object.keys(account.models).map(named).filter(matches)
      }),
    )
  }

  /** A request from the future means that the clock was set back, and the record's times mean nothing. */
  #isCurrent({ log }: Account): boolean {
    return (log.at(-1)?.at ?? 0) <= this.clock.now() + 1000
  }
}
