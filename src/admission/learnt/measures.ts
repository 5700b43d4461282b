import type { Sent } from "./log"

export const MINUTE = 60_000
/** One request takes this much longer to arrive than another. */
export const JITTER_MS = 40

export type Unit = "requests" | "tokens"

/** What was sent in the last `ms`, or since `phase` came round. A `strict` window counts refused requests. */
type Window = { by: "window"; unit: Unit; ms: number; phase?: number; strict?: boolean }
/** What a bucket must gain a minute. It holds `depth` requests, or what it gains in `ms`. */
type Bucket = { by: "bucket"; unit: Unit } & ({ depth: number } | { ms: number })

/** A way in which a provider might measure load: on one model, or with `account` on all of them. */
export type Measure = ({ by: "running" } | Bucket | Window) & { account?: boolean }

/** A load is known only within bounds: we see neither when a request arrives nor how empty a bucket was. */
export type Load = { least: number; most: number }

const SECONDS = { requests: [60, 1, 10, 2, 5, 30], tokens: [60, 10] }
const DEEPEST = 30
const PHASES = 30

const upTo = (length: number): number[] => Array.from({ length }, (_, index) => index)

/** Every measure of a rate that is worth trying, the most usual first. */
export function rateMeasures(): Measure[] {
  const windows = (["requests", "tokens"] as const).flatMap((unit) =>
    SECONDS[unit].map((seconds): Window => ({ by: "window", unit, ms: seconds * 1000 })),
  )
  return [
    ...upTo(DEEPEST).map((index): Measure => ({ by: "bucket", unit: "requests", depth: index + 1 })),
    ...windows.flatMap((window) => [window, { ...window, strict: true }]),
    ...windows.filter(({ ms }) => ms >= 10_000).map(({ unit, ms }): Measure => ({ by: "bucket", unit, ms })),
    // A short window is much like a bucket, so only the long ones are tried with every start.
    ...windows.flatMap((window) =>
      upTo(window.ms < 10_000 ? 1 : PHASES).map((index) => ({
        ...window,
        phase: Math.round((index * window.ms) / PHASES),
      })),
    ),
  ]
}

const amount = (unit: Unit, { tokens }: Sent): number => (unit === "tokens" ? tokens : 1)

/** The load of a request alone. No limit is below it. */
export function costOf(measure: Measure, request: Sent): number {
  if (measure.by === "window") return amount(measure.unit, request)
  return measure.by === "running" ? 1 : 0
}

/** Whether loads are whole numbers, so that nothing lies between 3 and 4. */
export const isWhole = (measure: Measure): boolean =>
  measure.by === "running" || (measure.by === "window" && measure.unit === "requests")

/** The load that `request` brings about, after the first `count` entries of the log. */
export function loadOf(measure: Measure, request: Sent, log: Sent[], count = log.length): Load {
  if (measure.by === "window") return windowLoad(measure, request, log, count)
  if (measure.by === "bucket") return bucketLoad(measure, request, log, count)
  const most = request.running[measure.account ? 1 : 0]
  return { least: Math.max(1, most - (request.ended ?? 0)), most }
}

function windowLoad(window: Window & Measure, request: Sent, log: Sent[], count: number): Load {
  const { unit, ms, phase, strict, account } = window
  // A fixed window's true start lies between its phase and the one before.
  const doubt = phase ? ms / PHASES : 0
  const startAt = (now: number): number => now - (phase === undefined ? ms : (now - phase) % ms)
  const earliest = startAt(request.at - JITTER_MS) - doubt - (phase === undefined ? 0 : JITTER_MS)
  const latest = startAt(request.at + JITTER_MS + doubt)
  const load = { least: amount(unit, request), most: amount(unit, request) }
  for (let index = count - 1; index >= 0; index--) {
    const earlier = log[index] as Sent
    if (earlier.at < earliest) break
    if ((earlier.model !== request.model && !account) || (earlier.refused && !strict)) continue
    load.most += amount(unit, earlier)
    if (earlier.at >= latest) load.least += amount(unit, earlier)
  }
  return load
}

function bucketLoad(bucket: Bucket & Measure, request: Sent, log: Sent[], count: number): Load {
  let [sum, perMs] = [amount(bucket.unit, request), 0]
  for (let index = count - 1; index >= 0; index--) {
    const earlier = log[index] as Sent
    if (earlier.model !== request.model && !bucket.account) continue
    const [age, size] = [Math.max(1, request.at - JITTER_MS - earlier.at), amount(bucket.unit, earlier)]
    // The bucket held less than this request then, whatever had drained it, so nothing earlier matters.
    if (earlier.refused === "rate")
      return { least: MINUTE * Math.max(perMs, (sum - size) / age), most: MINUTE * Math.max(perMs, sum / age) }
    if (earlier.refused) continue
    sum += size
    perMs = Math.max(perMs, "ms" in bucket ? sum / (age + bucket.ms) : (sum - bucket.depth) / age)
  }
  return { least: MINUTE * perMs, most: MINUTE * perMs }
}
