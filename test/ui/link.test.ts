import { expect } from "bun:test"
import { badKey, providers } from "../e2e/setup"
import { installFromGit } from "../rig"
import { home, installed, open, uiScenario } from "./setup"
import { configureUI } from "./terminal"

uiScenario("the UI recovers when the server half is absent, arrives, reloads and goes", async (t) => {
  await providers(t, { a: () => "ok" })
  const plugin = await installFromGit()
  const host = await installed(t)
  await host.configure({ plugin: false })
  await configureUI(host.sandbox, { plugins: [plugin] })
  const ui = await open(t, host)
  await ui.command("gate")
  await ui.see("The server half of opencode-spillover")
  expect(ui.text()).not.toContain("Subagents")

  await host.configure({ plugin, options: { cap: 4 } })
  await ui.see("Subagents 0/4")
  await host.configure({ options: { cap: 7 } })
  await ui.see("Subagents 0/7")
  // An edit alone reloads the plugin, and the host tells no window of it.
  const options = { cap: 8, fallback_models: "a/gone" }
  await host.edit({ options })
  await ui.see("Subagents 0/8", "a/gone")
  await host.rpc("spillover", "save", { key: "cap", value: "9" })
  await ui.see("Subagents 0/9")
  await host.configure({ plugin: false })
  await ui.gone("Subagents")
})

uiScenario("a problem reaches a window that opens later, once, and stays listed", async (t) => {
  await providers(t, { a: () => badKey })
  const host = await installed(t, { options: { cap: 99 } })
  const elsewhere = await host.project({ options: { cap: 6 } })
  const ui = await home(t, host)
  await ui.see("Spillover", "cap: expected an integer 1–32")
  await ui.click("cap: expected")
  await ui.gone("cap: expected")

  // Another project's snapshots and problems are not this window's.
  await host.rpc("spillover", "snapshot", {}, elsewhere)
  await elsewhere.configure({ options: { cap: 6, cooldown: "soon" } })
  await host.configure({ options: { cap: 99, notfy: true } })
  await ui.see("notfy")
  expect(ui.text()).not.toMatch(/cap: expected|cooldown|0\/6/)
  await ui.command("fallback")
  await ui.see("Problems", "✗ cap: expected an integer 1–32")
  await ui.escape("Model fallback")

  await ui.prompt("hello")
  await ui.see("Error: Invalid API key", "Name models to stand in")
  await ui.gone("interrupt")
  await ui.see("Name models to stand in")
})
