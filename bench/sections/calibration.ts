import { oneSlow, workload } from "../burst/burst"
import { cell, heading, TOOLS } from "../burst/cases"
import { overSeeds } from "../burst/on-core"
import type { Row, Section } from "../report"

const tools = { ...TOOLS, "One of 10 s": oneSlow(10_000) }

/** Measured on llama.cpp build 10470 with no host: tools, RAM cache, no gate, lifetime cap. */
const MEASURED = [
  ["Quick", false, "24.5 / 21.2 / 121", "8.9 / 5.6 / 29"],
  ["One of 2.1 s", false, "23.7 / 20.9 / 117", "16.9 / 10.4 / 35"],
  ["All 300 ms", false, "24.7 / 22.6 / 122", "14.3 / 9.0 / 29"],
  ["One of 10 s", false, "22.7 / 18.4 / 82", "50.7 / 30.5 / 45"],
  ["Quick", true, "9.1 / 7.6 / 28", "8.8 / 5.6 / 28"],
  ["One of 2.1 s", true, "9.4 / 7.9 / 28", "16.0 / 9.9 / 28"],
  ["All 300 ms", true, "8.8 / 8.3 / 29", "14.3 / 9.0 / 29"],
  ["One of 10 s", true, "16.6 / 15.1 / 29", "49.4 / 29.7 / 29"],
] as const

export const calibration: Section = {
  title: "The simulated server beside a real llama.cpp",
  async run() {
    const rows: Row[] = []
    for (const [name, ramCache, bare, lifetime] of MEASURED) {
      const load = workload(tools[name], { ramCache })
      rows.push({
        ...heading(name, load),
        "No gate, real": bare,
        "No gate, simulated": cell(await overSeeds(load, "bare", { hostMs: 0 })),
        "Lifetime cap, real": lifetime,
        "Lifetime cap, simulated": cell(await overSeeds(load, "lifetime", { hostMs: 0 })),
      })
    }
    return rows
  },
}
