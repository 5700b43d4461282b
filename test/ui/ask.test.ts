import { expect } from "bun:test"
import { readdir } from "node:fs/promises"
import { join } from "node:path"
import { providers } from "../e2e/setup"
import { type Host, rateLimit, until } from "../rig"
import { BOTH, BOTH_IF_ASKED, installed, open, uiScenario } from "./setup"

const FIVE_HOURS = 5 * 3600

async function logOf({ home }: Host): Promise<string> {
  const directory = join(home, ".local", "share", "opencode", "log")
  const texts = (await readdir(directory)).map((name) => Bun.file(join(directory, name)).text())
  return (await Promise.all(texts)).join("")
}

uiScenario(
  "with no chain, a five-hour limit holds the turn until the user stops it, waits or picks a model",
  async (t) => {
    const { groq, xai } = await providers(t, {
      groq: ({ kind }) => (kind === "title" ? "Title" : rateLimit(FIVE_HOURS)),
      xai: ({ prompt }) => `Spare answers ${prompt}`,
    })
    const host = await installed(t, { options: { debug: true, notfy: true } })
    const ui = await open(t, host, { standalone: true, cols: 80, rows: 30 })
    await ui.see("notfy: unknown option")
    // Both providers are cloud ones.
    expect(ui.text()).not.toContain("Subagents")
    const asked = () => ui.see(/⚠ groq\/m: rate limit until (\w+ )?\d\d:\d\d \([45]h/, "The turn is held for 1")

    await ui.prompt("first")
    await asked()
    await ui.type("1y")
    ui.press("ctrl+u")
    await ui.gone("┃  1y")
    await ui.click("[Stop]")
    await ui.see("No model can take this turn")
    await ui.gone("[Stop]")

    await ui.prompt("second")
    await asked()
    await ui.click("[Continue at")
    await ui.see(/⚠ Waiting for groq\/m: rate limit · continues at (\w+ )?\d\d:\d\d, in [45]h/)
    groq.script = () => "Back early"
    await ui.command("fallback")
    await ui.see("Model fallback")
    ui.press("ctrl+r")
    await ui.escape("Model fallback")
    await ui.see("Back early")
    await ui.gone("interrupt")

    groq.script = () => rateLimit(FIVE_HOURS)
    await ui.prompt("third")
    await asked()
    await ui.command("fallback")
    await ui.see("in this session only", "add it to the chain")
    ui.press("down", "enter")
    await ui.see(/xai\/m/)
    ui.press("enter")
    await ui.see("Spare answers third", "↪ xai/m stands in for groq/m")
    await ui.gone("interrupt")
    await ui.command("fallback")
    await ui.see("Add a fallback model")
    expect(xai.requests.filter(({ kind }) => kind === "primary")).toHaveLength(1)

    await until(async () => /\[spillover\] notfy.*\[model-fallback\] session/s.test(await logOf(host)), "it is logged")
    expect(ui.written()).not.toMatch(/\[spillover\]|\[model-fallback\]/)
  },
  BOTH,
)

uiScenario(
  "a turn that no window shows is not held, though a window has opened its project",
  async (t) => {
    await providers(t, { groq: () => rateLimit(FIVE_HOURS), xai: () => rateLimit(FIVE_HOURS) })
    const host = await installed(t, { options: { fallback_models: ["xai/m"], notfy: true } })
    await (await open(t, host)).see("notfy")
    expect((await (await host.session()).prompt("go")).error).toContain("No model can take this turn")
  },
  BOTH_IF_ASKED,
)
