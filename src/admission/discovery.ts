import * as v from "valibot"
import { type Model, serverOf, urlOf } from "../core/catalog"
import { isOllama } from "../core/locality"
import type { Clock } from "../support/clock"

const PATIENCE_MS = 450
const FRESH_MS = 10_000

/** `perModel` is Ollama's way: each loaded model has its own slots. */
export type Capacity = { limit: number; perModel?: boolean }

const UNKNOWN: Capacity = { limit: 2 }
const OLLAMA: Capacity = { limit: 1, perModel: true }

/** What each local server says that it can run at once, for `"cap": "auto"`. */
export class Discovery {
  readonly #answers = new Map<string, { capacity?: Capacity; asked: Promise<void>; at: number }>()

  constructor(readonly clock: Clock) {}

  capacity(model: Model): Capacity {
    return this.#answers.get(keyOf(model))?.capacity ?? (isOllama(model) ? OLLAMA : UNKNOWN)
  }

  /** Only the first question is waited for. Later ones, which notice a restart or a loaded model, run behind. */
  async learn(model: Model): Promise<void> {
    const known = this.#answers.get(keyOf(model))
    if (known && this.clock.uptime() - known.at < FRESH_MS) return known.asked
    const answer = known ?? { asked: Promise.resolve(), at: 0 }
    answer.at = this.clock.uptime()
    const asking = ask(model).then((capacity) => {
      Object.assign(answer, capacity && { capacity })
    })
    if (!known) this.#answers.set(keyOf(model), Object.assign(answer, { asked: asking }))
    return answer.asked
  }
}

const keyOf = (model: Model): string => `${serverOf(model)}/${model.apiID}`

async function ask(model: Model): Promise<Capacity | undefined> {
  const base = urlOf(model)
  if (!base) return undefined
  const root = base.origin + base.pathname.replace(/(\/api)?(\/v\d+)?\/*$/, "")
  const signal = AbortSignal.timeout(PATIENCE_MS)
  const headers: Record<string, string> = model.apiKey ? { authorization: `Bearer ${model.apiKey}` } : {}
  const get = async <Schema extends v.GenericSchema>(path: string, schema: Schema) => {
    const response = await fetch(root + path, { signal, headers, redirect: "error" }).catch(() => undefined)
    const body = v.safeParse(schema, await response?.json().catch(() => undefined))
    return { data: body.success ? body.output : undefined, status: response?.status }
  }

  const slots = v.pipe(v.number(), v.integer(), v.minValue(1))
  const instance = v.object({ id: v.optional(v.string()), config: v.object({ parallel: v.optional(slots) }) })
  const studioModel = v.object({ key: v.optional(v.string()), loaded_instances: v.array(instance) })
  const [swap, studio, ollama] = await Promise.all([
    get("/running", v.object({ running: v.array(v.object({ model: v.string(), state: v.optional(v.string()) })) })),
    get("/api/v1/models", v.object({ models: v.array(studioModel) })),
    get("/api/ps", v.object({ models: v.array(v.unknown()) })),
  ])

  const loaded = studio.data?.models.flatMap(({ key, loaded_instances }) =>
    loaded_instances.filter(({ id }) => key === model.apiID || id === model.apiID),
  )
  const parallel = loaded?.[0]?.config.parallel
  if (parallel) return { limit: Math.min(parallel, 32) }

  // llama-swap loads whichever model `/props` names, so it is asked only once that is known to be safe.
  const ready = swap.data?.running.some((entry) => entry.model === model.apiID && (entry.state ?? "ready") === "ready")
  if (ready ?? swap.status === 404) {
    const query = new URLSearchParams({ model: model.apiID, autoload: "false" })
    const props = await get(`/props?${query}`, v.object({ total_slots: slots }))
    if (props.data) return { limit: Math.min(props.data.total_slots, 32) }
  }
  return ollama.data && !swap.data ? OLLAMA : undefined
}
