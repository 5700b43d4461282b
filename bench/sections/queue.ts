import { delegating, jobs } from "../../test/e2e/setup"
import { coreOnDisk } from "../core"
import { count, eachHost, median, ms, type Row, type Section, seconds, timed, times, verdict } from "../report"
import { gated, type Stage, staged, turn } from "../stage"

const SAMPLES = 19

async function onHosts(stage: Stage): Promise<Row[]> {
  const main = await stage.provider({ id: "main", script: () => "unused" })
  await stage.provider({ id: "local", script: () => "done" })
  const [bare, ours] = await Promise.all([stage.host({ ...gated(2), plugin: false }), stage.host(gated(2))])
  async function both(subagents: number) {
    main.script = delegating(...jobs(subagents))
    return { bare: await timed(() => turn(bare, "go")), ours: await timed(() => turn(ours, "go")) }
  }
  await both(20)
  const [few, many] = [await both(20), await both(200)]
  const row = (Subagents: number, { bare, ours }: typeof few) => ({
    Subagents,
    Bare: seconds(bare),
    Plugin: seconds(ours),
  })
  const growth = { Bare: times(many.bare / few.bare), Plugin: times(many.ours / few.ours) }
  const linear = verdict("≤ 10x", many.ours <= 10 * few.ours)
  return [row(20, few), row(200, many), { Subagents: "growth at 10x", ...growth, ...linear }]
}

export const queue: Section = {
  title: "Many one-step subagents at cap 2, on a server that answers at once",
  run: eachHost((version) => staged(version, onHosts)),
}

async function onCore(queued: number) {
  const { join } = coreOnDisk({ cap: 1 })
  const [process, other] = [join(), join()]
  const parent = process.session("main/m")
  await parent.prompt()
  const line: { end(): Promise<void>; leaves: Promise<unknown> }[] = []
  async function launch() {
    const child = process.session("local/m", { parentID: parent.id })
    await child.prompt()
    line.push({ end: child.end, leaves: child.request() })
    await new Promise(setImmediate)
  }
  const handOver = () => Promise.all([line.shift()?.end(), line[0]?.leaves])
  const poll = () => other.machine.waiters.poll()

  while (line.length < queued) await launch()
  const samples: Record<"launch" | "handover" | "poll", number>[] = []
  while (samples.length < SAMPLES)
    samples.push({ launch: await timed(launch), handover: await timed(handOver), poll: await timed(poll) })
  process.router.release()
  for (const { kill } of [process, other]) kill()
  const usual = (key: keyof (typeof samples)[number]) => median(samples.map((sample) => sample[key]))
  return { launch: usual("launch"), handover: usual("handover"), poll: usual("poll") }
}

export const queueOnCore: Section = {
  title: "A long line, through the core",
  async run() {
    await onCore(200)
    const rows: Row[] = []
    for (const queued of [20, 200, 2000]) {
      const { launch, handover, poll } = await onCore(queued)
      const costs = { "One more joins": ms(launch), "Another process reads a change": ms(poll) }
      const met = verdict("hand-over ≤ 5 ms", handover <= 5)
      rows.push({ Queued: count(queued), ...costs, "Hand-over": ms(handover), ...met })
    }
    return rows
  },
}
