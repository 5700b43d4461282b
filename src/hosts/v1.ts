import type { Config, Hooks, PluginInput, ToolDefinition } from "@opencode-ai/plugin"
import { COMMAND_EVENT } from "../broadcast"
import { Bridge } from "./bridge"
import { CHECK } from "./check"
import { attach, guard, TAG } from "./runtime"
import { CONTROL_TOOL, control } from "./tool"
import { toRef } from "./translate"
import { Broadcast } from "./v1/broadcast"
import { intercept } from "./v1/fetch"
import { createHost, type Message, type Stored } from "./v1/host"
import { createOutlet } from "./v1/outlet"
import { Pings } from "./v1/ping"
import { Turns } from "./v1/turns"

type Hook<Name extends keyof Hooks> = Extract<Hooks[Name], (...args: never[]) => unknown>

/** What V1 allows a provider for its headers, and between chunks. */
const HOST_TIMEOUT_MS = 300_000

/** The entry that OpenCode V1 calls, once per project. */
export async function server({ client, directory }: PluginInput, options?: unknown): Promise<Hooks> {
  let config: Config = {}
  const plugins = (): string[] => (config.plugin ?? []).map((plugin) => (Array.isArray(plugin) ? plugin[0] : plugin))
  const bridge = new Bridge()
  const { engine, detach } = attach(directory, createHost(client, createOutlet(client, bridge), plugins), options)
  const pings = new Pings(client)
  const windows = new Broadcast(client, directory, bridge.methods(engine, { ping: (model) => pings.ping(model) }))
  bridge.connect(engine, (name, data) => windows.emit(name, data))
  const turns = new Turns(client, engine)
  const stopIntercepting = intercept((tag, call) => pings.respond(tag, call) ?? turns.respond(tag, call))
  // Each switch of model takes one of an agent's steps.
  const limitsSteps = (agent: string): boolean =>
    Boolean(config.agent?.[agent]?.steps ?? config.agent?.[agent]?.maxSteps)
  const on = <Name extends keyof Hooks>(name: Name, hook: (...args: Parameters<Hook<Name>>) => unknown) => ({
    [name]: guard(engine, name, hook),
  })

  return {
    ...on("dispose", () => {
      stopIntercepting()
      bridge.dispose()
      detach()
      // The instance's sessions end with it.
      engine.release()
    }),
    ...on("config", (loaded) => {
      config = loaded
      const limit = engine.project.options.stall_ms ?? 0
      if (limit <= HOST_TIMEOUT_MS) return
      for (const provider of Object.values(config.provider ?? {}))
        provider.options = { headerTimeout: limit, chunkTimeout: limit, ...provider.options }
    }),
    ...on("chat.message", (_, output) => {
      const message = output.message as unknown as Message
      if (pings.owns(message.sessionID)) return undefined
      return turns.prompt(message, output.parts, !config.agent?.[message.agent]?.model)
    }),
    ...on("experimental.chat.messages.transform", (_, { messages }) => turns.history(messages as unknown as Stored[])),
    ...on("experimental.chat.system.transform", ({ sessionID }, { system }) => {
      if (pings.owns(sessionID)) system.splice(0, Infinity, CHECK.system)
    }),
    ...on("chat.headers", async ({ sessionID, agent, model: { providerID, id }, ...input }, { headers }) => {
      const message = input.message as unknown as Message
      const model = toRef({ providerID, id, variant: message.model.variant })
      const tag = pings.owns(sessionID)
        ? sessionID
        : await turns.request({ sessionID, agent, model, message, mayReturn: !limitsSteps(agent) })
      if (tag) headers[TAG] = tag
    }),
    ...on("tool.execute.before", ({ tool, sessionID }, { args }) => {
      if (tool === "task") engine.launching(sessionID, { waits: !args?.background })
    }),
    ...on("tool.execute.after", ({ tool }, output) => {
      const note = tool === "task" && engine.noteFor(output.metadata?.sessionId)
      if (note) output.output += `\n${note}`
    }),
    ...on("event", ({ event }) => {
      if (event.type === COMMAND_EVENT) return windows.serve(event.properties.command)
      if (event.type === "session.error") return turns.failed(event.properties.sessionID, event.properties.error)
      if (event.type === "session.deleted") turns.deleted(event.properties.info.id)
      if (event.type === "message.updated") turns.spent(event.properties.info as Message)
      return event.type === "session.idle" && turns.ended(event.properties.sessionID)
    }),
    tool: {
      [CONTROL_TOOL.name]: {
        description: CONTROL_TOOL.description,
        // V1 takes plain JSON Schema here too.
        args: CONTROL_TOOL.args as unknown as ToolDefinition["args"],
        execute: (args, { sessionID }) => control(engine, sessionID, args.action),
      },
    },
  }
}
