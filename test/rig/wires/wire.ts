import type { Json } from "../json"
import type { Call } from "../tools"

export type Entry = { role: "user" | "assistant" | "system" | "call" | "result"; text: string }

export type Conversation = { system: string; tools: string[]; entries: Entry[] }

export type Output = {
  id: string
  model: string
  reasoning?: string
  chunks: string[]
  calls: (Call & { id: string })[]
  usage: { input: number; output: number; cached: number }
}

export type Wire = {
  api: "completions" | "messages" | "responses" | "gemini"
  /** The package that makes a host speak this wire. */
  npm: string
  read(body: Json): Conversation
  /** The events of a reply, split at the point where a script may hold or break it. */
  write(output: Output): { content: object[]; finish: object[] }
  /** The keep-alive event; without one, an SSE comment or a WebSocket ping is sent. */
  ping?: object
  /** Fields without which a client would ignore an error event. */
  errorDefaults?: object
  /** What follows the last event of a complete SSE stream. */
  trailer?: string
}
