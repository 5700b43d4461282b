import { afterStrike, type Check, NO_CHECK, refusesMost } from "./check"
import { ceiling, fit, type Guess, isPassed, raised, standing } from "./guesses"
import { type Cause, LOG_LENGTH, type Sent } from "./log"
import { JITTER_MS, loadOf, type Measure, MINUTE, rateMeasures } from "./measures"
import type { Stated } from "./stated"

/** The pause after each refusal of a streak. It outlasts a minute's window before it grows again. */
const PAUSE_SECONDS = [0.5, 1, 2, 4, 8, 10, 10, 10, 10, 10, 15, 20, 30]
const DOUBT_MS = 12_000
/** A probe follows a refusal after so long, by how many were refused. The first come as soon as a host's retries. */
const PROBE_SECONDS = [8, 8, 8, 25, 50]
const DOUBTED_PROBES = 2
const STEADY_PROBE_SECONDS = 100
/** Or it follows after so many requests, which each refused probe doubles. */
const PROBE_AFTER = { usual: 20, eager: 5 }
/** After this many refused probes the limit is steady, and probes stay under one request in `STEADY_AFTER`. */
const STEADY_PROBES = 7
const STEADY_AFTER = 25
/** However slow the line, a probe is never further off than this. */
const LONGEST_PROBE_MS = 5 * MINUTE
/** With so many sent from a probe on, the limit has risen. It takes fewer after doubt, or a long streak. */
const RISEN = { sure: 10, unsure: 2 }
const LONG_STREAK = 10

/** What refusals have taught about one model. */
export type Pace = {
  guesses: Partial<Record<Cause, Guess[]>>
  /** No measure explains the whole log: the limit has changed, or another machine shares it. */
  unsure: boolean
  /** How many of the log's entries the guesses explained. */
  reach: number
  check: Check
  refusedAt: number
  /** A request that has been out for this long was not refused. */
  settleMs: number
  /** It grows with each refusal and shrinks with each request taken. Those of one burst count once. */
  streak: number
  /** The end of the wait that the provider stated. */
  statedUntil: number
  failedProbes: number
  /** Since the last refusal: how many were sent, how many from the first probe on, and when the last that was not safe left. */
  sent: number
  probed: number
  triedAt: number
}

/** A `trial` lies between what was taken and what was refused. A `probe` repeats what was refused. */
type Verdict = "wait" | "probe" | "trial" | "safe"

const pauseMs = ({ streak }: Pace): number => 1000 * (PAUSE_SECONDS[streak - 1] ?? 30)

function isProbeDue({ sent, failedProbes, refusedAt, unsure }: Pace, guesses: Guess[], now: number): boolean {
  // A refused probe of concurrency costs no time, and the limit may be only what another machine has left us.
  const eager = unsure || guesses.every(({ measure }) => measure.by === "running")
  if (sent >= PROBE_AFTER[eager ? "eager" : "usual"] * 2 ** failedProbes) return true
  const waited = now - refusedAt >= 1000 * (PROBE_SECONDS[failedProbes] ?? STEADY_PROBE_SECONDS)
  const isRare = sent >= STEADY_AFTER || sent === 0 || now - refusedAt >= LONGEST_PROBE_MS
  return waited && (failedProbes < STEADY_PROBES || isRare)
}

/** A doubtful guess must not keep the line still for long. */
function isOverdue(pace: Pace, log: Sent[], { at, model }: Sent): boolean {
  const stillMs = at - (log.findLast((sent) => sent.model === model)?.at ?? 0)
  return pace.unsure && stillMs > Math.max(4 * pauseMs(pace), pace.sent > 0 ? DOUBT_MS : 0)
}

