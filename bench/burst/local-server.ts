import type { Clock } from "../../src/support/clock"

/** Fitted to a real llama.cpp with no gate and with a lifetime cap: see the calibration section. */
const PROMPT_MS_PER_TOKEN = 1000 / 5900
const OUTPUT_MS_PER_TOKEN = 1000 / 260
const OUTPUT_TOKENS = 21

export type ServerSettings = {
  slots: number
  /** A cache that loses its slot is kept in RAM. */
  ramCache: boolean
  /** Without it, the usage always says that no token was cached. */
  reportsCached: boolean
}

/** A prefix that all conversations share, then the conversation's own tokens. */
export type Prompt = { conversation: string; shared: number; own: number }

type Slot = { busy: boolean; cache?: Prompt }
type Job = { leftMs: number; done: () => void }

const overlap = (cache: Prompt | undefined, prompt: Prompt) =>
  cache ? prompt.shared + (cache.conversation === prompt.conversation ? cache.own : 0) : 0

/** A simulated llama.cpp: slots with a prompt cache each, which share one processor. */
export class LocalServer {
  /** Prompt tokens that were not cached. */
  processed = 0
  readonly #slots: Slot[]
  readonly #deferred: ((slot: Slot) => void)[] = []
  readonly #ram = new Map<string, Prompt>()
  readonly #jobs = new Set<Job>()
  #sharedAt = 0
  #cancel?: () => void

  constructor(
    readonly clock: Clock,
    readonly settings: ServerSettings,
  ) {
    this.#slots = Array.from({ length: settings.slots }, () => ({ busy: false }))
  }

  /** Resolves at the first content. `finished` resolves at the last. */
  async answer(prompt: Prompt) {
    const slot = this.#pick(prompt) ?? (await new Promise<Slot>((resolve) => this.#deferred.push(resolve)))
    const input = prompt.shared + prompt.own
    const cached = Math.max(overlap(slot.cache, prompt), overlap(this.#ram.get(prompt.conversation), prompt))
    slot.cache = prompt
    if (this.settings.ramCache) this.#ram.set(prompt.conversation, prompt)
    this.processed += input - cached
    await this.#compute((input - cached) * PROMPT_MS_PER_TOKEN)
    const finished = this.#compute(OUTPUT_TOKENS * OUTPUT_MS_PER_TOKEN).then(() => this.#release(slot))
    return { usage: { input, output: OUTPUT_TOKENS, cached: this.settings.reportsCached ? cached : 0 }, finished }
  }

  /** As llama.cpp does: the first idle slot with the longest common prefix, whoever used it last. */
  #pick(prompt: Prompt): Slot | undefined {
    const idle = this.#slots.filter((slot) => !slot.busy)
    const [slot] = idle.sort((a, b) => overlap(b.cache, prompt) - overlap(a.cache, prompt))
    if (slot) slot.busy = true
    return slot
  }

  #release(slot: Slot): void {
    const next = this.#deferred.shift()
    slot.busy = next !== undefined
    next?.(slot)
  }

  #compute(leftMs: number): Promise<void> {
    return new Promise((done) => this.#share({ leftMs, done }))
  }

  /** Divides the time that has passed equally among the running jobs, and wakes when the next will be done. */
  #share(added?: Job): void {
    const now = this.clock.uptime()
    const each = (now - this.#sharedAt) / this.#jobs.size
    this.#sharedAt = now
    for (const job of this.#jobs) {
      job.leftMs -= each
      if (job.leftMs > 0.01) continue
      this.#jobs.delete(job)
      job.done()
    }
    if (added) this.#jobs.add(added)
    this.#cancel?.()
    if (this.#jobs.size === 0) return
    const least = Math.min(...[...this.#jobs].map((job) => job.leftMs))
    this.#cancel = this.clock.after(least * this.#jobs.size, () => this.#share())
  }
}
