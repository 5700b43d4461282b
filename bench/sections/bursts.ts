import type { Outcome, Run } from "../burst/burst"
import { CASES, cell, heading } from "../burst/cases"
import { onHost } from "../burst/on-host"
import { eachHost, type Row, type Section, times, verdict } from "../report"

async function measure(run: Run): Promise<Row[]> {
  const rows: Row[] = []
  const lifetimes = new Map<string, Outcome>()
  for (const { name, load, target } of CASES) {
    const [bare, ours] = [await run(load, "bare"), await run(load, "ours")]
    // A lifetime cap has no use for the RAM cache, so one run serves for both.
    const lifetime = lifetimes.get(name) ?? (await run(load, "lifetime"))
    lifetimes.set(name, lifetime)
    rows.push({
      ...heading(name, load),
      ...{ Bare: cell(bare), "Lifetime cap": load.ramCache ? "" : cell(lifetime), Plugin: cell(ours) },
      "Sooner than bare": times(bare.totalMs / ours.totalMs),
      ...verdict(target.text, target.met({ bare, lifetime, ours }, load)),
    })
  }
  return rows
}

export const bursts: Section = {
  title: "Bursts on the real hosts, with the simulated server",
  run: eachHost((version) => onHost(version, CASES.length, measure)),
}
