import { expect, test } from "bun:test"
import { Reply } from "./reply"

const sse = (...events) =>
  events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\r\n\r\n`).join("")
const chat = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] })
const gemini = (text, finishReason) => ({ candidates: [{ content: { parts: [{ text }] }, finishReason }] })

/** Feeds a body one byte at a time, the worst way that it can arrive. */
function read(body: string, needsContent = true, url = "/chat/completions") {
  const seen = { content: false, heard: 0 }
  const listener = { needsContent, usage: () => {}, content: () => void Object.assign(seen, { content: true }) }
  const reply = new Reply(listener, () => void seen.heard++, url)
  const failures = [...new TextEncoder().encode(body)].map((byte) => reply.read(Uint8Array.of(byte)))
  const failure = failures.find(Boolean) ?? reply.close()
  return { ...seen, failure: failure?.error ?? failure?.body }
}

test.each([
  ["a chat reply", sse(chat({ content: "hé" }), chat({}, "stop"), "[DONE]"), undefined],
  ["a reply that only calls a tool", sse(chat({ tool_calls: [{ id: "1" }] }), chat({}, "stop")), undefined],
  ["text that ends on [DONE] alone", sse(chat({ content: "hi" }), "[DONE]"), "The reply ended for no known reason"],
  ["text with an unknown reason", sse(chat({ content: "hi" }, "eos")), "The reply ended for no known reason"],
  ["a tool call that ends on [DONE] alone", sse(chat({ tool_calls: [{ id: "1" }] }), "[DONE]"), undefined],
  ["a stop before the text", sse(chat({}, "stop"), chat({ content: "hi" }), "[DONE]"), undefined],
  [
    "a fault as the reason",
    sse(chat({ content: "hi" }, "network_error")),
    "The provider ended its reply with network_error",
  ],
  [
    "only reasoning",
    sse(chat({ reasoning_content: "hm" }), chat({ content: "\n" }, "stop")),
    "The reply had only reasoning",
  ],
  ["a call that never came", sse(chat({}, "tool_calls")), "The reply was empty"],
  ["a message with nothing in it", sse({ type: "message_start" }, { type: "message_stop" }), "The reply was empty"],
  [
    "an unknown event, then nothing",
    sse({ type: "codex.rate_limits" }, { type: "response.completed" }),
    "The reply was empty",
  ],
  ["a Gemini reply that is to be continued", sse({ candidates: [{ continuationToken: "t" }] }), undefined],
  [
    "Gemini's malformed call",
    sse(gemini("", "MALFORMED_FUNCTION_CALL")),
    "The provider ended its reply with MALFORMED_FUNCTION_CALL",
  ],
  ["bare JSON after a banner", `${sse(chat({ reasoning_content: "loading" }))}{"error":"long"}`, '{"error":"long"}\n'],
  ["an error of no known shape", '{"code":7,"msg":"no"}', '{"code":7,"msg":"no"}'],
  ["the same as an event", sse({ code: 7, msg: "no" }), '{"code":7,"msg":"no"}\n'],
  ["plain words", "Service busy", "Service busy"],
  [
    "a last event with no blank line",
    `${sse(chat({ content: "hi" }))}data: ${JSON.stringify(chat({}, "stop"))}`,
    undefined,
  ],
  ["a refusal with no text", sse(chat({}, "content_filter")), "Stopped by a content filter (content_filter)"],
  [
    "a reply that talks of errors",
    sse(chat({ content: '{"error":"x"}' }), { ...chat({}, "stop"), error: null }),
    undefined,
  ],
  ["a Gemini reply", sse(gemini("hi", undefined), gemini("", "STOP")), undefined],
  [
    "a Gemini prompt that was blocked",
    sse({ promptFeedback: { blockReason: "SAFETY" } }),
    "The prompt was blocked by a content filter (SAFETY)",
  ],
  ["a whole JSON reply", JSON.stringify({ choices: [{ message: { content: "hi" } }] }), undefined],
  ["an empty chat reply", sse(chat({ role: "assistant", content: "" }), chat({}, "stop")), "The reply was empty"],
  ["an empty Gemini reply", sse(gemini("", "STOP")), "The reply was empty"],
  ["nothing but [DONE]", sse("[DONE]"), "The reply was empty"],
  ["a cut Gemini reply in an envelope", sse({ response: gemini("hi", undefined) }), "The reply was cut short"],
  ["a whole one", sse({ response: gemini("hi", undefined) }, { response: gemini("", "STOP") }), undefined],
  ["no body", "", "The reply was empty"],
  ["a login page", "<!doctype html><title>Sign in</title>", "The reply was a web page"],
  ["a stream with no finish", sse(chat({ content: "hi" })), "The reply was cut short"],
  ["an error event", sse(chat({ content: "hi" }), { error: "busy" }), '{"error":"busy"}'],
  ["Cohere's error", sse({ type: "message-end", delta: { finish_reason: "ERROR", error: "busy" } }), "busy"],
  ["an event named error", "event: error\ndata: busy\n\n", "busy"],
  ["llama.cpp's error field", 'error: {"code":500}\n\n', '{"code":500}'],
  ["a JSON error under status 200", '{"error":{"message":"busy"}}', '{"error":{"message":"busy"}}'],
])("%s", (_, body, failure) => {
  expect(read(body).failure).toBe(failure)
})

test("keep-alives are silence", () => {
  const body = `: ping\n\nevent: ping\ndata: {}\n\n${sse({ type: "ping" }, { choices: [] }, chat({ content: "" }))}`
  expect(read(body)).toMatchObject({ heard: 0, content: false })
})

test("an empty reply is an answer once the turn has produced something", () => {
  expect(read(sse(chat({}, "stop")), false).failure).toBeUndefined()
})

test.each([sse({ token: "hi" }), "\0\0\0\u0090\0\0\0Rchunk"])(
  "a protocol that we do not know is left to the host: %j",
  (body) => {
    expect(read(body, true, "/generate")).toMatchObject({ failure: undefined, content: false })
  },
)
