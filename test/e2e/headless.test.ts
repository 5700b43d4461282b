import { expect } from "bun:test"
import { rateLimit, type Script, shell, type WireName } from "../rig"
import { scenario } from "../rig/scenario"
import { providers } from "./setup"

/** `HEADLESS_RUNS=100` repeats the run whose exit code was once a race. */
const RUNS = Number(process.env.HEADLESS_RUNS ?? 1)
const THREE_DAYS = 3 * 86_400

const failsAfterATool: Script = ({ step }) => (step === 0 ? { tools: [shell("echo hi")] } : rateLimit(THREE_DAYS))
const ours = (stderr: string) => stderr.match(/\[spillover\] .*/g)

scenario(
  "`opencode run` exits 1 on a turn that no model answers, and says why",
  async (t) => {
    await providers(t, { a: failsAfterATool, b: () => rateLimit(THREE_DAYS) })
    const host = await t.host({ options: { fallback_models: ["b/m"] } })
    const outcomes = []
    for (let run = 0; run < RUNS; run++) {
      const { code, stderr } = await host.run("hello")
      outcomes.push({ code, told: stderr.includes("No model can take this turn") })
    }
    expect(outcomes).toEqual(Array(RUNS).fill({ code: 1, told: true }))
  },
  { timeoutMs: 60_000 + RUNS * 30_000 },
)

scenario(
  "a turn that no model answers leaves its error in a message, which is what `opencode run` goes by",
  async (t) => {
    const wires: WireName[] = ["chat", "websocket", "sdk", "unseen"]
    const name = (wire: WireName) => (wire === "websocket" ? "openai" : wire)
    const limited = Object.fromEntries(wires.map((wire) => [name(wire), { wire, script: failsAfterATool }]))
    const all = await providers(t, limited)
    const routes = wires.map((wire) => ({ model: `${name(wire)}/m`, fallback_models: [`${name(wire)}/m`] }))
    const host = await t.host({ options: { routes } })
    for (const wire of wires) {
      const session = await host.session({ model: `${name(wire)}/m` })
      const { error } = await session.prompt("hello")
      const stored = (await session.messages()).at(-1)?.error
      const told = expect.stringContaining("No model can take this turn")
      const sent = all[name(wire)]?.requests.length
      expect({ wire, error, stored, sent }).toEqual({ wire, error: told, stored: told, sent: 2 })
    }
  },
  { hosts: ["v2"] },
)

scenario("`opencode run` tells of each problem, wait and move, and exits 0 once a stand-in has answered", async (t) => {
  let asked = 0
  await providers(t, { a: () => rateLimit(asked++ === 0 ? 3 : 600), b: () => "from b" })
  const host = await t.host({ options: { fallback_models: ["b/m"], notfy: true } })
  // V2 shows nothing of its server without this.
  const flags = t.version === "v2" ? ["--print-logs"] : []
  const { code, stdout, stderr } = await host.run("hello", flags)
  expect({ code, stdout, lines: ours(stderr) }).toEqual({
    code: 0,
    stdout: "from b\n",
    lines: [
      expect.stringContaining("notfy"),
      "[spillover] Waiting for a/m: rate limit · back in 3s",
      "[spillover] Switched to b/m; a/m: rate limit · back in 10m",
    ],
  })
})
