import { expect } from "bun:test"
import { jobs, latch, providers, worker } from "../e2e/setup"
import { never, type Script, subagent } from "../rig"
import type { Subagent } from "../rig/tools"
import { BOTH_IF_ASKED, home, installed, open, row, uiScenario } from "./setup"

/** A parent that starts one background subagent a step, since those of one step start in any order. */
const oneByOne =
  (...children: Subagent[]): Script =>
  ({ step }) => {
    const child = children[step]
    return child ? { tools: [subagent({ ...child, background: true })] } : "Started"
  }

const names = (...titles: string[]) => titles.map((prompt) => ({ agent: "worker", prompt }))

uiScenario(
  "the panels follow a burst that is rerouted, and /gate opens a subagent",
  async (t) => {
    const work = latch()
    const burst = oneByOne(...names("First job", "Second job", "Third job"))
    await providers(t, {
      groq: (request) => (request.prompt === "burst" ? burst(request) : "Quiet reply"),
      llama: () => ({ text: "done", before: work }),
      xai: { models: { "org/spare": {} }, script: () => ({ text: "Spare reply", before: work }) },
    })
    const host = await installed(t, { options: { reroute_model: "xai/org/spare" }, config: worker("llama/m") })
    const ui = await home(t, host)
    await ui.see("Subagents 0 · ↪ 0")

    await ui.prompt("hello")
    await ui.see(/ {5}Quiet reply/)
    expect(ui.text()).not.toMatch(/Subagents|↪|Spillover|Fallback/)

    await ui.prompt("burst")
    await ui.see(/▼ Subagents 2\/2 · ↪ 1\n.*● Third job\n.* {2}→ spare\n.*● Second job\n.*● First job\n/)
    await ui.see(/^ {3,5}Subagents 2\/2 · ↪ 1.*\n +● Third job → spare.*\n +● Second job/m)
    work.open()
    await ui.see(/▼ Subagents 0 · ↪ 1\n.*○ Third job\n.*\n.*○ Second job\n.*○ First job\n/)
    await ui.gone(/^ {3,5}Subagents/m)

    await ui.click("▼ Subagents")
    await ui.see("▶ Subagents 0 · ↪ 1")
    await ui.gone("○ Third job")
    await ui.click("▶ Subagents")
    await ui.see("○ Third job")

    await ui.command("gate")
    await ui.see(row("Local subagents", "0 active"), "1 rerouted", "Third job → xai/org/spare · just now")
    await ui.choose("Third")
    await ui.see("Spare reply")
  },
  BOTH_IF_ASKED,
)

uiScenario("queued subagents show their place, titles stay text, and a row opens its session", async (t) => {
  const hostile = "\x1b]0;owned\x07Red \x1b[31malert\x1b[2J\nnow"
  const wide = "日本語のとても長いタイトル".repeat(5)
  const children = [
    ...names("Runs", wide),
    { agent: "worker", prompt: "Hostile prompt", description: hostile },
    ...jobs(12),
  ]
  await providers(t, { groq: oneByOne(...children), llama: () => ({ before: never }) })
  const host = await installed(t, { options: { cap: 1 }, config: worker("llama/m") })
  const session = await host.session()
  await session.prompt("burst")
  // This window comes late, and must find all that has happened.
  const ui = await open(t, host, { sessionID: session.id, rows: 50 })
  const titles: string[] = []
  ui.term.onTitleChange((title) => titles.push(title))

  await ui.see("▼ Subagents 1/1 · ↪ 0 · ◌ 14", "● Runs", "  + 5 more", "Reroute overflow: /gate-settings")
  await ui.see("◌ 日本語のとても長いタ… (1st in line)", "◌ Red alert now (2nd in line)", "◌ job 0 (3rd in line)")
  await ui.click("  + 5 more")
  await ui.see("(14th in line)", "Show fewer")
  expect(titles).not.toContain("owned")

  ui.resize(80, 24)
  await ui.see(/Subagents 1\/1 · ↪ 0 · ◌ 14 +\+ 12 more/, "Overflow is queued. Reroute it in /gate-settings")
  await ui.gone("▼")
  await ui.click("● Runs")
  await ui.gone("Overflow is queued")
  await ui.gone("Started")
})

uiScenario("a denial is counted in the footer and listed in /gate", async (t) => {
  await providers(t, { groq: oneByOne(...names("Admitted", "Refused")), llama: () => ({ before: never }) })
  const host = await installed(t, { options: { cap: 1, deny_after_ms: 0 }, config: worker("llama/m") })
  const ui = await home(t, host, { cols: 80, rows: 36 })
  await (await host.session()).send("burst")
  await ui.see("Subagents 1/1 · ↪ 0 · ✗ 1")
  await ui.command("gate")
  await ui.see("Refused ✗ denied · just now")
})