/** One guess that allows the request is enough: if that guess is wrong, the refusal rules it out. */
function verdictOf(guesses: Guess[], pace: Pace, log: Sent[], request: Sent): Verdict {
  const paused = pace.sent === 0 && request.at < pace.refusedAt + pauseMs(pace)
  const loads = standing(guesses)
    // When a request ends there is room at once, if the limit is on how many run.
    .filter(({ measure }) => !paused || measure.by === "running")
    .map((guess) => ({ guess, load: loadOf(guess.measure, request, log).most }))
  const within = loads.filter(({ guess, load }) => load <= ceiling(guess, request, false))
  if (within.length > 0) return within.some(({ guess, load }) => load <= guess.taken) ? "safe" : "trial"
  if (paused) return "wait"
  // A probe has been taken, so the guesses are wrong or out of date.
  if (guesses.length === 0 || pace.probed > 0 || isOverdue(pace, log, request)) return "trial"
  const beyond = loads.filter(({ guess, load }) => load > ceiling(guess, request, true))
  // A probe that came too soon for one of the buckets would be refused even by a limit that has risen.
  const fits = beyond.length < loads.length && beyond.every(({ guess }) => guess.measure.by !== "bucket")
  // Until a few probes have been refused, the limit itself is in doubt.
  return (fits || pace.failedProbes < DOUBTED_PROBES) && isProbeDue(pace, standing(guesses), request.at)
    ? "probe"
    : "wait"
}

function judge(pace: Pace, log: Sent[], request: Sent): Verdict {
  const { at: now, model } = request
  if (now < pace.statedUntil || now < pace.triedAt + pace.settleMs) return "wait"
  const checking = pace.check.strikes > 0
  if (checking && now < pace.refusedAt + JITTER_MS) return "wait"
  const verdicts = Object.values(checking ? {} : pace.guesses).map((guesses) => verdictOf(guesses, pace, log, request))
  const verdict = (["wait", "probe", "trial"] as const).find((worst) => verdicts.includes(worst)) ?? "safe"
  // A burst goes out as 1, 2, 4 and so on, so that a wrong guess costs few refusals. A trial goes alone.
  const since = Math.max(pace.refusedAt, now - 8 * pace.settleMs)
  const recent = log.filter((sent) => sent.at > since && sent.model === model && !sent.refused)
  const unsettled = recent.filter(({ at }) => now < at + pace.settleMs).length
  return unsettled > (verdict === "safe" ? recent.length - unsettled : 0) ? "wait" : verdict
}

export const allows = (pace: Pace, log: Sent[], request: Sent): boolean => judge(pace, log, request) !== "wait"

/** Takes the request for answered. If it is refused, `afterRefusal` starts again from the log. */
export function afterSending(pace: Pace, log: Sent[], request: Sent): Pace {
  const verdict = judge(pace, log, request)
  const raise = (guess: Guess): Guess => raised(guess, loadOf(guess.measure, request, log).least)
  return {
    ...pace,
    guesses: Object.fromEntries(Object.entries(pace.guesses).map(([cause, guesses]) => [cause, guesses.map(raise)])),
    sent: pace.sent + 1,
    probed: pace.probed + Number(pace.probed > 0 || verdict === "probe"),
    triedAt: verdict === "safe" ? pace.triedAt : request.at,
  }
}

export const hasRisen = ({ probed, unsure, streak }: Pace): boolean =>
  probed >= RISEN[unsure || streak >= LONG_STREAK ? "unsure" : "sure"]

/** Without `full` the provider takes nothing, and its refusals say little of a limit. */
export type Refusal = Stated & { cause: Cause; sentAt: number; waitMs?: number; full: boolean }

