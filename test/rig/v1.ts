import { attachment } from "./attachment"
import {
  type Connection,
  type Driver,
  formatModel,
  infoOf,
  type Message,
  parseModel,
  type Selection,
  type Session,
} from "./driver"
import { type Json, textOf } from "./json"
import { until } from "./wait"

const located = (path: string, directory: string) =>
  `${path}${path.includes("?") ? "&" : "?"}directory=${encodeURIComponent(directory)}`

function errorOf(error?: Json): string | undefined {
  return error?.name === "MessageAbortedError" ? "interrupted" : (error?.data?.message ?? error?.name)
}

function messageOf({ info, parts }: Json): Message {
  const texts = parts.filter((part: Json) => part.type === "text")
  const typed = texts.filter((part: Json) => !part.synthetic)
  const synthetic = info.role === "user" && !typed.length
  const tools = parts
    .filter((part: Json) => part.type === "tool")
    .map(({ tool, state }: Json) => ({ name: tool, status: state.status, output: state.output ?? state.error ?? "" }))
  return {
    id: info.id,
    role: info.summary === true ? "compaction" : synthetic ? "synthetic" : info.role,
    text: textOf(synthetic ? texts : typed),
    ...formatModel(info.model ?? info),
    agent: info.agent,
    error: errorOf(info.error),
    tools,
  }
}

export function v1({ api, events }: Connection): Driver {
  const handles = new Map<string, Session>()

  function handle({ id, title, directory, agent, model }: Json, initial?: Selection): Session {
    const known = handles.get(id)
    if (known) return { ...known, title }
    const call = (method: string, path: string, body?: unknown) => api(method, located(path, directory), body)
    const path = `/session/${id}`
    const selected: Selection = initial ?? { agent, ...formatModel(model) }
    const running = new Set<Promise<unknown>>()
    const turn = { since: 0, refusal: undefined as string | undefined }
    const seen = (type: string) => events.slice(turn.since).filter((e) => e.type === type && e.data?.sessionID === id)

    /** V1 keeps no selection of its own: the UI names a model with every request. */
    async function selectedModel() {
      const name = selected.agent ?? "build"
      selected.model ??=
        formatModel((await call("GET", "/agent")).find((agent: Json) => agent.name === name)?.model).model ??
        (await call("GET", "/config")).model
      const { providerID, id: modelID, variant } = parseModel(selected.model ?? "", selected.variant)
      return { model: { providerID, modelID }, variant, agent: selected.agent }
    }

    /** These calls return only at the end of the turn, which `idle` cannot tell from the status alone. */
    function begin(action: string, body: object) {
      Object.assign(turn, { since: events.length, refusal: undefined })
      const request: Promise<unknown> = call("POST", `${path}/${action}`, body)
        .catch((error) => Object.assign(turn, { refusal: error.message }))
        .finally(() => running.delete(request))
      running.add(request)
      return request
    }

    const submit = async (...[text, { files = [], ...picked } = {}]: Parameters<Session["send"]>) => {
      Object.assign(selected, picked.model && { variant: undefined }, JSON.parse(JSON.stringify(picked)))
      const attached = files.map((file) => attachment(directory, file))
      const parts = attached.map(({ url, name, mime }) => ({ type: "file", url, filename: name, mime }))
      return { request: begin("message", { ...(await selectedModel()), parts: [{ type: "text", text }, ...parts] }) }
    }

    const session: Session = {
      id,
      title,
      async send(text, options) {
        const { request } = await submit(text, options)
        const stored = () => seen("message.part.updated").some(({ data }) => data.part.text === text)
        const started = () => stored() && (running.size > 1 || seen("session.status").length > 0)
        await until(() => !running.has(request) || started(), "the host accepts the prompt")
      },
      prompt: (text, options) => submit(text, options).then(session.idle),
      async idle() {
        await Promise.all(running)
        await until(async () => !(await call("GET", "/session/status"))[id], "the session is idle", Infinity)
        const [last] = (await call("GET", `${path}/message?limit=1`)).map(messageOf)
        const answered = last?.role === "assistant" || last?.role === "compaction"
        const text = answered ? last.text : ""
        // A turn that fails before its first step leaves no message, only an event.
        const error = (answered ? last.error : errorOf(seen("session.error")[0]?.data.error)) ?? turn.refusal
        return error ? { text, error } : { text }
      },
      async messages() {
        const [all, { revert }] = await Promise.all([call("GET", `${path}/message`), call("GET", path)])
        const undone = all.findIndex((message: Json) => message.info.id === revert?.messageID)
        return (undone < 0 ? all : all.slice(0, undone)).map(messageOf)
      },
      async children() {
        const children: Json[] = await call("GET", `${path}/children`)
        return children.sort((a, b) => a.time.created - b.time.created).map((child) => handle(child))
      },
      info: () => call("GET", path).then(infoOf),
      interrupt: async () => void (await call("POST", `${path}/abort`)),
      remove: async () => void (await call("DELETE", path)),
      compact: async () => begin("summarize", (await selectedModel()).model).then(session.idle),
      async command(command, args = "") {
        const { model, ...rest } = await selectedModel()
        await begin("command", { command, arguments: args, model: `${model.providerID}/${model.modelID}`, ...rest })
        return session.idle()
      },
      async undo() {
        const last = (await session.messages()).findLast(({ role }) => role === "user" || role === "synthetic")
        await call("POST", `${path}/revert`, { messageID: last?.id })
      },
    }
    handles.set(id, session)
    return session
  }

  const load = async (directory: string) => void (await api("GET", located("/agent", directory)))

  return {
    eventPath: "/global/event",
    event: ({ payload, directory }) => ({ type: payload.type, data: payload.properties, directory }),
    runArgs: [],
    load,
    async reload(directory) {
      const since = events.length
      await api("POST", located("/instance/dispose", directory))
      const disposed = () => events.slice(since).some((event) => event.type === "server.instance.disposed")
      await until(disposed, "the instance is disposed")
      await load(directory)
    },
    create: async (directory, { title, ...selection }) =>
      handle(await api("POST", located("/session", directory), { title }), selection),
    open: async (id) => handle(await api("GET", `/session/${id}`)),
  }
}
