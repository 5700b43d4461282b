import { attachment } from "./attachment"
import {
  type Connection,
  type Driver,
  formatModel,
  infoOf,
  type Message,
  type Outcome,
  parseModel,
  type Session,
} from "./driver"
import { type Json, textOf } from "./json"
import { BOOT_POLL_MS, until } from "./wait"

export const located = (path: string, directory: string) =>
  `${path}?location[directory]=${encodeURIComponent(directory)}`

const partsOf = (message: Json, type: string): Json[] => (message?.content ?? []).filter((p: Json) => p.type === type)

function messageOf(message: Json): Message[] {
  if (!["user", "assistant", "synthetic", "compaction"].includes(message.type)) return []
  const tools = partsOf(message, "tool").map(({ name, state }) => ({
    name,
    status: state.status,
    output: state.error?.message ?? textOf(state.content),
  }))
  const text = message.text ?? message.summary ?? textOf(partsOf(message, "text"))
  const { id, type: role, agent, error } = message
  return [{ id, role, text, ...formatModel(message.model), agent, error: error?.message, tools }]
}

function outcomeOf(newestFirst: Json[]): Outcome {
  const end = newestFirst.findIndex((message) => message.type === "idle")
  const idle = newestFirst[end]
  const last = newestFirst.slice(end + 1).find(({ type }) => ["assistant", "user", "compaction", "idle"].includes(type))
  const text = last?.summary ?? textOf(partsOf(last, "text"))
  if (idle?.outcome === "interrupted") return { text, error: "interrupted" }
  const error = idle?.error ?? last?.error
  return error ? { text, error: error.message } : { text }
}

export function v2({ api }: Connection): Driver {
  async function list(path: string, query: string) {
    const all: Json[] = []
    for (let next = "order=asc"; ; ) {
      const { data, cursor } = await api("GET", `${path}?limit=200&${query}&${next}`)
      all.push(...data)
      if (data.length < 200 || !cursor?.next) return all
      next = `cursor=${encodeURIComponent(cursor.next)}`
    }
  }

  function handle({ id, title, location }: Json): Session {
    const path = `/api/session/${id}`
    const get = async () => (await api("GET", path)).data
    const session: Session = {
      id,
      title,
      async send(text, { model, variant, agent, files = [] } = {}) {
        if (agent) await api("POST", `${path}/agent`, { agent })
        if (model || variant) {
          const current = async () =>
            (await get()).model ?? (await api("GET", located("/api/model/default", location.directory))).data
          const ref = parseModel(model ?? formatModel(await current()).model ?? "", variant)
          await api("POST", `${path}/model`, { model: ref })
        }
        const attached = files.map((file) => attachment(location.directory, file))
        await api("POST", `${path}/prompt`, { text, files: attached.map(({ url, name }) => ({ uri: url, name })) })
      },
      prompt: (text, options) => session.send(text, options).then(session.idle),
      async idle() {
        await api("POST", `/api/experimental/session/${id}/wait`)
        return outcomeOf((await api("GET", `${path}/message?order=desc&limit=30`)).data)
      },
      async messages() {
        const [all, { revert }] = await Promise.all([list(`${path}/message`, ""), get()])
        const undone = all.findIndex((message) => message.id === revert?.messageID)
        return (undone < 0 ? all : all.slice(0, undone)).flatMap(messageOf)
      },
      async children() {
        const children = await list("/api/session", `parentID=${id}`)
        return children.sort((a, b) => a.time.created - b.time.created).map(handle)
      },
      info: () => get().then(infoOf),
      interrupt: async () => void (await api("POST", `${path}/interrupt`)),
      remove: async () => void (await api("DELETE", path)),
      compact: () => api("POST", `${path}/compact`, {}).then(session.idle),
      command: (name, text = "") => api("POST", `${path}/command`, { name, text }).then(session.idle),
      async undo() {
        const last = (await session.messages()).findLast((message) => message.role === "user")
        await api("POST", `${path}/revert/stage`, { messageID: last?.id })
      },
    }
    return session
  }

  async function load(directory: string) {
    // The list is empty until every plugin has been set up.
    const active = async () => (await api("GET", located("/api/plugin", directory))).data.length
    await until(active, "the plugins are active", 120_000, BOOT_POLL_MS)
  }

  return {
    eventPath: "/api/event",
    event: ({ type, data, location }) => ({ type, data, directory: location?.directory }),
    runArgs: ["--standalone"],
    load,
    async reload(directory) {
      await api("POST", located("/api/location/reload", directory))
      await load(directory)
    },
    async create(directory, { model, variant, agent, title }) {
      const body = { location: { directory }, title, agent, model: model && parseModel(model, variant) }
      return handle((await api("POST", "/api/session", body)).data)
    },
    open: async (id) => handle((await api("GET", `/api/session/${id}`)).data),
  }
}
