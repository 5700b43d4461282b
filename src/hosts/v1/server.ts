import type { Hooks, PluginInput, ToolDefinition } from "@opencode-ai/plugin"
import { CONTROL_TOOL, control } from "../../routing/control"
import { reroutedNote } from "../../routing/explain"
import { attach, guard, Refusal } from "../runtime"
import { intercept, TAG } from "./fetch"
import { createHost, fromRef, type Message, type Stored, toRef } from "./host"
import { Messages } from "./messages"
import { type Step, Steps } from "./steps"

type Hook<Name extends keyof Hooks> = Extract<Hooks[Name], (...args: never[]) => unknown>

/** The entry that OpenCode V1 calls, once per project. */
export async function server({ client, directory }: PluginInput, options?: unknown): Promise<Hooks> {
  let plugins: string[] = []
  let agents: Record<string, { model?: string } | undefined> = {}
  const host = createHost(client, () => plugins)
  const { router, detach } = attach(directory, host, options)
  const { sessions } = router.machine
  const messages = new Messages(client, router)
  const steps = new Steps(client, router, messages)
  /** For each running session: its latest request under its tag, its latest user message, and its history. */
  const running = new Map<string, { tag?: string; step?: Step; message?: Message; history?: unknown }>()
  const note = (sessionID: string, fields: object): unknown =>
    running.set(sessionID, { ...running.get(sessionID), ...fields })
  const stopIntercepting = intercept((tag, call) => {
    const step = running.values().find((entry) => entry.tag === tag)?.step
    return step && steps.respond(step, call)
  })
  const on = <Name extends keyof Hooks>(name: Name, hook: (...args: Parameters<Hook<Name>>) => unknown) => ({
    [name]: guard(router, name, hook),
  })

  const ended = async (sessionID: string): Promise<void> => {
    const { message } = running.get(sessionID) ?? {}
    running.delete(sessionID)
    await router.ended(
      sessionID,
      Date.now(),
      messages.restore(sessionID, () => message),
    )
  }

  return {
    async dispose() {
      stopIntercepting()
      // The instance's sessions end with it.
      await guard(router, "dispose", () => router.release())()
      detach()
    },
    ...on("config", (config) => {
      plugins = (config.plugin ?? []).map((plugin) => (Array.isArray(plugin) ? plugin[0] : plugin))
      agents = config.agent ?? {}
    }),
    ...on("chat.message", async ({ sessionID }, output) => {
      const at = Date.now()
      const message = output.message as unknown as Message
      if (messages.complete(message) || steps.writers.has(sessionID)) return
      const { parentID } = sessions.get(sessionID) ?? (await host.describe(sessionID))
      const description = {
        parentID,
        agent: message.agent,
        model: toRef(message.model),
        inherits: !agents[message.agent]?.model,
      }
      const decision = await router.prompt(
        { sessionID, description, content: output.parts, clientFollows: false, at },
        async (ref) => {
          message.model = fromRef(ref)
        },
      )
      if (decision.type === "deny") throw new Refusal(decision.message)
      note(sessionID, { message })
    }),
    ...on("experimental.chat.messages.transform", (_, output) => {
      const history = output.messages as unknown as Stored[]
      const sessionID = history[0]?.info.sessionID
      if (!sessionID || !sessions.get(sessionID)?.turn) return
      if (sessions.get(sessionID)?.turn?.failed.size) dropCutReplies(history)
      note(sessionID, { history })
    }),
    // Waiting here is outside the provider's timeouts.
    ...on("chat.headers", async (input, output) => {
      if (input.agent === "title") return
      const owner = steps.writers.get(input.sessionID)
      const sessionID = owner ?? input.sessionID
      const kind = owner ? "summary" : input.agent === "compaction" ? "compaction" : "primary"
      const message = input.message as unknown as Message
      const model = toRef({
        providerID: input.model.providerID,
        modelID: input.model.id,
        variant: message.model.variant,
      })
      const { history } = running.get(sessionID) ?? {}
      const tag = crypto.randomUUID()
      const outcome = await router.request({
        sessionID,
        model,
        agent: input.agent,
        compaction: kind !== "primary",
        history,
      })
      if (!sessions.get(sessionID)?.turn) return
      const step: Step = { sessionID, message, outcome, kind }
      note(input.sessionID, { tag, step, message })
      output.headers[TAG] = tag
    }),
    ...on("tool.execute.before", ({ tool, sessionID }, { args }) => {
      if (tool === "task") router.launching(sessionID, { waits: !args?.background })
    }),
    ...on("tool.execute.after", ({ tool }, output) => {
      const text = tool === "task" && reroutedNote(sessions.get(output.metadata?.sessionId))
      if (text) output.output += `\n${text}`
    }),
    ...on("event", ({ event }) => {
      if (event.type === "session.idle") return ended(event.properties.sessionID)
      if (event.type === "session.deleted") {
        running.delete(event.properties.info.id)
        return router.deleted(event.properties.info.id)
      }
      if (event.type !== "message.updated") return
      const { sessionID, id, cost = 0, finish } = event.properties.info as Message
      if (finish) router.spent(steps.writers.get(sessionID) ?? sessionID, id, cost)
    }),
    tool: {
      [CONTROL_TOOL.name]: {
        description: CONTROL_TOOL.description,
        // V1 takes plain JSON Schema here too.
        args: CONTROL_TOOL.args as unknown as ToolDefinition["args"],
        execute: (args, { sessionID }) => control(router.project, sessionID, args.action),
      },
    },
  }
}

/** A history that ends in half a reply asks the next model to continue it, which many refuse to do. */
function dropCutReplies(history: Stored[]): void {
  const isCut = ({ info, parts }: Stored): boolean =>
    info.role === "assistant" && info.finish === "unknown" && !parts.some((part) => part.type === "tool")
  // A message with no parts is one of ours, and the host sends nothing for it.
  for (let last = history.length - 1; last >= 0; last--) {
    const message = history[last]
    if (message && isCut(message)) history.splice(last, 1)
    else if (message?.parts.length) return
  }
}
