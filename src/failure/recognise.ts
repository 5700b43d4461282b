import { DEFAULT_STATUSES, type Evidence } from "./failure"
import type { Report } from "./report"
import { BLAMES_REQUEST, BLAMES_SERVER, BY_STATUS, RELAYED, RULES, type Verdict } from "./rules"

const REJECTED = [400, 413, 422]

/** What the words say; failing that the status; failing that the host. `statuses` is `retry_on_errors`. */
export function recognise(evidence: Evidence, report: Report, statuses: readonly number[]): Verdict | undefined {
  if (evidence.observed) return { kind: evidence.observed }
  const worded = RULES.find((rules) => (rules.when?.(report) ?? true) && rules.says.some((it) => it.test(report.words)))
  const verdict = worded ?? byStatus(evidence, report, statuses)
  if (verdict?.kind === "rate_limit" && planIsSpent(report)) return { kind: "quota", account: true }
  if (verdict?.account && verdict.kind !== "context_overflow" && relayed(report)) {
    return { kind: verdict.kind, empty: verdict.empty }
  }
  return verdict
}

function byStatus(evidence: Evidence, report: Report, statuses: readonly number[]): Verdict | undefined {
  const { status, quoted, words } = report
  // A gateway's 400, 500 or 502 says less than the status that it wraps.
  const telling = status === 400 || status === 500 || status === 502 ? (quoted ?? status) : status
  const open = telling === undefined || telling === 500 || telling === 502
  if (open ? BLAMES_REQUEST.test(words) : REJECTED.includes(telling) && telling !== status) {
    return BY_STATUS[telling ?? 0] ?? { kind: "bad_request" }
  }
  const removed = (code: number | undefined): boolean =>
    code !== undefined && DEFAULT_STATUSES.includes(code) && !statuses.includes(code)
  if (removed(status) || removed(telling)) return undefined
  const known = telling === undefined ? undefined : (BY_STATUS[telling] ?? (telling >= 500 ? SERVER_FAULT : undefined))
  if (known) return known
  if (evidence.hint) return { kind: evidence.hint }
  if (status !== undefined || removed(500)) return undefined
  // A server that accepts a request and then sends an error has failed, just as with a 500.
  return (evidence.status === 200 && report.answered) || BLAMES_SERVER.test(words) ? SERVER_FAULT : undefined
}

const SERVER_FAULT: Verdict = { kind: "overloaded" }

/** A subscription's spent window is worded as a plain rate limit; only the headers tell. */
function planIsSpent(report: Report): boolean {
  return report.headers.some(
    ({ key, value }) =>
      (/^anthropicratelimitunified\d+[hd]status$/.test(key) && value === "rejected") ||
      (/^xcodex(?:primary|secondary)usedpercent$/.test(key) && Number(value) >= 100),
  )
}

/** Whether the account at fault may be a gateway's own with one provider, which leaves its other models working. */
function relayed(report: Report): boolean {
  if (RELAYED.test(report.words) || report.fields.some((field) => field.key === "providername")) return true
  // OpenCode's gateways pass errors on unmarked, but give their own a type such as `CreditsError`.
  return report.providerID.startsWith("opencode") && report.codes.some((code) => /^[a-z]+(?:_[a-z]+)+$/.test(code))
}
