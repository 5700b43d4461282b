import { DEFAULT_STATUSES, type Kind } from "../options/kinds"
import { redact } from "../support/redact"
import type { Evidence, Failure, FailurePolicy } from "./failure"
import { matchesAny } from "./patterns"
import { detailOf, recognise } from "./recognise"
import { type Report, read } from "./report"
import type { Verdict } from "./rules"
import { statedWait } from "./wait"

const REQUEST_FAULTS: readonly Kind[] = ["context_overflow", "content_policy", "bad_request"]

/** What went wrong, whether another model should take over, and what to cool. Never throws. */
export function classify(evidence: Evidence, providerID: string, policy: FailurePolicy, now: number): Failure {
  try {
    return decide(evidence, read(evidence, providerID), policy, now)
  } catch {
    // What was thrown can be anything. Staying leaves the turn as it would be without the plugin.
    return {
      kind: "bad_request",
      moves: false,
      scope: "request",
      heals: true,
      sharedContext: false,
      text: "Unreadable error",
    }
  }
}

function decide(evidence: Evidence, report: Report, policy: FailurePolicy, now: number): Failure {
  const verdict = recognise(evidence, report, policy.retry_on_errors)
  const stays = policy.stay_on.includes(verdict?.kind ?? "bad_request")
  const own = verdict ? reach(verdict) : STAY
  const forced = !stays && userMoves(evidence, report, policy)
  const kind = verdict?.kind ?? (forced ? "overloaded" : "bad_request")
  const waitMs = statedWait(report, kind === "rate_limit" || kind === "quota", now)
  return {
    kind,
    detail: stays ? undefined : forced ? "forced" : detailOf(verdict, report, policy.retry_on_errors),
    ...(stays ? { ...STAY, stays } : forced && own.scope === "request" ? MOVE : own),
    ...(waitMs === undefined ? {} : { waitMs }),
    heals: kind !== "auth" && kind !== "model_unavailable" && !(verdict?.empty && waitMs === undefined),
    sharedContext: verdict?.sharedContext === true,
    text: describe(report, kind),
  }
}

type Reach = Pick<Failure, "moves" | "scope">

const STAY: Reach = { moves: false, scope: "request" }
const MOVE: Reach = { moves: true, scope: "model" }

function reach(verdict: Verdict): Reach {
  if (REQUEST_FAULTS.includes(verdict.kind)) return { moves: verdict.account === true, scope: "request" }
  return verdict.account ? { moves: true, scope: "provider" } : MOVE
}

function userMoves(evidence: Evidence, report: Report, policy: FailurePolicy): boolean {
  const added = policy.retry_on_errors.filter((status) => !DEFAULT_STATUSES.includes(status))
  if (added.some((status) => status === report.status || status === evidence.status)) return true
  return matchesAny(policy.retry_on_patterns, [...report.messages, ...report.codes])
}

function describe(report: Report, kind: Kind): string {
  // Undecodable bytes are not worth showing, and a host's message often repeats the provider's.
  const readable = report.messages.filter((message) => !/\0|\ufffd{2}/.test(message))
  const fresh = readable.filter((message, at) => !readable.slice(0, at).some((earlier) => message.includes(earlier)))
  const parts = fresh.map((message, at) => (at < fresh.length - 1 ? message.replace(/[ :.-]{1,4}$/, "") : message))
  const status = report.status === undefined ? [] : [`HTTP ${report.status}`]
  const codes = report.codes.filter((code) => !/^(?:error|\d{3})$/i.test(code))
  return redact(parts.join(": ")) || redact([...status, ...codes].join(" ")) || kind.replace("_", " ")
}
