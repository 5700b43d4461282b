import { accountOf, type Model } from "../../core/catalog"
import type { Failure } from "../../failure/failure"
import { nameOf } from "../../options/ref"
import type { Limit } from "../../options/schema"
import type { Store } from "../../state/store"
import { renew } from "../../support/bounded"
import type { Clock } from "../../support/clock"
import type { Usage } from "../../wire/protocols"
import type { Claim, Permit, Place } from "../claim"
import { inLine } from "../line"
import { Slots } from "../slots"
import { type Account, hearing, inUse, isRunningOut, knownOf, refusing, sending } from "./account"
import { Accounts } from "./accounts"
import { type Headers, readingsOf } from "./headers"
import { find, type Sent, withChange, withEnd, withSent } from "./log"
import { JITTER_MS, MINUTE } from "./measures"
import { entryOf, opening, type Request, runningIn, sourceOf } from "./source"
import { statedLimit } from "./stated"
import { linesOf, type ProviderLine, placeOf } from "./view"

/** A provider that has taken nothing for longer, or asks for a longer wait, is failing and not full. */
const FULL_MS = MINUTE + 15_000
/** About what OpenCode's instructions and tools add to a history. */
const OVERHEAD_TOKENS = 8000
/** A smaller estimate leaves those out, and a smaller count in a reply is a placeholder. */
const LEAST_PROMPT = 1000

/** One of this process's requests. `blind` says that no header had told of a limit when it left. */
type Outgoing = { id: string; claim: Claim; pool: Request; sentAt: number; blind: boolean; ticketed: boolean }

/** The providers' lines. A request needs no ticket, and nothing is written, until its account is known to be limited. */
export class Providers {
  readonly accounts: Accounts
  readonly #slots: Slots<Request>
  readonly #outgoing = new Set<Outgoing>()
  /** For each model, the tokens that its provider counts for one that we estimate. */
  readonly #scales = new Map<string, number>()

