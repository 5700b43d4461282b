import { expect } from "bun:test"
import { never, rateLimit, shell, until } from "../rig"
import { ruleScenario, scenario } from "../rig/scenario"
import {
  ALL_HOSTS,
  ALWAYS_ALL_HOSTS,
  AT_ONCE,
  badKey,
  delegating,
  latch,
  overloaded,
  pair,
  providers,
  V1_ONLY,
  V2_ONLY,
} from "./setup"
import { logged, toast, told } from "./told"

const UNTIL_THE_PROMPT = { ...AT_ONCE, cooldown_ms: 1, recover_original_model: "prompt" }

const once = (first: object, then: string) => {
  let calls = 0
  return () => (calls++ === 0 ? first : then)
}

scenario(
  'with recover_original_model "prompt", the next prompt returns to the chosen model, never the running turn',
  async (t) => {
    const { a, b, host, session } = await pair(t, once(overloaded, "from a"), UNTIL_THE_PROMPT)
    b.script = ({ step }) => (step < 2 ? { tools: [shell("true")] } : "from b")
    expect(await session.prompt("go")).toEqual({ text: "from b" })
    expect(a.requests).toHaveLength(1)
    expect(await session.prompt("again")).toEqual({ text: "from a" })
    const { toasts } = await told(host)
    expect(toasts.map((toast) => toast.split("\n")[0])).toEqual(["Switched to b/m", "Recovered to a/m"])
  },
  ALL_HOSTS,
)

ruleScenario(
  "without recover_original_model the session stays on its stand-in, and still shows its choice",
  async (t) => {
    const { a, session } = await pair(t, once(overloaded, "from a"), {
      ...UNTIL_THE_PROMPT,
      recover_original_model: false,
    })
    for (const text of ["go", "again"]) expect(await session.prompt(text)).toEqual({ text: "from b" })
    expect(a.requests).toHaveLength(1)
    expect((await session.info()).model).toBe("a/m")
  },
)

scenario(
  "a cooldown holds across projects, a reload, a restart and other hosts, but not across accounts",
  async (t) => {
    const { a, b, host, session } = await pair(t, ({ headers }) =>
      headers.authorization.includes("other") ? "from a" : rateLimit(600),
    )
    await session.prompt("go")
    expect(await (await host.session({ project: await host.project() })).prompt("go")).toEqual({ text: "from b" })
    await host.configure({ options: { fallback_models: ["b/m"], debug: true } })
    expect(await session.prompt("reloaded")).toEqual({ text: "from b" })
    await host.restart()
    expect(await session.prompt("restarted")).toEqual({ text: "from b" })
    const version = t.version === "v2" ? "v1" : "v2"
    const other = await t.host({ version, home: host.home, options: { fallback_models: ["b/m"] } })
    expect(await (await other.session()).prompt("go")).toEqual({ text: "from b" })
    expect([a.requests.length, b.requests.length]).toEqual([1, 5])

    const project = await host.project({ config: { provider: { a: { options: { apiKey: "other-key" } } } } })
    expect(await (await host.session({ project })).prompt("go")).toEqual({ text: "from a" })
  },
)

scenario("a process killed on its stand-in still knows the chosen model", async (t) => {
  const { b, host, session } = await pair(t, once(overloaded, "from a"), UNTIL_THE_PROMPT)
  b.script = () => never
  await session.send("go")
  await until(() => b.requests.length, "the stand-in has the request")
  await host.kill()
  b.script = () => "from b"
  await host.restart()
  await session.idle()
  // V1's terminal UI opens a session on the model of its last prompt.
  expect(await session.prompt("again", t.version === "v2" ? {} : { model: "b/m" })).toEqual({ text: "from a" })
})

scenario("a subagent that inherits a stand-in returns to the chosen model", async (t) => {
  const { b, session } = await pair(t, once(overloaded, "from a"), UNTIL_THE_PROMPT)
  b.script = (request) => (request.parentID ? "from b" : delegating({ prompt: "job" })(request))
  expect((await session.prompt("go")).text).toContain("from a")
})

scenario(
  "after a turn, the session's last prompt names the chosen model again",
  async (t) => {
    const { session } = await pair(t)
    await session.prompt("go")
    await until(async () => (await session.messages())[0].model === "a/m", "the prompt is restored")
    expect((await session.messages()).at(-1)).toMatchObject({ role: "assistant", model: "b/m" })
  },
  V1_ONLY,
)

