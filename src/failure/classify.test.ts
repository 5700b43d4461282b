import { describe, expect, test } from "bun:test"
import fc from "fast-check"
import { DEFAULT_STATUSES, KINDS } from "../options/kinds"
import { classify } from "./classify"
import { type Evidence, type Failure, type FailurePolicy, MAX_BODY } from "./failure"
import { MAX_WAIT_MS } from "./wait"

const NOW = Date.parse("2030-03-01T12:00:00Z")
const POLICY = { stay_on: [], retry_on_errors: DEFAULT_STATUSES, retry_on_patterns: [] }

const run = (evidence: Evidence, policy: Partial<FailurePolicy> = {}, providerID = "acme"): Failure =>
  classify(evidence, providerID, { ...POLICY, ...policy }, NOW)
const says = (status: number, message: string, more: object = {}): Evidence => ({
  status,
  body: JSON.stringify({ error: { message, ...more } }),
})

describe("order", () => {
  test("stay_on beats the user's patterns and cools nothing", () => {
    const policy = { stay_on: ["auth" as const], retry_on_patterns: ["key"], retry_on_errors: [401] }
    expect(run(says(401, "Wrong API key"), policy)).toMatchObject({ kind: "auth", moves: false, scope: "request" })
  })

  test("a pattern or an added status moves even a fault of the request", () => {
    const evidence = says(400, "Roles must alternate")
    expect(run(evidence, { retry_on_patterns: ["^ROLES \\w+"] })).toMatchObject({ moves: true, scope: "model" })
    expect(run(evidence, { retry_on_errors: [400] })).toMatchObject({ moves: true, scope: "model" })
  })

  test("an unrecognised error that the user moves counts as overloaded", () => {
    const failure = run(says(418, "Hm", { code: "teapot_cold" }), { retry_on_patterns: ["teapot_cold"] })
    expect(failure).toMatchObject({ kind: "overloaded", moves: true, heals: true })
  })

  test("a fault of the request stays, even as a 500", () => {
    expect(run(says(500, "Roles must alternate")).moves).toBe(false)
    expect(run(says(500, "Hm", { type: "invalid_request_error" })).moves).toBe(false)
    expect(run(says(502, "Backend gave status 400")).moves).toBe(false)
  })

  test("a recognised kind moves whatever its status", () => {
    expect(run(says(400, "Out of credits", { type: "invalid_request_error" })).kind).toBe("quota")
  })

  test("the parameter that an error points at says whose fault it is", () => {
    expect(run(says(400, "Invalid value", { param: "model" })).kind).toBe("model_unavailable")
    expect(run(says(400, "Not allowed in your region", { param: "seed" })).moves).toBe(false)
  })

  test("removing a status keeps only unrecognised errors in place", () => {
    const policy = { retry_on_errors: [503] }
    expect(run(says(500, "Internal server error"), policy)).toMatchObject({ kind: "bad_request", moves: false })
    expect(run({ status: 429, hint: "rate_limit" }, policy).moves).toBe(false)
    expect(run(says(200, "Hm"), policy).moves).toBe(false)
    expect(run(says(500, "Overloaded"), policy).moves).toBe(true)
  })

  test("the host's hint counts only when nothing else does", () => {
    expect(run({ error: "Hm", hint: "unreachable" }).kind).toBe("unreachable")
    expect(run({ error: "Overloaded", hint: "quota" }).kind).toBe("overloaded")
    expect(run({ status: 429, hint: "quota" }).kind).toBe("rate_limit")
  })

  test("what the plugin observed is taken as it is", () => {
    expect(run({ observed: "stall", error: "Silent" })).toMatchObject({ kind: "stall", moves: true, text: "Silent" })
  })
})

test.each([
  [200, "overloaded", "model"],
  [400, "bad_request", "request"],
  [401, "auth", "provider"],
  [402, "quota", "model"],
  [403, "auth", "model"],
  [404, "model_unavailable", "model"],
  [408, "stall", "model"],
  [413, "context_overflow", "request"],
  [429, "rate_limit", "model"],
  [500, "overloaded", "model"],
  [522, "overloaded", "model"],
])("an unexplained %d is %s", (status, kind, scope) => {
  expect(run(says(status, "Hm"))).toMatchObject({ kind, scope })
})

