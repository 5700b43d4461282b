import type { Version } from "../../test/rig"
import { leastLoads, leastTokens, type Outcome, quick, type Workload, workload } from "../burst/burst"
import { LONG, SHORT, TOOLS } from "../burst/cases"
import { overSeeds } from "../burst/on-core"
import { readyFor } from "../burst/on-host"
import { onRealServer } from "../burst/real-server"
import type { Row, Section } from "../report"
import { staged } from "../stage"

const short = (more: Partial<Workload>) => workload(quick, { ...SHORT, ...more })
const ROUTER = { kind: "router", loadMs: 100 } as const

const BURSTS: Record<string, [about: string, Workload]> = {
  "real-two-models": ["Router, two models", short({ ...ROUTER, models: ["a", "b"] })],
  "real-three-models": ["Router, three models", short({ ...ROUTER, models: ["a", "b", "c"] })],
  "real-one-slot": ["One slot", short({ slots: 1 })],
  "real-two-slots": ["Two slots", short({ slots: 2 })],
  "real-four-slots": ["Four slots", short({ slots: 4 })],
  "real-kept": ["Two slots, long prompts, 300 ms tools", workload(TOOLS["All 300 ms"], LONG)],
}

const cell = ({ tokens, loads }: Pick<Outcome, "tokens" | "loads">) => `${Math.round(tokens / 1000)} / ${loads}`

const onHost = (binary: string, version: Version, load: Workload, plugin: boolean) =>
  staged(version, async (stage) => onRealServer(binary, load, await readyFor(stage, load, plugin ? {} : { plugin })))

export const llama: Section = {
  title: "A real llama.cpp",
  about:
    "Thousands of prompt tokens processed / model loads, one run each, with no options and an empty state directory. " +
    "The server has its default RAM cache, and a router holds one model. Eight subagents of four steps share 6,000 " +
    "tokens and add 300 to 2,100 of their own; long ones share 3,000 and add 3,500 to 4,700.",
  jobs: Object.keys(BURSTS),
  async run(hosts, { jobs }) {
    const binary = process.env.LLAMA_SERVER
    if (!binary) return []
    const rows: Row[] = []
    for (const [job, [about, load]] of Object.entries(BURSTS)) {
      if (!jobs.includes(job)) continue
      const row: Row = { Server: about }
      for (const version of hosts) {
        row[`${version.toUpperCase()} bare`] = cell(await onHost(binary, version, load, false))
        row[`${version.toUpperCase()} plugin`] = cell(await onHost(binary, version, load, true))
      }
      row["Simulated bare"] = cell(await overSeeds(load, "bare", { seeds: 1 }))
      row["Simulated plugin"] = cell(await overSeeds(load, "ours", { seeds: 1 }))
      row.Least = cell({ tokens: leastTokens(load), loads: leastLoads(load) })
      console.error(row)
      rows.push(row)
    }
    return rows
  },
}
