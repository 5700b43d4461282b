import { fields, filled, first, type Protocol, tokens } from "./protocols"

/** OpenAI Responses, over HTTP or WebSocket. */
export const responses: Protocol = {
  path: /\/responses$/,
  recognises: (_, type) => type.startsWith("response."),
  read(event, type) {
    if (type === "response.failed") return { is: "error" }
    const response = fields(event.response)
    if (!/^response\.(completed|incomplete|done)$/.test(type)) {
      const item = fields(event.item)
      const content = event.delta || event.text || filled(item.content) || (item.type && item.type !== "message")
      return { is: content ? "content" : "alive" }
    }
    const usage = fields(response.usage)
    const output = Array.isArray(response.output) ? response.output.map(fields) : []
    return {
      is: output.some((item) => item.type !== "message" || first(item.content).text) ? "content" : "alive",
      finish: type === "response.incomplete" ? "other" : "stop",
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
