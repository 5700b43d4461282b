import { expect, test } from "bun:test"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { jsonSchema } from "../scripts/json-schema"
import { readOptions } from "../src/options/read"
import { DEFAULTS, FIELDS } from "../src/options/schema"

const root = join(import.meta.dir, "..")
const pages = ["README.md", "CHANGELOG.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith(".md"),
)
const read = (page: string) => readFileSync(join(root, page), "utf8")

test("the manual and the JSON Schema list every option with its default", () => {
  const tables = read("docs/options.md").split("## Routes")[0]
  const rows = [...tables.matchAll(/^\| `(\w+)` \| (?:`(.*?)`|none) \|/gm)].map(([, key, value]) => [
    key,
    value && JSON.parse(value),
  ])
  const defaults = Object.fromEntries(Object.keys(FIELDS).map((key) => [key, DEFAULTS[key]]))
  expect(Object.fromEntries(rows)).toStrictEqual(defaults)
  for (const key of Object.keys(FIELDS)) expect(jsonSchema().properties[key].default).toEqual(defaults[key])
})

test("every sample config reads without a problem", () => {
  const samples = pages.flatMap((page) =>
    [...read(page).matchAll(/```json\n(.*?)```/gs)].map(([, text]) => JSON.parse(text)),
  )
  expect(samples.length).toBeGreaterThan(5)
  for (const sample of samples) expect(readOptions(sample.plugin?.[0][1] ?? sample).problems).toEqual([])
})

test.each(pages)("the links in %s lead somewhere", (page) => {
  for (const [link, file, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
    const target = file ? join(dirname(page), file) : page
    expect([link, existsSync(join(root, target))]).toEqual([link, true])
    const headings =
      anchor &&
      [...read(target).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      )
    if (headings) expect(headings).toContain(anchor)
  }
})
