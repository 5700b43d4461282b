import type { Pool } from "../admission/line"
import { type Model, serverOf } from "../core/catalog"
import { isLocal } from "../core/locality"
import { nameOf, type Ref } from "../options/ref"
import type { Choice } from "./choice"

/** With `"cap": "off"` subagents still hold slots, so that other projects' caps count them. */
export const UNLIMITED = 1e9

/** The pool in which a session counts on a model. Main sessions and cloud models without a cap have none. */
export function poolOf(choice: Choice, ref: Ref): Pool | undefined {
  const model = choice.session.parentID ? choice.catalog.get(ref) : undefined
  if (!model) return undefined
  const { caps, cap } = choice.options
  const server = serverOf(model)
  const own = ownKey(choice, model)
  if (own) return { key: `caps:${own}`, limit: caps[own] ?? 1, server }
  if (!isLocal(model, choice.options)) return undefined
  if (cap !== "auto") return { key: "local", limit: cap === "off" ? UNLIMITED : cap, server }
  const { limit, perModel } = choice.machine.discovery.capacity(model)
  return { key: `auto:${server}${perModel ? `/${model.apiID}` : ""}`, limit, server }
}

export function hasRoom(choice: Choice, ref: Ref): boolean {
  const pool = poolOf(choice, ref)
  return !pool || choice.machine.slots.hasRoom(pool)
}

/** Asks the servers that `"cap": "auto"` needs to hear from: the model's own and those that overflow may go to. */
export async function discover(choice: Choice, ref: Ref): Promise<void> {
  const { catalog, options, session, machine } = choice
  if (options.cap !== "auto" || !session.parentID) return
  const models = [ref, ...options.reroute_model.map((name) => catalog.resolve(name))].flatMap(
    (r) => catalog.get(r) ?? [],
  )
  const asked = models.filter((model) => isLocal(model, options) && !ownKey(choice, model))
  await Promise.all(asked.map((model) => machine.discovery.learn(model)))
}

const ownKey = (choice: Choice, model: Model): string | undefined =>
  [nameOf(model), model.providerID]
    .map((key) => key.toLowerCase())
    .find((key) => Object.hasOwn(choice.options.caps, key))
