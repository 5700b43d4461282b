import { expect, test } from "bun:test"
import fc from "fast-check"
import { readOptions, readSetting } from "./read"
import { applyRoutes } from "./routes"
import { DEFAULTS, FIELDS } from "./schema"

test.each([
  [undefined, {}],
  [{ rerouteModel: " openai / gpt-4o " }, { reroute_model: ["openai/gpt-4o"] }],
  [{ " Reroute-Model": "AUTO" }, { reroute_model: ["auto"] }],
  [{ reroute_model: "" }, { reroute_model: [] }],
  [{ fallback_models: "a/m, b/x/y#high,\u00a0a/m\u200b" }, { fallback_models: ["a/m", "b/x/y#high"] }],
  [{ fallback_models: ["a/m, b/m", ""] }, { fallback_models: ["a/m", "b/m"] }],
  [
    { cap: " 4 ", max_attempts: "0" },
    { cap: 4, max_attempts: 0 },
  ],
  [
    { cap: "４", reroute_model: "ａｕｔｏ" },
    { cap: 4, reroute_model: ["auto"] },
  ],
  [{ cap: "Off" }, { cap: "off" }],
  [
    { cooldown_ms: "90_000", stall_ms: "1m 30s", daily_budget_usd: "$2.50" },
    { cooldown_ms: 90_000, stall_ms: 90_000, daily_budget_usd: 2.5 },
  ],
  [
    { enabled: "False", debug: "yes", notify: "0" },
    { enabled: false, debug: true, notify: false },
  ],
  [{ extraCloudProviders: ["Mine", "mine "] }, { extra_cloud_providers: ["mine"] }],
  [{ retry_on_errors: "429, 418" }, { retry_on_errors: [429, 418] }],
  [{ retry_on_patterns: "busy{1,2}" }, { retry_on_patterns: ["busy{1,2}"] }],
  [{ stay_on: ["Auth", "rate limit", "modelUnavailable"] }, { stay_on: ["auth", "rate_limit", "model_unavailable"] }],
  [{ caps: { " Ollama ": "1", "LM / Big": 2 } }, { caps: { ollama: 1, "lm/big": 2 } }],
  [
    { limits: { " ZAI ": { Concurrency: "3" }, "Groq / Big": { rpm: 30, TPM: "6_000" }, none: {} } },
    { limits: { zai: { concurrency: 3 }, "groq/big": { rpm: 30, tpm: 6000 } } },
  ],
  [{ reservePercent: "12.5 %" }, { reserve_percent: 12.5 }],
  [
    { max_wait_ms: "6h", stall_ms: "2 Minutes", attempts_window_ms: "1 day 2hrs" },
    { max_wait_ms: 21_600_000, stall_ms: 120_000, attempts_window_ms: 93_600_000 },
  ],
  [
    {
      fallback_models: [{ providerID: "a", modelID: "x/m" }, { id: "b/m", variant: "high" }, "c/m"],
      reroute_model: { provider_id: "d", id: "m", variant: null },
      unavailable_models: [{ model: "e/m" }],
    },
    { fallback_models: ["a/x/m", "b/m#high", "c/m"], reroute_model: ["d/m"], unavailable_models: ["e/m"] },
  ],
  [{ daily_budget_usd: null }, {}],
  [{ routes: { agent: "plan", localOnly: "true" } }, { routes: [{ agent: ["plan"], local_only: true }] }],
  [{ cap: null, $schema: "schema.json", notify: true, Notify: true }, {}],
])("%j is read without complaint", (typed, clean) => {
  expect(readOptions(typed)).toEqual({ options: { ...DEFAULTS, ...clean }, problems: [] })
})

test.each([
  [{ cap: 33 }, 'cap: expected an integer 1–32, "auto" or "off", got 33.', {}],
  [{ cooldown_ms: "60,000" }, 'cooldown_ms: expected milliseconds, or a duration such as "90s", got "60,000".', {}],
  [{ reserve_percent: 120 }, "reserve_percent: expected a percentage, 0–100, got 120.", {}],
  [{ limits: { a: 3 } }, 'limits.a: expected an object such as {"concurrency": 3}, got 3.', {}],
  [{ limits: { a: { rpm: 0, tpm: 9 } } }, "limits.a.rpm: expected a whole number", { limits: { a: { tpm: 9 } } }],
  [{ limits: { a: { concurency: 2 } } }, 'Did you mean "concurrency"?', {}],
  [{ fallback_models: [{ modelID: "m" }] }, 'fallback_models: expected providerID/modelID, got "m".', {}],
  [{ fallback_models: [{ id: "a/m", temperature: 1 }] }, "expected a model with only the keys", {}],
  [{ falback_models: ["a/m"] }, 'falback_models: unknown option, set to ["a/m"]. Did you mean "fallback_models"?', {}],
  [
    { fallback_models: ["gpt-4o", "a/m"] },
    'fallback_models: expected providerID/modelID, got "gpt-4o".',
    { fallback_models: ["a/m"] },
  ],
  [
    { retry_on_patterns: ["(", "ok"] },
    "retry_on_patterns: expected a valid regular expression",
    { retry_on_patterns: ["ok"] },
  ],
  [{ caps: { a: 0, b: 1 } }, "caps.a: expected an integer 1–32, got 0.", { caps: { b: 1 } }],
  [{ cap: 1, CAP: 3 }, "cap: set twice", { cap: 1 }],
  [{ fallback_models: Array(1001).fill("a/m") }, "fallback_models: expected at most 1000 entries.", {}],
  [{ fallback_models: "a/m,".repeat(1001) }, "fallback_models: expected at most 1000 entries.", {}],
])("problem %#: only the bad item is dropped", (typed, problem, rest) => {
  expect(readOptions({ debug: true, ...typed })).toEqual({
    options: { ...DEFAULTS, debug: true, ...rest },
    problems: [expect.stringContaining(problem)],
  })
})

