import { expect, test } from "bun:test"
import { Reply } from "./reply"

const sse = (...events) =>
  events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\r\n\r\n`).join("")
const chat = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] })
const gemini = (text, finishReason) => ({ candidates: [{ content: { parts: [{ text }] }, finishReason }] })

/** Feeds a body one byte at a time, the worst way that it can arrive. */
function read(body: string, needsContent = true) {
  const seen = { content: false, heard: 0 }
  const listener = { needsContent, usage: () => {}, content: () => void Object.assign(seen, { content: true }) }
  const reply = new Reply(listener, () => void seen.heard++)
  const failures = [...new TextEncoder().encode(body)].map((byte) => reply.read(Uint8Array.of(byte)))
  const failure = failures.find(Boolean) ?? reply.close()
  return { ...seen, failure: failure?.error ?? failure?.body }
}

test.each([
  ["a chat reply", sse(chat({ content: "hé" }), chat({}, "stop"), "[DONE]"), undefined],
  ["a reply that only calls a tool", sse(chat({ tool_calls: [{ id: "1" }] }), chat({}, "stop")), undefined],
  ["a reply that ends on [DONE] alone", sse(chat({ content: "hi" }), "[DONE]"), undefined],
  [
    "a last event with no blank line",
    `${sse(chat({ content: "hi" }))}data: ${JSON.stringify(chat({}, "stop"))}`,
    undefined,
  ],
  ["a refusal with no text", sse(chat({}, "content_filter")), undefined],
  [
    "a reply that talks of errors",
    sse(chat({ content: '{"error":"x"}' }), { ...chat({}, "stop"), error: null }),
    undefined,
  ],
  ["a Gemini reply", sse(gemini("hi", undefined), gemini("", "STOP")), undefined],
  ["a Gemini prompt that was blocked", sse({ promptFeedback: { blockReason: "SAFETY" } }), undefined],
  ["an unknown protocol", sse({ token: "hi" }), undefined],
  ["a binary protocol", "\0\0\0\u0090\0\0\0Rchunk", undefined],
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
