import { expect, test } from "bun:test"
import fc from "fast-check"
import { printable, redact } from "./redact"

test.each([
  [" one\n\ttwo\u2028three ", "one two three"],
  ["\x1b[31mred\x1b[0m", "red"],
  ["\x1b]0;title\x07text", "text"],
  ["a\u202eb\0c\ud800", "abc"],
  ["🧑🏽\u200d💻 a\u200db \u200d💻", "🧑🏽\u200d💻 ab 💻"],
])("printable(%j)", (text, shown) => {
  expect(printable(text)).toBe(shown)
})

test("cuts with an ellipsis, outside surrogate pairs", () => {
  expect(printable("abcd", 4)).toBe("abcd")
  expect(printable("abcde", 4)).toBe("abc…")
  expect(printable("ab😀cd", 4)).toBe("ab…")
})

test.each([
  "sk-proj-Zq81",
  "s\u200bk-Zq81abcd",
  "gsk_Zq81abcd",
  "Bearer Zq81.x",
  "eyJhbGciOiJub25lIn0.Zq81.x",
  "AIzaZq81abcdef",
  "AKIAZQ81ABCDEFGHIJKL",
  "https://host.test/v1?key=Zq81&x=1",
  "access_token=Zq81",
  "password: Zq81",
  "API key provided: Zq81abcd",
  "https://me:Zq81@host.test",
  "Zq81****wxyz",
  "Zq81...wx9z",
  "Zq81bK7mP0xT4vLs9dWe2RfA",
])("hides %j", (secret) => {
  expect(redact(`Refused ${secret} today`)).toMatch(/^Refused (?!.*zq81).*\[redacted\].* today$/i)
})

test.each([
  "Qwen/Qwen3-Coder-480B-A35B-Instruct-FP8 on hf-inference",
  "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
  "meta-llama/Llama-4-Maverick-17B-128E-Instruct",
  "ServiceQuotaExceededException: context_length_exceeded",
  "A Bearer token is needed for risk-free task-based use... wait...then retry",
  "max_tokens=64000 at http://localhost:8080/v1",
])("keeps %j", (text) => {
  expect(redact(text)).toBe(text)
})

test("any text becomes one short, well-formed line", () => {
  const short = fc.property(fc.string({ unit: "binary", maxLength: 400, size: "max" }), fc.nat(300), (text, max) => {
    expect(printable(text, max).length).toBeLessThanOrEqual(max)
    expect(printable(text, max) + redact(text)).not.toMatch(/[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]/u)
  })
  fc.assert(short, { seed: 1, numRuns: 300 })
})

test("no part of a key survives, wherever the cut falls", () => {
  const prefix = fc.constantFrom("sk-", "sk-ant-", "AIza", "Bearer ", "token=", "hf_", "")
  const hidden = fc.property(fc.nat(60), prefix, fc.stringMatching(/^[A-Za-z0-9]{30,60}$/), (words, start, rest) => {
    expect(redact(`${"word ".repeat(words)}${start}7Q${rest} end`)).not.toContain("7Q")
  })
  fc.assert(hidden, { seed: 1, numRuns: 500 })
})