ruleScenario("one request probes a model while other sessions stay on their stand-ins", async (t) => {
  const answer = latch()
  const { a, host, session } = await pair(t, () => overloaded, UNTIL_THE_PROMPT)
  await session.prompt("go")
  a.script = () => ({ text: "from a", before: answer })
  await session.send("probe")
  await until(() => a.requests.length === 2, "the probe has left")
  expect(await (await host.session()).prompt("meanwhile")).toEqual({ text: "from b" })

  await session.interrupt()
  await session.idle()
  answer.open()
  expect(await (await host.session()).prompt("the probe passes on")).toEqual({ text: "from a" })
})

ruleScenario("a blip and a short stated wait are sat out on the chosen model, and leave no message", async (t) => {
  const failures = [overloaded, { ...rateLimit(), headers: { "retry-after-ms": "200" } }]
  const { b, host, session } = await pair(t, () => failures.shift() ?? "from a")
  expect(await session.prompt("go")).toEqual({ text: "from a" })
  const roles = (await session.messages()).map(({ role }) => role)
  expect({ roles, standIn: b.requests, toasts: (await told(host)).toasts }).toEqual({
    roles: ["user", "assistant"],
    standIn: [],
    toasts: [],
  })
})

ruleScenario("with no chain, a reset that only the error's body states is waited for", async (t) => {
  const spent = {
    status: 429,
    body: { error: { type: "usage_limit_reached", message: "The usage limit has been reached", resets_in_seconds: 3 } },
  }
  const { a } = await providers(t, { a: once(spent, "from a") })
  expect(await (await (await t.host()).session()).prompt("go")).toEqual({ text: "from a" })
  expect(a.requests[1].at - a.requests[0].at).toBeGreaterThanOrEqual(2990)
})

scenario(
  "a turn returns to the chosen model between two steps, and runs no tool twice",
  async (t) => {
    const work = ({ step }) => (step < 3 ? { tools: [shell(`echo ${step} >> ran`)] } : "done")
    const { a, b, host, session } = await pair(t, undefined, { ...AT_ONCE, cooldown_ms: 1 })
    a.script = (request) => (a.requests.length === 2 ? overloaded : work(request))
    b.script = work
    expect(await session.prompt("go")).toEqual({ text: "done" })
    const [onA, onB] = [a, b].map(({ requests }) => requests.map(({ step }) => step))
    const ran = await Bun.file(`${host.directory}/ran`).text()
    expect({ onA, onB, ran }).toEqual({ onA: [0, 1, 2, 3], onB: [1], ran: "0\n1\n2\n" })
  },
  ALWAYS_ALL_HOSTS,
)

scenario(
  "with every model cooling, the turn waits for the earliest",
  async (t) => {
    const { a, b, host, session } = await pair(t, () => rateLimit(600), { patience_ms: 0 })
    b.script = once(rateLimit(3), "from b")
    expect(await session.prompt("go")).toEqual({ text: "from b" })
    await toast(host, "Waiting for b/m")
    expect([a.requests.length, b.requests.length]).toEqual([1, 2])
  },
  ALL_HOSTS,
)

scenario(
  "a wait past max_wait_ms fails at once, with each model's reason and return",
  async (t) => {
    const { a, b, session } = await pair(t, () => rateLimit(7200))
    b.script = () => badKey
    const lines = (await session.prompt("go")).error?.split("\n")
    expect(lines).toEqual([
      "No model can take this turn.",
      expect.stringMatching(/^a\/m: rate limit · back in (2h|1h 59m) \(Rate limit reached\)$/),
      expect.stringMatching(/^b\/m: auth failed · next try in .* \(Invalid API key\)$/),
    ])
    expect([a.requests.length, b.requests.length]).toEqual([1, 1])

    a.script = () => "from a"
    expect(await session.prompt("I have upgraded my plan")).toEqual({ text: "from a" })
  },
  ALL_HOSTS,
)

for (const way of ["an interrupt", "a new prompt", "a model pick"])
  scenario(`${way} ends a wait`, async (t) => {
    const { a, b, c } = await providers(t, { a: () => rateLimit(600), b: () => rateLimit(600), c: () => "from c" })
    const host = await t.host({ options: { fallback_models: ["b/m"], debug: true } })
    const session = await host.session()
    await session.send("go")
    await logged(host, "Waiting for a/m")
    a.script = () => "from a"
    if (way === "an interrupt") await session.interrupt()
    else await session.send("again", way === "a model pick" ? { model: "c/m" } : {})
    const expected = {
      "an interrupt": { error: "interrupted" },
      "a new prompt": { text: "from a" },
      "a model pick": { text: "from c" },
    }
    expect(await session.idle()).toMatchObject(expected[way])
    expect(b.requests).toHaveLength(1)
    expect(c.requests.length > 0).toBe(way === "a model pick")
  })

