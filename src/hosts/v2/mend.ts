import type { SessionHooks } from "@opencode/plugin/promise/session"
import type { Engine } from "../../engine/engine"
import { callIDs, mayMend, mendBody } from "../../wire/mend"
import { vendorOf } from "../translate"

type History = Pick<SessionHooks["context"], "sessionID" | "model" | "messages">
type Part = History["messages"][number]["content"][number]

/**
 * The host sends one model's reasoning to another that speaks Chat Completions, and strict servers refuse it. It gives
 * a part `providerMetadata`, even an undefined one, only when the model that is asked wrote it.
 */
const isForeignReasoning = (part: Part): boolean => part.type === "reasoning" && !("providerMetadata" in part)

/** The messages are the host's own objects, so changed ones are copies. */
export function mendHistory(engine: Engine, { sessionID, model, messages }: History): void {
  const target = engine.model(model)
  if (!target || !engine.hasMoved(sessionID)) return
  const idFor = callIDs(vendorOf(target))
  /** By the stored id, those of the calls that still await their results. */
  const open = new Map<string, string[]>()
  const rename = (part: Part): Part => {
    if ((part.type !== "tool-call" && part.type !== "tool-result") || part.providerExecuted) return part
    const id = part.type === "tool-call" ? idFor(part.id) : (open.get(part.id)?.shift() ?? part.id)
    if (part.type === "tool-call") open.set(part.id, [...(open.get(part.id) ?? []), id])
    return { ...part, id }
  }
  const mended = messages.flatMap((message) => {
    if (message.role !== "assistant" && message.role !== "tool") return message
    if (message.role === "assistant") open.clear()
    const content = message.content.filter((part) => !isForeignReasoning(part)).map(rename)
    return content.length > 0 ? Object.assign(Object.create(Object.getPrototypeOf(message)), message, { content }) : []
  })
  messages.splice(0, messages.length, ...mended)
}

export async function mendRequest(engine: Engine, e: SessionHooks["http.request"]): Promise<void> {
  const { request } = e
  const target = { providerID: e.model.providerID, url: request.url, headers: request.headers }
  if (!engine.hasMoved(e.sessionID) || !mayMend(target)) return
  const sent = await request.clone().text()
  const body = mendBody(target, sent)
  if (body === sent) return
  const headers = new Headers(request.headers)
  headers.delete("content-length")
  e.request = new Request(request, { body, headers })
}
