import { type Json, textOf } from "../json"
import type { Entry, Output, Wire } from "./wire"

function entriesOf({ role, content }: Json): Entry[] {
  if (typeof content === "string") return [{ role, text: content }]
  return content.flatMap((block: Json): Entry[] => {
    if (block.type === "tool_use") return [{ role: "call", text: JSON.stringify(block.input) }]
    if (block.type === "tool_result") return [{ role: "result", text: textOf(block.content) }]
    return block.type === "text" ? [{ role, text: block.text }] : []
  })
}

function blocksOf({ reasoning, chunks, calls }: Output) {
  const thinking = {
    start: { type: "thinking", thinking: "" },
    deltas: [
      { type: "thinking_delta", thinking: reasoning },
      { type: "signature_delta", signature: "mock-signature" },
    ],
  }
  const text = { start: { type: "text", text: "" }, deltas: chunks.map((text) => ({ type: "text_delta", text })) }
  const tools = calls.map(({ id, name, input }) => ({
    start: { type: "tool_use", id, name, input: {} },
    deltas: [{ type: "input_json_delta", partial_json: JSON.stringify(input) }],
  }))
  return [...(reasoning ? [thinking] : []), ...(chunks.length ? [text] : []), ...tools]
}

/** Anthropic Messages. */
export const anthropic: Wire = {
  api: "messages",
  npm: "@ai-sdk/anthropic",
  ping: { type: "ping" },

  read: ({ system, messages, tools = [] }) => ({
    system: textOf(system),
    tools: tools.map((tool: Json) => tool.name),
    entries: messages.flatMap(entriesOf),
  }),

  write(output) {
    const { id, model, calls, usage } = output
    const tokens = { input_tokens: usage.input - usage.cached, cache_read_input_tokens: usage.cached, output_tokens: 0 }
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage: tokens }
    const blocks = blocksOf(output).flatMap(({ start, deltas }, index) => [
      { type: "content_block_start", index, content_block: start },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ])
    const delta = { stop_reason: calls.length ? "tool_use" : "end_turn", stop_sequence: null }
    return {
      content: [{ type: "message_start", message }, ...blocks],
      finish: [{ type: "message_delta", delta, usage: { output_tokens: usage.output } }, { type: "message_stop" }],
    }
  },
}
