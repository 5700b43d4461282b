import { cpus, loadavg, totalmem, type } from "node:os"
import manifest from "../package.json"
import type { Version } from "../test/rig"
import { type Section, table } from "./report"
import { bursts } from "./sections/bursts"
import { calibration } from "./sections/calibration"
import { cooling } from "./sections/cooling"
import { handover } from "./sections/handover"
import { memory } from "./sections/memory"
import { queue, queueOnCore } from "./sections/queue"
import { startup } from "./sections/startup"
import { steps } from "./sections/steps"
import { sweep } from "./sections/sweep"

const sections: Record<string, Section> = {
  ...{ steps, startup, cooling, handover, queue },
  ...{ "core-queue": queueOnCore, memory, calibration, bursts, sweep },
}
const releases = { v2: manifest.devDependencies["@opencode/cli"], v1: manifest.devDependencies["opencode-ai"] }

const args = process.argv.slice(2)
const known = [...Object.keys(sections), ...Object.keys(releases)]
const unknown = args.find((arg) => !known.includes(arg))
if (unknown) {
  console.error(`Unknown argument "${unknown}". Expected any of: ${known.join(", ")}`)
  process.exit(2)
}

/** Those that the arguments name, or else all. */
function selected<Value>(all: Record<string, Value>) {
  const named = Object.entries(all).filter(([name]) => args.includes(name))
  return named.length > 0 ? named : Object.entries(all)
}

const hosts = selected(releases)
const processor = `${cpus().length} ${process.arch} cores (${cpus()[0]?.model})`
const machine = `${type()}, ${processor}, ${Math.round(totalmem() / 2 ** 30)} GB`
console.log(`${machine}. OpenCode ${hosts.map(([, release]) => release).join(" and ")}, Bun ${Bun.version}.`)

for (const [name, { title, run }] of selected(sections)) {
  const [start, load] = [performance.now(), loadavg()[0]?.toFixed(1)]
  try {
    const rows = await run(hosts.map(([version]) => version as Version))
    const took = Math.round((performance.now() - start) / 1000)
    const loads = `Load average ${load} before, ${loadavg()[0]?.toFixed(1)} after.`
    console.log(`\n### ${title}\n\n${table(rows)}\n\n\`npm run bench -- ${name}\` took ${took} s. ${loads}`)
  } catch (error) {
    console.error(`\nThe section "${name}" failed:`, error)
    process.exitCode = 1
  }
}
process.exit()
