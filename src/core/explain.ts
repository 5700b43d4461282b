import { nameOf, type Ref } from "../options/ref"
import { duration } from "../support/duration"
import type { Action, Cause, Reason } from "./decision"

const LABELS: Record<Reason["kind"], string> = {
  rate_limit: "rate limit",
  overloaded: "overloaded",
  stall: "stalled",
  model_unavailable: "model unavailable",
  quota: "quota used up",
  auth: "auth failed",
  unreachable: "unreachable",
  context_overflow: "request too large",
  content_policy: "refused",
  bad_request: "request rejected",
  missing: "not available in OpenCode",
  unavailable: "in unavailable_models",
  local_only: "not allowed by local_only",
  budget: "daily budget spent",
  unfit: "does not fit",
  full: "no free slot",
  loading: "loading",
  reserved: "the rest of its plan is kept for main sessions",
}

export const label = (reason: Reason): string => (reason.kind === "unfit" && reason.text) || LABELS[reason.kind]

/** Such as `rate limit · back in 4m 10s`, or with no `now`, the label alone. */
export function explainReason(reason: Reason, now?: number): string {
  if (now === undefined) return label(reason)
  if (!reason.guessed && reason.until !== undefined && reason.until > now)
    return `${label(reason)} · back in ${duration(reason.until - now)}`
  if (reason.probeAt === undefined) return label(reason)
  return `${label(reason)} · ${reason.probeAt > now ? `next try in ${duration(reason.probeAt - now)}` : "being tried again"}`
}

/** One model, its reason and the provider's own words. */
export function explainModel(ref: Ref, reason: Reason, now: number): string {
  const words = reason.text && reason.kind !== "unfit" ? ` (${reason.text})` : ""
  return `${nameOf(ref)}: ${explainReason(reason, now)}${words}`
}

/** The sentence that toasts, logs and dialogs all show for a decision. */
export function explain(decision: Action, now?: number): string {
  if (decision.type === "wait") return `Waiting for ${nameOf(decision.to)}: ${explainReason(decision.reason, now)}`
  if (decision.type !== "move") return decision.message
  const { cause, from, to, reason } = decision
  if (cause === "recovery") return `Recovered to ${nameOf(to)}\nIt is answering again.`
  // Only the provider's words say what it has rejected.
  const words = reason?.kind === "bad_request" && reason.text ? ` (${reason.text})` : ""
  const why = reason ? `\n${nameOf(from)}: ${explainReason(reason, now)}${words}` : ""
  return `${cause === "reroute" ? "Rerouted" : "Switched"} to ${nameOf(to)}${why}`
}

export const denial = (active: number, limit: number): string =>
  `Local-model subagent cap reached (${active}/${limit} active). No cloud model available; wait for a local subagent to finish, then retry.`

const TAG = /\s*\[routed to ([^\]]*)\]/

/** A rerouted subagent's title without its tag, and the model that the tag names. */
export const splitTitle = (title: string): { title: string; routedTo?: string } => ({
  title: title.replace(TAG, ""),
  routedTo: TAG.exec(title)?.[1],
})

export const tagTitle = (title: string, to: Ref | undefined): string =>
  `${splitTitle(title).title}${to ? ` [routed to ${nameOf(to)}]` : ""}`

/** Added to the result that a rerouted subagent's parent reads. */
export function reroutedNote(
  child: { chosen: Ref; standIn?: { model: Ref; cause: Cause } } | undefined,
): string | undefined {
  if (child?.standIn?.cause !== "reroute") return undefined
  return `This subagent was routed to ${nameOf(child.standIn.model)}, because ${nameOf(child.chosen)} had no free slot.`
}
