import type { Version } from "../test/rig"
import { mean, type Row, type Section } from "./report"
import { type Stage, staged } from "./stage"

export type Side = "bare" | "plugin"

export type Score = {
  finished: boolean
  seconds: number
  /** Steps that a stand-in answered. */
  standIn: number
  /** Requests that a provider refused or failed. It is left out where they cannot be counted. */
  refused?: number
  /** Further figures. The key is printed after the number: `{ "k tokens": 29, loads: 3 }`. */
  more?: Record<string, number>
}

export type Scores = Record<Side | "best", Score>

/** A whole job under one kind of trouble. It is run on each host, bare and with the plugin. */
export type Job = {
  /** Selects it on the command line. */
  name: string
  trouble: string
  /** On the bare side, `stage.host()` leaves the plugin out by itself. */
  run(stage: Stage, side: Side, version: Version): Promise<Score>
  /** What the providers allow at best, worked out from the job's own numbers. */
  best: Score
  target?: { text: string; met(scores: Scores): boolean }
  /** It sleeps for minutes, so it takes no lane, and later sections do not wait for it. */
  long?: boolean
}

type Board = {
  title: string
  about?: string
  jobs: Job[]
  /** How many runs go side by side. A run is one job, on one host, on one side. They start in the order of `jobs`. */
  lanes?: number
}

export const more = (score: Score, unit: string) => score.more?.[unit] ?? Number.NaN

export function average(scores: Score[]): Score {
  const of = (figure: (score: Score) => number | undefined) => mean(scores.map((score) => figure(score) ?? Number.NaN))
  const keys = new Set(scores.flatMap(({ more = {} }) => Object.keys(more)))
  return {
    finished: scores.every((score) => score.finished),
    seconds: of((score) => score.seconds),
    standIn: of((score) => score.standIn),
    refused: of((score) => score.refused),
    more: Object.fromEntries([...keys].map((key) => [key, of((score) => more(score, key))])),
  }
}

const figure = (value = Number.NaN) => (Number.isNaN(value) ? "–" : String(Number(value.toFixed(value < 100 ? 1 : 0))))

function cell(score: Score | undefined) {
  if (!score) return "**not measured**"
  const main = [score.seconds, score.standIn, score.refused].map((value) => figure(value)).join(" / ")
  const more = Object.entries(score.more ?? {}).filter(([, value]) => !Number.isNaN(value))
  const text = [main, ...more.map(([unit, value]) => `${figure(value)} ${unit}`)].join(", ")
  return score.finished ? text : `**fails** ${text}`
}

/** Gives a function that runs at most `count` pieces of work at once, in the order given. */
function inLanes(count: number) {
  const waiting: (() => void)[] = []
  let free = count
  return async <Result>(work: () => Promise<Result>) => {
    if (free-- <= 0) await new Promise<void>((start) => waiting.push(start))
    return work().finally(() => {
      free++
      waiting.shift()?.()
    })
  }
}

/** Starting a host takes a whole core, and the jobs that are under way need the other. */
const booting = inLanes(1)

async function play(job: Job, version: Version, side: Side) {
  const label = `${job.name}, ${version}, ${side}`
  try {
    const score = await staged(version, (stage) => {
      const host: Stage["host"] = (options) =>
        booting(() => stage.host({ ...options, ...(side === "bare" && { plugin: false }) }))
      return job.run({ ...stage, host }, side, version)
    })
    console.error(`${label}: ${cell(score)}`)
    return score
  } catch (error) {
    console.error(`${label} could not be measured:`, error)
    process.exitCode = 1
  }
}

async function row(job: Job, hosts: Version[], lane: ReturnType<typeof inLanes>): Promise<Row> {
  const results = await Promise.all(
    hosts.map(async (version) => {
      const run = (side: Side) => (job.long ? play(job, version, side) : lane(() => play(job, version, side)))
      const [bare, plugin] = await Promise.all([run("bare"), run("plugin")])
      const met = bare && plugin?.finished && job.target?.met({ bare, plugin, best: job.best })
      return { host: version.toUpperCase(), bare, plugin, met }
    }),
  )
  const cells = results.flatMap(({ host, bare, plugin }) => [
    [`${host} bare`, cell(bare)],
    [`${host} plugin`, cell(plugin)],
  ])
  const missed = results.filter(({ met }) => !met).map(({ host }) => host)
  const verdict = job.target && {
    Target: job.target.text,
    Met: missed.length ? `**not on ${missed.join(", ")}**` : "yes",
  }
  return { Trouble: `${job.trouble} (\`${job.name}\`)`, ...Object.fromEntries(cells), Best: cell(job.best), ...verdict }
}

/** A table with a row for each job. A cell is seconds / steps on the stand-in / refused requests. */
export function scoreboard({ title, about, jobs, lanes = 12 }: Board): Section {
  return {
    title,
    about,
    jobs: jobs.map((job) => job.name),
    async run(hosts, { jobs: names, idle }) {
      const lane = inLanes(lanes)
      const wanted = jobs.filter((job) => names.includes(job.name))
      const rows = wanted.map((job) => row(job, hosts, lane))
      await Promise.all(rows.filter((_, index) => !wanted[index]?.long))
      // A timer, so that the long jobs' hosts are in line before we join it.
      await Bun.sleep(1000).then(() => booting(async () => idle()))
      return Promise.all(rows)
    },
  }
}
