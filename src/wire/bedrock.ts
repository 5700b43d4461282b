import { AWS_EVENTS, awsFrame } from "./aws-events"
import { ending, fields, type Protocol, summed } from "./protocols"

/** Bedrock's Converse. */
export const bedrock: Protocol = {
  path: /\/converse-stream$/,
  recognises: (_, type) => /^aws\.(message|contentBlock|metadata)/.test(type),
  read(event, type) {
    const payload = fields(event.payload)
    const usage = fields(payload.usage)
    return {
      is: /(Delta|BlockStart)$/.test(type) ? "content" : "alive",
      finish: ending(payload.stopReason),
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
