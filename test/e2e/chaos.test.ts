import { expect } from "bun:test"
import fc from "fast-check"
import { type Host, type ModelRequest, never, type Reply, rateLimit, type Script, shell, subagent, until } from "../rig"
import { type Context, scenario } from "../rig/scenario"
import { controllable, overloaded, providers, worker } from "./setup"
import { told } from "./told"

/** `CHAOS_SESSIONS=50` is the full run: 50 sessions and 200 subagents, and then the same in three processes. */
const SESSIONS = Number(process.env.CHAOS_SESSIONS ?? 5)
const FULL = SESSIONS >= 20
const SEED = Number(process.env.CHAOS_SEED ?? 1)
/** On V2, where a turn outlasts a reload, `CHAOS_EDITS=1` also edits the options throughout. */
const EDITS = process.env.CHAOS_EDITS === "1"
const TIMEOUT = { timeoutMs: 90_000 + SESSIONS * 12_000 }

const CAP = 3
/** The chosen cloud model refuses more requests at once than this. */
const CONCURRENCY = 4
const JOBS = [0, 1, 2, 3]
const TOOLS_PER_JOB = 2

const MISHAPS: Reply[] = [
  rateLimit(1),
  rateLimit(3),
  overloaded,
  { status: 500, body: { error: { message: "Internal server error" } } },
  { drop: true },
  { text: "half", end: "cut" },
  { text: "half", end: "eof" },
  { text: "half", end: { event: { error: { message: "Overloaded" } } } },
  { before: never, pings: 100 },
]
const rejection = { status: 400, body: { error: { message: "messages.3: tool_use ids must be unique" } } }
const tooMany = { status: 429, body: { error: { message: "Too many concurrent requests" } } }

const OPTIONS = {
  fallback_models: ["b/m", "spare/m"],
  extra_cloud_providers: ["a", "b"],
  cap: CAP,
  cooldown_ms: 300,
  stall_ms: 4000,
}

/** A parent starts two local subagents and two on its own model. Each tool leaves a line in the file `ran`. */
const work: Script = ({ parentID, prompt, toolResults }) => {
  const done = toolResults.length
  if (parentID) return done < TOOLS_PER_JOB ? { tools: [shell(`echo ${prompt}.${done} >> ran`)] } : `done ${prompt}`
  if (done > 0) return toolResults.join()
  return { tools: JOBS.map((job) => subagent({ agent: job % 2 ? "general" : "worker", prompt: `${prompt}-${job}` })) }
}

async function unreliableProviders(t: Context) {
  const dice = fc.sample(fc.noBias(fc.nat(999)), { seed: SEED, numRuns: 50_000 })
  const roll = (sides: number) => (dice.pop() ?? 0) % sides
  const state = { calm: false, local: new Set<ModelRequest>(), mostLocal: 0 }
  const met = { mishaps: 0, outages: 0, rejections: 0, refusals: 0, returns: 0 }
  const away = new Set<string>()
  const count = (what: keyof typeof met, reply: Reply) => {
    met[what]++
    return reply
  }

  function troubleOn(id: string, { prompt, step }: ModelRequest): Reply | undefined {
    // Each cloud model rejects some conversations for good, once they hold a tool call.
    if (step > 0 && ["a", "b"][Number(Bun.hash(prompt) % 8n)] === id) return count("rejections", rejection)
    if (id === "a" && made.a.active > CONCURRENCY) return count("refusals", tooMany)
    // It outlasts the retries, so that work moves and comes back.
    if (id === "a" && (performance.now() - made.a.requests[0].at) % 12_000 > 9000) return count("outages", overloaded)
    if (roll(8) > 0) return undefined
    const mishap = count("mishaps", MISHAPS[roll(MISHAPS.length)])
    // A stall with nowhere to go is waited out, so it has to end.
    return mishap.pings ? { ...mishap, before: Bun.sleep(6000), end: "eof" } : mishap
  }

  const script = (id: string) => async (request: ModelRequest) => {
    if (request.parentID && (id === "local" || id === "spare")) {
      state.mostLocal = Math.max(state.mostLocal, state.local.add(request).size)
      void request.closed.then(() => state.local.delete(request))
    }
    const trouble = state.calm ? undefined : troubleOn(id, request)
    if (trouble) return trouble
    if (id === "b") away.add(request.prompt)
    else if (id !== "spare" && away.delete(request.prompt)) met.returns++
    await Bun.sleep(roll(300))
    return controllable(work)(request)
  }
  const made = await providers(t, { a: script("a"), b: script("b"), local: script("local"), spare: script("spare") })
  return { roll, state, met }
}

