import { rm } from "node:fs/promises"
import { join } from "node:path"
import { jsonSchema } from "../src/options/json-schema"

const root = join(import.meta.dir, "..")

/** Compiles the package's own code into `outdir`. Unminified, because the host finds its imports by a text search. */
export async function bundle(outdir: string) {
  await rm(outdir, { recursive: true, force: true })
  await Bun.build({
    entrypoints: ["server.ts", "store/sqlite-bun.ts", "store/sqlite-node.ts"].map((file) => join(root, "src", file)),
    outdir,
    naming: "[name].js",
    target: "node",
    packages: "external",
    external: ["#sqlite", "bun:sqlite"],
  })
  await Bun.write(join(outdir, "schema.json"), `${JSON.stringify(jsonSchema(), null, 2)}\n`)
}

if (import.meta.main) await bundle(join(root, "dist"))