  constructor(
    readonly store: Store,
    readonly clock: Clock,
  ) {
    this.accounts = new Accounts(store, clock)
    const source = sourceOf(this.accounts, () => this.#slots.tickets())
    this.#slots = new Slots(store, clock, source, "requests")
  }

  /** Whether the model's requests go through a line. */
  isLimited(claim: Claim): boolean {
    const { model, account } = toldOf(claim)
    return claim.paced && Boolean(model ?? account ?? this.accounts.shared(accountOf(claim.model)))
  }

  /** Whether a newcomer could send at once. */
  hasRoom(claim: Claim): boolean {
    if (!claim.paced) return true
    const [pool, tickets] = [this.#poolOf(claim), this.#slots.tickets()]
    const ahead = inLine(tickets).some(({ pool: other }) => other.key === pool.key && other.priority >= pool.priority)
    const entry = this.#entryOf("", pool, this.accounts.shared(pool.server) && runningIn(tickets))
    return !ahead && opening(this.accounts.of(claim.model), pool, entry) <= entry.at
  }

  /** Gives nothing for a session that is not paced. */
  acquire(claim: Claim): Permit | Place | undefined {
    const [{ sessionID: id, model }, now] = [claim, this.clock.now()]
    if (!claim.paced) return void this.leave(id)
    const pool = this.#poolOf(claim)
    if (!this.isLimited(claim) && this.hasRoom(claim)) {
      this.leave(id)
      this.accounts.change(model, (account) => sending(account, this.#entryOf(id, pool)))
      return this.#permit(claim, pool, false)
    }
    if (isRunningOut(this.accounts.of(model), now)) this.accounts.change(model, (account) => inUse(account, now))
    this.#adopt(model)
    if (this.#slots.ticket(id)?.pool.key !== pool.key) this.leave(id)
    if (!this.#slots.take(id, pool)) return placeOf(id, pool, this.accounts.of(model), this.#slots.tickets(), now)
    // A session may take up its turn a while after it was given.
    if (now - (find(this.accounts.of(model).log, id)?.at ?? now) > JITTER_MS)
      this.#changeLog(model, (log) => withSent(withChange(log, id, { at: now })))
    return this.#permit(claim, pool, true)
  }

  isQueued(id: string): boolean {
    return this.#slots.isQueued(id)
  }

  leave(id: string): void {
    const ticket = this.#slots.ticket(id)
    // A turn that was given and not taken says nothing of what the provider takes.
    if (ticket?.state === "promised")
      this.accounts.changeShared(ticket.pool.server, (account) => {
        const given = find(account.log, id)
        return { ...account, log: account.log.filter((sent) => sent !== given) }
      })
    if (ticket) this.#slots.free(id)
  }

  tick(): void {
    this.#slots.tick()
  }

  /** For the views. It writes nothing. */
  lines(): ProviderLine[] {
    return this.accounts.allShared().flatMap((account) => linesOf(account, this.#slots.tickets()))
  }

  #poolOf(claim: Claim): Request {
    const { parentID, model } = claim
    const server = accountOf(model)
    const counts = this.isLimited(claim) || knownOf(this.accounts.of(model), model.id).gauges !== undefined
    return {
      key: `${server}/${model.id}`,
      server,
      limit: 0,
      priority: parentID ? 0 : 1,
      model: model.id,
      tokens: counts ? this.#sizeOf(claim) : OVERHEAD_TOKENS,
      told: toldOf(claim),
    }
  }

  #sizeOf(claim: Claim): number {
    const estimate = claim.tokens()
    const scale = this.#scales.get(nameOf(claim.model)) ?? 1
    return Math.round(estimate < LEAST_PROMPT ? estimate + OVERHEAD_TOKENS : estimate * scale)
  }

  #calibrate({ claim, ticketed }: Outgoing, tokens: number): void {
    const estimate = ticketed && tokens >= LEAST_PROMPT ? claim.tokens() : 0
    if (estimate < LEAST_PROMPT) return
    const [name, seen] = [nameOf(claim.model), Math.min(2, tokens / estimate)]
    renew(this.#scales, name, 0.75 * (this.#scales.get(name) ?? seen) + 0.25 * seen, 100)
  }

  #entryOf(id: string, pool: Request, running = [...this.#outgoing].map((outgoing) => outgoing.pool)): Sent {
    return entryOf(id, pool, running, this.clock.now())
  }

  #changeLog(model: Model, change: (log: Sent[]) => Sent[]): void {
    this.accounts.change(model, (account) => ({ ...account, log: change(account.log) }))
  }

  /** Gives tickets to the requests that left before their account had a line. */
  #adopt(model: Model): void {
    for (const outgoing of this.#outgoing) {
      if (outgoing.ticketed || outgoing.pool.server !== accountOf(model)) continue
      outgoing.ticketed = true
      this.#slots.adopt(outgoing.id, outgoing.pool)
      this.#changeLog(model, (log) => withChange(log, outgoing.id, { tokens: this.#sizeOf(outgoing.claim) }))
    }
  }

  #permit(claim: Claim, pool: Request, ticketed: boolean): Permit {
    const blind = knownOf(this.accounts.of(claim.model), pool.model).gauges === undefined
    const outgoing = { id: claim.sessionID, claim, pool, sentAt: this.clock.now(), blind, ticketed }
    this.#outgoing.add(outgoing)
    return {
      is: "permit",
      content() {},
      headers: (headers) => this.#heard(outgoing, headers),
      refused: (failure) => isLimit(failure) && this.#refused(outgoing, failure),
      release: (usage) => this.#released(outgoing, usage),
    }
  }

  #heard({ id, claim }: Outgoing, headers: Headers): void {
    const now = this.clock.now()
    const readings = readingsOf(headers, now)
    if (readings.length > 0) this.accounts.change(claim.model, (account) => hearing(account, id, readings, now))
  }

  /** Returns true if the provider is full. The request is then in line again, in its old place. */
  #refused(outgoing: Outgoing, { detail, text, waitMs }: Failure): boolean {
    const { id, claim, sentAt, blind } = outgoing
    const [{ model }, now] = [claim, this.clock.now()]
    const cause = detail === "concurrency" ? "concurrency" : "rate"
    const full = cause === "concurrency" || this.#takesOthers(outgoing)
    if (!full && !knownOf(this.accounts.of(model), model.id).pace) {
      this.#changeLog(model, (log) => withChange(log, id, { refused: "explained" }))
      return false
    }
    const refusal = { ...statedLimit(text, cause === "concurrency"), cause, sentAt, waitMs, full } as const
    this.store.transaction(() => {
      this.#adopt(model)
      this.accounts.change(model, (account) => refusing(account, id, refusal, blind, now))
    })
    if (full && this.#outgoing.delete(outgoing)) this.#slots.yield(id, "queued")
    return full
  }

  #released(outgoing: Outgoing, usage: Usage | undefined): void {
    if (!this.#outgoing.delete(outgoing)) return
    const { id, claim, pool } = outgoing
    const [now, tokens] = [this.clock.now(), (usage?.prompt ?? 0) + (usage?.output ?? 0)]
    this.#calibrate(outgoing, tokens)
    const ended = (account: Account): Account => {
      const log = find(account.log, id)?.refused ? account.log : withEnd(account.log, id, now)
      const answeredAt = usage ? now : account.answeredAt
      return { ...account, log: tokens < LEAST_PROMPT ? log : withChange(log, id, { tokens }), answeredAt }
    }
    this.accounts.change(claim.model, ended)
    if (this.#slots.ticket(id)?.pool.key === pool.key) this.#slots.free(id)
  }

  /** A rate limit means that the provider is full only while it takes other requests. A later one may yet be refused. */
  #takesOthers({ id, claim: { model }, sentAt }: Outgoing): boolean {
    const account = this.accounts.of(model)
    const busy = this.#slots.tickets().filter(({ state }) => state === "busy")
    const ids = [...busy.map(({ sessionID }) => sessionID), ...[...this.#outgoing].map((other) => other.id)]
    const running = ids.map((other) => find(account.log, other))
    const hasLine = this.accounts.shared(account.key) !== undefined && Object.hasOwn(account.models, model.id)
    const recent = hasLine ? account.log.filter(({ at }) => this.clock.now() - at < FULL_MS) : []
    const own = find(account.log, id)
    return [...running, ...recent].some((sent) => sent && sent !== own && !sent.refused && sent.at <= sentAt)
  }
}

function toldOf({ model, options: { limits } }: Claim): Request["told"] {
  const of = (key: string): Limit | undefined => (Object.hasOwn(limits, key) ? limits[key] : undefined)
  return { model: of(nameOf(model).toLowerCase()), account: of(model.providerID.toLowerCase()) }
}

const isLimit = ({ kind, detail, scope, waitMs = 0 }: Failure): boolean =>
  detail === "concurrency" || (kind === "rate_limit" && detail !== "forced" && scope !== "request" && waitMs <= FULL_MS)
