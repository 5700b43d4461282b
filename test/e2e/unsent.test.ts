import { expect } from "bun:test"
import { join } from "node:path"
import { builtPackage, type Session, shell, until } from "../rig"
import { tempDirectory } from "../rig/janitor"
import { scenario } from "../rig/scenario"
import { providers, V1_ONLY, V2_ONLY } from "./setup"
import { toast } from "./told"
import { wrapped } from "./wrapped"

const options = { fallback_models: ["b/m"] }
const KEYLESS = { options: { apiKey: undefined } }

/** For a turn that fails and is then taken up again. */
async function answer(session: Session, model: string) {
  await session.send("go", { model })
  await until(async () => (await session.messages()).at(-1)?.text === "from b", "the stand-in has answered")
  const prompts = (await session.messages()).filter(({ role }) => role === "user")
  return { ...(await session.idle()), prompts: prompts.length }
}

/** Renews the logins of `a` and `c` unless the file `dead` exists, always for a moment, and fails to sign for `t`. */
const logins = (dead: string) => `import { existsSync } from "node:fs"
  export default { id: "logins", async setup(ctx) {
    const refresh = async (login) => {
      if (existsSync(${JSON.stringify(dead)})) throw new Error("The server said no")
      return login
    }
    await ctx.integration.transform(({ method }) => {
      for (const integrationID of ["a", "c"])
        method.update({ integrationID, method: { id: "mock", type: "oauth", label: "Mock" }, authorize: () => Promise.reject(), refresh })
    })
    await ctx.session.hook("http.request", ({ model }) => {
      if (model.providerID === "t") throw new Error("Could not refresh the token")
    })
  } }`

scenario(
  "a login that cannot be renewed moves, in mid-turn and at a prompt, and so do a missing key and a plugin that throws",
  async (t) => {
    const [plugin, dead] = [tempDirectory("logins"), join(tempDirectory("login"), "dead")]
    await Bun.write(join(plugin, "index.js"), logins(dead))
    const { a } = await providers(t, {
      a: ({ step }) => (step === 0 ? { tools: [shell(`touch ${dead}`)] } : "from a"),
      c: () => "from c",
      t: () => "from t",
      k: { wire: "anthropic", script: () => ({ status: 401, body: { error: "x-api-key header is required" } }) },
      b: ({ toolResults }) => (toolResults.length > 0 ? "b went on" : "from b"),
    })
    const config = {
      provider: { a: KEYLESS, c: KEYLESS, k: KEYLESS },
      plugin: [[await builtPackage(), { ...options, cooldown_ms: 1 }], plugin],
    }
    const host = await t.host({ config })
    const value = { type: "oauth", methodID: "mock", refresh: "r", expires: 1, access: "old" }
    for (const integrationID of ["a", "c"]) await host.api("POST", "/api/credential", { integrationID, value })
    const ask = async (model: string) => (await host.session({ model })).prompt("go")

    // With so short a cooldown the work also tries to return to the dead login.
    expect({
      midTurn: await ask("a/m"),
      atPrompt: await ask("c/m"),
      noKey: await ask("k/m"),
      sent: a.requests.length,
    }).toEqual({
      midTurn: { text: "b went on" },
      atPrompt: { text: "from b" },
      noKey: { text: "from b" },
      sent: 1,
    })
    await toast(host, "c/m: auth")
    expect(await answer(await host.session(), "t/m")).toEqual({ text: "from b", prompts: 1 })
  },
  V2_ONLY,
)

scenario(
  "a turn that an auth plugin or a missing key has ended goes on with the stand-in, and the next one starts there",
  async (t) => {
    const { b } = await providers(t, {
      a: () => "from a",
      k: { wire: "anthropic", script: () => "from k" },
      b: () => "from b",
    })
    const plugin = await wrapped(`server: async (input, options) => ({
      ...(await plugin.server(input, options)),
      auth: { provider: "a", methods: [], loader: async () => ({ fetch() { throw new Error("Token refresh failed: 400") } }) },
    })`)
    const env = { OPENCODE_AUTH_CONTENT: JSON.stringify({ a: { type: "api", key: "key" } }) }
    const host = await t.host({ plugin, env, options, config: { provider: { k: KEYLESS } } })
    for (const model of ["a/m", "k/m"])
      expect(await answer(await host.session(), model)).toEqual({ text: "from b", prompts: 1 })
    expect({ next: await (await host.session()).prompt("go"), sent: b.requests.length }).toEqual({
      next: { text: "from b" },
      sent: 3,
    })
    await toast(host, "a/m: auth")
  },
  V1_ONLY,
)
