import { DEFAULT_STATUSES } from "../options/kinds"
import type { Detail, Evidence } from "./failure"
import type { Report } from "./report"
import {
  BLAMES_REQUEST,
  BLAMES_SERVER,
  BY_STATUS,
  NO_CONNECTION,
  ONE_MODEL,
  ONE_RIGHT,
  RELAYED,
  RULES,
  UNDER_LOAD,
  type Verdict,
} from "./rules"

const SERVER_FAULT: Verdict = { kind: "overloaded" }
const REQUEST_FAULT: Verdict = { kind: "bad_request" }

/** What the words say; failing that the status; failing that the host. `statuses` is `retry_on_errors`. */
export function recognise(evidence: Evidence, report: Report, statuses: readonly number[]): Verdict | undefined {
  if (evidence.observed) return { kind: evidence.observed }
  const verdict = byWords(report) ?? byStatus(evidence, report, statuses)
  if (verdict?.kind === "rate_limit" && planIsSpent(report)) return { kind: "quota", account: true }
  if (!verdict?.account || verdict.kind === "context_overflow") return verdict
  return isNarrow(verdict, report) || isRelayed(report) ? { kind: verdict.kind, empty: verdict.empty } : verdict
}

/** What the kind alone does not say. No verdict means that nothing explains the error, or that the user removed its status. */
export function detailOf(
  verdict: Verdict | undefined,
  report: Report,
  statuses: readonly number[],
): Detail | undefined {
  const { status, quoted, words } = report
  if (!verdict) return [status ?? 500, quoted].some((code) => isRemoved(code, statuses)) ? undefined : "rejected"
  const { kind, detail, interrupt } = verdict
  if (detail || interrupt) return detail
  if (kind === "bad_request") return "rejected"
  if (kind === "unreachable")
    return !status && !report.answered && NO_CONNECTION.some((mark) => mark.test(words)) ? "offline" : undefined
  const loaded = kind === "overloaded" && (status === 429 || status === 529 || UNDER_LOAD.test(words))
  return loaded || kind === "rate_limit" ? "busy" : undefined
}

function isRemoved(status: number | undefined, statuses: readonly number[]): boolean {
  return status !== undefined && DEFAULT_STATUSES.includes(status) && !statuses.includes(status)
}

function isNarrow(verdict: Verdict, report: Report): boolean {
  return ONE_MODEL.some((mark) => mark.test(report.words)) || (verdict.kind === "auth" && ONE_RIGHT.test(report.prose))
}

function byWords(report: Report): Verdict | undefined {
  return RULES.find((rules) => rules.says.some((rule) => rule.test(report.words)) && (rules.when?.(report) ?? true))
}

function byStatus(evidence: Evidence, report: Report, statuses: readonly number[]): Verdict | undefined {
  const { status, quoted, words } = report
  // A gateway's 400, 500 or 502 says less than the status that it wraps.
  const telling = status === 400 || status === 500 || status === 502 ? (quoted ?? status) : status
  const serverSide = (code: number | undefined): boolean => code === undefined || code === 500 || code === 502
  if (serverSide(status) && (telling === 400 || telling === 422)) return REQUEST_FAULT
  if (serverSide(telling) && BLAMES_REQUEST.test(words)) return REQUEST_FAULT

  if (isRemoved(status, statuses) || isRemoved(telling, statuses)) return undefined
  if (telling !== undefined && telling >= 500) return SERVER_FAULT
  const verdict = BY_STATUS[telling ?? 0] ?? (evidence.hint && { kind: evidence.hint })
  if (verdict || status !== undefined || isRemoved(500, statuses)) return verdict
  // A server that accepts a request and then sends an error has failed, just as with a 500.
  return (evidence.status === 200 && report.answered) || BLAMES_SERVER.test(words) ? SERVER_FAULT : undefined
}

/** A subscription's spent window is worded as a plain rate limit; only the headers tell. */
function planIsSpent(report: Report): boolean {
  return report.headers.some(
    ({ key, value }) =>
      (/^anthropicratelimitunified\d+[hd]status$/.test(key) && value === "rejected") ||
      (/^xcodex(?:primary|secondary)usedpercent$/.test(key) && Number(value) >= 100),
  )
}

/** Whether the account at fault may be a gateway's own with one provider, which leaves its other models working. */
function isRelayed(report: Report): boolean {
  if ((report.status ?? 0) >= 502) return true
  if (RELAYED.test(report.words) || report.fields.some((field) => field.key === "providername")) return true
  // OpenCode's gateways pass errors on unmarked, but their own have types such as `CreditsError`, never snake case.
  return report.providerID.startsWith("opencode") && report.codes.some((code) => /^[a-z]+(?:_[a-z]+)+$/.test(code))
}
