import { ending, fields, type Protocol, summed } from "./protocols"

/** Anthropic Messages. */
export const anthropic: Protocol = {
  path: /\/messages$|:streamRawPredict$/,
  recognises: (_, type) => /^(message|content_block)_/.test(type),
  read(event, type) {
    if (type === "content_block_delta") return { is: "content" }
    if (type === "content_block_start") {
      const block = fields(event.content_block)
      return { is: block.type === "text" && !block.text ? "alive" : "content" }
    }
    const usage = fields(event.usage ?? fields(event.message).usage)
    const { cache_read_input_tokens: read, cache_creation_input_tokens: written } = usage
    return {
      is: "alive",
      finish: type === "message_stop" ? "other" : ending(fields(event.delta).stop_reason),
      usage: summed(usage.input_tokens, read, written, usage.output_tokens),
    }
  },
  answer: (text) => [
    { type: "message_start", message: { id: "msg_0", role: "assistant", content: [], usage: { input_tokens: 0 } } },
    ...(text
      ? [
          { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
          { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
          { type: "content_block_stop", index: 0 },
        ]
      : []),
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 0 } },
    { type: "message_stop" },
  ],
}
