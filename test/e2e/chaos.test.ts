import { expect } from "bun:test"
import fc from "fast-check"
import { never, type Reply, rateLimit, type Script, shell, subagent, until } from "../rig"
import { scenario } from "../rig/scenario"
import { controllable, overloaded, providers, worker } from "./setup"
import { told } from "./told"

/** `CHAOS_SESSIONS=50` is the full run: 50 sessions and 200 subagents. */
const SESSIONS = Number(process.env.CHAOS_SESSIONS ?? 6)
const SEED = Number(process.env.CHAOS_SEED ?? 1)
/** On V2, where a turn outlasts a reload, `CHAOS_EDITS=1` also edits the options throughout. */
const EDITS = process.env.CHAOS_EDITS === "1"
const CAP = 3

const MISHAPS: Reply[] = [
  rateLimit(1),
  rateLimit(3),
  overloaded,
  { drop: true },
  { text: "half", end: "cut" },
  { text: "half", end: "eof" },
  { text: "half", end: { event: { error: { message: "Overloaded" } } } },
  { before: never, pings: 100 },
]

scenario(
  "under random failures and interrupts every turn ends clearly, no tool runs twice and no slot leaks",
  async (t) => {
    const dice = fc.sample(fc.noBias(fc.nat(999)), { seed: SEED, numRuns: 20_000 })
    const roll = (sides: number) => (dice.pop() ?? 0) % sides
    const work: Script = ({ parentID, prompt, toolResults }) => {
      if (parentID) return toolResults.length > 0 ? `done ${prompt}` : { tools: [shell(`echo ${prompt} >> ran`)] }
      if (toolResults.length > 0) return toolResults.join()
      return { tools: [0, 1, 2, 3].map((job) => subagent({ agent: "worker", prompt: `${prompt}-${job}` })) }
    }
    let calm = false
    const counted = { now: 0, most: 0 }
    const unreliable =
      (local: boolean): Script =>
      (request) => {
        if (local && request.parentID) {
          counted.most = Math.max(counted.most, ++counted.now)
          void request.closed.then(() => counted.now--)
        }
        const mishap = calm || roll(8) > 0 ? undefined : MISHAPS[roll(MISHAPS.length)]
        // A stall with nowhere to go is waited out, so it has to end.
        return mishap?.pings
          ? { ...mishap, before: Bun.sleep(6000), end: "eof" }
          : (mishap ?? controllable(work)(request))
      }
    const made = await providers(t, {
      a: unreliable(false),
      b: unreliable(false),
      local: unreliable(true),
      spare: unreliable(true),
    })
    const options = {
      fallback_models: ["b/m", "spare/m"],
      extra_cloud_providers: ["a", "b"],
      cap: CAP,
      cooldown_ms: 300,
      stall_ms: 4000,
      max_attempts: 100,
    }
    const host = await t.host({ providers: Object.values(made), config: worker("local/m"), options })

    const turns = Array.from({ length: SESSIONS }, async (_, index) => {
      const [delay, interruptAfter] = [index * 150, roll(4) === 0 ? roll(1000) * 3 : undefined]
      await Bun.sleep(delay)
      const session = await host.session()
      await session.send(`s${index}`)
      if (interruptAfter !== undefined) await Bun.sleep(interruptAfter).then(session.interrupt)
      const outcome = await session.idle()
      if (interruptAfter === undefined)
        expect([outcome.error, outcome.text.match(/done s\d+-\d/g)?.sort()], outcome.text).toEqual([
          undefined,
          [0, 1, 2, 3].map((job) => `done s${index}-${job}`),
        ])
      expect((await session.messages()).filter(({ role }) => role === "user").length).toBeLessThanOrEqual(1)
      await until(
        async () => (await session.info()).model !== "b/m" && (await session.info()).model !== "spare/m",
        "the choice is back",
      )
    })
    const ending = Promise.all(turns).finally(() => {
      calm = true
    })
    async function edit() {
      for (let patience_ms = 2001; !calm; patience_ms++) {
        await host.edit({ options: { ...options, patience_ms } })
        await Bun.sleep(300 + roll(1000))
      }
    }
    await Promise.all([ending, EDITS && t.version === "v2" && edit()])

    const ran = (await Bun.file(`${host.directory}/ran`).text()).trim().split("\n")
    expect(ran).toEqual([...new Set(ran)])
    expect(counted.most).toBeLessThanOrEqual(CAP)
    expect((await told(host)).stderr).not.toContain("[spillover]")
    const { gate } = JSON.parse((await (await host.session()).prompt("control status")).text)
    expect(gate).toMatchObject({ active: 0, queued: 0 })
  },
  { timeoutMs: 60_000 + SESSIONS * 8000 },
)
