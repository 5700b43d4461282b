import { systemClock } from "../../src/support/clock"
import { leastLoads, leastTokens, type Outcome, type Workload } from "../burst/burst"
import { CASES, type Case } from "../burst/cases"
import { PROMPT_MS_PER_TOKEN, REPLY_MS } from "../burst/instance"
import { readyFor } from "../burst/on-host"
import { type Job, type Score, scoreboard } from "../scoreboard"
import { turn } from "../stage"

const LOADING_SECONDS = 40

const scoreOf = ({ totalMs, tokens, loads }: Omit<Outcome, "meanMs">, load: Workload): Score => ({
  finished: true,
  seconds: totalMs / 1000,
  standIn: 0,
  refused: 0,
  more: { "k tokens": tokens / 1000, ...(load.loadMs > 0 && { loads }) },
})

const outcomeOf = ({ seconds, more = {} }: Score): Outcome => ({
  totalMs: seconds * 1000,
  meanMs: Number.NaN,
  tokens: (more["k tokens"] ?? Number.NaN) * 1000,
  loads: more.loads ?? 1,
})

/** The server never idles and loses no cache. One that batches is bound by a single subagent. */
function best(load: Workload) {
  const batches = load.slots >= load.subagents
  const [tokens, loads] = [leastTokens(load), leastLoads(load)]
  const workMs = tokens * PROMPT_MS_PER_TOKEN + load.subagents * load.steps * REPLY_MS + loads * load.loadMs
  const totalMs = batches ? workMs / load.subagents + (load.steps - 1) * load.tools(0, 0, load) : workMs
  return scoreOf({ totalMs, tokens, loads }, load)
}

const jobOf = ({ name, about, load, target }: Case): Job => ({
  name,
  trouble: about,
  run: async (stage) => scoreOf(await (await readyFor(stage, load))(), load),
  best: best(load),
  target: {
    text: target.text,
    met: ({ bare, plugin }) => target.met({ bare: outcomeOf(bare), ours: outcomeOf(plugin) }, load),
  },
})

const loading: Job = {
  name: "loading",
  trouble: `llama.cpp loads its model for ${LOADING_SECONDS} s, and the chain is on the cloud`,
  long: true,
  async run(stage) {
    const body = { error: { message: "Loading model", type: "unavailable_error", code: 503 } }
    let firstAt: number | undefined
    let refused = 0
    const isLoading = () => systemClock.uptime() - (firstAt ?? Infinity) < LOADING_SECONDS * 1000
    await stage.provider({
      id: "local",
      routes: { "/props": () => (isLoading() ? Response.json(body, { status: 503 }) : { total_slots: 1 }) },
      script() {
        firstAt ??= systemClock.uptime()
        if (!isLoading()) return "done"
        refused++
        return { status: 503, body }
      },
    })
    const cloud = await stage.provider({ id: "cerebras", script: () => "done" })
    const host = await stage.host({ options: { fallback_models: ["cerebras/m"] } })
    const finished = await turn(host, "go").then(
      () => true,
      () => false,
    )
    return {
      finished,
      seconds: (systemClock.uptime() - (firstAt ?? 0)) / 1000,
      standIn: cloud.requests.length,
      refused,
    }
  },
  best: { finished: true, seconds: LOADING_SECONDS, standIn: 0, refused: 1 },
  target: { text: "No request leaves the machine", met: ({ plugin }) => plugin.standIn === 0 },
}

export const local = scoreboard({
  title: "Local servers",
  about:
    "A burst of eight subagents on a simulated server, with no options and an empty state directory, so each run " +
    "pays for what the plugin has to learn. A model loads in 1 s. The least tokens count the shared prefix once for " +
    "each of up to two slots.",
  jobs: [loading, ...CASES.map(jobOf)],
  lanes: 2,
})
