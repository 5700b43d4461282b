import { accountOf, type Model } from "../../core/catalog"
import type { Store, Table } from "../../state/store"
import type { Clock } from "../../support/clock"
import { duration } from "../../support/duration"
import { type Headers, numberIn } from "./headers"

const WARN_PERCENT = 90
/** A window with no stated reset is believed for as long as the shortest lasts. */
const UNDATED_MS = 5 * 3_600_000

/** How much of one of a subscription's windows is used. `window` is a short name, such as `5h`. */
export type Plan = { window: string; usedPercent: number; resetsAt?: number }

/** `own` is a window that not all of the account's models count against. */
type PlanReading = Plan & { own?: boolean }
type Stored = Plan & { account: string; providerID: string; model?: string; seenAt: number; warned: boolean }

const CLAUDE = /^anthropic-ratelimit-unified-(\d{1,2}[hd])(_\w{1,12})?-utilization$/
const CODEX = /^x-codex-(primary|secondary)-used-percent$/
const COPILOT = /^x-(?:quota-snapshot-(premium_interactions|premium_models|chat)|usage-ratelimit-(session|weekly))$/

export function plansIn(headers: Headers): PlanReading[] {
  const epoch = (name: string): number | undefined => numberIn(headers[name]) * 1000 || undefined
  const plans = Object.entries(headers).flatMap(([name, value]): PlanReading | [] => {
    const [, span, only = ""] = CLAUDE.exec(name) ?? []
    if (span) {
      const resetsAt = epoch(name.replace("utilization", "reset"))
      return { window: span + only.replace("_", " "), usedPercent: 100 * numberIn(value), resetsAt, own: only !== "" }
    }
    const [, rank] = CODEX.exec(name) ?? []
    if (rank) {
      const minutes = numberIn(headers[`x-codex-${rank}-window-minutes`])
      if (minutes === 0) return []
      const window = minutes ? duration(minutes * 60_000) : rank
      return { window, usedPercent: numberIn(value), resetsAt: epoch(`x-codex-${rank}-reset-at`) }
    }
    const [, quota, window = quota === "chat" ? "chat" : "premium"] = COPILOT.exec(name) ?? []
    const fields = COPILOT.test(name) ? new URLSearchParams(value) : undefined
    if (!fields || fields.get("ent") === "-1") return []
    const resetsAt = Date.parse(fields.get("rst") ?? "") || undefined
    return { window, usedPercent: 100 - numberIn(fields.get("rem") ?? ""), resetsAt }
  })
  return plans
    .filter(({ usedPercent }) => usedPercent >= 0)
    .map((plan) => ({ ...plan, usedPercent: Math.min(100, Math.round(plan.usedPercent)) }))
}

/** What replies have said of each subscription's windows, for the whole machine. */
export class Plans {
  readonly #table: Table<Stored>

  constructor(
    readonly store: Store,
    readonly clock: Clock,
  ) {
    this.#table = store.table("plans", 200)
  }

  /** Writes only when a whole percent has changed. Returns a window that has just become nearly used up. */
  read(model: Model, headers: Headers): Plan | undefined {
    const [account, now] = [accountOf(model), this.clock.now()]
    let nearlyUsed: Plan | undefined
    for (const { own, ...plan } of plansIn(headers)) {
      const key = `${account} ${plan.window} ${own ? model.id : ""}`
      const known = (): Stored | undefined => this.#current().find((stored) => stored === this.#table.get(key))
      if (known()?.usedPercent === plan.usedPercent || (plan.resetsAt ?? Infinity) <= now) continue
      this.store.transaction(() => {
        // Replies overtake each other, so a small fall is no new window.
        const warned = known()?.warned === true && plan.usedPercent > WARN_PERCENT - 10
        if (!warned && plan.usedPercent >= WARN_PERCENT) nearlyUsed = plan
        const where = { account, providerID: model.providerID, model: own ? model.id : undefined }
        this.#table.put(key, { ...plan, ...where, seenAt: now, warned: warned || plan.usedPercent >= WARN_PERCENT })
      })
    }
    return nearlyUsed
  }

  /** The fullest window that the model counts against. */
  of(model: Model): Plan | undefined {
    const own = this.#current().filter(
      (plan) => plan.account === accountOf(model) && (plan.model ?? model.id) === model.id,
    )
    const [fullest] = own.sort((a, b) => b.usedPercent - a.usedPercent)
    return fullest && shown(fullest)
  }

  /** For the views. `name` is the provider, or the model for a window of its own. */
  all(): (Plan & { name: string })[] {
    return this.#current()
      .map((plan) => ({ name: plan.model ? `${plan.providerID}/${plan.model}` : plan.providerID, ...shown(plan) }))
      .sort((a, b) => a.name.localeCompare(b.name) || (a.resetsAt ?? 0) - (b.resetsAt ?? 0))
  }

  #current(): Stored[] {
    return this.#table.values().filter(({ resetsAt, seenAt }) => this.clock.now() < (resetsAt ?? seenAt + UNDATED_MS))
  }
}

/** Such as "92% of the 5h window used, resets in 1h 10m". */
export function explainPlan({ window, usedPercent, resetsAt }: Plan, now: number): string {
  return `${usedPercent}% of the ${window} window used${resetsAt ? `, resets in ${duration(resetsAt - now)}` : ""}`
}

const shown = ({ window, usedPercent, resetsAt }: Plan): Plan => ({ window, usedPercent, resetsAt })
