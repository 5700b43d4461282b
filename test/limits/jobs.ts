import type { Clock } from "../../src/support/clock"
import { draw, type Limit, LimitedProvider, type Terms } from "./provider"

export type Step = { ms: number; toolMs: number; tokens: number }
/** A burst: each subagent's model and steps. */
export type Job = { model: string; steps: Step[] }[]

export type Size = { subagents: number; steps: number; stepMs: [least: number, most: number]; models?: string[] }

export function drawJob(seed: number, { subagents, steps, stepMs: [least, most], models = ["m"] }: Size): Job {
  return Array.from({ length: subagents }, (_, subagent) => ({
    model: models[subagent % models.length] as string,
    steps: Array.from({ length: steps }, (_, step) => ({
      ms: least + (most - least) * draw(seed, subagent, step),
      toolMs: (least / 5) * draw(seed, subagent, step, "tool"),
      tokens: Math.round(6000 + 3000 * draw(seed, subagent, "prompt") + 600 * step),
    })),
  }))
}

export const KINDS = [
  "concurrency",
  "even pace",
  "request bucket",
  "request window",
  "sliding window",
  "token bucket",
  "token window",
] as const
export type Kind = (typeof KINDS)[number]

/** A limit that allows between a fifth and three fifths of what the job would use. Windows last `ms`. */
export function drawLimit(seed: number, kind: Kind, { subagents, stepMs }: Size, ms = 60_000): Limit {
  const atOnce = subagents * (0.2 + 0.4 * draw(seed, "share"))
  const gapMs = (stepMs[0] + stepMs[1]) / 2 / atOnce
  const requests = { unit: "requests", most: Math.max(2, Math.round(ms / gapMs)), ms } as const
  const tokens = { unit: "tokens", most: requests.most * 9000, ms } as const
  const phase = Math.round(ms * draw(seed, "phase"))
  const limits: Record<Kind, Limit> = {
    concurrency: { shape: "concurrency", most: Math.max(1, Math.round(atOnce)) },
    "even pace": { shape: "bucket", unit: "requests", most: 1, ms: Math.max(500, Math.round(gapMs)) },
    "request bucket": { shape: "bucket", ...requests },
    "request window": { shape: "fixed", ...requests, phase },
    "sliding window": { shape: "sliding", ...requests },
    "token bucket": { shape: "bucket", ...tokens },
    "token window": { shape: "fixed", ...tokens, phase },
  }
  return limits[kind]
}

/** A clock whose timers run one after another, with no promise in between. */
export function instantClock(start: number) {
  const timers: { due: number; run: () => void }[] = []
  let now = start
  const clock: Clock = {
    now: () => now,
    uptime: () => now - start,
    after(ms, run) {
      const timer = { due: now + ms, run }
      timers.splice(timers.findLastIndex(({ due }) => due <= timer.due) + 1, 0, timer)
      return () => {
        timer.run = () => {}
      }
    },
  }
  function runOut() {
    for (let timer = timers.shift(); timer; timer = timers.shift()) {
      now = timer.due
      timer.run()
    }
  }
  return { clock, runOut }
}

/**
 * The least time that the limit allows for a job that starts at `start`: that of a client who sees into the provider,
 * and sends each request, in order, at the first moment when it will be taken.
 */
export function leastMs(job: Job, terms: Terms, start: number, gapMs = 0) {
  const { clock, runOut } = instantClock(start)
  const provider = new LimitedProvider(clock, { ...terms, noise: 0 })
  const line: { model: string; steps: Step[] }[] = [...job]
  let [end, cancel] = [0, () => {}]

  function serve() {
    cancel()
    const waits = line.map(({ model, steps }, at) =>
      line.findIndex((other) => other.model === model) === at
        ? provider.waitMs(model, steps[0]?.tokens ?? 0)
        : Infinity,
    )
    const soonest = Math.min(...waits)
    if (soonest > 0) {
      if (soonest < Infinity) cancel = clock.after(Math.ceil(soonest), serve)
      return
    }
    const [{ model, steps }] = line.splice(waits.indexOf(0), 1) as [Job[number]]
    const [step, ...rest] = steps as [Step, ...Step[]]
    const verdict = provider.request(model, step.tokens)
    clock.after(step.ms, () => {
      if ("end" in verdict) verdict.end()
      end = clock.uptime()
      if (rest.length > 0) clock.after(step.toolMs + gapMs, () => line.push({ model, steps: rest }) && serve())
      serve()
    })
    serve()
  }

  serve()
  runOut()
  return end
}

/** V2's pauses before its ten retries. A stated wait lengthens them. */
const RETRY_MS = [2000, 4000, 8000, ...Array(7).fill(10_000)]

/** What the job comes to with no plugin, as modelled from V2's retries. */
export function bare(job: Job, terms: Terms, start: number) {
  const { clock, runOut } = instantClock(start)
  const provider = new LimitedProvider(clock, terms)
  let [ms, lost] = [0, 0]

  function send(model: string, steps: Step[], retry: number) {
    const [step, ...rest] = steps
    if (!step) return
    const verdict = provider.request(model, step.tokens)
    if ("end" in verdict) {
      clock.after(step.ms, () => {
        verdict.end()
        ms = clock.uptime()
        clock.after(step.toolMs, () => send(model, rest, 0))
      })
    } else if (retry === RETRY_MS.length) lost++
    else {
      const pause = RETRY_MS[retry] * (0.8 + 0.4 * draw(provider.refused.length))
      const stated = Number(verdict.headers["retry-after"] ?? 0) * 1000
      clock.after(Math.max(pause, stated), () => send(model, steps, retry + 1))
    }
  }

  for (const { model, steps } of job) send(model, steps, 0)
  runOut()
  return { ms, lost, refused: provider.refused }
}

/** Refusals of requests that were sent once the first refusal had come back, `returnMs` after it was given. */
export const avoidable = (refused: number[], returnMs: number) =>
  refused.filter((at) => at > (refused[0] ?? 0) + returnMs).length
