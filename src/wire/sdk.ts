import { type Fields, fields, type Protocol, type Sign, says, tokens } from "./protocols"

function kindOf(event: Fields, type: string): Sign["is"] {
  if (type.startsWith("tool-")) return "call"
  if (type === "reasoning-start" || type === "reasoning-delta") return "thinking"
  return type === "file" || says(event.delta) ? "text" : "alive"
}

/** The AI SDK's own stream parts, which Vercel's AI Gateway also sends to V1. */
export const sdk: Protocol = {
  path: /\/language-model$/,
  recognises: (_, type) =>
    /^(stream-start|response-metadata|(text|reasoning|tool-input)-(start|delta|end)|tool-call|file|finish)$/.test(type),
  read(event, type) {
    if (type !== "finish") return { is: kindOf(event, type) }
    const { unified = event.finishReason, raw } = fields(event.finishReason)
    const { inputTokens, outputTokens } = fields(event.usage)
    const { total: prompt, cacheRead: cached } = fields(inputTokens)
    return {
      is: "alive",
      reason: unified === "other" ? raw : unified,
      last: true,
      usage: tokens(prompt, cached, fields(outputTokens).total),
    }
  },
  answer: (text) => [
    { type: "text-start", id: "0" },
    { type: "text-delta", id: "0", delta: text },
    { type: "text-end", id: "0" },
    { type: "finish", finishReason: { unified: "stop" }, usage: { inputTokens: {}, outputTokens: {} } },
  ],
}