/** Runs one turn, which the user may interrupt, and checks how it ends. */
async function checkedTurn(host: Host, index: number, roll: (sides: number) => number) {
  const interruptAfter = roll(4) === 0 ? roll(1000) * 3 : undefined
  await Bun.sleep(index * 150)
  const session = await host.session()
  await session.send(`s${index}`)
  if (interruptAfter !== undefined) await Bun.sleep(interruptAfter).then(session.interrupt)
  const { error, text } = await session.idle()
  if (interruptAfter === undefined)
    expect({ error, reports: text.match(/done s\d+-\d/g)?.sort() }, text).toEqual({
      error: undefined,
      reports: JOBS.map((job) => `done s${index}-${job}`),
    })
  expect((await session.messages()).filter(({ role }) => role === "user").length).toBeLessThanOrEqual(1)
  await until(async () => !OPTIONS.fallback_models.includes((await session.info()).model), "the choice is back")
}

async function checkAftermath(host: Host) {
  const ran = (await Bun.file(`${host.directory}/ran`).text()).trim().split("\n")
  expect(ran).toEqual([...new Set(ran)])
  const { gate } = JSON.parse((await (await host.session()).prompt("control status")).text)
  expect(gate).toMatchObject({ active: 0, queued: 0 })
  return (await told(host)).stderr.split("\n").filter((line) => line.includes("[spillover]"))
}

/** A small run may miss a kind of trouble. A full one that did would prove nothing about it. */
function checkCoverage(met: Record<string, number>) {
  if (!FULL) return
  console.log(met)
  expect(Object.keys(met).filter((what) => met[what] === 0)).toEqual([])
}

const indexes = Array.from({ length: SESSIONS }, (_, index) => index)

scenario(
  "under random failures and interrupts every turn ends clearly, no tool runs twice and no slot leaks",
  async (t) => {
    const { roll, state, met } = await unreliableProviders(t)
    const host = await t.host({ config: worker("local/m"), options: OPTIONS })
    const ending = Promise.all(indexes.map((index) => checkedTurn(host, index, roll))).finally(() => {
      state.calm = true
    })
    async function edit() {
      for (let patience_ms = 2001; !state.calm; patience_ms++) {
        await host.edit({ options: { ...OPTIONS, patience_ms } })
        await Bun.sleep(300 + roll(1000))
      }
    }
    await Promise.all([ending, EDITS && t.version === "v2" && edit()])

    expect(state.mostLocal).toBeLessThanOrEqual(CAP)
    expect(await checkAftermath(host)).toEqual([])
    checkCoverage(met)
  },
  TIMEOUT,
)

scenario(
  "under the same failures, a window that is killed and one that is suspended strand nobody",
  async (t) => {
    const { roll, state, met } = await unreliableProviders(t)
    // Each has a database of the host's to itself, whose lock would otherwise stop them all.
    const open = (name: string, home?: string) =>
      t.host({ config: worker("local/m"), options: OPTIONS, home, env: { OPENCODE_DB: `${name}.db` } })
    const steady = await open("steady")
    const [sleeper, victim] = [await open("sleeper", steady.home), await open("victim", steady.home)]
    const share = (part: number) => indexes.filter((index) => index % 3 === part)
    const holdsSlot = (part: number) =>
      until(
        () => [...state.local].some(({ prompt }) => Number(/\d+/.exec(prompt)) % 3 === part),
        "the window holds a slot",
        TIMEOUT.timeoutMs,
      )

    const steadyEnds = Promise.all(share(0).map((index) => checkedTurn(steady, index, roll)))
    const sleeperSessions = await Promise.all(share(1).map(() => sleeper.session()))
    await Promise.all([
      ...share(1).map((index, place) => sleeperSessions[place].send(`s${index}`)),
      ...share(2).map(async (index) => (await victim.session()).send(`s${index}`)),
    ])
    await holdsSlot(2).then(victim.kill)
    await holdsSlot(1)
    expect(state.mostLocal).toBeLessThanOrEqual(CAP)
    sleeper.server().child.kill("SIGSTOP")
    await steadyEnds
    sleeper.server().child.kill("SIGCONT")
    for (const session of sleeperSessions) {
      const { error, text } = await session.idle()
      expect({ error, reports: text.match(/done s/g)?.length }, text).toEqual({
        error: undefined,
        reports: JOBS.length,
      })
    }

    state.calm = true
    // A window that is stopped in the middle of a write makes the others say that the state file is locked.
    const problems = [...(await checkAftermath(steady)), ...(await checkAftermath(sleeper))]
    expect(problems.filter((line) => !/locked/.test(line))).toEqual([])
    checkCoverage(met)
  },
  { ...TIMEOUT, hosts: FULL ? undefined : [] },
)
