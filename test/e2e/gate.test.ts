import { expect } from "bun:test"
import { type Host, never, type Provider, rateLimit, type Script, type Session, shell, subagent, until } from "../rig"
import { type Context, ruleScenario, scenario } from "../rig/scenario"
import { ALL_HOSTS, delegating, jobs, latch, providers, V2_ONLY, worker } from "./setup"
import { logged, told } from "./told"

const DENIAL =
  "Local-model subagent cap reached (2/2 active). No cloud model available; wait for a local subagent to finish, then retry."
const priced = (price: number, more = {}) => ({ cost: { input: price, output: price }, ...more })

/** A parent on the cloud whose subagents run on `local`, where every request is held until `release` opens. */
async function burst(t: Context, children: Parameters<typeof delegating>, options: object = {}, config: object = {}) {
  const release = latch()
  const made = await providers(t, {
    main: delegating(...children),
    local: { models: { m: {}, other: {} }, script: ({ prompt }) => release.then(() => `local did ${prompt}`) },
    cloud: ({ prompt }) => `cloud did ${prompt}`,
  })
  const settings = {
    options: { extra_cloud_providers: ["main", "cloud"], debug: true, ...options },
    config: { ...worker("local/m"), ...config },
  }
  const host = await t.host(settings)
  return { ...made, host, settings, release, session: await host.session() }
}

const queued = (host: Host, count: number) => logged(host, "queued for a slot", count)
const running = (provider: Provider, count: number) => until(() => provider.active === count, `${count} requests run`)
const answers = async (session: Session) => (await session.idle()).text.match(/\w+ did job \d+/g)?.sort()
const titles = async (session: Session) =>
  Promise.all((await session.children()).map(async (child) => (await child.info()).title))

scenario(
  "six local subagents at cap 2 all run locally, two at a time",
  async (t) => {
    const { local, cloud, host, release, session } = await burst(t, jobs(6))
    await session.send("go")
    await Promise.all([queued(host, 4), running(local, 2)])
    release.open()
    expect(await answers(session)).toEqual(jobs(6).map(({ prompt }) => `local did ${prompt}`))
    expect([local.peak, cloud.requests.length]).toEqual([2, 0])
    expect((await told(host)).toasts).toEqual(t.version === "v2" ? [] : ["Subagents are queued for a slot on local/m"])
  },
  ALL_HOSTS,
)

scenario(
  "with rerouteModel, four of six are rerouted and tagged, and their parent is told",
  async (t) => {
    const { local, cloud, release, session } = await burst(t, jobs(6), { rerouteModel: "cloud/m" })
    await session.send("go")
    await until(() => cloud.requests.length === 4 && local.active === 2, "the overflow is on the cloud")
    release.open()
    const { text } = await session.idle()
    expect(text.match(/cloud did job/g)).toHaveLength(4)
    expect(text.match(/routed to cloud\/m/g)).toHaveLength(4)
    expect((await titles(session)).filter((title) => title?.endsWith(" [routed to cloud/m]"))).toHaveLength(4)
    expect(local.requests).toHaveLength(2)
  },
  ALL_HOSTS,
)

ruleScenario("auto is the cheapest usable cloud model, the parent's provider first", async (t) => {
  const release = latch()
  const models = {
    m: priced(9),
    unknown: {},
    mute: priced(0.1, { tool_call: false }),
    old: priced(0.1, { status: "deprecated" }),
    cheap: priced(2),
  }
  const script: Script = (request) => (request.parentID ? "done" : delegating(...jobs(2))(request))
  const { main } = await providers(t, {
    main: { models, script },
    local: () => release.then(() => "done"),
    cloud: { models: { m: priced(1) }, script },
  })
  const host = await t.host({
    options: { cap: 1, reroute_model: "auto", extra_cloud_providers: "main, cloud" },
    config: worker("local/m"),
  })
  await (await host.session()).send("go")
  expect((await until(() => main.requests.find(({ parentID }) => parentID), "the overflow runs")).model).toBe("cheap")
})

for (const deny_after_ms of [0, 200])
  scenario(`with deny_after_ms ${deny_after_ms}, overflow is denied in Gate's words`, async (t) => {
    const { local, host, release, session } = await burst(t, jobs(3), { deny_after_ms })
    await session.send("go")
    await logged(host, DENIAL)
    release.open()
    expect((await session.idle()).text).toContain(DENIAL)
    expect(local.requests).toHaveLength(2)
  })

