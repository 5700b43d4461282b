import { AWS_EVENTS, awsFrame } from "./aws-events"
import { fields, type Protocol, says, summed } from "./protocols"

/** Bedrock's Converse. */
export const bedrock: Protocol = {
  path: /\/converse-stream$/,
  recognises: (_, type) => /^aws\.(message|contentBlock|metadata)/.test(type),
  read(event) {
    const { start, delta, stopReason, usage: used } = fields(event.payload)
    const { toolUse, text, reasoningContent } = fields(start ?? delta)
    const usage = fields(used)
    return {
      is: toolUse ? "call" : says(text) ? "text" : reasoningContent ? "thinking" : "alive",
      reason: stopReason,
      usage: summed(usage.inputTokens, usage.cacheReadInputTokens, usage.cacheWriteInputTokens, usage.outputTokens),
    }
  },
  answer: (text) => [
    { type: "messageStart", role: "assistant" },
    { type: "contentBlockDelta", contentBlockIndex: 0, delta: { text } },
    { type: "contentBlockStop", contentBlockIndex: 0 },
    { type: "messageStop", stopReason: "end_turn" },
    { type: "metadata", usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 } },
  ],
  respond(events) {
    const frames = events.map(fields).map(({ type, ...payload }) => awsFrame("event", String(type), payload))
    return new Response(Buffer.concat(frames), { headers: { "content-type": AWS_EVENTS } })
  },
}
