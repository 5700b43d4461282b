import { type Json, textOf } from "../json"
import type { Entry, Output, Wire } from "./wire"

const isSystem = (item: Json) => item.role === "system" || item.role === "developer"

function entriesOf(item: Json): Entry[] {
  if (item.type === "function_call") return [{ role: "call", text: item.arguments }]
  if (item.type === "function_call_output") return [{ role: "result", text: textOf(item.output) }]
  return item.role && !isSystem(item) ? [{ role: item.role, text: textOf(item.content) }] : []
}

/** Each output item: how it starts, the events that fill it, and how it ends. */
function itemsOf({ id, reasoning, chunks, calls }: Output) {
  const thought = { type: "reasoning", id: `rs_${id}`, encrypted_content: "mock-encrypted" }
  const part = { type: "summary_text", text: reasoning }
  const thinking = {
    added: { ...thought, summary: [] },
    events: [
      { type: "response.reasoning_summary_part.added", summary_index: 0, part: { ...part, text: "" } },
      { type: "response.reasoning_summary_text.delta", summary_index: 0, delta: reasoning },
      { type: "response.reasoning_summary_part.done", summary_index: 0, part },
    ],
    done: { ...thought, summary: [part] },
  }
  const message = { type: "message", id: `msg_${id}`, role: "assistant" }
  const text = {
    added: { ...message, status: "in_progress", content: [] },
    events: chunks.map((delta) => ({ type: "response.output_text.delta", content_index: 0, delta })),
    done: {
      ...message,
      status: "completed",
      content: [{ type: "output_text", text: chunks.join(""), annotations: [] }],
    },
  }
  const tools = calls.map(({ id, name, input }) => {
    const call = { type: "function_call", id: `fc_${id}`, call_id: id, name }
    return {
      added: { ...call, status: "in_progress", arguments: "" },
      events: [{ type: "response.function_call_arguments.delta", delta: JSON.stringify(input) }],
      done: { ...call, status: "completed", arguments: JSON.stringify(input) },
    }
  })
  return [...(reasoning ? [thinking] : []), ...(chunks.length ? [text] : []), ...tools]
}

/** OpenAI Responses. */
export const responses: Wire = {
  api: "responses",
  npm: "@ai-sdk/openai",
  errorDefaults: { sequence_number: 0 },

  read: ({ instructions, input, tools = [] }) => ({
    system: [instructions ?? [], input.filter(isSystem).map((item: Json) => textOf(item.content))].flat().join("\n"),
    tools: tools.map((tool: Json) => tool.name ?? tool.type),
    entries: input.flatMap(entriesOf),
  }),

  write(output) {
    const { id, model, usage } = output
    const response = { id: `resp_${id}`, object: "response", created_at: Math.floor(Date.now() / 1000), model }
    const items = itemsOf(output)
    const content = [
      { type: "response.created", response: { ...response, status: "in_progress", output: [] } },
      ...items.flatMap(({ added, events, done }, output_index) => [
        { type: "response.output_item.added", output_index, item: added },
        ...events.map((event) => ({ ...event, output_index, item_id: done.id })),
        { type: "response.output_item.done", output_index, item: done },
      ]),
    ].map((event, sequence_number) => ({ ...event, sequence_number }))
    const tokens = {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cached },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: usage.input + usage.output,
    }
    const completed = { ...response, status: "completed", output: items.map((item) => item.done), usage: tokens }
    return { content, finish: [{ type: "response.completed", sequence_number: content.length, response: completed }] }
  },
}
