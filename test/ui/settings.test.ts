import { providers } from "../e2e/setup"
import { BOTH_IF_ASKED, home, installed, row, uiScenario } from "./setup"

uiScenario(
  "each setting is saved, shows in another window, outlasts a restart and can be cleared",
  async (t) => {
    await providers(t, { llama: () => "ok", groq: () => "ok", xai: () => "ok" })
    const host = await installed(t, { options: { cap: 3 } })
    const other = await installed(t, { home: host.home, options: { cap: 3 } })
    const [ui, second] = await Promise.all([home(t, host), home(t, other)])
    await ui.command("gate-settings")
    await ui.see(row("Cap", "3"), row("Reroute model", "Off (queue)"), row("Debug logging", "off"))

    await ui.choose("Cap")
    await ui.answer("1–32, auto or off", "99")
    await ui.see("Not saved", "an integer 1–32")
    await ui.answer("1–32, auto or off", "5")
    await ui.see(row("Cap (saved)", "5"))
    await second.see("Subagents 0/5")

    await ui.choose("Reroute")
    await ui.see("overflow waits for a slot", /Auto now (groq|xai)\/m/)
    await ui.choose("Auto")
    await ui.see(row("Reroute model (saved)", "Auto"))
    await ui.choose("Reroute")
    await ui.see("overflow waits for a slot")
    await ui.choose("xai/m")
    await ui.see(row("Reroute model (saved)", "xai/m"))
    await ui.choose("Extra")
    await ui.answer("separated by commas", "Mine, yours, mine")
    await ui.see(row("Extra cloud providers (saved)", "mine, yours"))
    await ui.choose("Debug")
    await ui.see(row("Debug logging (saved)", "on"))

    await Promise.all([ui.close(), second.close(), other.kill()])
    await host.restart()
    const later = await home(t, host)
    await later.command("gate-settings")
    const settings = [
      ["Cap", "5", "3"],
      ["Reroute model", "xai/m", "Off (queue)"],
      ["Extra cloud providers", "mine, yours", "none"],
      ["Debug logging", "on", "off"],
    ] as const
    for (const [title, saved, configured] of settings) {
      await later.see(row(`${title} (saved)`, saved))
      later.press("ctrl+d")
      await later.see(row(title, configured))
      later.press("down")
    }
  },
  BOTH_IF_ASKED,
)
