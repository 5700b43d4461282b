import type { Usage } from "../../wire/protocols"
import type { Loan } from "../slots"
import type { Servers } from "./servers"

const SAMPLES = 16
const FEW = 4
/** A loan pays only when the pause is a few rebuilds long: it also costs the borrower a cache, sooner or later. */
const WORTHWHILE = 3
/** Shorter pauses are mostly the host's own work between steps. */
export const QUICK_MS = 200
/** Pauses of one kind vary by about this much. */
const MARGIN = 1.25
/** A chat template may write the end of a prompt anew. */
const SLACK_TOKENS = 16
/** That a server keeps caches, before any loan has shown it. */
const EVEN_ODDS = 0.5
/** A first request that is this much quicker per token than the next was mostly cached. */
const MOSTLY_CACHED = 3

/** What one subagent's requests have shown of its prompt cache. */
export type Cache = {
  server: string
  requests: number
  msPerToken: number
  /** Tokens that the server had before the first request, and so keeps through a loan. */
  shared: number
  prompt: number
  /** When its last request ended, on the steady clock. */
  idleSince: number
}

export type Timing = { firstContentMs: number; usage: Usage; afterLoan: boolean }

const rebuildMs = (cache: Cache): number => cache.msPerToken * Math.max(1, cache.prompt - cache.shared)

const isShort = ({ prompt, shared }: Cache): boolean => prompt < 2 * shared

/** Judges how long an idle subagent keeps its slot. */
export class Lending {
  /** Per server: recent pauses between a subagent's requests, and the times that first requests took to start. */
  readonly #recent = new Map<string, { pauses: number[]; firsts: number[] }>()

  constructor(readonly servers: Servers) {}

  paused(cache: Cache, now: number): void {
    this.#note(cache.server, "pauses", now - cache.idleSince)
  }

  answered(server: string, before: Cache | undefined, timing: Timing, now: number): Cache {
    const { firstContentMs, usage } = timing
    // Without reported usage a prompt counts as one token, which leaves the times to speak.
    const prompt = usage.prompt || before?.prompt || 1
    // Some servers always report 0 cached tokens, which says nothing.
    const cached = usage.cached ?? 0
    if (before?.server !== server) {
      this.#note(server, "firsts", firstContentMs)
      const msPerToken = firstContentMs / Math.max(1, prompt - cached)
      return { server, requests: 1, msPerToken, shared: cached, prompt, idleSince: now }
    }

    const after = { ...before, requests: before.requests + 1, prompt, idleSince: now }
    // Whatever the server reports, it had at least the new part of the prompt to process.
    const fresh = prompt - (cached || before.prompt)
    const rate = fresh > 0 ? firstContentMs / fresh : Infinity
    if (timing.afterLoan) {
      const warm = this.#stayedWarm(before, cached, firstContentMs)
      if (!warm) after.shared ||= cached
      this.servers.cameBack(server, warm, isShort({ ...before, shared: after.shared }))
    } else if (!cached && before.requests === 1 && rate < Infinity && rate > MOSTLY_CACHED * before.msPerToken)
      return { ...after, msPerToken: rate, shared: before.prompt - rebuildMs(before) / rate }
    // The quickest rate is the one least disturbed by other requests and by loading the model.
    return { ...after, msPerToken: Math.min(before.msPerToken, rate) }
  }

  loan(cache: Cache): Loan {
    const { pauses = [] } = this.#recent.get(cache.server) ?? {}
    const kept = this.servers.keepsCaches(cache.server, isShort(cache))
    const oddsOfLoss = 1 - (kept ?? EVEN_ODDS)
    const cost = rebuildMs(cache) * oddsOfLoss
    // Lending just before the usual tool ends loses every cache and gains nothing, so such pauses are sat out.
    const usual = Math.max(0, ...pauses.filter((pause) => pause < WORTHWHILE * cost))
    // Where every pause has been worth a loan, waiting to see about this one would only idle the slot.
    const alwaysLong = pauses.length >= FEW && Math.min(...pauses) >= Math.max(WORTHWHILE * cost, QUICK_MS)
    const untested = this.servers.isUntested(cache.server)
    const lendMs = alwaysLong ? 0 : Math.max(cost, usual * MARGIN, QUICK_MS * (untested ? 1 : oddsOfLoss))
    // Only a loan shows whether loans are free, and a cache is never cheaper to lose than after the first request.
    return { lendMs, trial: untested && cache.requests === 1 }
  }

  #stayedWarm(before: Cache, cached: number, firstContentMs: number): boolean {
    const own = before.shared ? before.prompt - before.shared : 0
    if (cached) return before.prompt - cached < Math.max(SLACK_TOKENS, own / 5)
    // This subagent's first request may have paid for the shared prefix, or for loading the model.
    const firsts = before.requests === 1 ? (this.#recent.get(before.server)?.firsts ?? []) : []
    const quickest = Math.min(...firsts)
    return firstContentMs < (rebuildMs(before) > MOSTLY_CACHED * quickest ? quickest : rebuildMs(before)) / 2
  }

  #note(server: string, list: "pauses" | "firsts", ms: number): void {
    const recent = this.#recent.get(server) ?? { pauses: [], firsts: [] }
    this.#recent.set(server, { ...recent, [list]: [...recent[list], ms].slice(-SAMPLES) })
  }
}
