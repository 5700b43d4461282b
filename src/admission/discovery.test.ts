import { expect, test } from "bun:test"
import { FakeClock } from "../../test/core/clock"
import { model } from "../../test/core/world"
import { mockProvider, never } from "../../test/rig"
import { Discovery } from "./discovery"

const props = { "/props": { total_slots: 3 } }
const studio = (loaded_instances) => ({ "/api/v1/models": { models: [{ key: "m", loaded_instances }] } })

test.each([
  ["llama.cpp", props, { limit: 3 }, true],
  ["LM Studio", studio([{ id: "m", config: { parallel: 6 } }]), { limit: 6 }, true],
  ["LM Studio with nothing loaded", studio([]), { limit: 2 }, true],
  ["Ollama", { "/api/ps": { models: [] } }, { limit: 1, perModel: true }, true],
  [
    "llama-swap with the model running",
    { ...props, "/running": { running: [{ model: "m", state: "ready" }] } },
    { limit: 3 },
    true,
  ],
  [
    "llama-swap with another running",
    { ...props, "/running": { running: [{ model: "x", state: "ready" }] } },
    { limit: 2 },
    false,
  ],
  ["a server that does not answer", { ...props, "/running": () => never }, { limit: 2 }, false],
  ["a server that reports nonsense", { "/props": { total_slots: -1 } }, { limit: 2 }, true],
])("%s", async (_, routes, capacity, mayAskProps) => {
  const server = await mockProvider({ id: "local", routes, script: () => "" })
  const subject = model("local/m", { baseURL: `${server.url}/v1/` })
  const discovery = new Discovery(new FakeClock())
  await Promise.all([discovery.learn(subject), discovery.learn(subject)])
  await discovery.learn(subject)
  await server.stop()
  expect(discovery.capacity(subject)).toEqual(capacity)
  expect(server.hits.filter((hit) => hit === "/running")).toHaveLength(1)
  if (!mayAskProps) expect(server.hits.join()).not.toContain("/props")
})
