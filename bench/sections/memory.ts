import { heapStats } from "bun:jsc"
import { limited } from "../../test/core/world"
import { coreOnDisk } from "../core"
import { count, type Row, type Section, verdict } from "../report"

/** Every bounded table is full by the first. */
const CHECKPOINTS = [2500, 5000, 10_000]
const FLAT_BYTES = 256 * 1024

const kilobytes = (bytes: number) => `${count(bytes / 1024)} kB`

function heap() {
  Bun.gc(true)
  return heapStats().heapSize
}

export const memory: Section = {
  title: "Memory and state file, through the core",
  async run() {
    const { clock, directory, join } = coreOnDisk({ fallback_models: ["spare/m"] })
    const process = join()

    /** A session that fails over and runs a local subagent. Nothing tells the core that either is deleted. */
    async function twoSessions() {
      const parent = process.session("main/m")
      await parent.prompt()
      await parent.step((name) => (name === "main/m" ? limited(30) : undefined))
      const child = process.session("local/m", { parentID: parent.id })
      await child.turn(() => undefined)
      await parent.end()
      for (const session of [parent, child]) session.forget()
      for (const kept of [process.notices, process.lines]) kept.length = 0
      await clock.advance(10_000)
    }

    const rows: Row[] = []
    // The first row's heap may still hold what earlier sections left, which would hide any growth.
    let least: { used: number; file: number } | undefined
    let sessions = 0
    for (const checkpoint of CHECKPOINTS) {
      for (; sessions < checkpoint; sessions += 2) await twoSessions()
      const [file = 0, log = 0] = ["state.db", "state.db-wal"].map((name) => Bun.file(`${directory}/${name}`).size)
      const used = heap()
      const flat = least && verdict("flat", Math.max(used - least.used, file - least.file) <= FLAT_BYTES)
      const sizes = {
        "The process's heap": kilobytes(used),
        "State file": kilobytes(file),
        "Its write-ahead log": kilobytes(log),
      }
      rows.push({ Sessions: count(sessions), ...sizes, ...flat })
      least = { used: Math.min(used, least?.used ?? used), file: Math.min(file, least?.file ?? file) }
    }
    process.kill()
    return rows
  },
}
