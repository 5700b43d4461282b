import { expect, test } from "bun:test"
import { chmodSync, existsSync, lstatSync, mkdirSync, statSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { originOf } from "../../src/cli/installed"
import { builtPackage } from "../rig"
import { tempDirectory } from "../rig/janitor"
import { command, emptyHome, json } from "./setup"

test.concurrent.each([
  [["stauts"], 'Unknown command "stauts". Did you mean "status"?'],
  [["init", "--modles", "a/m"], 'Unknown flag --modles. Did you mean "--models"?'],
  [["init", "--models", "--yes"], "--models takes a value."],
  [["init", "--set", "cap=many"], 'cap: expected an integer 1–32, "auto" or "off", got "many".'],
  [["init", "--models", "a/m"], "Nothing was changed. Add --yes"],
])("%j is a wrong call", async (args, message) => {
  const place = emptyHome()
  const { code, stderr } = await command(place, ...args)
  expect({ code, stderr, written: existsSync(place.config) }).toEqual({
    code: 2,
    stderr: expect.stringContaining(message),
    written: false,
  })
})

test.concurrent("a broken config is left alone, and its line is named", async () => {
  const place = emptyHome()
  const text = '{\n  "model": "a/m"\n  "share": "disabled"\n}'
  await Bun.write(place.config, text)
  const { code, stderr } = await command(place, "init", "--models", "a/m", "--yes")
  expect({ code, stderr, text: await Bun.file(place.config).text() }).toEqual({
    code: 1,
    stderr: "opencode-spillover: ~/.config/opencode/opencode.json:3: comma expected. Nothing was changed.\n",
    text,
  })
})

test.concurrent("a linked config keeps its link and its mode, and its keys are not shown", async () => {
  const place = emptyHome()
  const real = join(place.home, "dotfiles.json")
  await Bun.write(real, '{"provider":{"a":{"options":{"apiKey":"hunter2"}}}}')
  chmodSync(real, 0o600)
  mkdirSync(dirname(place.config), { recursive: true })
  symlinkSync(real, place.config)
  const { stdout } = await command(place, "init", "--models", "a/m, b/m", "--set", "dailyBudgetUsd=$5", "--yes")
  expect(stdout).not.toContain("hunter2")
  expect({
    isLink: lstatSync(place.config).isSymbolicLink(),
    mode: statSync(real).mode & 0o777,
    plugin: (await Bun.file(real).json()).plugin,
  }).toEqual({
    isLink: true,
    mode: 0o600,
    plugin: [[await builtPackage(), { fallback_models: ["a/m", "b/m"], daily_budget_usd: 5 }]],
  })
})

test.concurrent("a project's entry starts with the user's spec and options, which it replaces", async () => {
  const place = emptyHome()
  const spec = "opencode-spillover@git+file:///clone"
  await Bun.write(place.config, JSON.stringify({ plugin: [[spec, { localOnly: true, fallbackModels: "a/m" }]] }))
  await command(place, "init", "--project", "--models", "b/m", "--yes")
  expect((await Bun.file(join(place.directory, "opencode.json")).json()).plugin).toEqual([
    [spec, { localOnly: true, fallback_models: ["b/m"] }],
  ])
  expect(await json(place, "init", "--global", "--models", "c/m", "--dry-run")).toMatchObject({
    written: false,
    notes: expect.arrayContaining(["In this directory, the options at ~/project/opencode.json:4 hold instead."]),
  })
})

test.each([
  ["_npx/1", "git+file:///clone#v1", () => "opencode-spillover@git+file:///clone#v1"],
  ["_npx/1", "github:someone/opencode-spillover", () => "opencode-spillover@github:someone/opencode-spillover"],
  ["_npx/1", "^0.2.0", () => "opencode-spillover"],
  [
    "_npx/1",
    "file:../x.tgz",
    () => expect.stringMatching(/share\/opencode-spillover\/node_modules\/opencode-spillover$/),
  ],
  ["tools", "file:../x.tgz", (directory) => directory],
  ["lib", undefined, (directory) => directory],
])("installed in %s from %s, the plugin is named so that OpenCode can load it", async (folder, from, spec) => {
  const owner = join(tempDirectory("origin"), folder)
  if (from)
    await Bun.write(join(owner, "package.json"), JSON.stringify({ dependencies: { "opencode-spillover": from } }))
  const directory = join(owner, "node_modules", "opencode-spillover")
  expect(originOf(directory).spec).toEqual(spec(directory))
})
