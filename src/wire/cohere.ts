import { ending, fields, type Protocol, tokens } from "./protocols"

/** Cohere's chat, version 2. */
export const cohere: Protocol = {
  path: /\/v2\/chat$/,
  recognises: (_, type) => /^(message|content)-(start|delta|end)$/.test(type),
  read(event, type) {
    const { finish_reason: reason, error, usage } = fields(event.delta)
    if (reason === "ERROR" || reason === "TIMEOUT") return { is: "error", words: String(error ?? reason) }
    const { tokens: used, cached_tokens: cached } = fields(usage)
    const { input_tokens: prompt, output_tokens: output } = fields(used)
    return {
      is: type === "content-delta" ? "content" : "alive",
      finish: ending(reason),
      usage: tokens(prompt, cached, output),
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
