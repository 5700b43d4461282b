import { Database } from "bun:sqlite"
import { expect } from "bun:test"
import { mkdir, readdir } from "node:fs/promises"
import { join } from "node:path"
import { rateLimit, shell, summary } from "../rig"
import { tempDirectory } from "../rig/janitor"
import { ruleScenario, scenario } from "../rig/scenario"
import { delegating, jobs, pair, providers, V2_ONLY, worker } from "./setup"
import { logged, told } from "./told"
import { wrapped } from "./wrapped"

const STATE_FILES: Record<string, [prepare: (path: string) => unknown, told?: string]> = {
  damaged: [(path) => Bun.write(path, "garbage ".repeat(500)), "was damaged"],
  newer: [(path) => new Database(path).exec("PRAGMA user_version = 99"), "a newer release wrote it"],
  unwritable: [(path) => mkdir(path), "stay in this process's memory"],
  locked: [(path) => new Database(path).exec("BEGIN EXCLUSIVE")],
}

for (const [name, [prepare, told]] of Object.entries(STATE_FILES))
  ruleScenario(`with a state file that is ${name}, failover and the cap still work`, async (t) => {
    const state = tempDirectory("state")
    await mkdir(join(state, "opencode-spillover"))
    await prepare(join(state, "opencode-spillover", "state.db"))
    const { a, local } = await providers(t, {
      a: () => rateLimit(600),
      b: delegating(...jobs(3)),
      local: () => ({ text: "done", after: Bun.sleep(50) }),
    })
    const options = { fallback_models: ["b/m"], cap: 1 }
    const host = await t.host({ options, config: worker("local/m"), env: { XDG_STATE_HOME: state } })
    for (const _ of [1, 2]) expect((await (await host.session()).prompt("go")).text.match(/done/g)).toHaveLength(3)
    expect([a.requests.length, local.peak]).toEqual([1, 1])
    if (told) await logged(host, told)
  })

const HOOKS = {
  v2: [
    "prompt",
    "context",
    "title",
    "compaction",
    "model.request",
    "http.request",
    "http.response",
    "retry",
    "experimental.idle",
    "experimental.ws.send",
    "experimental.ws.receive",
    "execute.before",
    "execute.after",
  ],
  v1: [
    "chat.message",
    "experimental.chat.messages.transform",
    "chat.headers",
    "tool.execute.before",
    "tool.execute.after",
    "event",
  ],
}

/** While the file `victim` names a hook, that hook is handed arguments which throw when they are read. */
const SABOTEUR = `...(() => {
  const { readFileSync } = process.getBuiltinModule("node:fs")
  const poison = (name) => new Proxy({}, { get() { throw new Error("poisoned " + name) } })
  const spoil = (name, hook) => (...args) =>
    hook(...(readFileSync(process.env.VICTIM, "utf8") === name ? args.map(() => poison(name)) : args))
  const domain = (real) => ({ ...real, hook: (name, hook) => real.hook(name, spoil(name, hook)) })
  const domains = (ctx) => Object.fromEntries(["session", "tool", "aisdk"].map((name) => [name, domain(ctx[name])]))
  return {
    setup: (ctx) => plugin.setup(ctx.session ? { ...ctx, ...domains(ctx) } : ctx),
    async server(input, options) {
      const hooks = Object.entries(await plugin.server(input, options))
      const spoilt = ([name, hook]) => [name, /\\.|event/.test(name) ? spoil(name, hook) : hook]
      return Object.fromEntries(hooks.map(spoilt))
    },
  }
})()`

scenario("a fault inside any one hook is logged, and the turn is answered", async (t) => {
  const victim = join(tempDirectory("victim"), "victim")
  await Bun.write(victim, "")
  let failures = 0
  await providers(t, {
    main(request) {
      if (request.kind === "compaction") return summary
      const fails = failures-- > 0 && request.kind === "primary"
      return fails ? { ...rateLimit(), headers: { "retry-after-ms": "1" } } : delegating(...jobs(2))(request)
    },
    local: { wire: "websocket", script: ({ step }) => (step === 0 ? { tools: [shell("true")] } : "done") },
  })
  const options = { fallback_models: ["local/m"], cap: 2 }
  const host = await t.host({
    plugin: await wrapped(SABOTEUR),
    options,
    config: worker("local/m"),
    env: { VICTIM: victim },
  })
  for (const hook of HOOKS[t.version]) {
    await Bun.write(victim, hook)
    failures = hook === "retry" ? 1 : 0
    const session = await host.session({ title: hook === "title" ? null : hook })
    expect([hook, (await session.prompt("go")).text.match(/done/g)]).toEqual([hook, ["done", "done"]])
    if (hook === "compaction") expect((await session.compact()).error).toBeUndefined()
    await logged(host, `poisoned ${hook}`)
  }
})

scenario(
  "a fault while an AI SDK model is wrapped is logged, and the turn still moves",
  async (t) => {
    const victim = join(tempDirectory("victim"), "victim")
    await Bun.write(victim, "language")
    await providers(t, { a: { wire: "sdk", script: () => rateLimit(600) }, b: () => "from b" })
    const options = { fallback_models: ["b/m"] }
    const host = await t.host({ plugin: await wrapped(SABOTEUR), options, env: { VICTIM: victim } })
    expect(await (await host.session()).prompt("go")).toEqual({ text: "from b" })
    await logged(host, "poisoned language")
  },
  V2_ONLY,
)

scenario(
  "a key, a header's value or an escape sequence in an error reaches no log, toast, message or file of ours",
  async (t) => {
    const key = "sk-proj-Zq81mXw2Lk93Hd7Tt5Vb"
    const leaky = {
      status: 401,
      body: {
        error: {
          message: `\u001b]0;owned\u0007\u001b[2JIncorrect API key provided: ${key}, after trying mock-key and open sesame please`,
        },
      },
    }
    const signed = { options: { headers: { "x-team": "open sesame please" } } }
    const { b, host, session } = await pair(t, () => leaky, { debug: true }, { provider: { a: signed, b: signed } })
    await session.prompt("a private prompt")
    b.script = () => leaky
    const { error } = await session.prompt("a private prompt")
    expect(error).toContain("Incorrect API key provided")

    const directory = join(host.home, ".local/state/opencode-spillover")
    const files = (await readdir(directory)).filter((name) => name.startsWith("state.db"))
    const stored = await Promise.all(files.map((name) => Bun.file(join(directory, name)).text()))
    const snapshot = t.version === "v2" ? await host.rpc("spillover", "snapshot") : {}
    const { stderr, toasts } = await told(host)
    const shown = [error, stderr, ...toasts, JSON.stringify(snapshot)].join()
    expect(stored.join()).toContain("Incorrect API key provided")
    for (const secret of [key.slice(8), "mock-key", "sesame", "private prompt", "from b", "[2J"])
      expect(shown + stored.join()).not.toContain(secret)
    expect(shown).not.toContain("\u001b")
  },
)

ruleScenario("a pattern that backtracks badly does not hang the host, and the next one still counts", async (t) => {
  const error = { status: 400, body: { error: { message: `Gremlins ${"a".repeat(3000)}!` } } }
  const { host, session } = await pair(t, () => error, { retry_on_patterns: [".*.*.*.*.*x", "gremlins"] })
  expect(await session.prompt("go")).toEqual({ text: "from b" })
  await logged(host, "backtracks too much")
})