describe("scope and healing", () => {
  test("a gateway is not benched for a provider behind it", () => {
    const evidence = says(402, "Out of credits", { type: "payment_error" })
    expect(run(evidence).scope).toBe("provider")
    expect(run(evidence, {}, "opencode-go").scope).toBe("model")
    expect(run(says(401, "Hm", { metadata: { provider_name: "Other" } })).scope).toBe("model")
  })

  test("a 401 about one model or one permission leaves the others alone", () => {
    expect(run(says(401, "Your tier stops at the small size")).scope).toBe("model")
    expect(run(says(401, "The key lacks a scope")).scope).toBe("model")
  })

  test("headers reveal a spent subscription", () => {
    const headers = { "anthropic-ratelimit-unified-7d-status": "rejected" }
    expect(run({ ...says(429, "Rate limited"), headers })).toMatchObject({ kind: "quota", scope: "provider" })
  })

  test("time heals a limit, but an empty balance only with a stated reset", () => {
    expect(run(says(429, "Quota exceeded")).heals).toBe(true)
    expect(run(says(402, "Out of credits")).heals).toBe(false)
    expect(run(says(402, "Out of credits. Renews in 2 days")).heals).toBe(true)
    expect(run(says(404, "No such model. Try again in 5s")).heals).toBe(false)
  })

  test("only a used-up shared context is marked as one", () => {
    expect(run(says(500, "Context size has been exceeded")).sharedContext).toBe(true)
    expect(run(says(400, "The request exceeds the context size")).sharedContext).toBe(false)
  })
})

describe("shapes", () => {
  const inner = JSON.stringify({ error: { message: "Slow down" } })

  test.each([
    ["an array", `[${inner}]`],
    ["JSON in a message", JSON.stringify({ message: JSON.stringify({ detail: inner }) })],
    ["escaped JSON", JSON.stringify(inner).slice(1, -1)],
    ["a Python repr", "{'error': {'param': None, 'message': 'Slow down'}}"],
    ["a cut body", inner.slice(0, -3)],
    ["a framed event", `event: error\ndata: ${inner}\n\n`],
    ["a page", "<html><title>Slow down</title><script>quota.exceeded()</script></html>"],
  ])("reads %s", (_, body) => {
    expect(run({ status: 400, body })).toMatchObject({ kind: "rate_limit", text: "Slow down" })
  })

  test("reads a status and headers inside an event", () => {
    const body = JSON.stringify({ status_code: 429, headers: { "Retry-After": "7" } })
    expect(run({ status: 200, body })).toMatchObject({ kind: "rate_limit", waitMs: 7000, text: "HTTP 429" })
  })

  test("follows causes, through a cycle and past a getter that throws", () => {
    const root = Object.defineProperty({ code: "ECONNREFUSED", cause: {} }, "message", { get: () => JSON.parse("") })
    const error = new Error("Hm", { cause: new AggregateError([root]) })
    root.cause = error
    expect(run({ error }).kind).toBe("unreachable")
    expect(run({ error: new Error("Hm", { cause: { statusCode: 503 } }) }).kind).toBe("overloaded")
  })

  test.each([
    JSON.stringify({ detail: [{ msg: "Hm", input: { message: "PRIVATE rate limit" } }] }),
    JSON.stringify({ error: { message: "Hm", failed_generation: "PRIVATE rate limit" } }),
    JSON.stringify({ error: { message: "Hm", metadata: { flagged_input: "PRIVATE rate limit" } } }),
    JSON.stringify({ message: "Hm [{'msg': 'Hm', 'input': 'PRIVATE rate limit'}]" }),
    JSON.stringify({ message: "Hm [type=x, input_value='PRIVATE rate limit']" }),
    JSON.stringify({ message: "Hm, got 'PRIVATE rate limit'" }),
    JSON.stringify({ message: "Hm", request_id: "PRIVATE-429", "x-ratelimit-limit": "9" }),
  ])("neither matches nor shows what is echoed in %s", (body) => {
    const failure = run(
      { status: 400, body, headers: { "x-ratelimit-limit": "9" } },
      { retry_on_patterns: ["private"] },
    )
    expect(failure.moves).toBe(false)
    expect(failure.text).not.toContain("PRIVATE")
  })

  test("reads no further than MAX_BODY", () => {
    expect(run({ status: 400, body: `${" ".repeat(MAX_BODY)}overloaded${"x".repeat(20e6)}` }).moves).toBe(false)
  })

  test.each([
    { messages: Array(2000).fill({ content: "echo ".repeat(20) }), error: { message: "The prompt is too long" } },
    { error: { message: `Refused ${"echo ".repeat(20_000)} as the prompt is too long` } },
  ])("finds the cause behind 100 kB of echo %#", (body) => {
    expect(run({ status: 400, body: JSON.stringify(body) }).kind).toBe("context_overflow")
  })

  test("survives deep nesting and an endless chain of causes", () => {
    const endless = (): object => Object.defineProperty({}, "cause", { get: endless })
    expect(run({ status: 503, body: '{"a":['.repeat(1e5), error: endless() }).text).toBe("HTTP 503")
  })
})

