import { ending, fields, type Protocol, tokens } from "./protocols"

/** The AI SDK's own stream parts, which Vercel's AI Gateway also sends to V1. */
export const sdk: Protocol = {
  path: /\/language-model$/,
  recognises: (_, type) => /^(stream-start|response-metadata|text-(start|end)|finish)$/.test(type),
  read(event, type) {
    const reason = fields(event.finishReason).unified
    if (reason === "error") return { is: "error" }
    const { inputTokens, outputTokens } = fields(event.usage)
    const { total: prompt, cacheRead: cached } = fields(inputTokens)
    return {
      is: "alive",
      finish: type === "finish" ? (ending(reason) ?? "other") : undefined,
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
