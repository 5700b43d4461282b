import { expect } from "bun:test"
import { join } from "node:path"
import { builtPackage, type Host, rateLimit, summary, until } from "../rig"
import { tempDirectory } from "../rig/janitor"
import { scenario } from "../rig/scenario"
import { badKey, latch, pair, V2_ONLY } from "./setup"
import { toast } from "./told"

const HOUR = 3_600_000
const KEYLESS = { provider: { a: { options: { apiKey: undefined } } } }

const tokenOf = ({ headers }) => headers.authorization.replace("Bearer ", "")
const freshOnly = (refusal: object) => (request) => (tokenOf(request) === "fresh" ? "from a" : refusal)

async function switching(host: Host, path: string, body?: object) {
  const updates = () => host.events.filter(({ type }) => type === "credential.switched").length
  const before = updates()
  const answer = await host.api("POST", `/api/credential${path}`, body)
  await until(() => updates() > before, "the host has switched")
  return answer?.data.id
}

const logIn = (host: Host, access: string, lasts = HOUR) =>
  switching(host, "", {
    integrationID: "a",
    value: { type: "oauth", methodID: "mock", refresh: "r", expires: Date.now() + lasts, access },
  })

scenario(
  "a cooldown holds for one login, and not for the next that the user switches to",
  async (t) => {
    const { a, host, session } = await pair(t, freshOnly(rateLimit(3600)), {}, KEYLESS)
    const spent = await logIn(host, "spent")
    expect(await session.prompt("one")).toEqual({ text: "from b" })
    await logIn(host, "fresh")
    expect(await session.prompt("two")).toEqual({ text: "from a" })
    await switching(host, `/${spent}/activate`)
    expect([await session.prompt("three"), a.requests.length]).toEqual([{ text: "from b" }, 2])
  },
  V2_ONLY,
)

for (const [what, refusal] of Object.entries({ "is spent": rateLimit(600), "is refused": badKey }))
  scenario(
    `a turn that waits because its login ${what} goes on with the next that the user switches to`,
    async (t) => {
      const { a, b, host, session } = await pair(t, freshOnly(refusal), {}, KEYLESS)
      b.script = () => rateLimit(600)
      await logIn(host, "old")
      await session.send("go")
      await toast(host, "Waiting for")
      await logIn(host, "fresh")
      expect(await session.idle()).toEqual({ text: "from a" })
      expect([a.requests.map(tokenOf), b.requests.length]).toEqual([["old", "fresh"], 1])
    },
    V2_ONLY,
  )

scenario(
  "a compaction that waits is written with the login that the user switches to",
  async (t) => {
    const { a, b, host, session } = await pair(t, () => "from a", {}, KEYLESS)
    await logIn(host, "old")
    await session.prompt("go")
    a.script = (request) => (tokenOf(request) === "fresh" ? summary : rateLimit(600))
    b.script = () => rateLimit(900)
    const compacting = session.compact()
    await toast(host, "Waiting for")
    await logIn(host, "fresh")
    expect(await compacting).toEqual({ text: summary })
    expect(a.requests.map(tokenOf)).toEqual(["old", "old", "fresh"])
  },
  V2_ONLY,
)

scenario(
  "a request that fails on the login that the user has left does not end the turn",
  async (t) => {
    const switched = latch()
    const script = (request) => switched.then(() => freshOnly(badKey)(request))
    const { a, host, session } = await pair(t, script, { fallback_models: ["a/m"] }, KEYLESS)
    await logIn(host, "old")
    await session.send("go")
    await until(() => a.requests.length, "the request is out")
    await logIn(host, "fresh")
    // It reads the models, so the switch is known by its end.
    await host.rpc("spillover", "snapshot")
    switched.open()
    expect(await session.idle()).toEqual({ text: "from a" })
  },
  V2_ONLY,
)

/** Renews the login, and has the host's clock run an hour ahead while the file `later` exists. */
const renewing = (later: string) => `import { existsSync } from "node:fs"
  export default { id: "renewing", async setup(ctx) {
    const { now } = Date
    Date.now = () => now() + (existsSync(${JSON.stringify(later)}) ? ${HOUR} : 0)
    await ctx.integration.transform((integrations) => integrations.method.update({
      integrationID: "a",
      method: { id: "mock", type: "oauth", label: "Mock" },
      authorize: () => Promise.reject(),
      refresh: async (login) => ({ ...login, access: "fresh", expires: Date.now() + ${HOUR} }),
    }))
  } }`

scenario(
  "a login that runs out while the turn waits is renewed before the request leaves",
  async (t) => {
    const plugin = tempDirectory("renewing")
    const later = join(tempDirectory("clock"), "later")
    await Bun.write(join(plugin, "index.js"), renewing(later))
    const config = { ...KEYLESS, plugin: [[await builtPackage(), { fallback_models: "a/m" }], plugin] }
    const { a, host, session } = await pair(t, () => rateLimit(600), {}, config)
    await logIn(host, "old", HOUR / 6)
    await session.send("go")
    await toast(host, "Waiting for")
    a.script = freshOnly(badKey)
    await Bun.write(later, "")
    expect(await session.idle()).toEqual({ text: "from a" })
    expect(a.requests.map(tokenOf)).toEqual(["old", "fresh"])
  },
  V2_ONLY,
)
