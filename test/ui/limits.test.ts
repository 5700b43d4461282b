import { expect } from "bun:test"
import { delegating, jobs, providers, worker } from "../e2e/setup"
import { never } from "../rig"
import { BOTH_IF_ASKED, home, installed, open, row, uiScenario } from "./setup"

uiScenario(
  "a plan, a provider's limit and a place in its line show, and nothing of the gate",
  async (t) => {
    const headers = {
      "anthropic-ratelimit-unified-5h-utilization": "0.62",
      "anthropic-ratelimit-unified-5h-reset": String(Math.round(Date.now() / 1000) + 3600),
    }
    await providers(t, {
      groq: ({ prompt }) => ({ text: "Answer", headers, before: prompt === "hog" ? never : undefined }),
    })
    const host = await installed(t, { options: { limits: { groq: { concurrency: 1 } } } })
    const session = await host.session()
    await session.prompt("hello")
    await (await host.session()).send("hog")
    const ui = await open(t, host, { sessionID: session.id })
    await ui.see(/groq\/m +1 at once/)
    await session.send("next")
    await ui.see("⚠ Waiting for groq/m: 1st in line · 1 at once", /groq 5h +62% · (\w+ )?\d\d:\d\d/)
    await ui.command("fallback")
    await ui.see(row("groq 5h", "62% used · resets"), row("groq/m 1 at once, set by limits", "1 running · 1 queued"))
    await ui.escape("Model fallback")
    await ui.type("/gate")
    await ui.see("Slots, limits")
    expect(ui.text()).not.toContain("/gate-settings")
    ui.press("enter")
    await ui.see("set by limits")
    expect(ui.text()).not.toMatch(/Subagents|Local subagents|Reroute/)
  },
  BOTH_IF_ASKED,
)

uiScenario(
  "under local_only no cloud target is urged, offered or saved, and /gate names the server's limit",
  async (t) => {
    const { llama } = await providers(t, {
      llama: {
        routes: { "/props": { total_slots: 1, default_generation_settings: { n_ctx: 200_000 } } },
        script: (request) => (request.prompt === "burst" ? delegating(...jobs(2))(request) : { before: never }),
      },
      groq: () => "ok",
    })
    const host = await installed(t, { options: { local_only: true }, config: worker("llama/m") })
    const ui = await home(t, host)
    await ui.prompt("burst")
    await ui.see("(1st in line)")
    expect(ui.text()).not.toContain("Reroute")
    await ui.command("gate")
    await ui.see(row(`${new URL(llama.url).host} 1 at once, from the server`, "1 running · 1 queued"))
    await ui.choose("Reroute")
    await ui.see("Gate settings")
    await ui.choose("Reroute")
    await ui.see("overflow waits for a slot", "llama/m")
    expect(ui.text()).not.toMatch(/Auto|groq/)

    const save = async (key: string, value: string[]) => (await host.rpc("spillover", "save", { key, value })).problem
    expect({
      cloud: await save("reroute_model", ["groq/m"]),
      auto: await save("reroute_model", ["auto"]),
      chain: await save("fallback_models", ["llama/m", "groq/m"]),
      local: await save("fallback_models", ["llama/m"]),
    }).toEqual({
      cloud: "local_only does not allow groq/m",
      auto: "local_only does not allow auto",
      chain: "local_only does not allow groq/m",
      local: undefined,
    })
  },
)