scenario(
  "a pick made through the API ends a wait without a prompt",
  async (t) => {
    await providers(t, { a: () => rateLimit(600), b: () => rateLimit(600), c: () => "from c" })
    const host = await t.host({ options: { fallback_models: ["b/m"], debug: true } })
    const session = await host.session()
    await session.send("go")
    await logged(host, "Waiting for a/m")
    await host.api("POST", `/api/session/${session.id}/model`, { model: { providerID: "c", id: "m" } })
    expect(await session.idle()).toEqual({ text: "from c" })
    expect((await session.info()).model).toBe("c/m")
  },
  V2_ONLY,
)

ruleScenario(
  "a cooling model that the user changes to gets one real try, and the stand-in can be picked",
  async (t) => {
    const { a, session } = await pair(t, () => rateLimit(600))
    await session.prompt("go")
    await until(async () => t.version === "v2" || (await session.messages())[0].model === "a/m", "the turn is closed")
    expect(await session.prompt("I prefer this one", { model: "b/m" })).toEqual({ text: "from b" })
    expect((await session.info()).model).toBe("b/m")
    for (const options of [{ model: "a/m" }, {}])
      expect(await session.prompt("back", options)).toEqual({ text: "from b" })
    expect(a.requests).toHaveLength(2)
  },
)

for (const wire of ["chat", "websocket", "unseen"] as const)
  scenario(
    `a turn over ${wire} leaves a model in its middle when another session has found it failing`,
    async (t) => {
      const resume = latch()
      const { a } = await providers(t, {
        a: {
          wire,
          script: ({ prompt }) => (prompt === "long" ? { tools: [shell("true")], after: resume } : rateLimit(600)),
        },
        b: () => "from b",
      })
      const host = await t.host({ options: { fallback_models: ["b/m"] } })
      const session = await host.session()
      await session.send("long")
      await until(() => a.requests.length, "the first step has begun")
      await (await host.session()).prompt("short")
      resume.open()
      expect(await session.idle()).toEqual({ text: "from b" })
      expect(a.requests).toHaveLength(2)
    },
    wire === "chat" ? ALL_HOSTS : V2_ONLY,
  )

scenario(
  "a side question is refused with the reason while the chosen model cools",
  async (t) => {
    const { a, host, session } = await pair(t, () => rateLimit(600))
    await session.prompt("go")
    await expect(host.api("POST", `/api/session/${session.id}/generate`, { prompt: "by the way" })).rejects.toThrow(
      "a/m: rate limit",
    )
    expect(a.requests).toHaveLength(1)
  },
  V2_ONLY,
)

scenario(
  "a prompt that arrives mid-turn neither returns to the chosen model nor makes the stand-in the choice",
  async (t) => {
    const steered = latch()
    const { a, b, session } = await pair(t, once(overloaded, "from a"), UNTIL_THE_PROMPT)
    b.script = ({ prompt }) => (prompt === "go" ? { tools: [shell("true")], after: steered } : "from b")
    await session.send("go")
    await until(() => b.requests.length, "the stand-in has the request")
    await session.send("also this")
    steered.open()
    expect(await session.idle()).toEqual({ text: "from b" })
    expect(a.requests).toHaveLength(1)
    expect(await session.prompt("next")).toEqual({ text: "from a" })
  },
  ALL_HOSTS,
)

scenario(
  "a session forked in the middle of a moved turn returns to the chosen model",
  async (t) => {
    const forked = latch()
    const { b, host, session } = await pair(t, once(overloaded, "from a"), UNTIL_THE_PROMPT)
    b.script = () => forked.then(() => "from b")
    await session.send("go")
    await until(() => b.requests.length, "the stand-in has the request")
    const { data } = await host.api("POST", `/api/session/${session.id}/fork`, {})
    forked.open()
    await session.idle()
    expect(await (await host.open(data.id)).prompt("go on")).toEqual({ text: "from a" })
  },
  V2_ONLY,
)
