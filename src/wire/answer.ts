import { AWS_EVENTS, awsFrame } from "./aws-events"

/** Builds the events of a whole reply that says `text`, in one provider's protocol. */
type Wire = (text: string) => object[]

const chunk = (content: string, finish_reason: string | null): object => ({
  ...{ id: "0", created: 0, model: "" },
  choices: [{ index: 0, delta: { role: "assistant", content }, finish_reason }],
})

const chat: Wire = (text) => [chunk(text, null), chunk("", "stop")]

const anthropic: Wire = (text) => [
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
]

const responses: Wire = (text) => {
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
}

const gemini: Wire = (text) => [
  { candidates: [{ content: { role: "model", parts: [{ text }] }, finishReason: "STOP" }] },
]

const interactions: Wire = (text) => [
  { event_type: "step.start", index: 0, step: { type: "model_output", content: [{ type: "text", text }] } },
  { event_type: "step.stop", index: 0 },
  { event_type: "interaction.completed", interaction: { status: "completed" } },
]

const cohere: Wire = (text) => [
  { type: "content-start", index: 0, delta: { message: { content: { type: "text", text: "" } } } },
  { type: "content-delta", index: 0, delta: { message: { content: { text } } } },
  { type: "content-end", index: 0 },
  {
    type: "message-end",
    delta: { finish_reason: "COMPLETE", usage: { tokens: { input_tokens: 0, output_tokens: 0 } } },
  },
]

/** The AI SDK's own stream parts, which Vercel's AI Gateway also sends to V1. */
export const sdkParts: Wire = (text) => [
  { type: "text-start", id: "0" },
  { type: "text-delta", id: "0", delta: text },
  { type: "text-end", id: "0" },
  { type: "finish", finishReason: { unified: "stop" }, usage: { inputTokens: {}, outputTokens: {} } },
]

function bedrock(text: string): Response {
  const frames = Object.entries({
    messageStart: { role: "assistant" },
    contentBlockDelta: { contentBlockIndex: 0, delta: { text } },
    contentBlockStop: { contentBlockIndex: 0 },
    messageStop: { stopReason: "end_turn" },
    metadata: { usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 } },
  }).map(([type, payload]) => awsFrame("event", type, payload))
  return new Response(Buffer.concat(frames), { headers: { "content-type": AWS_EVENTS } })
}

export const eventStream = (body: string): Response =>
  new Response(body, { headers: { "content-type": "text/event-stream" } })

const frame = (event: object): string =>
  `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`

const streamed = (wire: Wire) => (text: string) => eventStream(wire(text).map(frame).join(""))

const CHAT = /\/chat\/completions$|\/mistralai\/.*:streamRawPredict$/

const REPLIES: [path: RegExp, reply: (text: string) => Response][] = [
  [CHAT, streamed(chat)],
  [/\/messages$|:streamRawPredict$/, streamed(anthropic)],
  [/\/responses$/, streamed(responses)],
  [/:streamGenerateContent$/, streamed(gemini)],
  [/\/interactions$/, streamed(interactions)],
  [/\/v2\/chat$/, streamed(cohere)],
  [/\/language-model$/, streamed(sdkParts)],
  [/\/converse-stream$/, bedrock],
]

const pathOf = (url: string): string => url.split("?")[0] ?? ""

const replyTo = (url: string): ((text: string) => Response) | undefined =>
  REPLIES.find(([path]) => path.test(pathOf(url)))?.[1]

export const canAnswer = (url: string): boolean => replyTo(url) !== undefined

/** Answers a request to `url` in the provider's place. Neither host can re-aim a compaction or a title once it is built. */
export const cannedReply = (url: string, text: string): Response | undefined => replyTo(url)?.(text)

/**
 * What ends a stream for a reason that V1 does not know, after which it takes another step. Most SDKs need nothing, but
 * newer ones for Chat Completions fail a stream that gives no reason.
 */
export const unknownFinish = (url: string): string => (CHAT.test(pathOf(url)) ? frame(chunk("", "unknown")) : "")

/** An error that a host neither retries nor takes for a context overflow. */
export const plainError = (message: string, headers: Record<string, string> = {}): Response =>
  Response.json({ type: "error", error: { type: "spillover", message }, message }, { status: 400, headers })
