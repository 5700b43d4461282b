/** The kinds of failure, as `stay_on` names them. */
export const KINDS = [
  "rate_limit",
  "overloaded",
  "stall",
  "model_unavailable",
  "quota",
  "auth",
  "unreachable",
  "context_overflow",
  "content_policy",
  "bad_request",
] as const

export type Kind = (typeof KINDS)[number]

export const DEFAULT_STATUSES = [429, 500, 502, 503, 504]
