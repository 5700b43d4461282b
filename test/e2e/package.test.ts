import { expect, test } from "bun:test"
import { rm } from "node:fs/promises"
import { join } from "node:path"
import { publint } from "publint"
import { builtPackage, installFromGit, installFromTarball, rateLimit } from "../rig"
import { tempDirectory } from "../rig/janitor"
import { checkout, copy, gitURL, repository } from "../rig/package"
import { scenario } from "../rig/scenario"
import { controllable, delegating, jobs, providers, V2_ONLY, worker } from "./setup"
import { told } from "./told"

const status = async (host) => JSON.parse((await (await host.session()).prompt("control status")).text)
const answering = controllable(() => "ok")

const ROUTES = {
  "a git URL": installFromGit,
  "a git URL without the package's name": gitURL,
  "a packed tarball": installFromTarball,
}

for (const [route, install] of Object.entries(ROUTES))
  scenario(`installed from ${route}, it fails over and holds the cap`, async (t) => {
    const { local } = await providers(t, {
      a: () => rateLimit(600),
      b: delegating(...jobs(3)),
      local: {
        models: { m: { cost: { input: 1, output: 1 } } },
        script: () => ({ text: "done", after: Bun.sleep(100) }),
      },
    })
    // A glob, a duration, a misspelling and a priced model's address each need a library that loads late.
    const options = { routes: [{ model: "a/*", fallback_models: ["b/m"] }], cooldown_ms: "1m", notfy: true, cap: 1 }
    const host = await t.host({ plugin: await install(), options, config: worker("local/m") })
    expect((await (await host.session()).prompt("go")).text.match(/done/g)).toHaveLength(3)
    expect(local.peak).toBe(1)
    expect((await told(host)).stderr.match(/^\[spillover\].*/gm)).toEqual([
      expect.stringContaining('Did you mean "notify"?'),
    ])
  })

scenario("installed as the manual says, it is not fetched again at each start", async (t) => {
  const clone = await copy("clone")
  await repository(clone)
  const [, spec] = /"([^"]*git\+file:[^"]*)"/.exec(await Bun.file(join(checkout, "docs", "options.md")).text())
  await providers(t, { a: () => rateLimit(600), b: () => "from b" })
  const plugin = spec.replace("/path/to/opencode-spillover", clone)
  const host = await t.host({ plugin, options: { fallback_models: ["b/m"] } })
  expect(await (await host.session()).prompt("go")).toEqual({ text: "from b" })
  await rm(clone, { recursive: true })
  await host.restart()
  expect(await (await host.session()).prompt("go")).toEqual({ text: "from b" })
})

test("publint finds nothing", async () => {
  expect((await publint({ pkgDir: await installFromTarball(), pack: false })).messages).toEqual([])
}, 120_000)

test("the server entry runs under Node, with its state file and every library", async () => {
  const home = tempDirectory("node")
  const source = `import plugin from ${JSON.stringify(join(await builtPackage(), "dist", "server.js"))}
    const [api, cost] = [{ id: "m", url: "http://10.0.0.2" }, { input: 1, output: 1 }]
    const model = { id: "m", api, capabilities: { toolcall: true, input: {} }, cost, limit: {} }
    const options = { cooldown_ms: "1m", notfy: true, routes: [{ agent: "gen*", fallback_models: "local/m" }] }
    const reply = (data) => async () => ({ data })
    const client = {
      tui: { showToast: reply() },
      config: { providers: reply({ providers: [{ id: "local", options: {}, models: { m: model } }] }) },
      session: { get: async ({ path }) => ({ data: path.id === "child" ? { parentID: "parent" } : {} }) },
    }
    const hooks = await plugin.server({ client, directory: "." }, options)
    const message = { id: "1", sessionID: "child", agent: "general", model: { providerID: "local", modelID: "m" } }
    await hooks["chat.message"]({}, { message, parts: [] })
    console.log(await hooks.tool.model_fallback_control.execute({ action: "status" }, { sessionID: "child" }))`
  const node = join(checkout, "node_modules", ".bin", "node")
  const run = Bun.spawnSync([node, "--no-warnings", "--input-type=module", "--eval", source], { env: { HOME: home } })
  expect(run.stderr.toString()).toBe('[spillover] notfy: unknown option, set to true. Did you mean "notify"?\n')
  expect(JSON.parse(run.stdout.toString())).toMatchObject({ fallbackModels: ["local/m"], gate: { active: 1, cap: 2 } })
  expect(await Bun.file(join(home, ".local/state/opencode-spillover/state.db")).exists()).toBe(true)
}, 120_000)

scenario("a config written for the model-fallback plugin loads with only the name changed", async (t) => {
  await providers(t, {
    anthropic: { models: { "claude-sonnet-4-5": {} }, script: () => rateLimit(600) },
    openai: { wire: "responses", models: { "gpt-5.1-codex": {} }, script: answering },
    google: { models: { "gemini-2.5-pro": {} }, script: answering },
  })
  const options = {
    enabled: true,
    fallback_models: ["anthropic/claude-sonnet-4-5", "openai/gpt-5.1-codex", "google/gemini-2.5-pro"],
    unavailable_models: [],
    max_attempts: 3,
    attempts_window_ms: 600000,
    cooldown_ms: 60000,
    backoff_ms: 0,
    recover_original_model: true,
    notify: true,
    debug: false,
  }
  const host = await t.host({ config: { plugin: [[await builtPackage(), options]] } })
  expect(await status(host)).toMatchObject({
    currentModel: "openai/gpt-5.1-codex",
    fallbackModels: options.fallback_models,
  })
  expect((await told(host)).stderr).not.toContain("[spillover]")
})

scenario(
  "the configs written for Gate load with only the name changed",
  async (t) => {
    await providers(t, { openai: { models: { "gpt-4o": {} }, script: answering } })
    const name = await builtPackage()
    const host = await t.host({ config: { plugins: [name] } })
    expect((await status(host)).gate.cap).toBe("auto")
    const options = { cap: 4, rerouteModel: "openai/gpt-4o", extraCloudProviders: ["my-provider"], debug: true }
    await host.configure({ config: { plugins: [{ package: name, options }] } })
    expect(await host.rpc("spillover", "snapshot")).toMatchObject({
      settings: { cap: 4, reroute_model: ["openai/gpt-4o"], extra_cloud_providers: ["my-provider"], debug: true },
      problems: [],
    })
  },
  V2_ONLY,
)

scenario("bad options and a predecessor are reported once, and the rest works", async (t) => {
  await providers(t, { a: () => rateLimit(600), backup: () => "from the backup" })
  const rival = join(tempDirectory("rival"), "opencode-gate")
  await Bun.write(join(rival, "index.js"), 'export default { id: "gate", server: async () => ({}), setup() {} }')
  const options = { fallbackModels: " Bakup/M, BACKUP/M ", cap: "many" }
  const host = await t.host({ config: { plugin: [[await builtPackage(), options], rival] } })
  const session = await host.session()
  for (const text of ["one", "two"]) expect(await session.prompt(text)).toEqual({ text: "from the backup" })
  const { stderr, toasts } = await told(host)
  expect(stderr.match(/^\[spillover\] [^:.]*/gm)?.sort()).toEqual([
    "[spillover] cap",
    "[spillover] fallback_models",
    "[spillover] opencode-gate is still configured",
  ])
  expect(stderr).toContain('Did you mean "backup/m"?')
  expect(toasts.filter((toast) => toast.includes("cap: expected"))).toHaveLength(1)
})
