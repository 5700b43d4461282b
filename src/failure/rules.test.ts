import { expect, test } from "bun:test"
import { DEFAULT_STATUSES, type Kind } from "../options/kinds"
import { classify } from "./classify"
import type { Failure } from "./failure"
import { read } from "./report"
import { RULES } from "./rules"

const POLICY = { stay_on: [], retry_on_errors: DEFAULT_STATUSES, retry_on_patterns: [] }

/** Each message is thrown without a status, so that only its words can decide. */
const CASES: [Kind, Failure["scope"] | "request, but moves", string[]][] = [
  ["context_overflow", "request, but moves", ["Request too large for 9000 tokens per minute", "tokens_limit_reached"]],
  [
    "context_overflow",
    "request",
    [
      "The context size has been exceeded",
      "context_length_exceeded",
      "9429 is larger than the model's context",
      "That conversation is too long",
      "Input tokens (9000) exceed 8000",
      "Over the maximum prompt length",
      "Exceeded max message tokens",
      "Payload too large",
      "Your input exceeds what fits",
      "More tokens to keep than fit",
      "上下文过长",
      "This one has only 128K context",
      "Tokens in the request are more than we take",
      "That exceeds the number of input tokens",
      "You sent 9000 tokens, but the context size is 8192",
    ],
  ],
  [
    "content_policy",
    "request",
    [
      "Stopped by a content filter",
      "Blocked by our guardrails",
      "This prompt was flagged",
      "Found unsafe content",
      "DataInspectionFailed",
      "Did not pass the safety check",
      "含有敏感词",
      "prompt_blocked",
      "That is against our acceptable use policy",
    ],
  ],
  [
    "bad_request",
    "request",
    [
      "Roles must alternate",
      "A tool call came without its result",
      "Unknown field `quota_exceeded`",
      "Invalid schema for rate_limit",
      "timeout: field required",
      "The thought signature is missing",
      "max_output_tokens exceeds the quota of 4096",
      "Timeout while downloading the picture",
      "Could not parse messages",
      "The item with id x was not found",
      "The operation was aborted",
      "The effort is not allowed with this model",
      "Malformed arguments",
      "This model does not support audio",
      "This model does not support seeds",
      "Found no user query",
      "Duplicate tool",
      "HTTP 404: no endpoints found that support image input",
      "HTTP 404: no endpoints can handle these parameters",
      "The output tokens must be less than 4096",
    ],
  ],
  [
    "model_unavailable",
    "model",
    [
      "tiny:1b does not support tools",
      "Function calling is not enabled here",
      "Using tools requires --jinja",
      "Long context is not available on this plan",
      "The model old-1 was retired",
      "model unsupported",
      "No such model",
      "The model id is invalid",
      "You don't have access to that model",
      "This model requires a paid plan",
      "Your organization must be verified first",
      "That deployment doesn't exist",
      "Only supported in v1/responses",
      "该模型已下线",
      "That model is for partners only",
      "Pick another model",
      "That model has been disabled, so messages go nowhere",
      "old-1 is past its end of life",
      "Send your use case details first",
      "The replica is paused",
      "The alpha has ended",
      "gpt-0 is unsupported here",
      "渠道已关闭",
      '{"loc":["body","model"],"msg":"Should be a or b"}',
      '{"message":"Hm","param":"No such model"}',
    ],
  ],
  [
    "quota",
    "provider",
    [
      "You are out of credits",
      "Your balance is depleted",
      "Please buy more credits",
      "Keep a positive balance",
      "An invoice is overdue",
      "Quota exceeded and the balance is $0.0",
      "Over your 5 hour session limits",
      "billing_not_active",
      "The team is over budget",
      "The spending cap was hit",
      "You are out of extra usage",
      "The token quota is exhausted",
      "insufficient_quota\nYou exceeded your current quota",
      "Your plan has expired",
      "账户已欠费",
      "usage_limit_reached",
      "The weekly limit is spent",
      "You've hit your session limit · resets 3pm (UTC)",
      "Claude Code subscription limit reached (five hour).",
    ],
  ],
  [
    "quota",
    "model",
    [
      "You can only afford 12 tokens",
      "Quota exceeded for metric: calls, limit: 0",
      "Rate limit: 50 requests per day",
      "all credentials for model exhausted",
      "quota exceeded",
      "You've hit your Opus limit · resets 3pm",
      "Claude Code subscription limit reached (seven day opus).",
      "You have reached your allowance",
      "Over the daily token limit",
      "The weekly limit for this model is spent",
      "Upstream said: out of credits",
      "See your billing page",
      "The free period is over",
      "Not enough credits for this request",
      "HTTP 503: out of credits",
      "The selected model needs a paid balance. Yours has insufficient funds",
    ],
  ],
  [
    "auth",
    "provider",
    [
      "Wrong API key",
      "This API key was revoked",
      "The access token has been revoked",
      "Bad credentials",
      "This account was suspended for violating the usage policy",
      "This key is locked",
      "deactivated_account",
      "账号因违规被冻结",
      "Please log in again",
      "Your country is not supported",
      "密钥已过期",
    ],
  ],
  [
    "auth",
    "model",
    [
      "Accept the new terms first",
      "Forbidden",
      "Error from provider: wrong API key",
      "Wrong tenant",
      "请先实名",
      "Your account may not send messages yet",
    ],
  ],
  [
    "rate_limit",
    "model",
    [
      "Quota exceeded: 5 calls per minute",
      "rate limit",
      "too many requests",
      "Over the concurrency limit",
      "Too many parallel requests",
      "Slow down",
      "Server is temporarily limiting requests (not your usage limit)",
      "You hit your rate limit, which resets soon",
      "Failed with 429",
      "Rate limited; buy more credits to go faster",
    ],
  ],
  [
    "overloaded",
    "model",
    [
      "Requests this large are refused at peak load",
      "overloaded",
      "We are under heavy load",
      "service unavailable",
      "temporarily unavailable",
      "The model is still loading",
      "The queue is full",
      "The GPU is out of memory",
      "The engine crashed",
      "GPU error",
      "The model generated invalid content",
      "MALFORMED_FUNCTION_CALL",
      "HTTP 400: something went wrong",
      "No healthy backend",
      "系统繁忙",
      "try again later",
      "try again soon",
      "try again shortly",
      "try again in 5s",
      "Server said 503",
      "Server said 529",
    ],
  ],
  [
    "stall",
    "model",
    ["Timed out waiting for response data", "The operation was aborted due to timeout", "Response stalled"],
  ],
  [
    "unreachable",
    "model",
    [
      "Connect Timeout Error",
      "read ECONNRESET",
      "Connection lost while reading the response",
      "Unable to connect",
      "HTTP transport failed",
      "terminated",
      "WebSocket closed with code 1006",
      "The stream ended without finish_reason",
      "Empty reply from server",
      "The server hung up without sending anything",
      "The certificate has expired",
      "The socket went away",
      "Claude Code stopped before finishing its reply",
      "claude did not start within 30 seconds",
      "Malformed_HTTP_Response",
    ],
  ],
]

