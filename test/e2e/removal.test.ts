import { expect } from "bun:test"
import { rateLimit, type Script, shell, until } from "../rig"
import { type Context, scenario } from "../rig/scenario"
import { located } from "../rig/v2"
import { badKey, latch, providers, V2_ONLY } from "./setup"
import { toast, told } from "./told"

/** A turn is under way on `a`, with `b` spent. Only an edit brings in `c`. A changed `chain` reloads the plugin. */
async function underway(t: Context, script: Script) {
  const all = await providers(t, { a: script, b: () => rateLimit(600), c: () => "from c" })
  const host = await t.host({ providers: [all.a, all.b], options: { fallback_models: "b/m,c/m" } })
  const session = await host.session({ model: "a/m" })
  await session.send("go")
  async function keep(ids: string[], chain = "b/m,c/m") {
    await host.edit({ providers: ids.map((id) => all[id]), options: { fallback_models: chain } })
    const listed = async () => (await host.api("GET", located("/api/model", host.directory))).data
    await until(
      async () => `${(await listed()).map((model) => model.providerID).sort()}` === `${ids}`,
      "the edit is in",
    )
  }
  const outcome = async () => [await session.idle(), (await told(host)).failedRuns]
  return { ...all, host, session, keep, outcome }
}

const ANSWERED = [{ text: "from c" }, []]

scenario(
  "a turn that waits outlasts the time in which its stand-in is gone",
  async (t) => {
    const { a, b, host, session, keep, outcome } = await underway(t, () => rateLimit(60))
    await toast(host, "Waiting for")
    await keep(["a"])
    await until(async () => (await session.info()).model === "a/m", "the session has left the stand-in")
    await keep(["a", "b", "c"])
    expect([await outcome(), a.requests.length, b.requests.length]).toEqual([ANSWERED, 1, 1])
  },
  V2_ONLY,
)

for (const [what, script] of Object.entries({ "is spent": () => rateLimit(60), "is refused": () => badKey }))
  scenario(
    `a turn that waits, and whose own model ${what}, goes on when one edit replaces its stand-in's provider and the chain`,
    async (t) => {
      const { host, keep, outcome } = await underway(t, script)
      await toast(host, "Waiting for")
      await keep(["a", "c"], "c/m")
      expect(await outcome()).toEqual(ANSWERED)
    },
    V2_ONLY,
  )

scenario(
  "a request that is out while its stand-in is removed moves to a provider that is left",
  async (t) => {
    const edited = latch()
    const { a, b, host, keep, outcome } = await underway(t, () => edited.then(() => badKey))
    await until(() => a.requests.length, "the request is out")
    await keep(["a", "c"])
    edited.open()
    expect([await outcome(), b.requests.length]).toEqual([ANSWERED, 0])
    expect(await toast(host, "Switched to")).toContain("c/m\na/m: auth failed")
  },
  V2_ONLY,
)

scenario(
  "a healthy turn whose provider is removed ends with the host's error, and the next prompt moves",
  async (t) => {
    const edited = latch()
    const { a, session, keep } = await underway(t, () => ({ tools: [shell("true")], after: edited }))
    await until(() => a.requests.length, "the request is out")
    await keep(["c"])
    edited.open()
    expect((await session.idle()).error).toBe("Model unavailable: a/m")
    expect(await session.prompt("again")).toEqual({ text: "from c" })
  },
  V2_ONLY,
)
