import { delegating, jobs } from "../../test/e2e/setup"
import { logged } from "../../test/e2e/told"
import { type Host, until, type Version } from "../../test/rig"
import { eachHost, median, ms, type Row, type Section, verdict } from "../report"
import { gated, type Stage, staged } from "../stage"

const SAMPLES = 9
const WARM_UP = 2
const QUEUED = "queued for a slot"

async function measure(stage: Stage): Promise<Row[]> {
  const replies: ((text: string) => void)[] = []
  const main = await stage.provider({ id: "main", script: delegating(...jobs(1)) })
  const local = await stage.provider({ id: "local", script: () => new Promise((reply) => replies.push(reply)) })
  const { config, options } = gated(1)
  const settings = { config, options: { ...options, debug: true } }
  const [bare, first] = await Promise.all([stage.host({ config, plugin: false }), stage.host(settings)])
  const second = await stage.host({ ...settings, home: first.home })

  const launch = async (host: Host) => (await host.session()).send("go")
  const finish = () => replies.shift()?.("done")
  async function hold(host: Host) {
    await launch(host)
    await until(() => replies.length, "the subagent's request is held")
  }
  /** The time from `free` to this provider's next request. */
  async function toNext({ requests }: typeof local, free: () => unknown) {
    // Long enough for the hosts to be idle, and random so as not to fall in step with a poll.
    await Bun.sleep(100 + Math.random() * 50)
    const [seen, start] = [requests.length, performance.now()]
    await free()
    return (await until(() => requests[seen], "the next request comes")).at - start
  }
  async function passTo(waiter: Host, free: () => unknown = finish) {
    const queued = waiter.stderr().split(QUEUED).length
    await launch(waiter)
    await logged(waiter, QUEUED, queued)
    return toNext(local, free)
  }
  async function sample(one: (round: number) => Promise<number>) {
    const all: number[] = []
    for (let round = 0; round < WARM_UP + SAMPLES; round++) all.push(await one(round))
    return median(all.slice(WARM_UP))
  }

  const toParent = await sample(() => hold(bare).then(() => toNext(main, finish)))
  await hold(first)
  const within = await sample(() => passTo(first))
  const across = await sample((round) => passTo(round % 2 ? first : second))
  const killed = await passTo(first, second.kill)
  return [
    { From: "Bare host: a subagent's last reply, to its parent's request", Time: ms(toParent) },
    { From: "A subagent's last reply, to a waiter's request in the same process", Time: ms(within) },
    { From: "The same, with the waiter in another process", Time: ms(across), ...verdict("≤ 100 ms", across <= 100) },
    { From: "`kill -9` of the holder, to a waiter's request", Time: ms(killed), ...verdict("≤ 5 s", killed <= 5000) },
  ]
}

export const handover: Section = {
  title: "Handing a slot over, with the host's own work",
  run: eachHost((version: Version) => staged(version, measure)),
}