describe("stated wait", () => {
  test.each([
    [{ "retry-after": "30" }, 30_000],
    [{ "retry-after": "1", "retry-after-ms": "250" }, 250],
    [{ "retry-after": "Fri, 01 Mar 2030 12:02:00 GMT" }, 120_000],
    [{ "x-ratelimit-reset": String(NOW / 1000 + 9) }, 9000],
    [
      { "x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "1m3s", "x-ratelimit-reset-requests": "1h" },
      63_000,
    ],
    [{ "x-ratelimit-remaining-tokens": "5", "x-ratelimit-reset-tokens": "1m3s" }, undefined],
    [{ "retry-after": "-5" }, undefined],
    [{ "retry-after": "NaN" }, undefined],
    [{ "retry-after": "99999999" }, undefined],
    [{ "retry-after": "Fri, 01 Mar 2030 11:00:00 GMT" }, undefined],
  ])("in the headers %j", (headers, waitMs) => {
    expect(run({ status: 429, headers }).waitMs).toBe(waitMs as number)
  })

  test.each([
    ["Try again in 250ms", 250],
    ["Retry after 2 minutes and 5 seconds", 125_000],
    ["The 5 hour limit resets in 1hr 2min", 3_720_000],
    ["Resets at 2030-03-01T14:00:00+01:00", 3_600_000],
    ["Blocked until 2030-03-02 at 00:00 UTC", 43_200_000],
    ["将在 2030-03-01 20:01:00 恢复", 60_000],
    ["Resets 1pm (America/New_York)", 6 * 3_600_000],
    ["Resets at 12:30am (Asia/Kolkata)", 7 * 3_600_000],
    ["Resets Mar 11 at 8am (America/New_York)", 240 * 3_600_000],
    ["Resets at 03-02 12:00:05 UTC", 86_405_000],
    ["Try again at 11:00 UTC", 23 * 3_600_000],
    ["Resets 1pm (Nowhere/Town)", undefined],
    ["Resets 1pm", undefined],
    ["请 30 秒后重试", 30_000],
    ["Only 9 calls in 5 minutes; try again", undefined],
    ["Try again in -5s", undefined],
  ])("in the words %p", (message, waitMs) => {
    expect(run(says(429, message)).waitMs).toBe(waitMs as number)
  })

  test.each([{ retryDelay: "8s" }, { resets_in_seconds: 8 }, { resets_at: NOW + 8000 }])("in the fields %j", (more) => {
    expect(run(says(429, "Hm", more)).waitMs).toBe(8000)
  })

  test("a time without a zone is the provider's own", () => {
    const evidence = says(429, "Resets at 2030-03-01 21:00:00")
    expect(run(evidence).waitMs).toBe(9 * 3_600_000)
    expect(run(evidence, {}, "zai").waitMs).toBe(3_600_000)
  })

  test("routine reset headers are no wait", () => {
    expect(run({ status: 400, headers: { "x-ratelimit-reset": "9" } }).waitMs).toBeUndefined()
  })
})

test("any evidence gives a sane failure", () => {
  const piece = fc.constantFrom(
    '{"error":',
    '{"message":"',
    '"}',
    "\\",
    "'",
    "[",
    "retry in ",
    "9",
    "s",
    "<html>",
    "quota",
  )
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.json(),
    fc.string({ unit: piece, maxLength: 60, size: "max" }),
  )
  const number = fc.oneof(fc.double(), fc.integer()).map(String)
  const evidence = fc.record(
    {
      status: fc.integer({ min: 0, max: 999 }),
      headers: fc.dictionary(
        fc.constantFrom("retry-after", "retry-after-ms", "x-ratelimit-reset"),
        fc.oneof(number, text),
      ),
      body: text,
      error: fc.oneof(text, fc.anything({ withBigInt: true, withMap: true, withNullPrototype: true })),
      hint: fc.constantFrom(...KINDS),
    },
    { requiredKeys: [] },
  )
  const sane = fc.property(evidence, fc.subarray([...KINDS]), (given, stay_on) => {
    const failure = run(given, { stay_on })
    expect(failure.text).toMatch(/^[^\p{Cc}\p{Cf}\p{Cs}]{1,200}$/u)
    expect(failure.text).not.toBe("Unreadable error")
    expect(failure.waitMs ?? 1).toBeWithin(1, MAX_WAIT_MS + 1)
    if (stay_on.includes(failure.kind)) expect(failure.moves).toBe(false)
    if (!failure.moves) expect(failure.scope).toBe("request")
  })
  fc.assert(sane, { seed: 1, numRuns: 1000 })
})

