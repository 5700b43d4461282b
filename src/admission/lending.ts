import type { Usage } from "../wire/protocols"
import type { Servers } from "./servers"
import type { Loan } from "./slots"

const SAMPLES = 16
const FEW = 4
/** A loan pays only when the pause is two rebuilds long: it also costs the borrower a cache, sooner or later. */
const WORTHWHILE = 2
/** Shorter pauses are the host's own work between steps, and not worth a trial. */
const TRIAL_PAUSE_MS = 200
/** The share of a rebuild for which a slot idles before a trial. */
const TRIAL_SHARE = 1 / 3
/** Pauses of one kind vary by about this much. */
const MARGIN = 1.25
/** That a server keeps caches, before any loan has shown it. */
const EVEN_ODDS = 0.5

/** What one subagent's requests have shown of its prompt cache. */
export type Cache = {
  server: string
  msPerToken: number
  /** Tokens that the server had before the first request, and so keeps through a loan. */
  shared: number
  prompt: number
  /** When its last request ended, on the steady clock. */
  idleSince: number
}

export type Timing = { firstContentMs: number; totalMs: number; usage: Usage; afterLoan: boolean }

const rebuildMs = (cache: Cache): number => cache.msPerToken * Math.max(1, cache.prompt - cache.shared)

/** Judges how long an idle subagent keeps its slot. */
export class Lending {
  /** Per server: recent pauses between a subagent's requests, and the lengths of requests. */
  readonly #recent = new Map<string, { pauses: number[]; requests: number[] }>()

  constructor(readonly servers: Servers) {}

  paused(cache: Cache, now: number): void {
    this.#note(cache.server, "pauses", now - cache.idleSince)
  }

  answered(server: string, before: Cache | undefined, timing: Timing, now: number): Cache {
    const { firstContentMs, usage } = timing
    // Without reported usage a prompt counts as one token, which leaves the times to speak.
    const prompt = usage.prompt || before?.prompt || 1
    const msPerToken = firstContentMs / Math.max(1, prompt - (usage.cached ?? 0))
    if (before?.server !== server) return { server, msPerToken, shared: usage.cached ?? 0, prompt, idleSince: now }

    if (timing.afterLoan) {
      // Some servers always report 0 cached tokens, which says nothing.
      const kept = usage.cached && (usage.cached - before.shared) / Math.max(1, before.prompt - before.shared)
      this.servers.cameBack(server, kept ? kept > 0.8 : firstContentMs < rebuildMs(before) / 2)
    } else this.#note(server, "requests", timing.totalMs)
    // Whatever the server reports, it had at least the new part of the prompt to process.
    const fresh = prompt - (usage.cached || before.prompt)
    // The quickest rate is the one least disturbed by other requests and by loading the model.
    const rate = Math.min(before.msPerToken, fresh > 0 ? firstContentMs / fresh : Infinity)
    return { ...before, msPerToken: rate, prompt, idleSince: now }
  }

  loan(cache: Cache): Loan {
    const { pauses = [], requests = [] } = this.#recent.get(cache.server) ?? {}
    const kept = this.servers.keepsCaches(cache.server)
    const cost = rebuildMs(cache) * (1 - (kept ?? EVEN_ODDS))
    // Lending just before the usual tool ends loses every cache and gains nothing, so such pauses are sat out.
    const usual = Math.max(0, ...pauses.filter((pause) => pause < WORTHWHILE * cost))
    // Where every pause has been worth a loan, waiting to see about this one would only idle the slot.
    const alwaysLong = pauses.length >= FEW && Math.min(...pauses) >= WORTHWHILE * cost
    const lendMs = alwaysLong ? 0 : Math.max(cost, usual * MARGIN)
    if (kept !== undefined) return { lendMs, trial: false }
    // Only a loan shows whether loans are free. Unless pauses are usually short, that is worth learning early.
    const early = Math.min(rebuildMs(cache) * TRIAL_SHARE, median(requests))
    return { lendMs: Math.max(TRIAL_PAUSE_MS, median(pauses) < TRIAL_PAUSE_MS ? lendMs : early), trial: true }
  }

  #note(server: string, list: "pauses" | "requests", ms: number): void {
    const recent = this.#recent.get(server) ?? { pauses: [], requests: [] }
    this.#recent.set(server, { ...recent, [list]: [...recent[list], ms].slice(-SAMPLES) })
  }
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[(values.length - 1) >> 1] ?? Infinity
