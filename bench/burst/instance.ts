import type { Clock } from "../../src/support/clock"
import type { Prompt, ServerSettings } from "./server"

/** Fitted to a real llama.cpp with no gate and with a lifetime cap: see the calibration section. */
export const PROMPT_MS_PER_TOKEN = 1000 / 5900
const OUTPUT_MS_PER_TOKEN = 1000 / 260
export const OUTPUT_TOKENS = 21
export const REPLY_MS = OUTPUT_TOKENS * OUTPUT_MS_PER_TOKEN

type Slot = { busy: boolean; cache?: Prompt }
type Job = { leftMs: number; done: () => void }

const sizeOf = (prompt: Prompt | undefined) => (prompt ? prompt.shared + prompt.own : 0)
const overlap = (cache: Prompt | undefined, prompt: Prompt) =>
  cache ? prompt.shared + (cache.conversation === prompt.conversation ? cache.own : 0) : 0

/** One loaded model of a simulated llama.cpp: slots with a prompt cache each, which share one processor. */
export class Instance {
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
    const inSlot = overlap(slot.cache, prompt)
    // llama.cpp turns to its RAM cache only when the slot would lose over half of its content.
    const restores = !slot.cache || inSlot < sizeOf(slot.cache) / 2
    const cached = Math.max(inSlot, restores ? overlap(this.#ram.get(prompt.conversation), prompt) : 0)
    slot.cache = prompt
    if (this.settings.ramCache) this.#ram.set(prompt.conversation, prompt)
    await this.#compute((sizeOf(prompt) - cached) * PROMPT_MS_PER_TOKEN)
    return { cached, finished: this.#compute(REPLY_MS).then(() => this.#release(slot)) }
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
    const batches = this.settings.kind === "vLLM" || this.settings.kind === "gateway"
    return new Promise((done) => (batches ? this.clock.after(leftMs, done) : this.#share({ leftMs, done })))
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