ruleScenario("overflow queues for reroute_after_ms, and then goes to its target", async (t) => {
  const { cloud, host, release, session } = await burst(t, jobs(3), { reroute_model: "cloud/m", reroute_after_ms: 500 })
  await session.send("go")
  await queued(host, 1)
  await until(() => cloud.requests.length, "the overflow is on the cloud")
  release.open()
  expect((await answers(session))?.map((answer) => answer.split(" ")[0])).toEqual(["cloud", "local", "local"])
  expect((await titles(session)).filter((title) => title?.includes("[routed to cloud/m]"))).toHaveLength(1)
})

ruleScenario(
  "overflow fills a second local server's own pool, then the cloud, and never a cooling model",
  async (t) => {
    const release = latch()
    const held = () => release.then(() => "done")
    const { local, spare, limited, cloud } = await providers(t, {
      main: delegating(...jobs(5)),
      local: held,
      spare: held,
      limited: () => rateLimit(600),
      cloud: () => "done",
    })
    const options = {
      cap: 1,
      caps: { spare: 2 },
      reroute_model: ["spare/m", "limited/m", "cloud/m"],
      extra_cloud_providers: ["limited", "cloud"],
    }
    const host = await t.host({ options: { ...options, fallback_models: ["cloud/m"] }, config: worker("local/m") })
    await (await host.session({ model: "limited/m" })).prompt("learn that it is limited")
    await (await host.session()).send("go")
    await until(() => cloud.requests.length === 3 && spare.active === 2 && local.active === 1, "every subagent runs")
    expect(limited.requests).toHaveLength(1)
  },
)

scenario("a rerouted subagent whose target fails goes back to wait for a local slot", async (t) => {
  const { main, local, cloud, host, release, session } = await burst(t, jobs(3), { reroute_model: "cloud/m" })
  cloud.script = () => rateLimit(600)
  await session.send("go")
  await queued(host, 1)
  release.open()
  expect(await answers(session)).toEqual(jobs(3).map(({ prompt }) => `local did ${prompt}`))
  expect([local.peak, cloud.requests.length]).toEqual([2, 1])
  expect(main.requests.at(-1)?.text).not.toContain("routed to")
  expect((await titles(session)).join()).not.toContain("routed to")
})

ruleScenario("failover onto a local model waits for a slot, and is not overflow", async (t) => {
  const options = { fallback_models: ["local/m"], deny_after_ms: 0 }
  const { local, cloud, host, release, session } = await burst(t, jobs(4), options, worker("cloud/m"))
  const together = latch()
  cloud.script = () => (cloud.active === 4 ? together.open() : undefined) ?? together.then(() => rateLimit(600))
  await session.send("go")
  await Promise.all([queued(host, 2), running(local, 2)])
  release.open()
  expect(await answers(session)).toHaveLength(4)
  expect(local.peak).toBe(2)
})

scenario("nested subagents finish at cap 1", async (t) => {
  const { local, session } = await burst(t, jobs(2), { cap: 1 })
  const nest = (prompt: string) => delegating({ agent: "worker", prompt: `${prompt}.` })
  local.script = (request) =>
    request.prompt.endsWith("..") ? `local did ${request.prompt}` : nest(request.prompt)(request)
  await session.send("go")
  expect(await answers(session)).toEqual(["local did job 0", "local did job 1"])
  expect([local.peak, local.requests.length]).toEqual([1, 10])
})

scenario("a subagent's own subagent takes its slot instead of being rerouted", async (t) => {
  const { local, cloud, session } = await burst(t, jobs(1), { cap: 1, reroute_model: "cloud/m" })
  local.script = (request) =>
    request.prompt === "inner" ? "local did job 0" : delegating({ agent: "worker", prompt: "inner" })(request)
  await session.send("go")
  expect(await answers(session)).toEqual(["local did job 0"])
  expect(cloud.requests).toHaveLength(0)
})

ruleScenario("a slot stays with its subagent through quick tools, and is lent during a slow one", async (t) => {
  const { local, host, session } = await burst(t, jobs(2), { cap: 1 })
  const order = () => local.requests.map(({ sessionID }) => Number(sessionID !== local.requests[0].sessionID))
  local.script = ({ step, prompt }) => {
    if (step === 3) return `local did ${prompt}`
    const first = order().at(-1) === 0
    const command = first && step === 2 ? "until [ -e done ]; do sleep 0.05; done" : step === 2 ? "touch done" : "true"
    // The first request shows what a rebuild costs, and the others that the server is the busier side.
    return {
      tools: [shell(command)],
      before: Bun.sleep(step === 0 ? 3600 : 0),
      after: Bun.sleep(step === 0 ? 0 : 1200),
    }
  }
  await session.send("go")
  await queued(host, 1)
  expect(await answers(session)).toHaveLength(2)
  expect(order().slice(0, 6)).toEqual([0, 0, 0, 1, 1, 1])
})

