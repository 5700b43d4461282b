import * as v from "valibot"
import { type Model, urlOf } from "../../core/catalog"

const PATIENCE_MS = 450

export type Fetch = (url: string, init: RequestInit) => Promise<Response>

/** What a server says of one model. */
export type Report = {
  kind: keyof typeof KINDS
  /** The server's own name for the model. It is given where each model has its own slots, and may evict another. */
  id?: string
  slots?: number
  /** It batches any number of requests. */
  batches?: boolean
  /** In tokens, where the server cuts a longer prompt without an error. */
  context?: number
  /** How many models the server holds at once, where it tells. */
  holds?: number
}

/** `loaded` names the models in memory. */
export type Heard = Report & { loaded?: string[] }

type Question = {
  name: string
  /** What the server said last time. With a `kind`, only that kind's questions are asked. */
  before?: Partial<Report>
  /** No request for another model is under way. */
  quiet(): boolean
  get<Schema extends v.GenericSchema>(path: string, schema: Schema): Promise<v.InferOutput<Schema> | undefined>
  status(path: string): Promise<number | undefined>
}
type Answer = Promise<Omit<Heard, "kind"> | undefined>

const count = v.pipe(v.number(), v.integer(), v.minValue(1))
const maybe = <Schema extends v.GenericSchema>(schema: Schema) => v.fallback(v.optional(schema), undefined)
const names = maybe(v.array(v.string()))
const PROPS = v.object({ total_slots: maybe(count), role: maybe(v.string()), max_instances: maybe(count) })
const LISTED = v.object({
  id: v.string(),
  owned_by: maybe(v.string()),
  aliases: names,
  status: maybe(v.object({ value: v.string(), args: names })),
  meta: maybe(v.object({ llamaswap: v.object({ aliases: names }) })),
})

async function llamaSwap(question: Question): Answer {
  const process = v.object({ model: v.string(), state: maybe(v.string()), cmd: maybe(v.string()) })
  const running = (await question.get("/running", v.object({ running: v.array(process) })))?.running
  if (!running) return undefined
  const id = find(await listed(question, "/v1/models"), question.name)?.id ?? question.name
  const ready = running.filter(({ state = "ready" }) => state === "ready")
  const own = ready.find(({ model }) => model === id)
  // llama-swap refuses more than ten requests for a model.
  const stated = /vllm|sglang/i.test(own?.cmd ?? "") ? 10 : parallelIn(own?.cmd)
  // It loads whichever model `/props` names, so it is asked only while nothing is about to evict that model.
  const asked = async () => (own && question.quiet() ? ((await slotsOf(question, id)) ?? 2) : undefined)
  return { id, slots: stated ?? question.before?.slots ?? (await asked()), loaded: ready.map(({ model }) => model) }
}

async function ollama({ get, name, before }: Question): Answer {
  const process = v.object({ name: maybe(v.string()), model: maybe(v.string()), context_length: maybe(count) })
  const models = (await get("/api/ps", v.object({ models: v.array(process) })))?.models
  if (!models) return undefined
  const idOf = (text = ""): string => text.toLowerCase().replace(/:latest$/, "")
  const loaded = models.map((entry) => idOf(entry.model ?? entry.name))
  const context = models[loaded.indexOf(idOf(name))]?.context_length ?? before?.context
  return { id: idOf(name), slots: 1, context, loaded }
}

async function lmStudio({ get, name }: Question): Answer {
  const instance = v.object({ id: maybe(v.string()), config: v.object({ parallel: maybe(count) }) })
  const entry = v.object({ key: maybe(v.string()), loaded_instances: v.array(instance) })
  const models = (await get("/api/v1/models", v.object({ models: v.array(entry) })))?.models
  const loaded = models?.flatMap(({ key, loaded_instances: all }) => all.filter(({ id }) => [key, id].includes(name)))
  return loaded && { slots: loaded[0]?.config.parallel }
}

