import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"

const PAGE = join(import.meta.dir, "..", "docs", "benchmarks.md")

/** Puts a section's figures between its two marks in the manual. A section without marks is only printed. */
export function writeFigures(name: string, markdown: string) {
  const [open, close] = [`<!-- bench ${name} -->`, `<!-- end ${name} -->`]
  const old = new RegExp(`${open}.*?${close}`, "s")
  const page = readFileSync(PAGE, "utf8").replace(old, () => `${open}\n${markdown}\n${close}`)
  writeFileSync(PAGE, page)
}
