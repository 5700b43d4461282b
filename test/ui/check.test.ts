import { expect } from "bun:test"
import { badKey, overloaded, providers, V2_ONLY } from "../e2e/setup"
import { rateLimit } from "../rig"
import { scenario } from "../rig/scenario"

const overloadedEvent = { error: { type: "overloaded_error", message: "Overloaded" } }

scenario(
  "the chain check sends each model one tiny request, names its failure and leaves no session behind",
  async (t) => {
    const all = await providers(t, {
      limited: () => rateLimit(1),
      well: () => "OK",
      busy: () => overloaded,
      locked: () => badKey,
      midstream: { wire: "anthropic", script: () => ({ end: { event: overloadedEvent } }) },
      openai: () => rateLimit(1),
      dropped: () => ({ drop: true }),
      down: () => "OK",
      banned: () => "OK",
    })
    await all.down.stop()
    const fallback_models = Object.keys(all).map((id) => `${id}/m`)
    const host = await t.host({ options: { fallback_models, unavailable_models: ["banned/m"] } })

    const { rows } = await host.rpc("spillover", "check", { model: { providerID: "limited", id: "m" } })
    expect(rows.map(({ reason }: { reason?: { kind: string } }) => reason?.kind)).toEqual([
      "rate_limit",
      undefined,
      "overloaded",
      "auth",
      "overloaded",
      "rate_limit",
      "unreachable",
      "unreachable",
      "unavailable",
    ])
    // The second check outlasts any retry that the first had left to come.
    await host.rpc("spillover", "check", { only: { providerID: "down", id: "m" } })
    expect(Object.values(all).map(({ requests }) => requests.length)).toEqual([1, 1, 1, 1, 1, 1, 1, 0, 0])
    expect(JSON.stringify(all.well.requests[0]?.body).length).toBeLessThan(500)
    expect((await host.api("GET", "/api/session")).data).toEqual([])
  },
  V2_ONLY,
)