/** `log` ends with the refused request. */
export function afterRefusal(pace: Pace | undefined, log: Sent[], refusal: Refusal, now: number): Pace {
  const { cause, sentAt, waitMs = 0 } = refusal
  const { model } = log.at(-1) as Sent
  const shared = log.some((sent) => sent.model !== model)
  const measures = suspects(refusal).flatMap((measure) => (shared ? [measure, { ...measure, account: true }] : measure))
  const { guesses, reach } = fit(measures, log, model, cause)
  const unsure = reach < Math.min(log.length, LOG_LENGTH / 2)
  const before = keysOf(pace?.guesses[cause])
  // What ruled a measure out may have left the log since.
  const lasting = prefer(guesses, ({ measure }) => log.length < LOG_LENGTH || before.has(keyOf(measure)))
  // Some providers always state the same wait, so it only rules out windows that would have opened sooner.
  const waited = { ...(log.at(-1) as Sent), at: now + Math.max(0, waitMs - 1000) }
  const likely = prefer(
    lasting,
    ({ measure, taken }) => measure.by !== "window" || waitMs === 0 || loadOf(measure, waited, log).most > taken,
  )
  // Twice a request that ended has made room for just one more. Every rate that fits too would cost a refusal to test.
  const sinceFirst = log.slice(log.findIndex((sent) => sent.refused)).filter((sent) => sent.model === model)
  const replaced = !unsure && sinceFirst.filter((sent) => !sent.refused).length >= 2
  const simplest = prefer(likely, ({ measure }) => replaced && measure.by === "running")
  // When two models start together, the log cannot tell the account's limit from the model's. One guess foresaw this.
  const foresaw = keysOf(pace?.guesses[cause]?.filter(isPassed))
  const best = prefer(simplest, ({ measure }) => measure.by === "running" && replaced && foresaw.has(keyOf(measure)))
  const sameBurst = pace !== undefined && sentAt <= pace.refusedAt
  const taken = Math.max(0, (pace?.sent ?? 0) - 1)
  const surprising = !pace || (unsure && reach < pace.reach + pace.sent)
  // A provider that names its limit or a time, or refuses most requests, does not refuse by chance.
  const mayBeChance = cause === "rate" && waitMs === 0 && refusal.most === undefined && !refusesMost(log, model)
  const check = sameBurst ? pace.check : afterStrike(pace?.check ?? NO_CHECK, taken, surprising)
  const repeated = !sameBurst && !pace?.check.strikes
  return {
    guesses: { ...pace?.guesses, [cause]: best.map((guess) => told(guess, refusal)) },
    unsure,
    reach,
    check: mayBeChance ? check : { ...check, strikes: 0 },
    refusedAt: now,
    settleMs: Math.min(1.5 * (now - sentAt), 2000) + JITTER_MS,
    streak: Math.max(1, Math.min(PAUSE_SECONDS.length, (pace?.streak ?? 0) + Number(repeated) - taken)),
    // "Try again in a second" says nothing of when a request of ours will end.
    statedUntil: cause === "rate" || guesses.length === 0 ? now + waitMs : 0,
    failedProbes: pace && refusal.full ? pace.failedProbes + Math.sign(pace.probed) : 0,
    sent: 0,
    probed: 0,
    triedAt: 0,
  }
}

/** The measures that agree with the provider's words. */
function suspects({ cause, unit, perMinute }: Refusal): Measure[] {
  if (cause === "concurrency") return [{ by: "running" }]
  if (!unit) return [{ by: "running" }, ...rateMeasures()]
  return rateMeasures().filter(
    (measure) =>
      "unit" in measure && measure.unit === unit && (!perMinute || !("ms" in measure) || measure.ms === MINUTE),
  )
}

/** Believes a stated number, unless we were refused short of it: then another machine has a share. */
function told(guess: Guess, { most, cause, unit }: Refusal): Guess {
  const counted = cause === "concurrency" || unit === "requests"
  if (!counted || most === undefined || most < guess.taken || most >= guess.refused) return guess
  return {
    ...guess,
    taken: most,
    refused: guess.measure.by === "bucket" ? Math.min(guess.refused, most * 1.05) : most + 1,
  }
}

const keyOf = (measure: Measure): string => JSON.stringify(measure)
const keysOf = (guesses: Guess[] = []): Set<string> => new Set(guesses.map(({ measure }) => keyOf(measure)))

const prefer = (guesses: Guess[], test: (guess: Guess) => boolean): Guess[] =>
  guesses.some(test) ? guesses.filter(test) : guesses