ruleScenario("two models of one provider share its cap, while main sessions never wait", async (t) => {
  const children = [...jobs(2), { agent: "second", prompt: "job 2" }]
  const agents = { agent: { ...worker("local/m").agent, ...worker("local/other", "second").agent } }
  const { local, host, release, session } = await burst(t, children, { cap: 8, caps: { Local: 1 } }, agents)
  await session.send("go")
  await Promise.all([queued(host, 2), running(local, 1)])
  await (await host.session({ model: "local/m" })).send("a main session")
  await running(local, 2)
  release.open()
  expect(await answers(session)).toHaveLength(3)
  expect(local.peak).toBe(2)
})

ruleScenario("cap off lets all run", async (t) => {
  const { local, session } = await burst(t, jobs(5), { cap: "off" })
  await session.send("go")
  expect(await running(local, 5)).toBe(true)
})

scenario("two processes, a V1 and a V2, share the cap, and a killed one's slots come free", async (t) => {
  const { local, host, settings, release, session } = await burst(t, jobs(2))
  const other = await t.host({ ...settings, version: t.version === "v2" ? "v1" : "v2", home: host.home })
  await (await other.session()).send("go")
  await running(local, 2)
  await session.send("go")
  await queued(host, 2)
  await other.kill()
  await until(() => local.requests.length === 4, "the waiters have the slots")
  release.open()
  expect(await answers(session)).toHaveLength(2)
  expect(local.peak).toBe(2)
})

ruleScenario("each project compares the machine's count with its own cap", async (t) => {
  const { local, host, settings, release, session } = await burst(t, jobs(2))
  await session.send("go")
  await running(local, 2)
  const project = await host.project({ options: { ...settings.options, cap: 3 } })
  const second = await host.session({ project })
  await second.send("go")
  await Promise.all([queued(host, 1), running(local, 3)])
  release.open()
  expect(await answers(second)).toHaveLength(2)
  expect(local.peak).toBe(3)
})

for (const how of ["a saved setting", "a reload"])
  scenario(
    `lowering the cap mid-burst by ${how} stops nothing and binds the rest`,
    async (t) => {
      const { local, host, settings, release, session } = await burst(t, jobs(5))
      await session.send("go")
      await Promise.all([queued(host, 3), running(local, 2)])
      if (how === "a reload") await host.configure({ options: { ...settings.options, cap: 1 } })
      else await host.rpc("spillover", "save", { key: "cap", value: "1" })
      await until(
        async () => (await host.rpc("spillover", "snapshot").catch(() => undefined))?.gate.cap === 1,
        "the cap is lower",
      )
      const together: number[] = []
      local.script = ({ prompt }) => ({
        text: `local did ${prompt}`,
        after: Bun.sleep(50 * together.push(local.active)),
      })
      release.open()
      expect(await answers(session)).toHaveLength(5)
      expect(together).toEqual([1, 1, 1])
    },
    V2_ONLY,
  )

scenario(
  "removing the plugin lets its waiters go",
  async (t) => {
    const { local, host, release, session } = await burst(t, jobs(4))
    await session.send("go")
    await queued(host, 2)
    await host.configure({ plugin: false })
    await running(local, 4)
    release.open()
    expect(await answers(session)).toHaveLength(4)
  },
  V2_ONLY,
)

scenario("a child that fails at start frees its slot", async (t) => {
  const { local, session } = await burst(
    t,
    [...jobs(3), { agent: "broken", prompt: "job 3" }],
    { cap: 1 },
    { agent: { ...worker("local/m").agent, ...worker("local/gone", "broken").agent } },
  )
  local.script = ({ prompt }) =>
    prompt === "job 2" ? "local did job 2" : { status: 400, body: { error: { message: "Invalid parameter" } } }
  await session.send("go")
  expect(await answers(session)).toEqual(["local did job 2"])
})

for (const ending of ["interrupt", "remove"] as const)
  scenario(`${ending} frees a session's slots and drops only its own waiters`, async (t) => {
    const { local, host, session } = await burst(t, jobs(3))
    local.script = ({ parentID, prompt }) => (parentID === session.id ? never : `local did ${prompt}`)
    await session.send("go")
    await Promise.all([queued(host, 1), running(local, 2)])
    const second = await host.session()
    await second.send("go")
    await queued(host, 4)
    // V1 lets a deleted session run on, so its own UI interrupts first.
    if (t.version !== "v2") await session.interrupt()
    await session[ending]()
    expect(await answers(second)).toHaveLength(3)
    expect(local.requests.filter(({ parentID }) => parentID === session.id)).toHaveLength(2)
  })

