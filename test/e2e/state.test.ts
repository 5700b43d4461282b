import { Database } from "bun:sqlite"
import { expect } from "bun:test"
import { rm } from "node:fs/promises"
import { join } from "node:path"
import { until } from "../rig"
import { type Context, scenario } from "../rig/scenario"
import { fillDisk } from "./disk"
import { delegating, jobs, latch, providers, V2_ONLY, worker } from "./setup"
import { logged } from "./told"

/** A V2 and a V1 window at cap 2. The first has two subagents whose requests are held until `release` opens. */
async function twoWindows(t: Context) {
  const release = latch()
  const { local } = await providers(t, { main: delegating(...jobs(2)), local: () => release.then(() => "done") })
  const settings = { options: { cap: 2, debug: true }, config: worker("local/m") }
  const holder = await t.host({ ...settings, version: "v2" })
  const waiter = await t.host({ ...settings, version: "v1", home: holder.home })
  const [holding, waiting] = [await holder.session(), await waiter.session()]
  await holding.send("go")
  await until(() => local.active === 2, "both slots are taken")
  const directory = join(holder.home, ".local/state/opencode-spillover")
  return { local, release, holder, waiter, holding, waiting, directory }
}

const answered = async (session) => (await session.idle()).text.match(/done/g)?.length

scenario(
  "a suspended window's slots go to another, and it finishes once it wakes",
  async (t) => {
    const { local, release, holder, waiter, holding, waiting } = await twoWindows(t)
    holder.server().child.kill("SIGSTOP")
    await waiting.send("go")
    await logged(waiter, "queued for a slot", 2)
    await until(() => local.requests.length === 4, "the waiters have the slots")
    release.open()
    expect(await answered(waiting)).toBe(2)
    holder.server().child.kill("SIGCONT")
    expect(await answered(holding)).toBe(2)
  },
  V2_ONLY,
)

scenario(
  "the cap holds through a deleted state directory, and slots freed under a lock and a full disk come free",
  async (t) => {
    const { local, release, waiter, holding, waiting, directory } = await twoWindows(t)
    await rm(directory, { recursive: true })
    await waiting.send("go")
    await logged(waiter, "queued for a slot", 2)
    const db = new Database(join(directory, "state.db"))
    db.exec("PRAGMA busy_timeout = 5000")
    const tickets = db.query("SELECT key FROM records WHERE kind = 'tickets'")
    await until(() => tickets.all().length === 4, "the new file has every ticket")

    const makeRoom = fillDisk(join(directory, "state.db"))
    db.exec("BEGIN IMMEDIATE")
    release.open()
    await until(() => local.active === 0, "the holders are answered")
    db.close()
    expect(await answered(holding)).toBe(2)
    makeRoom()
    expect({ answered: await answered(waiting), peak: local.peak }).toEqual({ answered: 2, peak: 2 })
  },
  V2_ONLY,
)
