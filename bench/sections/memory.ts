import { heapStats } from "bun:jsc"
import { StateFile } from "../../src/state/state-file"
import { limited, model, outage, world } from "../../test/core/world"
import { tempDirectory } from "../../test/rig/janitor"
import { count, type Row, type Section, verdict } from "../report"

/** The first is a heavy week. The log that `report` reads is full by the second. */
const CHECKPOINTS = [7000, 70_000, 100_000]
const FLAT = 1.05

const megabytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MB`

function heapSize() {
  Bun.gc(true)
  return heapStats().heapSize
}

export const memory: Section = {
  title: "Memory and the state file",
  about:
    "The core on a real state file and a fake clock. Half of the sessions fail over, half are local subagents, and " +
    "none is deleted. The first row is a heavy week. The file grows until the log that `report` reads is full.",
  async run() {
    const directory = tempDirectory("state")
    const { clock, start } = world([model("main/m"), model("spare/m"), model("local/m")])
    const process = start({ fallback_models: ["spare/m"] }, new StateFile(directory, console.error))

    async function twoSessions(failure: typeof outage) {
      const parent = process.session("main/m")
      await parent.prompt()
      await clock.run(parent.step((name) => (name === "main/m" ? failure : undefined)))
      const child = process.session("local/m", { parentID: parent.id })
      await clock.run(child.turn(() => undefined))
      await parent.end()
      for (const session of [parent, child]) session.forget()
      for (const kept of [process.notices, process.lines]) kept.length = 0
      await clock.advance(10_000)
    }

    const sizes: { heap: number; file: number }[] = []
    let sessions = 0
    for (const checkpoint of CHECKPOINTS) {
      for (; sessions < checkpoint; sessions += 2) await twoSessions(sessions % 100 ? limited(30) : outage)
      sizes.push({ heap: heapSize(), file: Bun.file(`${directory}/state.db`).size })
    }
    process.kill()

    return sizes.map(({ heap, file }, index): Row => {
      const before = sizes[index - 1]
      const row = { Sessions: count(CHECKPOINTS[index] ?? 0), Heap: megabytes(heap), "State file": megabytes(file) }
      if (!before) return row
      if (index === 1) return { ...row, ...verdict("Heap within 5%", heap <= before.heap * FLAT) }
      return { ...row, ...verdict("Both within 5%", heap <= before.heap * FLAT && file <= before.file * FLAT) }
    })
  },
}
