import { expect } from "bun:test"
import { mkdir } from "node:fs/promises"
import { join } from "node:path"
import { readConfig } from "../../src/cli/config/entries"
import { sourcesOf } from "../../src/cli/config/sources"
import { scenario } from "../rig/scenario"
import { v1 } from "../rig/v1"
import { v2 } from "../rig/v2"

/** Each is a repository whose `sub` is the project. A file's entry has the file's name as its option. */
const LAYOUTS = [
  [],
  ["../opencode.json"],
  ["opencode.json", "opencode.jsonc"],
  ["opencode.jsonc", "sub/opencode.json"],
  [".opencode/opencode.json", "sub/opencode.jsonc"],
  [".opencode/opencode.jsonc", "sub/.opencode/opencode.json"],
  ["sub/opencode.json plugins"],
  ["sub/opencode.json copy"],
]

scenario("the command reads the options that the host gives the plugin", async (t) => {
  const host = await t.host({ plugin: false })
  const { home, env } = host.sandbox
  const [plugin, copy] = ["a", "b"].map((name) => join(home, name, "opencode-spillover"))
  const source = `import { writeFileSync } from "node:fs"
    const note = (directory, options) => writeFileSync(directory + "/seen", JSON.stringify(options))
    export default {
      id: "opencode-spillover",
      server: async ({ directory }, options) => (note(directory, options), {}),
      setup: (ctx) => void (ctx.session && note(ctx.location.directory, ctx.options)),
    }`
  for (const directory of [plugin, copy]) await Bun.write(join(directory, "index.js"), source)
  const write = (path, name, how?) => {
    const [spec, options] = [how === "copy" ? copy : plugin, { name }]
    const config = how === "plugins" ? { plugins: [{ package: spec, options }] } : { plugin: [[spec, options]] }
    return Bun.write(path, JSON.stringify(config))
  }
  await write(join(home, ".config/opencode/opencode.json"), "user json")
  await write(join(home, ".config/opencode/opencode.jsonc"), "user jsonc")
  await host.restart()

  for (const [index, files] of LAYOUTS.entries()) {
    const root = join(home, `layout-${index}`, "repository")
    const directory = join(root, "sub")
    await mkdir(directory, { recursive: true })
    Bun.spawnSync(["git", "init", "--quiet", root], { env })
    for (const [name, how] of files.map((file) => file.split(" "))) {
      await write(join(root, name), name, how)
      // V1 would install its SDK into each `.opencode`.
      if (name.includes(".opencode/")) await settle(join(root, name, ".."))
    }
    await (t.version === "v2" ? v2 : v1)(host).load(directory)
    const { effective } = readConfig(t.version, sourcesOf(t.version, directory, env))
    const seen = await Bun.file(join(directory, "seen")).json()
    expect({ files, options: effective?.options }).toEqual({ files, options: seen })
  }

  async function settle(folder) {
    await mkdir(join(folder, "node_modules"))
    await Bun.write(join(folder, "package-lock.json"), Bun.file(join(home, ".config/opencode/package-lock.json")))
  }
})
