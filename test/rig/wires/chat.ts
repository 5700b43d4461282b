import { type Json, textOf } from "../json"
import type { Entry, Wire } from "./wire"

const isSystem = (message: Json) => message.role === "system" || message.role === "developer"

function entriesOf(message: Json): Entry[] {
  const text = textOf(message.content)
  if (message.role === "tool") return [{ role: "result", text }]
  const calls = (message.tool_calls ?? []).map((call: Json) => ({ role: "call", text: call.function.arguments }))
  return [{ role: message.role, text }, ...calls]
}

/** OpenAI Chat Completions. */
export const chat: Wire = {
  api: "completions",
  npm: "@ai-sdk/openai-compatible",
  trailer: "data: [DONE]\n\n",

  read: ({ messages, tools = [] }) => ({
    system: messages
      .filter(isSystem)
      .map((message: Json) => textOf(message.content))
      .join("\n"),
    tools: tools.map((tool: Json) => tool.function.name),
    entries: messages.filter((message: Json) => !isSystem(message)).flatMap(entriesOf),
  }),

  write({ id, model, reasoning, chunks, calls, usage }) {
    const chunk = (delta: object, finish_reason: string | null = null) => ({
      id: `chatcmpl-${id}`,
      object: "chat.completion.chunk",
      created: Math.floor(Date.now() / 1000),
      model,
      choices: [{ index: 0, delta, finish_reason }],
    })
    const content = [
      chunk({ role: "assistant" }),
      ...(reasoning ? [chunk({ reasoning_content: reasoning })] : []),
      ...chunks.map((content) => chunk({ content })),
      ...calls.map(({ id, name, input }, index) =>
        chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: JSON.stringify(input) } }] }),
      ),
    ]
    const tokens = {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached },
    }
    return { content, finish: [{ ...chunk({}, calls.length ? "tool_calls" : "stop"), usage: tokens }] }
  },
}
