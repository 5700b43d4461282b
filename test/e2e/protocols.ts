import { AWS_EVENTS, awsFrame } from "../../src/wire/aws-events"
import type { Version } from "../rig"

/** A provider protocol that the mock does not speak, as the hosts' own readers of it expect it. */
export type Protocol = {
  hosts: Version[]
  /** Its entry under `provider`, given the mock's address. */
  config(url: string): object
  path(model: string): string
  /** The events of a reply up to and with its text, which may be none. */
  begin(text?: string): object[]
  finish: object[]
  /** A failure that comes after status 200. */
  error: object
  type?: string
  frame?(event: object): Uint8Array
}

const when = (text: string | undefined, events: object[]) => (text === undefined ? [] : events)
const cohereUsage = { tokens: { input_tokens: 9, output_tokens: 2 } }
const mistral = (delta: object, finish_reason: string | null = null) => ({
  choices: [{ index: 0, delta, finish_reason }],
})
const gemini = (text: string, finishReason?: string) => ({
  candidates: [{ content: { role: "model", parts: [{ text }] }, finishReason }],
})

export const PROTOCOLS: Record<string, Protocol> = {
  Gemini: {
    hosts: ["v2", "v1"],
    config: () => ({ npm: "@ai-sdk/google" }),
    path: (model) => `/v1/models/${model}:streamGenerateContent`,
    begin: (text) => when(text, [gemini(text)]),
    finish: [gemini("", "STOP")],
    error: { error: { code: 503, message: "The model is overloaded.", status: "UNAVAILABLE" } },
  },
  "Gemini Interactions": {
    hosts: ["v2"],
    config: () => ({ npm: "@opencode/ai/providers/google/interactions" }),
    path: () => "/v1/interactions",
    begin: (text) => [
      { event_type: "interaction.created", interaction: { id: "i" } },
      ...when(text, [
        { event_type: "step.start", index: 0, step: { type: "model_output" } },
        { event_type: "step.delta", index: 0, delta: { type: "text", text } },
        { event_type: "step.stop", index: 0 },
      ]),
    ],
    finish: [{ event_type: "interaction.completed", interaction: { status: "completed" } }],
    error: { event_type: "interaction.completed", interaction: { status: "failed", errors: [{ message: "Oops" }] } },
  },
  Bedrock: {
    hosts: ["v2", "v1"],
    config: () => ({ npm: "@ai-sdk/amazon-bedrock", options: { region: "us-east-1" } }),
    path: (model) => `/v1/model/${model}/converse-stream`,
    begin: (text) => [
      { messageStart: { role: "assistant" } },
      ...when(text, [{ contentBlockDelta: { contentBlockIndex: 0, delta: { text } } }]),
    ],
    finish: [
      { messageStop: { stopReason: "end_turn" } },
      { metadata: { usage: { inputTokens: 9, outputTokens: 2, totalTokens: 11 } } },
    ],
    error: { throttlingException: { message: "Too many tokens, please wait before trying again." } },
    type: AWS_EVENTS,
    frame(event) {
      const [[type, payload]] = Object.entries(event)
      return awsFrame(type.endsWith("Exception") ? "exception" : "event", type, payload)
    },
  },
  Cohere: {
    hosts: ["v2", "v1"],
    config: (url) => ({ npm: "@ai-sdk/cohere", options: { baseURL: `${url}/v2` } }),
    path: () => "/v2/chat",
    begin: (text) => [
      { type: "message-start", id: "c" },
      ...when(text, [
        { type: "content-start", index: 0, delta: { message: { content: { type: "text", text: "" } } } },
        { type: "content-delta", index: 0, delta: { message: { content: { text } } } },
        { type: "content-end", index: 0 },
      ]),
    ],
    finish: [{ type: "message-end", delta: { finish_reason: "COMPLETE", usage: cohereUsage } }],
    error: { type: "message-end", delta: { finish_reason: "ERROR", error: "Oops", usage: cohereUsage } },
  },
  "Mistral on Vertex": {
    hosts: ["v2"],
    config: (url) => ({
      npm: "@opencode/ai/providers/google-vertex/mistral",
      // With a token of its own the host looks for no Google credentials.
      options: { baseURL: `${url}/publishers/mistralai/models`, accessToken: "mock-token", apiKey: undefined },
    }),
    path: (model) => `/publishers/mistralai/models/${model}:streamRawPredict`,
    begin: (text) => [mistral({ role: "assistant" }), ...when(text, [mistral({ content: text })])],
    finish: [mistral({}, "stop")],
    error: mistral({}, "error"),
  },
  "Vercel's AI Gateway": {
    hosts: ["v1"],
    config: () => ({ npm: "@ai-sdk/gateway" }),
    path: () => "/v1/language-model",
    begin: (text) => [
      { type: "stream-start", warnings: [] },
      ...when(text, [
        { type: "text-start", id: "0" },
        { type: "text-delta", id: "0", delta: text },
        { type: "text-end", id: "0" },
      ]),
    ],
    finish: [
      {
        type: "finish",
        finishReason: { unified: "stop", raw: "stop" },
        usage: { inputTokens: { total: 9 }, outputTokens: { total: 2 } },
      },
    ],
    error: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
  },
}
