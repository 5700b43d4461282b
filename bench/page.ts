import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"

const PAGE = join(import.meta.dir, "..", "docs", "benchmarks.md")

/** Puts a section's figures between its two marks in the manual, or at the end if it has none yet. */
export function writeFigures(name: string, markdown: string) {
  const [open, close] = [`<!-- bench ${name} -->`, `<!-- end ${name} -->`]
  const block = `${open}\n${markdown}\n${close}`
  const page = readFileSync(PAGE, "utf8")
  const old = new RegExp(`${open}.*?${close}`, "s")
  writeFileSync(PAGE, old.test(page) ? page.replace(old, () => block) : `${page}\n${block}\n`)
}
