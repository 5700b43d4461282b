import { expect, test } from "bun:test"
import fc from "fast-check"
import { matchesAny, slowPatterns } from "./patterns"

test("a pattern that is invalid or backtracks without end gives way to the next", () => {
  const lines = [`${"a".repeat(2000)}!`]
  expect(matchesAny(["(", "(a+)+$", ".*.*.*.*.*x"], lines)).toBe(false)
  expect(matchesAny(["(", "A!"], lines)).toBe(true)
}, 30_000)

test("a pattern that went over its budget is listed and not run again", () => {
  const patterns = ["(b+)+$", "c+$", "["]
  expect(matchesAny(patterns, ["b"])).toBe(true)
  expect(matchesAny(patterns, [`${"b".repeat(2000)}!`])).toBe(false)
  expect(slowPatterns().filter((pattern) => patterns.includes(pattern))).toEqual(["(b+)+$"])
  expect(matchesAny(patterns, ["b"])).toBe(false)
  expect(matchesAny(patterns, ["c"])).toBe(true)
}, 30_000)

test("counting steps does not change what a pattern matches", () => {
  const atom = fc.constantFrom("a", "B", ".", "\\*", "[a*\\]]", "(a|b+)", "(?:a?b)", "\\1", "\\\\")
  const repeated = fc.tuple(atom, fc.constantFrom("", "*", "+", "?", "*?", "??", "{2}", "{1,}", "{0,2}?"))
  const term = fc.oneof(
    repeated.map((parts) => parts.join("")),
    fc.constantFrom("^", "$", "|", "\\b", "(?!a+)", "(?<=b*a)"),
  )
  const line = fc.string({ unit: fc.constantFrom("a", "b", "*", " ", "\\"), maxLength: 8 })
  const same = fc.property(fc.array(term, { maxLength: 5 }), line, (terms, text) => {
    const source = terms.join("")
    expect(matchesAny([source], [text])).toBe(new RegExp(source, "i").test(text))
  })
  fc.assert(same, { seed: 1, numRuns: 500 })
})