describe("secrets", () => {
  const key = "plain-words-only"

  test.each([
    ["across the cut", says(401, `${"word ".repeat(38)}${key}`), key],
    ["thrown", { error: new Error(`Refused ${key}`) }, key],
    ["without its scheme", says(401, `Refused ${key}`), `Bearer ${key}`],
    ["escaped in JSON", { status: 401, body: '{"message":"Refused plain\\/words"}' }, "plain/words"],
    ["encoded in an address", says(401, "Refused /v1?k=plain%2Fwords"), "plain/words"],
    ["longer than a code may be", says(401, "", { code: `${key}.`.repeat(20) }), `${key}.`.repeat(20)],
    ["that begins with another", says(401, `Refused other-one-${key}`), `other-one-${key}`],
  ])("one %s is hidden", (_, evidence, secret) => {
    expect(run({ ...evidence, secrets: ["other-one", secret] }).text).not.toContain("plain")
  })

  test("a short value is no secret", () => {
    expect(run({ ...says(401, "Refused by ollama"), secrets: ["ollama", ""] }).text).toBe("Refused by ollama")
  })
})

describe("detail", () => {
  test.each<[Failure["detail"], Evidence]>([
    ["offline", { error: Object.assign(new Error("Unable to connect"), { code: "ConnectionRefused" }) }],
    ["offline", { error: "getaddrinfo ENOTFOUND api.example.com" }],
    ["offline", { error: "Connect Timeout Error" }],
    ["offline", { error: "connect ENETUNREACH" }],
    [undefined, { error: "read ECONNRESET" }],
    [undefined, { observed: "unreachable", error: "The reply was cut short" }],
    [undefined, says(502, "Connection refused")],
    ["busy", says(429, "Hm")],
    ["busy", says(529, "Hm")],
    ["busy", says(500, "Overloaded")],
    [undefined, says(503, "Service unavailable")],
    ["loading", says(503, "Loading model")],
    [undefined, says(500, "Failed to load the model")],
    [undefined, says(500, "Error loading model: out of memory")],
    ["concurrency", says(429, "High concurrency usage of this API")],
    ["concurrency", says(429, "并发数过高，请联系客服增加限额")],
    ["concurrency", says(429, "已达到速率限制", { code: "1302" })],
    ["concurrency", says(403, "You've reached your concurrent request limit", { type: "access_terminated_error" })],
    ["concurrency", { status: 200, body: '{"base_resp":{"status_code":1041,"status_msg":"conn limit"}}' }],
    ["rejected", says(400, "Roles must alternate")],
    ["rejected", says(400, "Hm")],
    ["rejected", { error: "Hm" }],
    [undefined, { error: new DOMException("The operation was aborted", "AbortError") }],
    [undefined, says(400, "The prompt is too long")],
  ])("is %p for %j", (detail, evidence) => {
    expect(run(evidence).detail).toBe(detail)
  })

  test("the user's options come first", () => {
    const forced = { retry_on_patterns: ["hm"] }
    expect([400, 503].map((status) => run(says(status, "Hm"), forced).detail)).toEqual(["forced", "forced"])
    expect(run(says(400, "Hm"), { stay_on: ["bad_request"] })).toMatchObject({ stays: true, detail: undefined })
    expect(run(says(500, "Hm"), { retry_on_errors: [] })).toMatchObject({ moves: false, detail: undefined })
  })
})
