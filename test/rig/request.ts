import type { Json } from "./json"
import type { Conversation, Entry } from "./wires/wire"

export type ModelRequest = {
  model: string
  sessionID: string
  /** Set on a subagent's requests. */
  parentID?: string
  kind: "primary" | "title" | "compaction"
  /** The latest prompt that a user or a parent wrote, without anything that the host added. */
  prompt: string
  /** The number of messages with tool calls since that prompt. */
  step: number
  /** All text of the history, tool calls and results included. */
  text: string
  toolResults: string[]
  /** The names of the tools on offer. */
  tools: string[]
  system: string
  headers: Record<string, string>
  body: Json
  transport: "http" | "websocket"
  /** Both by `performance.now()`. */
  at: number
  endedAt?: number
  /** Settles when the reply has ended or the client has gone away. */
  closed: Promise<void>
}

const preamble = "You are a subagent spawned by another session.\n"
const reminder = /<system-(reminder|update)>[\s\S]*?<\/system-\1>/g
const titleSystem = /You are a title generator|You name conversations/
const titleWrapper = /^Here is the first message of the conversation:\s*<message>([\s\S]*)<\/message>[\s\S]*/
const compactionSystem = /You are a context summarization agent/
const compactionPrompt = /Return only the structured summary in the requested format|required summary template/

/** How the user-role text that a host writes by itself begins. */
const hostWritten = [
  "The previous response was interrupted.",
  "The server restarted while you were working.",
  "Your last response hit the output token limit",
  "The previous request exceeded the provider's size limit",
  "Continue if you have next steps",
  "Continue.",
  "What did we do so far?",
  "Generate a title for this conversation",
  "Summarize the task tool output above",
  "Called the Read tool with",
  "Attached file: ",
  "ERROR: Cannot read",
  "<subagent ",
  "<task id=",
]

/** V2's compaction folds the latest messages, a prompt still to be answered among them, into one transcript. */
function promptInCheckpoint(text: string) {
  const prompts = text.matchAll(/^\[User\]: ([\s\S]*?)(?=\n\[[A-Z]|\n<\/recent-context>)/gm)
  return [...prompts].at(-1)?.[1] ?? ""
}

function promptOf(entry: Entry) {
  if (entry.role !== "user" || compactionPrompt.test(entry.text)) return ""
  const written = entry.text.startsWith("<conversation-checkpoint>") ? promptInCheckpoint(entry.text) : entry.text
  const text = written.replace(preamble, "").replace(titleWrapper, "$1").replace(reminder, "").trim()
  const added = hostWritten.map((start) => `\n${text}`.indexOf(`\n${start}`)).filter((index) => index >= 0)
  return text.slice(0, Math.min(text.length, ...added)).trim()
}

function kindOf({ system, entries }: Conversation): ModelRequest["kind"] {
  if (titleSystem.test(system)) return "title"
  const last = entries.findLast((entry) => entry.role === "user")
  return compactionSystem.test(system) || compactionPrompt.test(last?.text ?? "") ? "compaction" : "primary"
}

/** What a script wants to know about a request, whichever wire and host it came from. */
export function describe(conversation: Conversation, headers: Record<string, string>) {
  const { entries, system, tools } = conversation
  const latest = entries.findLast(promptOf)
  const since = latest ? entries.slice(entries.lastIndexOf(latest)) : entries
  return {
    sessionID: headers["x-opencode-session-id"] ?? headers["x-session-id"] ?? headers["x-session-affinity"] ?? "",
    parentID: headers["x-parent-session-id"],
    kind: kindOf(conversation),
    prompt: latest ? promptOf(latest) : "",
    // Some wires list the calls of one message one by one.
    step: since.filter((entry, index) => entry.role === "call" && since[index - 1]?.role !== "call").length,
    text: entries.map((entry) => entry.text).join("\n"),
    toolResults: entries.filter((entry) => entry.role === "result").map((entry) => entry.text),
    tools,
    system,
  }
}
