import type { Limit } from "../../options/schema"
import { afterReading, type Gauge, isSpent, LONGEST_WAIT_MS, roomAt } from "./gauges"
import type { Reading } from "./headers"
import { find, type Sent, withChange, withRefusal, withSent } from "./log"
import { costOf, loadOf, type Measure, MINUTE } from "./measures"
import { afterRefusal, afterSending, allows, hasRisen, type Pace, type Refusal } from "./pace"

/** How long an account keeps its line after a refusal, and after headers or `limits` last called for one. */
const KEEP_MS = { refusal: 24 * 60 * MINUTE, use: 10 * MINUTE }

/** Providers may enforce 60 a minute as 1 a second. From this rate up, spreading requests out costs little. */
const EVEN_RPM = 30

export type Known = { pace?: Pace; gauges?: Record<string, Gauge> }

/** What is known of one account's limits. Every function here returns a new one. */
export type Account = {
  key: string
  providerID: string
  log: Sent[]
  models: Record<string, Known>
  /** When a request last ended with an answer. */
  answeredAt: number
  /** Until when its requests go through a line. */
  until: number
}

/** The user's `limits` that apply to a model. */
export type Told = { model?: Limit; account?: Limit }

export const knownOf = ({ models }: Account, model: string): Known =>
  (Object.hasOwn(models, model) && models[model]) || {}

function withKnown(account: Account, model: string, known: Known): Account {
  return { ...account, models: { ...account.models, [model]: { ...knownOf(account, model), ...known } } }
}

export const isRunningOut = ({ until }: Account, now: number): boolean => until < now + KEEP_MS.use / 2

export const inUse = (account: Account, now: number): Account => ({
  ...account,
  until: Math.max(account.until, now + KEEP_MS.use),
})

export function sending(account: Account, request: Sent): Account {
  const { pace } = knownOf(account, request.model)
  const paced = pace ? withKnown(account, request.model, { pace: afterSending(pace, account.log, request) }) : account
  return { ...paced, log: withSent(account.log, request) }
}

export function hearing(account: Account, id: string, readings: Reading[], now: number): Account {
  const request = find(account.log, id)
  if (!request) return account
  const gauges = { ...knownOf(account, request.model).gauges }
  for (const reading of readings) gauges[reading.name] = afterReading(gauges[reading.name], reading, request, now)
  return { ...withKnown(account, request.model, { gauges }), log: withChange(account.log, id, { heard: true }) }
}

/** `blind` means that no gauge was known when the request left, so that its headers may explain the refusal. */
export function refusing(account: Account, id: string, refusal: Refusal, blind: boolean, now: number): Account {
  const request = find(account.log, id)
  if (!request) return inUse(account, now)
  const { pace, gauges = {} } = knownOf(account, request.model)
  const spent = (gauge: Gauge): boolean => isSpent(gauge, request) && roomAt(gauge, [], { ...request, at: now }) > now
  if (blind && refusal.cause === "rate" && Object.values(gauges).some(spent))
    return { ...account, log: withRefusal(account.log, request, "explained"), until: now + KEEP_MS.refusal }
  // Learning starts again, since the earlier refusals were under a limit that is gone.
  const risen = pace !== undefined && hasRisen(pace)
  const isOutdated = (sent: Sent): boolean => risen && sent.model === request.model && sent.refused !== undefined
  const current = account.log.map((sent): Sent => (isOutdated(sent) ? { ...sent, refused: "explained" } : sent))
  const log = withRefusal(current, request, refusal.cause)
  const learnt = withKnown(account, request.model, { pace: afterRefusal(risen ? undefined : pace, log, refusal, now) })
  return { ...learnt, log, until: now + KEEP_MS.refusal }
}

function isWithin(told: Told, log: Sent[], request: Sent): boolean {
  return Object.entries(told).every(([scope, { concurrency, rpm, tpm } = {}]) => {
    const under = (measure: Measure, most = Infinity): boolean =>
      loadOf({ ...measure, account: scope === "account" }, request, log).most <=
      Math.max(most, costOf(measure, request))
    const perSecond = Math.max(1, Math.floor((rpm ?? 0) / 60))
    return (
      (!rpm ||
        rpm < EVEN_RPM ||
        under({ by: "window", unit: "requests", ms: (perSecond * MINUTE) / rpm }, perSecond)) &&
      under({ by: "running" }, concurrency) &&
      under({ by: "window", unit: "requests", ms: MINUTE }, rpm) &&
      under({ by: "window", unit: "tokens", ms: MINUTE }, tpm)
    )
  })
}

/** When `request` may leave if nothing else happens. Infinity means that another has to end first. */
export function opensAt(account: Account, told: Told, request: Sent): number {
  const { log } = account
  const { pace, gauges = {} } = knownOf(account, request.model)
  const isOpen = (at: number): boolean =>
    isWithin(told, log, { ...request, at }) && (!pace || allows(pace, log, { ...request, at }))
  let early = Math.max(request.at, ...Object.values(gauges).map((gauge) => roomAt(gauge, log, request)))
  if (isOpen(early)) return early
  let late = early + LONGEST_WAIT_MS
  if (!isOpen(late)) return Infinity
  while (late - early > 2) {
    const middle = Math.floor((early + late) / 2)
    if (isOpen(middle)) late = middle
    else early = middle
  }
  return late
}
