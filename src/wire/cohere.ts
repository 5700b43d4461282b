import { fields, type Protocol, says, tokens } from "./protocols"

/** Cohere's chat, version 2. */
export const cohere: Protocol = {
  path: /\/v2\/chat$/,
  recognises: (_, type) => /^(message|content|tool-call)-(start|delta|end)$/.test(type),
  read(event, type) {
    const { finish_reason: reason, error, usage, message } = fields(event.delta)
    if (error) return { is: "error", words: String(error) }
    const { text, thinking } = fields(fields(message).content)
    const { tokens: used, cached_tokens: cached } = fields(usage)
    return {
      is: type.startsWith("tool-call") ? "call" : says(text) ? "text" : thinking ? "thinking" : "alive",
      reason,
      last: type === "message-end",
      usage: tokens(fields(used).input_tokens, cached, fields(used).output_tokens),
    }
  },
  answer: (text) => [
    { type: "content-start", index: 0, delta: { message: { content: { type: "text", text: "" } } } },
    { type: "content-delta", index: 0, delta: { message: { content: { text } } } },
    { type: "content-end", index: 0 },
    {
      type: "message-end",
      delta: { finish_reason: "COMPLETE", usage: { tokens: { input_tokens: 0, output_tokens: 0 } } },
    },
  ],
}
