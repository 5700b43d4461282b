import { expect, test } from "bun:test"
import { UNLIMITED } from "../../src/admission/local/pools"
import { mockProvider, never } from "../rig"
import { settle } from "./clock"
import { gateWorld } from "./gate-world"
import { model } from "./world"

/** A server with these pages, which may be changed. A number is a status. */
function server(pages: object) {
  const hits: string[] = []
  const world = gateWorld(async ({ pathname, search }) => {
    hits.push(pathname + search)
    const page = pages[pathname] ?? 404
    return typeof page === "number" ? Response.json({}, { status: page }) : Response.json(page)
  })
  let launches = 0
  async function limit(options = {}, name = "local/m") {
    const claim = world.claim(`child ${launches++}`, name, "parent", options)
    await world.gate.prepare(claim)
    world.gate.acquire(claim)
    const limit = world.gate.lines()[0]?.limit
    world.gate.leave(claim.sessionID)
    return limit
  }
  return { ...world, hits, limit }
}

const props = (total_slots) => ({ "/props": { total_slots } })
const studio = (loaded_instances) => ({ "/api/v1/models": { models: [{ key: "m", loaded_instances }] } })
const running = (model, more = {}) => ({ "/running": { running: [{ model, state: "ready", ...more }] } })
const listing = (...data) => ({ "/v1/models": { data } })
const router = (...args) => ({
  "/props": { role: "router", max_instances: 1 },
  "/models": { data: [{ id: "real", aliases: ["m"], status: { value: "unloaded", args } }] },
})
const alias = listing({ id: "m" }, { id: "real", meta: { llamaswap: { aliases: ["m"] } } })

test.each([
  ["llama.cpp with one slot", props(1), 1, 1],
  ["llama.cpp with four", props(4), 2, 4],
  ["llama.cpp's router", router("--parallel", "3"), 2, 3],
  ["llama.cpp's router, before it can tell", router(), 1, 1],
  ["LM Studio", studio([{ id: "m", config: { parallel: 6 } }]), 2, 6],
  ["LM Studio with nothing loaded", studio([]), 2, 2],
  ["Ollama", { "/api/ps": { models: [] } }, 1, 1],
  ["llama-swap", { ...props(3), ...running("m") }, 2, 3],
  ["llama-swap, by the model's command", running("m", { cmd: "llama-server -np 5 -c 8" }), 2, 5],
  ["llama-swap, by an alias", { ...props(3), ...running("real"), ...alias }, 2, 3],
  ["llama-swap, by an alias that it does not list", { ...props(1), ...running("real") }, 1, 1],
  ["vLLM", listing({ id: "m", owned_by: "vllm" }), UNLIMITED, UNLIMITED],
  ["SGLang", listing({ id: "m", owned_by: "sglang" }), UNLIMITED, UNLIMITED],
  ["a server that reports nonsense", props(-1), 2, 2],
])("the limit on %s", async (_, pages, unset, auto) => {
  const { limit } = server(pages)
  const limits = { unset: await limit(), auto: await limit({ cap: "auto" }), three: await limit({ cap: 3 }) }
  expect(limits).toEqual({ unset, auto, three: 3 })
})

test.each([
  ["another model is running", running("other")],
  ["the model is still starting", running("m", { state: "starting" })],
  ["the server might be llama-swap", { "/running": 401 }],
])("nothing that could load a model is asked while %s", async (_, pages) => {
  const { limit, hits } = server({ ...props(3), ...pages })
  await limit()
  expect(hits.join()).not.toContain("/props")
})

test("a public address is not asked and has no limit, unless it is in local_providers", async () => {
  const { gate, claim, hits } = server(props(1))
  const gateway = model("gateway/m", { price: undefined })
  async function limited(options: object) {
    const child = { ...claim("child", "gateway/m", "parent", options), model: gateway }
    await gate.prepare(child)
    return { limited: gate.isLimited(child), asked: hits.length > 0 }
  }
  expect(await limited({})).toEqual({ limited: false, asked: false })
  expect(await limited({ cap: 2 })).toEqual({ limited: true, asked: false })
  expect(await limited({ local_providers: ["gateway"], cap: "off" })).toEqual({ limited: false, asked: false })
  expect(await limited({ local_providers: ["gateway"] })).toEqual({ limited: true, asked: true })
})

test("a server that was starting, or is replaced, is understood at a later launch", async () => {
  const pages: object = { "/props": 503 }
  const { clock, limit } = server(pages)
  async function later(changes: object) {
    Object.assign(pages, changes)
    for (const _ of [1, 2]) {
      await clock.advance(11_000)
      await limit()
      await settle()
    }
    return limit()
  }
  const starting = await limit()
  const started = await later(props(1))
  const replaced = await later({ "/props": 404, ...listing({ id: "m", owned_by: "vllm" }) })
  expect({ starting, started, replaced }).toEqual({ starting: 2, started: 1, replaced: UNLIMITED })
})

test("a server that never answers delays only the first launch", async () => {
  const silent = await mockProvider({ id: "local", routes: { "/running": () => never }, script: () => "" })
  const { gate, claim, clock } = gateWorld((url, init) => fetch(url, init))
  const child = { ...claim("child", "local/m", "parent"), model: model("local/m", { baseURL: `${silent.url}/v1/` }) }
  await gate.prepare(child)
  await clock.advance(60_000)
  const second = await Promise.race([gate.prepare(child).then(() => "at once"), settle()])
  await silent.stop()
  expect(second).toBe("at once")
})

test("Ollama's context is remembered after it unloads the model", async () => {
  const ps = { models: [{ name: "M:latest", model: "M:latest", context_length: 4096 }] }
  const { clock, gate, limit } = server({ "/api/ps": ps })
  await limit()
  ps.models = []
  await clock.advance(11_000)
  await limit()
  await settle()
  expect(gate.contextOf(model("local/m"))).toBe(4096)
})

test("a cap and a server's own limit count each other's subagents", async () => {
  const { gate, claim, permit } = server(props(2))
  await permit(claim("capped", "local/m", "parent", { cap: 2 }))
  await permit(claim("uncapped", "local/m", "parent"))
  const room = (name, options) => gate.hasRoom(claim("third", name, "parent", options))
  const rooms = { same: room("local/m", {}), other: room("local2/m", {}), capped: room("local2/m", { cap: 2 }) }
  expect(rooms).toEqual({ same: false, other: true, capped: false })
})
