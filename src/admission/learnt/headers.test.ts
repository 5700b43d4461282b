import { expect, test } from "bun:test"
import { headersOfFrame } from "../../wire/codex"
import { readingsOf } from "./headers"
import { plansIn } from "./plans"
import { statedLimit } from "./stated"

const NOW = Date.parse("2030-06-01T12:00:00Z")
const openai = (name: string, limit: string, remaining: string, reset: string) => ({
  [`x-ratelimit-limit-${name}`]: limit,
  [`x-ratelimit-remaining-${name}`]: remaining,
  [`x-ratelimit-reset-${name}`]: reset,
})

test.each([
  ["OpenAI", openai("tokens", "30000", "29913", "174ms"), { unit: "tokens", limit: 30_000, resetMs: 174 }],
  ["Groq", openai("requests", "14400", "14370", "2m59.56s"), { unit: "requests", remaining: 14_370, resetMs: 179_560 }],
  ["Cerebras", openai("tokens-minute", "60000", "100", "11.5"), { unit: "tokens", remaining: 100, resetMs: 11_500 }],
  ["a gateway with an epoch", openai("requests", "20", "3", String(NOW / 1000 + 40)), { resetMs: 40_000 }],
  ["Azure, with no reset", openai("requests", "60", "30", ""), { resetMs: 30_000 }],
  [
    "Anthropic, whose clock is an hour ahead",
    {
      date: "Sat, 01 Jun 2030 13:00:00 GMT",
      "anthropic-ratelimit-input-tokens-limit": "100000",
      "anthropic-ratelimit-input-tokens-remaining": "0",
      "anthropic-ratelimit-input-tokens-reset": "2030-06-01T13:01:01Z",
    },
    { unit: "tokens", remaining: 0, resetMs: 61_000 },
  ],
])("a limit is read from the headers of %s", (_, headers, reading) => {
  expect(readingsOf(headers, NOW)).toMatchObject([reading])
})

test.each([
  ["-1", "-1"],
  ["0", "0"],
  ["60", ""],
  ["many", "few"],
  ["1e999", "5"],
])("a limit of %p with %p left is unknown", (limit, remaining) => {
  expect(readingsOf(openai("tokens", limit, remaining, "0"), NOW)).toEqual([])
})

test("Claude's windows are fractions, and a model's own window is told apart", () => {
  const headers = {
    "anthropic-ratelimit-unified-5h-utilization": "1.08",
    "anthropic-ratelimit-unified-5h-reset": "1906560000",
    "anthropic-ratelimit-unified-7d_oi-utilization": "0.42",
    "anthropic-ratelimit-unified-overage-status": "rejected",
  }
  expect(plansIn(headers)).toEqual([
    { window: "5h", usedPercent: 100, resetsAt: 1_906_560_000_000, own: false },
    { window: "7d oi", usedPercent: 42, own: true },
  ])
})

test("Copilot says what is left, and an unlimited allowance is no window", () => {
  const headers = {
    "x-quota-snapshot-premium_interactions": "ent=300&ov=0.0&ovPerm=false&rem=29.7&rst=2030-07-01T00%3A00%3A00Z",
    "x-quota-snapshot-chat": "ent=-1&rem=100",
    "x-usage-ratelimit-weekly": "rem=",
  }
  expect(plansIn(headers)).toEqual([{ window: "premium", usedPercent: 70, resetsAt: Date.parse("2030-07-01Z") }])
})

test("Codex's frame reads as its headers do", () => {
  const primary = { used_percent: 91.5, window_minutes: 300, reset_at: 1_906_560_000 }
  const frame = JSON.stringify({ type: "codex.rate_limits", rate_limits: { primary, secondary: null } })
  expect(plansIn(headersOfFrame(frame) ?? {})).toEqual([{ window: "5h", usedPercent: 92, resetsAt: 1_906_560_000_000 }])
})

test.each([
  '{"type":"response.output_text.delta","delta":"codex.rate_limits"}',
  '{"type":"codex.rate_limits"}',
  '"codex.rate_limits',
])("the frame %s gives no headers", (frame) => expect(headersOfFrame(frame)).toBeUndefined())

test.each([
  [
    "Rate limit reached on tokens per min (TPM): Limit 30000, Used 18928",
    { unit: "tokens", perMinute: true, most: 30_000 },
  ],
  [
    "This would exceed the rate limit of 100,000 input tokens per minute",
    { unit: "tokens", perMinute: true, most: 100_000 },
  ],
  [
    "max request per minute reached: 3, please try again after 1 seconds",
    { unit: "requests", perMinute: true, most: 3 },
  ],
  ["Requests per second limit exceeded - too many requests sent.", { unit: "requests", perMinute: false }],
  ["Too Many Requests", {}],
])("the refusal %p states its limit", (text, stated) => {
  expect(statedLimit(text, false)).toEqual(stated as object)
})

test("a stated concurrency is not confused with the stated wait", () => {
  const most = ["max organization concurrency: 2, please try again after 1 seconds", "Too many at once, wait 5 s"].map(
    (text) => statedLimit(text, true).most,
  )
  expect(most).toEqual([2, undefined])
})
