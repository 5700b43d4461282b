import type { Clock } from "../../src/support/clock"
import { Instance } from "./instance"
import type { Prompt, Server, ServerSettings } from "./server"

type Loaded = { instance: Instance; ready: boolean; requests: number }

/** A simulated server, which loads a model at its first request and makes room by evicting one that is idle. */
export class LocalServer implements Server {
  /** The one used longest ago first. */
  readonly #loaded = new Map<string, Loaded>()
  #waiting: { model: string; start(loaded: Loaded): void }[] = []
  #loads = 0

  constructor(
    readonly clock: Clock,
    readonly settings: ServerSettings,
    readonly models: string[],
  ) {}

  loads = () => this.#loads

  async answer(prompt: Prompt) {
    const loaded = await this.#load(prompt.model)
    const { cached, finished } = await loaded.instance.answer(prompt)
    return { cached, finished: finished.then(() => this.#release(loaded)) }
  }

  async get({ pathname, searchParams }: URL) {
    const { kind, slots, holds } = this.settings
    const model = searchParams.get("model")
    if (kind === "llama-swap" && model) this.#release(await this.#load(model))
    const stateOf = (id: string, ready: string, loading: string) => (this.#loaded.get(id)?.ready ? ready : loading)
    const ids = [...this.#loaded.keys()]
    const status = (id: string) => ({ value: stateOf(id, "loaded", "unloaded"), args: ["--parallel", `${slots}`] })
    const pages: Record<string, object> = {
      "llama.cpp /props": { total_slots: slots },
      "router /props": { role: "router", max_instances: holds },
      "router /models": { data: this.models.map((id) => ({ id, status: status(id) })) },
      "llama-swap /running": { running: ids.map((id) => ({ model: id, state: stateOf(id, "ready", "starting") })) },
      "llama-swap /props": { total_slots: slots },
      "Ollama /api/ps": { models: ids.map((id) => ({ model: `${id}:latest`, context_length: 32_768 })) },
      "vLLM /v1/models": { data: this.models.map((id) => ({ id, owned_by: "vllm" })) },
    }
    const page = pages[`${kind} ${pathname}`]
    return Response.json(page ?? {}, { status: page ? 200 : 404 })
  }

  #load(model: string): Promise<Loaded> {
    return new Promise((start) => {
      this.#waiting.push({ model, start })
      this.#serve()
    })
  }

  #release(loaded: Loaded): void {
    loaded.requests--
    this.#serve()
  }

  /** llama-swap serves in order of arrival. The others let a loaded model's requests pass one that waits for a load. */
  #serve(): void {
    let blocked = false
    this.#waiting = this.#waiting.filter(({ model, start }) => {
      const loaded = this.#loaded.get(model)
      if (!loaded?.ready || (blocked && this.settings.kind === "llama-swap")) {
        blocked = true
        return true
      }
      loaded.requests++
      this.#loaded.delete(model)
      this.#loaded.set(model, loaded)
      start(loaded)
      return false
    })
    const next = this.#waiting.find(({ model }) => !this.#loaded.has(model))
    if (next && this.#makeRoom()) this.#begin(next.model)
  }

  #makeRoom(): boolean {
    if (this.#loaded.size < this.settings.holds) return true
    const idle = [...this.#loaded].find(([, { ready, requests }]) => ready && requests === 0)
    return idle !== undefined && this.#loaded.delete(idle[0])
  }

  #begin(model: string): void {
    const loaded = { instance: new Instance(this.clock, this.settings), ready: false, requests: 0 }
    this.#loaded.set(model, loaded)
    this.#loads++
    this.clock.after(this.settings.loadMs, () => {
      loaded.ready = true
      this.#serve()
    })
  }
}
