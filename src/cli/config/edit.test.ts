import { expect, test } from "bun:test"
import fc from "fast-check"
import { parse as parseJsonc } from "jsonc-parser"
import { withPlugin } from "./edit"
import { parse } from "./tree"

const SPEC = "opencode-spillover"
const edit = (text, wanted = {}) =>
  withPlugin(
    { path: "/config/opencode.json", scope: "user", bytes: Buffer.from(text, "latin1") },
    { keys: ["plugin", "plugins"], spec: SPEC, options: { cap: 1 }, inherited: {}, schema: "s", ...wanted },
  ).toString("latin1")

test.each([
  ["{}", `{"plugin": [["${SPEC}", { "cap": 1 }]]}`],
  ['{"plugin":["other"]}', `{"plugin":["other", ["${SPEC}", { "cap": 1 }]]}`],
  [`{"plugin":["${SPEC}@0.1.0"]}`, `{"plugin":[["${SPEC}@0.1.0", { "cap": 1 }]]}`],
  [`{"plugin":[["${SPEC}"]]}`, `{"plugin":[["${SPEC}", { "cap": 1 }]]}`],
  [`{"plugin":[["${SPEC}",{"CAP":/*a*/4/*b*/}]]}`, `{"plugin":[["${SPEC}",{"CAP":/*a*/1/*b*/}]]}`],
  [`{"plugin":[["${SPEC}",{"debug":{env:DEBUG}}]]}`, `{"plugin":[["${SPEC}",{"debug":{env:DEBUG}, "cap": 1}]]}`],
  [`{"plugins":["${SPEC}"]}`, `{"plugins":[{ "package": "${SPEC}", "options": { "cap": 1 } }]}`],
  [`{"plugins":[{"package":"${SPEC}"}]}`, `{"plugins":[{"package":"${SPEC}", "options": { "cap": 1 }}]}`],
  ['{"plugin":["a"],"plugin":[]}', `{"plugin":["a"],"plugin":[["${SPEC}", { "cap": 1 }]]}`],
  [
    '{\r\n\t"a": 1 // caf\xe9, ok\r\n}',
    `{\r\n\t"a": 1, // caf\xe9, ok\r\n\t"plugin": [\r\n\t\t["${SPEC}", {\r\n\t\t\t"cap": 1\r\n\t\t}]\r\n\t]\r\n}`,
  ],
  ["// mine", `// mine\n{\n  "$schema": "s",\n  "plugin": [\n    ["${SPEC}", {\n      "cap": 1\n    }]\n  ]\n}\n`],
])("%j gets the plugin, once", (before, after) => {
  expect(edit(before)).toBe(after)
  expect(edit(after)).toBe(after)
})

test("a package whose name only begins like ours is another plugin", () => {
  expect(parseJsonc(edit(`{"plugin":["${SPEC}-extras"]}`)).plugin).toEqual([`${SPEC}-extras`, [SPEC, { cap: 1 }]])
})

test("whatever the layout, every byte stays and only the plugin is new", () => {
  const gap = fc.constantFrom("", " ", "\n  ", "\r\n\t", " // a, ] \xe9\n", "/* } , */", "\n\n")
  const tokens = fc.constantFrom(
    ["{", "}"],
    ["{", '"a"', ":", '"//"', ",", "}"],
    ["{", '"plugin"', ":", "[", "]", ",", '"z"', ":", "{", '"plugin"', ":", "1", "}", "}"],
    ["{", '"plugin"', ":", "[", '"x"', ",", "]", "}"],
    ["{", '"plugin"', ":", "[", `"${SPEC}"`, ",", '"x"', "]", "}"],
    ["{", '"plugin"', ":", "[", "[", `"${SPEC}"`, ",", "{", '"debug"', ":", "true", "}", "]", "]", "}"],
  )
  const gaps = fc.array(gap, { minLength: 16, maxLength: 16 })
  const property = fc.property(fc.constantFrom("", "\xef\xbb\xbf"), tokens, gaps, (mark, parts, between) => {
    const body = parts.map((part, index) => between[index] + part).join("") + between[15]
    const after = edit(mark + body)
    const kept = [...after].reduce((count, byte) => count + Number((mark + body)[count] === byte), 0)
    expect({ kept, again: edit(after) }).toEqual({ kept: mark.length + body.length, again: after })
    expect(parse(Buffer.from(after, "latin1"))).not.toHaveProperty("fault")

    const [old, next] = [body, after.slice(mark.length)].map((text) => parseJsonc(text))
    const others = ({ plugin = [], ...rest }) => ({ ...rest, plugin: plugin.filter((item) => item === "x") })
    expect(others(next)).toEqual(others(old))
    expect(next.plugin.filter((item) => item !== "x")).toEqual([
      [SPEC, { ...old.plugin?.find(Array.isArray)?.[1], cap: 1 }],
    ])
  })
  fc.assert(property, { seed: 3, numRuns: 400 })
})

test.each([
  ['{\n  "a": 1\n  "b": 2\n}', { line: 3, fault: "comma expected" }],
  ['{\r\n  "a": \xe2\x80\x9cb\xe2\x80\x9d\r\n}', { line: 2, fault: "invalid symbol" }],
  ["\n[]", { line: 2, fault: "expected an object" }],
  ['{\n\n"plugin": "x"}', { line: 3, fault: '"plugin" must be a list' }],
  ["\xff\xfe{\0}\0", { line: 1, fault: "it is not UTF-8, which OpenCode needs" }],
])("%j is broken, at a line", (text, fault) => {
  expect(parse(Buffer.from(text, "latin1"))).toEqual(fault)
})