for (const [kind, reach, messages] of CASES) {
  test.each(messages)(`%p is ${kind}: ${reach}`, (message) => {
    expect(classify({ error: message }, "acme", POLICY, 0)).toMatchObject({
      kind,
      moves: reach !== "request",
      scope: reach.split(",")[0],
    })
  })
}

test("every rule decides one of the cases", () => {
  const deciding = CASES.flatMap(([, , messages]) => messages).map((message) => {
    const report = read({ error: message }, "acme")
    const applicable = RULES.filter((rules) => rules.when?.(report) ?? true).flatMap((rules) => rules.says)
    return applicable.find((rule) => rule.test(report.words))
  })
  expect(RULES.flatMap((rules) => rules.says).filter((rule) => !deciding.includes(rule))).toEqual([])
})

test("no rule has an unbounded gap", () => {
  const unbounded = (rule: RegExp): boolean => /(?:(?<!\\)\.|\\S|\])(?:[*+]|\{\d+,\})/.test(rule.source)
  expect(RULES.flatMap((rules) => rules.says).filter(unbounded)).toEqual([])
})

test.each(["Please try again", "Stopped at column 429", "Used 503 tokens", "See messages.529", "Failed to generate"])(
  "%p is not recognised",
  (message) => {
    expect(classify({ error: message }, "acme", POLICY, 0)).toMatchObject({ kind: "bad_request", moves: false })
  },
)
