import { expect, test } from "bun:test"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { sinceOf } from "../../src/cli/report"
import { badKey, providers, worker } from "../e2e/setup"
import { builtPackage, installFromTarball, rateLimit, shell } from "../rig"
import { launch } from "../rig/process"
import { scenario } from "../rig/scenario"
import { command, emptyHome, json, shellOf } from "./setup"

const ESCAPE = "\x1b]0;owned\x07\x1b[2J"

scenario("from a tarball and with no SQLite in Node, the command sets up a chain and accounts for it", async (t) => {
  const limit = { ...rateLimit(600), body: { error: { message: `Rate limit${ESCAPE} reached` } } }
  const usage = { input: 1000, output: 1000 }
  await providers(t, {
    a: () => limit,
    b: {
      models: { m: { cost: { input: 100, output: 400 } } },
      script: ({ step }) => (step === 0 ? { tools: [shell("true")], usage } : { text: "from b", usage }),
    },
  })
  const host = await t.host({ plugin: false })
  const { directory, env } = shellOf(host.sandbox)
  const node = join(import.meta.dir, "../../node_modules/.bin/node")
  const script = join(await installFromTarball(), "dist", "cli.js")
  // Bun would run this if it started in the project.
  await Bun.write(join(directory, "bunfig.toml"), 'preload = ["./missing.js"]')
  const run = async (...args: string[]) => {
    const { code, stdout, stderr } = await launch([node, "--no-experimental-sqlite", script, ...args], {
      cwd: directory,
      env,
    }).done
    expect({ args, code, stderr }).toEqual({ args, code: 0, stderr: "" })
    return stdout
  }

  const project = await Bun.file(join(directory, "opencode.json")).text()
  await run("init", "--models", "b/m", "--set", "daily_budget_usd=5", "--yes")
  expect(await Bun.file(join(directory, "opencode.json")).text()).toBe(project)
  expect(existsSync(join(host.home, ".config/opencode/tui.json"))).toBe(t.version === "v1")
  await host.restart()
  expect(await (await host.session()).prompt("go")).toEqual({ text: "from b" })
  await host.restart()

  expect(JSON.parse(await run("report", "--json")).rows).toMatchObject([
    { kind: "stand-in", model: "b/m", chosen: "a/m", reason: "rate_limit", steps: 2, usd: 1, state: "over" },
  ])
  const status = await run("status")
  expect(status).toMatch(/a\/m +rate limit · back in \d+m.*Rate limit reached\n/)
  expect(status).toContain("Spent on stand-ins today: $1.00 of $5.00")
  expect(status).not.toContain("\x1b")
  expect(await run("reset", " A/M")).toBe("No longer cooling: a/m\n")
  expect(await run("status")).toStartWith("Nothing is cooling.")
})

scenario("doctor names each fault of a set-up, and asks nothing of a cloud provider", async (t) => {
  const { down, anthropic } = await providers(t, {
    local: { routes: { "/props": { total_slots: 4 } }, script: () => badKey },
    down: () => "",
    anthropic: () => "",
  })
  const options = { local_only: true, fallback_models: ["down/m", "locl/m"], notfy: false }
  const host = await t.host({ options, config: worker("anthropic/m") })
  await host.kill()
  await down.stop()
  const { code, stdout } = await command(shellOf(host.sandbox), "doctor", "--json")
  const texts = (level: string) =>
    JSON.parse(stdout).findings.flatMap((found) => (found.level === level ? found.text : []))
  expect({ code, problems: texts("problem"), asked: [...anthropic.hits, ...anthropic.requests] }).toEqual({
    code: 1,
    problems: [
      expect.stringContaining('Did you mean "notify"?'),
      expect.stringContaining('Did you mean "local/m"?'),
      'The agent "worker" sends to anthropic/m, despite local_only.',
      expect.stringMatching(/^down at .* is down or loading/),
    ],
    asked: [],
  })
  expect(texts("ok")).toContainEqual(expect.stringMatching(/^local at .*: llama.cpp, 4 slots$/))
})

test.concurrent("doctor finds options that a project's entry hides, a rival and a damaged state file", async () => {
  const place = emptyHome()
  const [spec, state] = [await builtPackage(), join(place.home, ".local/state/opencode-spillover/state.db")]
  await Bun.write(place.config, JSON.stringify({ plugin: [[spec, { local_only: true }], "opencode-gate@1"] }))
  await Bun.write(
    join(place.directory, "opencode.jsonc"),
    JSON.stringify({ plugins: [{ package: spec, options: { cap: 1 } }] }),
  )
  await Bun.write(state, "This is no database, but it is long enough to be taken for one.")
  const { findings, options } = await json(place, "doctor")
  expect(options).toMatchObject({ cap: 1, local_only: false })
  expect(findings.filter(({ level }) => level !== "ok").map(({ level, text }) => `${level}: ${text}`)).toEqual([
    expect.stringContaining("warning: opencode is not on the PATH"),
    "warning: local_only at ~/.config/opencode/opencode.json:1 does not apply here: options are not merged.",
    expect.stringContaining("problem: opencode-gate is still configured"),
    "problem: ~/.local/state/opencode-spillover/state.db is damaged.",
  ])
  expect(await Bun.file(state).text()).toStartWith("This is no database")
})

test.concurrent("on a new machine the questions are answered, and create nothing", async () => {
  const place = emptyHome()
  const [status, report] = await Promise.all([json(place, "status"), json(place, "report")])
  expect({ cooling: status.cooling, rows: report.rows, made: existsSync(join(place.home, ".local")) }).toEqual({
    cooling: [],
    rows: [],
    made: false,
  })
})

test.each([
  ["8h", "2030-06-01T04:00"],
  ["2 days ago", "2030-05-30T12:00"],
  ["9:30", "2030-06-01T09:30"],
  ["22:00", "2030-05-31T22:00"],
  ["2030-05-01", "2030-05-01T00:00"],
  ["2030-05-01 18:00", "2030-05-01T18:00"],
])("--since %s", (typed, time) => {
  expect(sinceOf(typed, Date.parse("2030-06-01T12:00"))).toBe(Date.parse(time))
})

test.each(["24", "", "01/02/2030", "2031-01-01", "2030-13-45"])("--since %j is refused", (typed) => {
  expect(() => sinceOf(typed, Date.parse("2030-06-01T12:00"))).toThrow("--since: expected a time in the past")
})

test("the plugin imports none of the command's libraries", async () => {
  const dist = join(await builtPackage(), "dist")
  const files = [...new Bun.Glob("*.js").scanSync(dist)]
  const texts = await Promise.all(files.map((name) => Bun.file(join(dist, name)).text()))
  const users = files.filter((_, index) => /"(@clack\/prompts|jsonc-parser|\.\/cli[\w-]*\.js)"/.test(texts[index]))
  expect(users.sort()).toEqual(["cli-cli.js", "cli-commands.js", "cli.js"])
})
