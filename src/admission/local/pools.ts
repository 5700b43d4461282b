import { type Model, serverOf } from "../../core/catalog"
import { isLocal, isOllama, isPrivate } from "../../core/locality"
import { nameOf } from "../../options/ref"
import type { Options } from "../../options/schema"
import type { Pool, Ticket } from "../line"
import type { Report } from "./server-kinds"

/** Subagents with no limit still hold slots, so that other projects' caps count them. */
export const UNLIMITED = 1e9
/** Each further slot processes the prompt that all subagents share once more. */
const DEFAULT_LIMIT = 2
const AUTO_LIMIT = 32

/** The key is `caps:` and the entry, `local` for a number in `cap`, `auto:` and the server, or `main`. */
export type LocalPool = Pool & {
  /** How many models the server holds at once. It is absent unless they are scheduled, and 0 if it does not tell. */
  holds?: number
  /** Set where the limit follows the server's latest report on the model of this name. */
  reported?: { name: string; most: number }
}
export type LocalTicket = Ticket<LocalPool>

/** A main session takes no slot. Its ticket only shows which model it needs. */
export const MAIN = "main"

/** Whether the gate has any use for what this model's server says, and may ask it. */
export const isAskable = (model: Model, options: Options): boolean => options.cap !== "off" && isPrivate(model, options)

/** Cloud models without an entry in `caps` have no pool, and main sessions have one only where models are scheduled. */
export function poolOf(model: Model, options: Options, isSubagent: boolean, heard?: Report): LocalPool | undefined {
  const { caps, cap } = options
  const server = serverOf(model)
  const report = isAskable(model, options) ? heard : undefined
  const where = { server, ...(report?.id !== undefined && { model: report.id, holds: report.holds ?? 0 }) }
  if (!isSubagent) return where.model === undefined ? undefined : { ...where, key: MAIN, limit: UNLIMITED }

  const own = [nameOf(model), model.providerID].map((key) => key.toLowerCase()).find((key) => Object.hasOwn(caps, key))
  if (own) return { ...where, key: `caps:${own}`, limit: caps[own] ?? 1 }
  if (!isLocal(model, options)) return undefined
  if (typeof cap === "number") return { ...where, key: "local", limit: cap }
  if (!isAskable(model, options)) return { server, key: cap === "off" ? "local" : `auto:${server}`, limit: UNLIMITED }

  const id = report ? report.id : isOllama(model) ? model.apiID : undefined
  const reported = { name: model.apiID, most: cap === "auto" ? AUTO_LIMIT : DEFAULT_LIMIT }
  // A model that is not loaded yet may turn out to have one slot.
  const guess = id === undefined ? { key: `auto:${server}`, limit: 2 } : { key: `auto:${server}/${id}`, limit: 1 }
  const pool = { ...where, ...guess, model: id, reported }
  return { ...pool, limit: limitOf(pool, report) }
}

export function limitOf({ limit, reported }: LocalPool, report: Report | undefined): number {
  if (!reported || !report) return limit
  return report.batches ? UNLIMITED : Math.min(reported.most, report.slots ?? limit)
}

/** Whether a holder in the `other` pool takes one of this pool's slots. */
export function competes(pool: LocalPool, other: LocalPool): boolean {
  if (other.key === MAIN) return false
  if (pool.key.startsWith("caps:") || other.key.startsWith("caps:")) return pool.key === other.key
  if (!pool.reported) return true
  return pool.server === other.server && (!pool.model || !other.model || pool.model === other.model)
}