scenario("background subagents are counted, and queueing does not hold their parent", async (t) => {
  const { main, local, host, release, session } = await burst(t, jobs(4, { background: true }))
  await session.prompt("go")
  await Promise.all([queued(host, 2), running(local, 2)])
  release.open()
  await until(() => main.requests.at(-1)?.text.match(/local did job/g)?.length === 4, "the parent has every result")
  expect(local.peak).toBe(2)
})

scenario("a continued subagent and one started by a command are counted", async (t) => {
  const command = { audit: { template: "job 7", agent: "worker", subtask: true } }
  const { main, local, host, release, session } = await burst(t, jobs(1), { cap: 1 }, { command })
  const held = local.script
  local.script = () => "first round"
  await session.prompt("go")
  const [child] = await session.children()
  local.script = held
  await (await host.session()).send("go")
  await running(local, 1)

  main.script = ({ prompt, step }) =>
    prompt === "more" && step === 0
      ? { tools: [subagent({ agent: "worker", prompt: "job 1", sessionID: child.id })] }
      : "ok"
  await session.send("more")
  const commanded = (await host.session()).command("audit")
  await queued(host, 2)
  release.open()
  await Promise.all([commanded, until(() => local.requests.length === 4, "both have run")])
  expect(local.peak).toBe(1)
})

scenario(
  "a child session started through the API is counted",
  async (t) => {
    const { local, host, release } = await burst(t, [], { cap: 1 })
    const parent = await host.session()
    const start = async () => {
      const body = { parentID: parent.id, agent: "worker", model: { providerID: "local", id: "m" }, title: "Scripted" }
      const child = await host.open((await host.api("POST", "/api/session", body)).data.id)
      return child.prompt("job 0")
    }
    const children = Promise.all([start(), start()])
    await queued(host, 1)
    release.open()
    expect(await children).toEqual([{ text: "local did job 0" }, { text: "local did job 0" }])
    expect(local.peak).toBe(1)
  },
  V2_ONLY,
)

ruleScenario("cap auto takes the limit that llama.cpp reports", async (t) => {
  const { local, host, session } = await burst(t, jobs(5), { cap: "auto" })
  local.routes["/props"] = { total_slots: 3 }
  await session.send("go")
  await Promise.all([queued(host, 2), running(local, 3)])
  expect(local.hits.filter((hit) => hit.startsWith("/props"))).toEqual(["/props"])
})

for (const streamed of [false, true])
  scenario(
    `subagents that overflow a shared context ${streamed ? "mid-stream " : ""}are retried fewer at a time`,
    async (t) => {
      const { local, session } = await burst(t, jobs(3), { cap: "off" })
      const error = { error: { code: 500, message: "Context size has been exceeded.", type: "server_error" } }
      const crowded = latch()
      local.script = async ({ prompt }) => {
        if (local.requests.length > 3) return { text: `local did ${prompt}`, after: Bun.sleep(100) }
        if (local.active === 3) crowded.open()
        await crowded
        return streamed ? { text: "half", end: { event: error } } : { status: 500, body: error }
      }
      await session.send("go")
      expect(await answers(session)).toHaveLength(3)
      expect(local.requests.map(({ kind }) => kind)).toEqual(Array(6).fill("primary"))
      const retries = local.requests.slice(3)
      expect(retries[2].at).toBeGreaterThanOrEqual(Math.min(retries[0].endedAt ?? 0, retries[1].endedAt ?? 0))
    },
  )

ruleScenario("with one local model and no options, subagents that inherit it are held to two", async (t) => {
  const release = latch()
  const parent = delegating(...jobs(4, { agent: "general" }))
  const script: Script = (request) =>
    request.parentID ? release.then(() => `local did ${request.prompt}`) : parent(request)
  const { local } = await providers(t, { local: script })
  const host = await t.host()
  const session = await host.session()
  await session.send("go")
  await until(async () => local.active === 2 && (await session.children()).length === 4, "the burst has begun")
  release.open()
  expect(await answers(session)).toHaveLength(4)
  expect([local.peak, (await told(host)).stderr]).toEqual([2, ""])
})

scenario("deleting an idle parent frees the slots of its background subagents", async (t) => {
  const { local, host, session } = await burst(t, jobs(4, { background: true }))
  local.script = ({ parentID }) => (parentID === session.id ? never : "done")
  await session.prompt("go")
  await Promise.all([queued(host, 2), running(local, 2)])
  await session.remove()
  const second = await host.session()
  await second.prompt("go")
  await until(() => local.requests.filter(({ parentID }) => parentID === second.id).length === 4, "the others have run")
  expect(local.requests).toHaveLength(6)
})
