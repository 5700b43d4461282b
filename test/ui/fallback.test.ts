import { expect } from "bun:test"
import { delegating, latch, providers, worker } from "../e2e/setup"
import { rateLimit } from "../rig"
import { BOTH, home, installed, open, row, uiScenario } from "./setup"

uiScenario(
  "a new user is protected after /fallback, and can reorder, check and clear the chain",
  async (t) => {
    const { main } = await providers(t, {
      main: { models: { big: {} }, script: ({ kind }) => (kind === "title" ? "Title" : rateLimit(300)) },
      spare: { models: { small: {} }, script: () => "From spare" },
      twin: { models: { big: {} }, script: () => "From twin" },
    })
    const ui = await home(t, await installed(t), { cols: 100, rows: 36 })
    await ui.command("fallback")
    await ui.see("Add a fallback model", row("main/big", "in use"))
    ui.press("enter")
    await ui.see(/Same model, other provider\s+twin\/big\s+local\s+Models\s+spare\/small/)
    ui.press("enter")
    await ui.see("Edit the chain", "1. twin/big")
    ui.press("enter")
    await ui.see("Add to the chain")
    await ui.choose("spare")
    await ui.see("1. twin/big", "2. spare/small")
    ui.press("down", "down", "shift+up")
    await ui.see("1. spare/small", "2. twin/big")
    await ui.escape("Edit the chain")
    await ui.see(row("spare/small", "ready"))
    ui.press("ctrl+t")
    await ui.see(row("main/big", "✗ rate limit"), /spare\/small +ready · ✓ \d+ ms/, /twin\/big +ready · ✓ \d+ ms/)
    expect(main.requests).toHaveLength(1)
    expect(ui.text()).not.toContain("Chain check")
    await ui.escape("Model fallback")

    await ui.prompt("hello")
    await ui.see("Switched to spare/small", "main/big: rate limit · back in")
    await ui.see("From spare", /↪ spare\/small stands in for main\/big: rate limit · back in 4m \d+s/)
    const [countdown = ""] = /stands in .* 4m \d+s/.exec(ui.text()) ?? []
    await ui.gone(countdown)

    await ui.command("fallback")
    await ui.see(row("main/big", "rate limit · back in 4m"), row("spare/small", "in use"), row("twin/big", "ready"))
    await ui.see("→ spare/small · rate limit · just now", row("Spent on moved work today", "$0.00"))
    ui.press("ctrl+o")
    await ui.see("Model fallback: off in this session", "turn on")
    ui.press("ctrl+o")
    await ui.see("turn off")
    ui.press("ctrl+e")
    await ui.see("Edit the chain")
    ui.press("down", "ctrl+d")
    await ui.see("1. twin/big")
    await ui.choose("1. twin")
    await ui.see("Move down")
    await ui.choose("Remove")
    await ui.see(/Add a model\s+Clear the saved chain/)
    await ui.choose("Clear")
    await ui.see("Edit the chain")
    await ui.gone("Clear the saved chain")
  },
  BOTH,
)

uiScenario("a session started with /new in the middle of a turn returns to the chosen model", async (t) => {
  const held = latch()
  const { main, spare } = await providers(t, {
    main: ({ kind }) => (kind === "title" ? "Title" : rateLimit(300)),
    spare: ({ prompt }) => ({ text: `Spare answers ${prompt}`, before: prompt === "first" ? held : undefined }),
  })
  const host = await installed(t, { options: { fallback_models: ["spare/m"] } })
  const ui = await home(t, host)
  await ui.prompt("first")
  await ui.see("Build · m spare", "↪ spare/m stands in for main/m")
  await ui.command("new")
  await ui.see("Ask anything", "Build · m spare", "↪ spare/m stands in for main/m")

  await ui.prompt("second")
  await ui.see("Spare answers second", "Build · m main", "↪ spare/m stands in for main/m")
  held.open()
  main.script = ({ prompt }) => `Main answers ${prompt}`
  await ui.command("fallback")
  await ui.see(row("main/m", "rate limit"))
  ui.press("ctrl+r")
  await ui.see("The next prompt tries the chosen model")
  await ui.escape("Model fallback")
  await ui.gone("stands in")
  await ui.prompt("third")
  await ui.see("Main answers third", "Recovered to main/m")
  expect(spare.requests.filter(({ kind }) => kind === "primary").map(({ prompt }) => prompt)).toEqual([
    "first",
    "second",
  ])
})

uiScenario("a model picked after /new is the user's own, even if it was the stand-in", async (t) => {
  const { main } = await providers(t, {
    main: { models: { big: {} }, script: ({ kind }) => (kind === "title" ? "Title" : rateLimit(300)) },
    spare: {
      models: { small: {}, other: {} },
      script: ({ prompt }) => ({ text: `Answer to ${prompt}`, before: prompt === "first" ? latch() : undefined }),
    },
  })
  const ui = await home(t, await installed(t, { options: { fallback_models: ["spare/small"] } }))
  await ui.prompt("first")
  await ui.see("Build · small spare", "stands in")
  await ui.command("new")
  await ui.see("Ask anything", "stands in")
  for (const model of ["other", "small"]) {
    await ui.command("models")
    await ui.choose(model)
    await ui.see(`Build · ${model} spare`)
    await ui.escape("Select variant")
  }
  await ui.prompt("second")
  await ui.see("Answer to second")
  await ui.gone("interrupt")
  await ui.command("fallback")
  await ui.see(/Search.*\n.*\n.*spare\/small +in use/)
  expect(main.requests.filter(({ prompt }) => prompt === "second")).toEqual([])
})

uiScenario("a wait counts down, for a subagent too, and the line goes when the cooldown ends", async (t) => {
  const { main, spare } = await providers(t, {
    groq: delegating({ agent: "worker", prompt: "Child job" }),
    main: () => rateLimit(200),
    spare: () => rateLimit(400),
  })
  const options = { fallback_models: ["spare/m"], notify: false, patience_ms: 0 }
  const host = await installed(t, { options, config: worker("main/m") })
  const parent = await host.session()
  const ui = await open(t, host, { sessionID: parent.id, cols: 80, rows: 24 })
  await parent.send("delegate")
  await ui.see(/⚠ A subagent is waiting for main\/m: rate limit · continues in 3m \d+s/)
  await parent.interrupt()
  await ui.gone("⚠")

  await parent.send("wait", { model: "main/m" })
  await ui.see(/⚠ Waiting for main\/m: rate limit · continues in \dm \d+s/)
  await ui.gone(/⚠ Waiting .*s/.exec(ui.text())?.[0] ?? "")
  main.script = () => "Main is back"
  await ui.command("fallback")
  await ui.see(row("spare/m", "rate limit"))
  ui.press("ctrl+t")
  await ui.see(/main\/m +in use · ✓/)
  await ui.escape("Model fallback")
  await ui.see("Main is back")
  await ui.gone("⚠ Waiting")

  spare.script = () => "From spare"
  await host.rpc("spillover", "check", { sessionID: parent.id })
  main.script = () => rateLimit(2)
  const turn = latch()
  spare.script = () => ({ text: "From spare", before: turn })
  await parent.send("again")
  await ui.see("stands in")
  turn.open()
  await ui.gone("stands in")
})
