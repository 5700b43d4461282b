import { type Fields, fields, filled, list, type Protocol, type Sign, says, tokens } from "./protocols"

function kindOf({ type, content }: Fields): Sign["is"] {
  if (type === "reasoning") return "thinking"
  if (type && type !== "message") return "call"
  return list(content).some((part) => says(part.text ?? part.refusal)) ? "text" : "alive"
}

function progressOf(event: Fields, type: string): Sign["is"] {
  if (type.startsWith("response.reasoning")) return "thinking"
  if (/^response\.(output_text|refusal)\./.test(type)) return says(event.delta ?? event.text) ? "text" : "alive"
  const kind = kindOf(fields(event.item))
  return kind === "thinking" && type.endsWith(".done") ? "alive" : kind
}

/** OpenAI Responses, over HTTP or WebSocket. */
export const responses: Protocol = {
  path: /\/responses$/,
  recognises: (_, type) => type.startsWith("response."),
  read(event, type) {
    if (type === "response.failed") return { is: "error" }
    if (!/^response\.(completed|incomplete|done)$/.test(type)) return { is: progressOf(event, type) }
    const response = fields(event.response)
    if (filled(response.error)) return { is: "error" }
    const output = list(response.output).map(kindOf)
    const usage = fields(response.usage)
    return {
      is: output.find((kind) => kind === "call") ?? output.find((kind) => kind === "text") ?? "alive",
      reason:
        fields(response.incomplete_details).reason ??
        (type === "response.incomplete" ? "length" : response.status === "failed" ? "failed" : "stop"),
      last: true,
      usage: tokens(usage.input_tokens, fields(usage.input_tokens_details).cached_tokens, usage.output_tokens),
    }
  },
  answer: (text) => {
    const item = { type: "message", id: "msg_0", role: "assistant" }
    const content = [{ type: "output_text", text, annotations: [] }]
    return [
      ...(text
        ? [
            { type: "response.output_item.added", output_index: 0, item: { ...item, content: [] } },
            { type: "response.output_text.delta", item_id: item.id, output_index: 0, content_index: 0, delta: text },
            { type: "response.output_item.done", output_index: 0, item: { ...item, content } },
          ]
        : []),
      { type: "response.completed", response: { usage: { input_tokens: 0, output_tokens: 0 } } },
    ]
  },
}
