import { afterEach, expect, test } from "bun:test"
import { TAG } from "../runtime"
import { intercept } from "./fetch"

const real = globalThis.fetch
afterEach(() => {
  globalThis.fetch = real
})

function recording() {
  const calls: unknown[][] = []
  const inner = async (...args) => calls.push(args) && new Response("inner")
  globalThis.fetch = inner
  return { calls, inner }
}

test("fetch is wrapped once for all projects, and unwrapped with the last", () => {
  const { inner } = recording()
  const first = intercept(() => undefined)
  const wrapper = globalThis.fetch
  const second = intercept(() => undefined)
  first()
  expect(wrapper).not.toBe(inner)
  expect(globalThis.fetch).toBe(wrapper)
  second()
  expect(globalThis.fetch).toBe(inner)
})

test("other requests pass untouched, and a tag that nobody claims is still removed", async () => {
  const { calls } = recording()
  const stop = intercept(() => undefined)
  const init = { headers: { "bad name": "x" } }
  await fetch("http://localhost/", init)
  await fetch("http://localhost/", { headers: { [TAG]: "stale", other: "kept" } })
  stop()
  expect(calls[0][1]).toBe(init)
  expect(calls[1][1].headers).toEqual({ other: "kept" })
})

test("another plugin's later wrapper survives our removal", async () => {
  const { calls, inner } = recording()
  const stop = intercept(() => Promise.resolve(new Response("ours")))
  const ours = globalThis.fetch
  const theirs = (...args) => ours(...args)
  globalThis.fetch = theirs
  stop()
  expect(globalThis.fetch).toBe(theirs)
  await fetch("http://localhost/", { headers: { [TAG]: "x" } })
  expect(calls).toHaveLength(1)

  globalThis.fetch = ours
  intercept(() => undefined)()
  expect(globalThis.fetch).toBe(inner)
})
