import { draw, every, oneSlow, quick, type Tools, type Workload, workload } from "../burst/burst"
import { TOOLS } from "../burst/cases"
import { overSeeds } from "../burst/on-core"
import type { Row, Section } from "../report"

/** A loss worth marking. */
const BEHIND = 1.15

/** From 10 ms to 5 s, evenly on a logarithmic scale. */
const mixed: Tools = (subagent, step, { seed }) => 10 * 500 ** draw(step, subagent, seed, 0)

const slow = TOOLS["One of 2.1 s"]
const silent = { reportsCached: false }

const BURSTS: [string, Tools, Partial<Workload>?][] = [
  ...Object.entries(TOOLS),
  ["One of 2.1 s, no cached tokens reported", slow, silent],
  ["All 300 ms, no cached tokens reported", every(300), silent],
  ["All 150 ms", every(150)],
  ["All 600 ms", every(600)],
  ["All 2 s", every(2000)],
  ["All 5 s", every(5000)],
  ["One of 800 ms", oneSlow(800)],
  ["One of 10 s", oneSlow(10_000)],
  ["From 10 ms to 5 s", mixed],
  ["Quick, 3 subagents", quick, { subagents: 3 }],
  ["One of 2.1 s, 3 subagents", slow, { subagents: 3 }],
  ["All 2 s, 3 subagents", every(2000), { subagents: 3 }],
  ["One of 2.1 s, 20 subagents", slow, { subagents: 20 }],
  ["From 10 ms to 5 s, 20 subagents", mixed, { subagents: 20 }],
  ["From 10 ms to 5 s, 15 steps", mixed, { steps: 15 }],
  ["One of 2.1 s, 1 slot", slow, { slots: 1 }],
  ["One of 2.1 s, 4 slots", slow, { slots: 4 }],
]

async function compare(load: Workload) {
  const total = async (...args: Parameters<typeof overSeeds>) => (await overSeeds(...args)).totalMs / 1000
  const others = [await total(load, "bare"), await total(load, "lifetime")]
  const ours = [await total(load, "ours"), await total(load, "ours", { second: true })]
  const marked = (time: number) => (time > BEHIND * Math.min(...others) ? `**${time.toFixed(1)}**` : time.toFixed(1))
  return [others.map((time) => time.toFixed(1)).join(" / "), ours.map(marked).join(" / ")] as const
}

export const sweep: Section = {
  title: "Other bursts, through the core on a fake clock",
  async run() {
    const rows: Row[] = []
    for (const [name, tools, more] of BURSTS) {
      const [off, on] = [
        await compare(workload(tools, more)),
        await compare(workload(tools, { ...more, ramCache: true })),
      ]
      rows.push({
        Tools: name,
        ...{ "No RAM cache: bare / lifetime": off[0], "No RAM cache: plugin, first / second burst": off[1] },
        ...{ "RAM cache: bare / lifetime": on[0], "RAM cache: plugin, first / second burst": on[1] },
      })
    }
    return rows
  },
}
