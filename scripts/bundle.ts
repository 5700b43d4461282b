import { chmod, rm } from "node:fs/promises"
import { join, relative, sep } from "node:path"
import solid from "@opentui/solid/bun-plugin"
import { jsonSchema } from "./json-schema"

const root = join(import.meta.dir, "..")

/** What the two adapters share becomes `core.js`. */
const SERVER_FILES = ["server.ts", "hosts/v1.ts", "hosts/v2.ts", "state/sqlite-bun.ts", "state/sqlite-node.ts"]

const TUI_FILES = ["tui.tsx", "tui-v1.tsx", "tui-v2.tsx"]

const leaveExternal = (filter: RegExp): Bun.BunPlugin => ({
  name: "external",
  setup: (build) => void build.onResolve({ filter }, ({ path }) => ({ path, external: true })),
})

/** Bun would follow the `paths` in tsconfig.json and inline its own driver, which Node cannot load. */
const leaveSqliteToTheHost = leaveExternal(/^#sqlite$/)

/** In a git install, V1 does not redirect these imports to its own copies. OpenTUI's names for the copies always work. */
const withRuntimeModules = (code: string): string =>
  code.replace(
    /from "(solid-js|@opentui\/solid)"/g,
    (_, name) => `from "opentui:runtime-module:${encodeURIComponent(name)}"`,
  )

/** Compiles the package's own code into `outdir`. Unminified, because the host finds its imports by a text search. */
export async function bundle(outdir: string) {
  await rm(outdir, { recursive: true, force: true })
  const server = await Bun.build({
    entrypoints: SERVER_FILES.map((file) => join(root, "src", file)),
    outdir,
    splitting: true,
    naming: { entry: "[name].js", chunk: "core.js" },
    target: "node",
    packages: "external",
    external: ["bun:sqlite"],
    plugins: [leaveSqliteToTheHost],
  })
  const tui = await Bun.build({
    entrypoints: TUI_FILES.map((file) => join(root, "src", file)),
    outdir,
    target: "bun",
    packages: "external",
    plugins: [solid, leaveExternal(/^\.\/tui-v\d\.js$/)],
  })
  const forV1 = Bun.file(join(outdir, "tui-v1.js"))
  await Bun.write(forV1, withRuntimeModules(await forV1.text()))
  // A build of its own, so that the plugin loads nothing of the command.
  const cli = await Bun.build({
    entrypoints: [join(root, "src", "cli.ts")],
    outdir,
    splitting: true,
    naming: { entry: "[name].js", chunk: "cli-[name].js" },
    target: "node",
    packages: "external",
    plugins: [leaveSqliteToTheHost],
  })
  // Bun names each source file in a comment, by its path from the working directory.
  const source = `// ${relative(process.cwd(), join(root, "src")).replaceAll(sep, "/")}`
  const paths = [...server.outputs, ...tui.outputs, ...cli.outputs].map(({ path }) => path).sort()
  const texts = await Promise.all(
    paths.map(async (path) => (await Bun.file(path).text()).replaceAll(`${source}/`, "// src/")),
  )
  const build = new Bun.CryptoHasher("sha256").update(texts.join()).digest("hex").slice(0, 8)
  await Promise.all(paths.map((path, index) => Bun.write(path, texts[index].replaceAll("unbundled-source", build))))
  await chmod(join(outdir, "cli.js"), 0o755)
  await Bun.write(join(outdir, "schema.json"), `${JSON.stringify(jsonSchema(), null, 2)}\n`)
}

if (import.meta.main) await bundle(process.argv[2] ?? join(root, "dist"))