test.each([
  [{ local_onyl: true }],
  [{ onlyLocal: false }],
  [{ local_only: "maybe" }],
  [{ local_only: null }],
  [{ local_only: false, localOnly: true }],
  [{ route: [] }],
  [{ routes: "plan" }],
  [{ routes: [{ agnet: "plan", fallback_models: ["cloud/m"] }] }],
  [{ routes: [{ agent: 7, model: "a/*" }] }],
  [{ routes: [{ agent: ["plan", 7], local_only: true }] }],
  ["local_only"],
])("%j fails closed everywhere", (typed) => {
  const { options, problems } = readOptions(typed)
  expect(options).toMatchObject({ local_only: true, routes: [] })
  expect(problems.at(-1)).toContain("local_only is on")
})

test.each([
  [{ daily_budget: 5 }],
  [{ budget: 5 }],
  [{ dialy_bugdet_sud: 5 }],
  [{ maxSpend: 5 }],
  [{ daily_budget_usd: "2,50" }],
  [{ daily_budget_usd: -1 }],
  [{ daily_budget_usd: 5, dailyBudgetUsd: 50 }],
  [["daily_budget_usd"]],
])("%j leaves no money to spend", (typed) => {
  const { options, problems } = readOptions(typed)
  expect(options.daily_budget_usd).toBe(0)
  expect(problems).toContain("The budget could not be read, so work moves to no model that has a price.")
})

test("a route that says where it applies fails closed only there", () => {
  const { options } = readOptions({ routes: [{ agent: "secret", lcoal_only: true }] })
  const ref = { providerID: "a", id: "m" }
  expect([applyRoutes(options, "secret", ref).local_only, applyRoutes(options, "build", ref).local_only]).toEqual([
    true,
    false,
  ])
})

test("the first matching route applies, stars cross slashes, and local_only never loosens", () => {
  const routes = [
    { model: "OpenRouter/*", fallback_models: "x/1", local_only: false },
    { agent: "{plan,build}", fallback_models: [] },
  ]
  const { options } = readOptions({ routes, fallback_models: "x/0", local_only: true })
  const applied = (agent: string, providerID: string) =>
    applyRoutes(options, agent, { providerID, id: "vendor/model:free" })
  expect(applied("plan", "openrouter")).toMatchObject({ fallback_models: ["x/1"], local_only: true })
  expect(applied("plan", "a").fallback_models).toEqual([])
  expect(applied("explore", "a").fallback_models).toEqual(["x/0"])
})

test("a key put in the wrong place is not repeated", () => {
  expect(readOptions({ apiKey: "sk-abcdefghijklmnopqrstuvwx" }).problems.join()).not.toContain("abcdefgh")
})

test("a setting is refused whole", () => {
  expect(readSetting("cap", " 3")).toEqual({ value: 3 })
  expect(readSetting("extra_cloud_providers", "a, b/c")).toEqual({ problem: expect.stringContaining('got "b/c"') })
})

test("any input gives valid options and printable problems", () => {
  const keys = fc.oneof(
    fc.constantFrom(...Object.keys(FIELDS), "__proto__", "constructor", "agent"),
    fc.string({ unit: "binary" }),
  )
  const value = fc.oneof(fc.jsonValue({ stringUnit: "binary" }), fc.constantFrom("a/m", "auto", "7", true))
  const object = fc.dictionary(keys, value)
  const property = fc.property(fc.dictionary(keys, fc.oneof(value, fc.array(object), fc.array(value))), (typed) => {
    const { options, problems } = readOptions(typed)
    expect(readOptions(options)).toEqual({ options, problems: [] })
    for (const problem of problems) expect(problem).toMatch(/^\P{Cc}{1,700}$/u)
    applyRoutes(options, "build", { providerID: "a", id: "m" })
  })
  fc.assert(property, { seed: 7, numRuns: 1500 })
})
