import { expect, test } from "bun:test"
import { callIDs, mayMend, mendBody } from "./mend"

const headers = new Headers()
const CHAT = "https://example.com/v1/chat/completions"
const mended = (model: string, reply: object, providerID = "acme") =>
  JSON.parse(
    mendBody(
      { providerID, url: CHAT, headers },
      JSON.stringify({ model, messages: [{ role: "assistant", ...reply }] }),
    ),
  ).messages[0]

test.each([
  ["kimi-k2", "acme", "", "."],
  ["deepseek-v4", "acme", undefined, "."],
  ["k3", "moonshotai", undefined, "."],
  ["kimi-k2", "acme", "its own", "its own"],
  ["kimi-k2", "groq", undefined, undefined],
  ["gpt-5", "acme", undefined, undefined],
])("%s at %s with the reasoning %p is sent %p", (model, providerID, reasoning_content, sent) => {
  expect(mended(model, { reasoning_content }, providerID).reasoning_content).toBe(sent)
})

test("only Gemini 3 and later get a signature, on the first call, and never in place of their own", () => {
  const own = { google: { thought_signature: "own" } }
  const signatures = (model: string, first: object) =>
    mended(model, { tool_calls: [first, {}] }).tool_calls.map((call) => call.extra_content?.google.thought_signature)
  expect({
    unsigned: signatures("gemini-3-pro", {}),
    signed: signatures("gemini-3-pro", { extra_content: own }),
    older: signatures("gemini-2.5-pro", {}),
  }).toEqual({
    unsigned: ["skip_thought_signature_validator", undefined],
    signed: ["own", undefined],
    older: [undefined, undefined],
  })
})

test("a body that is signed or compressed is left alone", () => {
  const given = [{}, { authorization: "AWS4-HMAC-SHA256 x" }, { "content-encoding": "zstd" }]
  expect(given.map((sent) => mayMend({ providerID: "a", url: CHAT, headers: new Headers(sent) }))).toEqual([
    true,
    false,
    false,
  ])
})

test.each([
  ["mistral-large", [false, false, false, true]],
  ["claude", [true, false, false, true]],
  ["kimi-k2", [true, true, false, true]],
  ["gemini-3", [true, false, true, true]],
])("%s keeps the ids that it takes, and gets the same new ones each time", (vendor, kept) => {
  const ids = ["functions.bash:0", "functions.bash:0", "x".repeat(90), "a1b2c3d4e"]
  const sent = ids.map(callIDs(vendor))
  const fresh = sent.filter((id, index) => id !== ids[index])
  expect(sent.map((id, index) => id === ids[index])).toEqual(kept)
  expect([...new Set(fresh)].filter((id) => /^[a-z\d]{9}$/i.test(id))).toEqual(fresh)
  expect(ids.map(callIDs(vendor))).toEqual(sent)
})
