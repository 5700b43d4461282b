import { systemClock } from "../../src/support/clock"
import { type Answer, type ModelRequest, type Reply, type Script, tool } from "../rig"
import { LimitedProvider, type Terms } from "./provider"

/** A tool that changes nothing and needs no file. */
export const look = (step: number) => tool("glob", { pattern: `nothing-${step}` })

/**
 * A mock's script under `terms`, whose time starts at its first request. `answer` is asked only for requests that are
 * taken, and `tokens` gives a request's size.
 */
export function underLimit(
  terms: Terms,
  answer: (request: ModelRequest) => Answer,
  tokens: (request: ModelRequest) => number = () => 8000,
) {
  let first: number | undefined
  const now = () => systemClock.uptime() - (first ?? systemClock.uptime())
  const provider = new LimitedProvider({ ...systemClock, now }, terms)
  const script: Script = (request): Reply => {
    first ??= systemClock.uptime()
    const verdict = provider.request(request.model, tokens(request))
    if ("status" in verdict) return verdict
    const reply = answer(request)
    // The room is free by the time that the client has its answer, or has hung up.
    void Promise.race([reply.before, request.closed]).then(verdict.end)
    return { ...reply, headers: { ...verdict.headers, ...reply.headers }, usage: { input: tokens(request) } }
  }
  return { provider, script, now }
}
