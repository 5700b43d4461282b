import type { Clock } from "../../src/support/clock"

/** From 0 to 1, and always the same for the same keys. */
export const draw = (...keys: (number | string)[]) => Number(Bun.hash(keys.join()) % 100_000n) / 100_000

export type Limit =
  | { shape: "concurrency"; most: number }
  /** `most` in `ms`. A bucket refills steadily, a fixed window all at once, and a sliding one as requests age. */
  | { shape: "bucket" | "fixed" | "sliding"; unit: "requests" | "tokens"; most: number; ms: number; phase?: number }

export type Terms = {
  limit: Limit
  /** What a refusal gives beyond its status. With `headers`, answers have them too. */
  tells: "nothing" | "words" | "wait" | "headers"
  /** All models share the limit. */
  perAccount?: boolean
  countsRefusals?: boolean
  /** It also refuses this share of requests at random, as a provider does that is short of capacity. */
  noise?: number
}

export type Verdict = { headers: Record<string, string> } & ({ end(): void } | { status: 429; body: object })

type Use = { running: number; spent: { at: number; cost: number }[]; drained: number; drainedAt: number }

/** A simulated provider with one limit, on any clock. */
export class LimitedProvider {
  readonly answered: { at: number; running: number; tokens: number }[] = []
  readonly refused: number[] = []
  readonly #uses = new Map<string, Use>()

  constructor(
    readonly clock: Clock,
    public terms: Terms,
  ) {}

  /** Multiplies the limit from now on. */
  scale(factor: number) {
    for (const model of this.#uses.keys()) this.#use(model)
    const { limit } = this.terms
    this.terms = { ...this.terms, limit: { ...limit, most: Math.max(1, Math.round(limit.most * factor)) } }
  }

  running(model: string) {
    return this.#use(model).running
  }

  /** How long until such a request would be taken. No real client knows this. */
  waitMs(model: string, tokens: number) {
    const [{ limit }, use, now] = [this.terms, this.#use(model), this.clock.now()]
    if (limit.shape === "concurrency") return use.running < limit.most ? 0 : Infinity
    let excess = this.#used(use) + this.#cost(tokens) - limit.most
    if (excess <= 1e-9) return 0
    if (limit.shape !== "sliding") return limit.shape === "fixed" ? this.#fullIn(use) : (excess * limit.ms) / limit.most
    for (const { at, cost } of use.spent) {
      excess -= cost
      if (excess <= 0) return at + limit.ms - now
    }
    return Infinity
  }

  request(model: string, tokens: number): Verdict {
    const [use, at] = [this.#use(model), this.clock.now()]
    const unlucky = draw("noise", this.answered.length, this.refused.length, tokens) < (this.terms.noise ?? 0)
    const taken = !unlucky && this.waitMs(model, tokens) === 0
    if (taken || this.terms.countsRefusals) {
      use.spent.push({ at, cost: this.#cost(tokens) })
      use.drained = Math.min(this.terms.limit.most, use.drained + this.#cost(tokens))
    }
    const headers = this.#headers(use)
    if (taken) {
      this.answered.push({ at, running: ++use.running, tokens })
      return { headers, end: () => void use.running-- }
    }
    this.refused.push(at)
    const waitMs = this.waitMs(model, tokens)
    if (this.terms.tells === "wait" || this.terms.tells === "headers")
      headers["retry-after"] = String(waitMs === Infinity ? 1 : Math.ceil(waitMs / 1000))
    return { status: 429, headers, body: { error: { message: this.#words() } } }
  }

  #words() {
    const { limit, tells } = this.terms
    if (tells === "nothing" || tells === "wait") return "Too Many Requests"
    if (limit.shape === "concurrency") return "High concurrency usage of this API, please reduce concurrency"
    if (limit.ms !== 60_000) return "Rate limit reached"
    return `Rate limit reached on ${limit.unit} per min: Limit ${limit.most}`
  }

  #headers(use: Use): Record<string, string> {
    const { limit, tells } = this.terms
    if (tells !== "headers" || limit.shape === "concurrency") return {}
    return {
      [`x-ratelimit-limit-${limit.unit}`]: String(limit.most),
      [`x-ratelimit-remaining-${limit.unit}`]: String(Math.max(0, Math.floor(limit.most - this.#used(use) + 1e-9))),
      [`x-ratelimit-reset-${limit.unit}`]: `${Math.ceil(this.#fullIn(use))}ms`,
    }
  }

  #cost(tokens: number) {
    const { limit } = this.terms
    return limit.shape !== "concurrency" && limit.unit === "tokens" ? tokens : 1
  }

  #used(use: Use) {
    return this.terms.limit.shape === "bucket" ? use.drained : use.spent.reduce((sum, { cost }) => sum + cost, 0)
  }

  #fullIn(use: Use) {
    const [{ limit }, now] = [this.terms, this.clock.now()]
    if (limit.shape === "concurrency") return 0
    if (limit.shape === "bucket") return (use.drained * limit.ms) / limit.most
    if (limit.shape === "fixed") return limit.ms - ((now + limit.ms - (limit.phase ?? 0)) % limit.ms)
    return (use.spent.at(-1)?.at ?? now - limit.ms) + limit.ms - now
  }

  /** What counts against the model, brought up to the present. */
  #use(model: string) {
    const [{ limit, perAccount }, now] = [this.terms, this.clock.now()]
    const key = perAccount ? "" : model
    const use = this.#uses.get(key) ?? { running: 0, spent: [], drained: 0, drainedAt: now }
    this.#uses.set(key, use)
    if (limit.shape === "concurrency") return use
    const start = limit.shape === "fixed" ? now + this.#fullIn(use) - limit.ms : now - limit.ms + 1e-3
    use.spent = use.spent.filter(({ at }) => at >= start)
    use.drained = Math.max(0, use.drained - ((now - use.drainedAt) * limit.most) / limit.ms)
    use.drainedAt = now
    return use
  }
}