async function vllm(question: Question): Answer {
  const models = await listed(question, "/v1/models")
  return models.some(({ owned_by = "" }) => /^(vllm|sglang)$/.test(owned_by)) ? { batches: true } : undefined
}

async function llamaCpp(question: Question): Answer {
  // Until it is known not to be llama-swap, `/props` might load a model.
  if (question.before?.kind !== "llama.cpp" && (await question.status("/running")) !== 404) return undefined
  const props = await question.get("/props", PROPS)
  if (props?.role !== "router") return props?.total_slots ? { slots: props.total_slots } : undefined
  const models = await listed(question, "/models")
  const own = find(models, question.name)
  const loaded = models.filter(({ status }) => status?.value === "loaded").map(({ id }) => id)
  const id = own?.id ?? question.name
  const asked = async () => (loaded.includes(id) ? slotsOf(question, id) : question.before?.slots)
  const slots = parallelIn(own?.status?.args?.join(" ")) ?? (await asked())
  return { id, slots, loaded, holds: props.max_instances ?? Number.MAX_SAFE_INTEGER }
}

/** The first that recognises a server speaks for it. None may load a model. */
const KINDS = { "llama-swap": llamaSwap, "LM Studio": lmStudio, "llama.cpp": llamaCpp, Ollama: ollama, vLLM: vllm }

/** Gives `"unknown"` for a server that answers in no way that we know, and nothing for one that is down or starting. */
export async function askServer(
  model: Model,
  fetch: Fetch,
  known: Pick<Question, "before" | "quiet">,
): Promise<Heard | "unknown" | undefined> {
  const base = urlOf(model)
  if (!base) return "unknown"
  const root = base.origin + base.pathname.replace(/(\/api)?(\/v\d+)?\/*$/, "")
  const headers: Record<string, string> = model.apiKey ? { authorization: `Bearer ${model.apiKey}` } : {}
  const init = { signal: AbortSignal.timeout(PATIENCE_MS), headers, redirect: "error" } as const
  const replies = new Map<string, Promise<{ status?: number; body?: unknown }>>()
  const read = async (response: Response) => ({ status: response.status, body: await response.json().catch(() => {}) })
  const request = (path: string) => {
    const reply =
      replies.get(path) ?? fetch(root + path, init).then(read, () => ({ status: undefined, body: undefined }))
    replies.set(path, reply)
    return reply
  }
  const question: Question = {
    ...known,
    name: model.apiID,
    get: async (path, schema) => v.parse(maybe(schema), (await request(path)).body),
    status: async (path) => (await request(path)).status,
  }

  const kinds = known.before?.kind ? [known.before.kind] : (Object.keys(KINDS) as Report["kind"][])
  const answers = kinds.map((kind) => ({ kind, answer: KINDS[kind](question) }))
  for (const { kind, answer } of answers) {
    const report = await answer
    if (report) return { kind, ...report }
  }
  const statuses = (await Promise.all(replies.values())).map(({ status = 503 }) => status)
  return statuses.includes(503) ? undefined : "unknown"
}

const listed = async ({ get }: Question, path: string) =>
  (await get(path, v.object({ data: v.array(LISTED) })))?.data ?? []

/** An alias may be listed as a model too, so its owner comes first. */
const find = (models: v.InferOutput<typeof LISTED>[], name: string) =>
  models.find(({ aliases, meta }) => (aliases ?? meta?.llamaswap.aliases)?.includes(name)) ??
  models.find(({ id }) => id === name)

const parallelIn = (command = ""): number | undefined =>
  Number(/(?:^|\s)(?:-np|--parallel)[\s=]+(\d+)/.exec(command)?.[1]) || undefined

const slotsOf = async ({ get }: Question, model: string): Promise<number | undefined> =>
  (await get(`/props?${new URLSearchParams({ model, autoload: "false" })}`, PROPS))?.total_slots
