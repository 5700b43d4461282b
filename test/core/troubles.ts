import type { Evidence } from "../../src/failure/failure"
import { type BareHost, isRetried } from "./bare-host"
import { badKey, limited, model, offline, outage, overloaded, world } from "./world"

export const CHOSEN = "a/m"
export const STAND_INS = ["b/m", "c/m"]

const FAILURES = {
  unavailable: outage,
  broken: { status: 500, body: '{"error":{"message":"Internal server error"}}' },
  overloaded,
  throttled: limited(),
  cut: { observed: "unreachable", error: "The stream ended early" },
  offline,
  badKey,
} satisfies Record<string, Evidence>

/** What some requests meet for a time. Whatever is left out holds for all. */
export type Trouble = {
  /** `stated` is a 429 that tells the time to `toMs`. */
  is: keyof typeof FAILURES | "stated"
  models?: string[]
  conversation?: number
  fromMs?: number
  toMs?: number
  /** It is a blip, which hits this share of requests. */
  share?: number
  /** It lasts only this long after each of the model's answers. */
  afterAnswerMs?: number
  /** How long the failure takes to come. */
  takesMs?: number
}

export type Conversation = { steps: number; stepMs: number; startMs?: number; process?: number; turns?: number }

export type Plan = { seed: number; host: BareHost; chain: string[]; conversations: Conversation[]; troubles: Trouble[] }

type Request = { conversation: number; step: number; model: string; blips: number; atMs: number; answeredMs?: number }
type Failure = { evidence: Evidence; takesMs: number; status?: number; statedMs?: number; isBlip: boolean }

/** A number from 0 to 1 that depends on nothing but its arguments. */
export const luck = (...keys: unknown[]) => Number(Bun.hash(keys.join()) % 10_000n) / 10_000

/**
 * Luck depends on how many blips the step has met on that model, and on nothing else. So a step has the same number of
 * them to get through with the plugin and without.
 */
function meet({ seed, troubles }: Plan, request: Request): Failure | undefined {
  const { conversation, step, model, blips, atMs, answeredMs } = request
  const present = troubles.filter(
    ({ models = [model], conversation: only = conversation, fromMs = 0, toMs = Infinity, afterAnswerMs }) =>
      models.includes(model) &&
      only === conversation &&
      fromMs <= atMs &&
      atMs < (afterAnswerMs ? answeredMs + afterAnswerMs : toMs),
  )
  const trouble =
    present.find(({ is }) => is === "badKey") ??
    present.find(({ share }) => !share) ??
    present.find((blip) => luck(seed, troubles.indexOf(blip), conversation, step, model, blips) < blip.share)
  if (!trouble) return undefined
  const statedMs = trouble.is === "stated" ? Math.ceil((trouble.toMs - atMs) / 1000) * 1000 : undefined
  const evidence: Evidence = statedMs ? limited(statedMs / 1000) : FAILURES[trouble.is]
  return { evidence, takesMs: trouble.takesMs ?? 50, status: evidence.status, statedMs, isBlip: !!trouble.share }
}

/** When the bare host would send the request that is answered, for a step that starts at `atMs`. Never is Infinity. */
export function bareStep(plan: Plan, conversation: number, step: number, atMs: number, jitter: (retry) => number) {
  for (let retry = 0, blips = 0; ; retry++) {
    const failure = meet(plan, { conversation, step, model: CHOSEN, blips, atMs })
    if (!failure) return atMs
    if (retry === plan.host.retries || !isRetried(failure)) return Infinity
    blips += Number(failure.isBlip)
    atMs += failure.takesMs + plan.host.pauseMs(retry, jitter(retry), failure)
  }
}

export type Step = {
  conversation: number
  step: number
  startMs: number
  endMs: number
  requests: Request[]
  /** The last request, if it was answered. */
  answer?: Request
  error?: string
}

/** No step needs this many, so more is a loop. */
const MOST_REQUESTS = 1000

/** Plays a plan through the core. A failure that the plugin leaves to the host is retried as that host would. */
export async function play(plan: Plan) {
  let draws = 0
  const models = [CHOSEN, ...STAND_INS].map((name) => model(name))
  const { clock, start } = world(models, () => luck(plan.seed, draws++))
  const processes = []
  const steps: Step[] = []

  async function runStep(session, conversation: number, step: number, stepMs: number): Promise<Step> {
    const [startMs, requests] = [clock.uptime(), [] as Request[]]
    const blips: Record<string, number> = {}
    let failure: Failure | undefined
    async function server(model: string) {
      const answeredMs = steps.findLast(({ answer }) => answer?.model === model)?.endMs
      if (
        requests.push({
          conversation,
          step,
          model,
          blips: blips[model] ?? 0,
          atMs: Math.round(clock.uptime()),
          answeredMs,
        }) > MOST_REQUESTS
      )
        throw new Error(`Step ${step} of conversation ${conversation} loops`)
      failure = meet(plan, requests.at(-1))
      if (failure?.isBlip) blips[model] = (blips[model] ?? 0) + 1
      await clock.sleep(failure?.takesMs ?? stepMs)
      return failure?.evidence
    }
    for (let retry = 0; ; retry++) {
      const result = await session.step(server)
      if (!result.startsWith("left to the host") || retry === plan.host.retries || !isRetried(failure)) {
        const ending = requests.length > 0 && !failure ? { answer: requests.at(-1) } : { error: result }
        return { conversation, step, startMs, endMs: clock.uptime(), requests, ...ending }
      }
      await clock.sleep(plan.host.pauseMs(retry, luck(plan.seed, conversation, step, retry), failure))
    }
  }

  async function converse({ steps: length, stepMs, startMs = 0, process = 0, turns = 1 }: Conversation, index: number) {
    await clock.sleep(startMs)
    processes[process] ??= start({ fallback_models: plan.chain })
    const session = processes[process].session(CHOSEN)
    for (let turn = 0; turn < turns; turn++) {
      await session.prompt()
      for (let step = 0; step < length; step++) {
        const done = await runStep(session, index, turn * length + step, stepMs)
        steps.push(done)
        if (done.error) break
      }
      await session.end()
    }
  }

  await clock.run(Promise.all(plan.conversations.map(converse)), 24 * 3_600_000)
  return {
    steps,
    notices: processes.flatMap(({ notices }) => notices),
    faults: processes.flatMap(({ lines }) => lines),
  }
}
