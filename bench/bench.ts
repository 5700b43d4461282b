import { cpus, loadavg, totalmem, type } from "node:os"
import manifest from "../package.json"
import type { Version } from "../test/rig"
import { writeFigures } from "./page"
import { type Section, table } from "./report"
import { calibration } from "./sections/calibration"
import { cost } from "./sections/cost"
import { failing } from "./sections/failing"
import { full } from "./sections/full"
import { learning } from "./sections/learning"
import { llama } from "./sections/llama"
import { local } from "./sections/local"
import { memory } from "./sections/memory"
import { sweep } from "./sections/sweep"

/** What runs when nothing is named, in order. The longest jobs of each sleep on beside the later sections. */
const usual: Record<string, Section> = { failing, full, local, cost }
const sections: Record<string, Section> = { ...usual, learning, llama, memory, calibration, sweep }
const releases = { v2: manifest.devDependencies["@opencode/cli"], v1: manifest.devDependencies["opencode-ai"] }

function refuse(message: string): never {
  console.error(message)
  process.exit(2)
}

const args = process.argv.slice(2)
const given = (names: string[]) => names.filter((name) => args.includes(name))
const jobs = Object.values(sections).flatMap((section) => section.jobs ?? [])
const known = [...Object.keys(sections), ...jobs, ...Object.keys(releases), "--write"]
const unknown = args.find((arg) => !known.includes(arg))
if (unknown) refuse(`Unknown argument "${unknown}". Expected any of: ${known.join(", ")}`)

const write = args.includes("--write")
const namedHosts = given(Object.keys(releases))
if (write && given([...jobs, ...namedHosts]).length > 0) refuse("--write takes whole sections, on both hosts.")

const hosts = (namedHosts.length > 0 ? namedHosts : Object.keys(releases)) as (keyof typeof releases & Version)[]
const everything = given([...Object.keys(sections), ...jobs]).length === 0
const machine = `${type()}, ${cpus().length} ${process.arch} cores, ${Math.round(totalmem() / 2 ** 30)} GB`
const setting = `${machine}; OpenCode ${hosts.map((host) => releases[host]).join(" and ")}`

async function measure(name: string, section: Section, jobs: string[], idle: () => void) {
  const [start, load] = [performance.now(), loadavg()[0]?.toFixed(1)]
  try {
    const rows = await section.run(hosts, { jobs, idle })
    // Its figures in the manual stay as they are.
    if (rows.length === 0) return console.error(`The section "${name}" had nothing to measure.`)
    const took = Math.round((performance.now() - start) / 1000)
    const footer = `\`npm run bench -- ${name}\` took ${took} s on ${setting}. The load average before it was ${load}.`
    const markdown = [`## ${section.title}`, section.about, table(rows), footer].filter(Boolean).join("\n\n")
    console.log(`${markdown}\n`)
    if (write) writeFigures(name, markdown)
  } catch (error) {
    console.error(`The section "${name}" failed:`, error)
    process.exitCode = 1
  }
}

const running: Promise<void>[] = []
for (const [name, section] of Object.entries(sections)) {
  const whole = (everything && name in usual) || args.includes(name)
  const wanted = whole ? (section.jobs ?? []) : given(section.jobs ?? [])
  if (!whole && wanted.length === 0) continue
  await new Promise<void>((idle) => running.push(measure(name, section, wanted, idle).finally(idle)))
}
await Promise.all(running)
process.exit()
