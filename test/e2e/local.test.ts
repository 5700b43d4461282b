import { expect } from "bun:test"
import { quick, workload } from "../../bench/burst/burst"
import { readyFor } from "../../bench/burst/on-host"
import { scenario } from "../rig/scenario"
import { providers } from "./setup"
import { logged, told } from "./told"

scenario("on a router that holds one model, a burst on two loads each once, and then the parent's", async (t) => {
  const tokens = { shared: 10, first: 10, perStep: 10 }
  const load = workload(quick, { kind: "router", models: ["b", "a"], parent: "a", subagents: 4, steps: 2, tokens })
  const run = await readyFor(t, load)
  expect((await run()).loads).toBe(3)
})

scenario("the user is told once that Ollama's context is too small for the host's own prompt", async (t) => {
  const models: object[] = []
  const { ollama } = await providers(t, {
    ollama: {
      routes: { "/api/ps": () => ({ models }) },
      script() {
        models[0] = { name: "m:latest", model: "m:latest", context_length: 4096 }
        return "done"
      },
    },
  })
  const host = await t.host()
  for (const _ of [1, 2]) await (await host.session()).prompt("go")
  await logged(host, "a context of 4096 tokens")
  expect((await told(host)).stderr.match(/a context of 4096 tokens/g)).toHaveLength(1)
  const characters = JSON.stringify(ollama.requests[0]?.body).length
  expect(characters / 4).toBeGreaterThan(4096)
})
