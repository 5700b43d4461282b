import type { Evidence, Failure, FailurePolicy } from "./failure"
import { redact } from "./redact"

export function classify(evidence: Evidence, _providerID: string, policy: FailurePolicy, _now: number): Failure {
  const status = evidence.status ?? 0
  const byStatus = status === 429 ? "rate_limit" : status === 401 ? "auth" : status >= 500 ? "overloaded" : undefined
  const kind = evidence.observed ?? byStatus ?? evidence.hint ?? "bad_request"
  const moves = !["bad_request", "content_policy", "context_overflow", ...policy.stay_on].includes(kind)
  const text = redact(evidence.body ?? String(evidence.error ?? status))
  return { kind, moves, scope: moves ? "model" : "request", heals: kind !== "auth", sharedContext: false, text }
}
