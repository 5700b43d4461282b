import { oncePer } from "../../support/once"
import { holdsSlot, type Pool, type Source, type Ticket } from "../line"
import { type Account, opensAt, sending, type Told } from "./account"
import type { Accounts } from "./accounts"
import type { Sent } from "./log"

/** One request's ticket. Its `server` is the account, and its `key` the account and model. */
export type Request = Pool & { priority: number; model: string; tokens: number; told: Told }

/** The log's entry for a request that leaves now, beside those that `running` lists. */
export function entryOf(id: string, { key, server, model, tokens }: Request, running: Request[], at: number): Sent {
  const count = (same: (other: Request) => boolean): number => running.filter(same).length + 1
  return {
    id,
    model,
    at,
    tokens,
    running: [count((other) => other.key === key), count((other) => other.server === server)],
  }
}

export const runningIn = (tickets: Ticket<Request>[]): Request[] => tickets.filter(holdsSlot).map(({ pool }) => pool)

/** Every waiter is asked about every few milliseconds, and the answer changes only with the record. */
const answersFor = oncePer((_: Account) => new Map<string, number>())

export function opening(account: Account, pool: Request, entry: Sent): number {
  const [answers, question] = [answersFor(account), JSON.stringify([pool, entry.running])]
  const known = answers.get(question)
  if (known !== undefined && known > entry.at && known < Infinity) return known
  const at = opensAt(account, pool.told, entry)
  answers.set(question, at)
  return at
}

/** Lets a waiter go when all that is known of its account allows it. */
export function sourceOf(accounts: Accounts, tickets: () => Ticket<Request>[]): Source<Request> {
  return {
    limits: () => [],
    admits({ sessionID, pool }, all, now) {
      const account = accounts.shared(pool.server)
      return !account || opening(account, pool, entryOf(sessionID, pool, runningIn(all), now)) <= now
    },
    granted({ to: { sessionID, pool } }) {
      const entry = entryOf(sessionID, pool, runningIn(tickets()), accounts.clock.now())
      accounts.changeShared(pool.server, (account) => sending(account, entry))
    },
  }
}
