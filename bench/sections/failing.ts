import { overloaded } from "../../test/e2e/setup"
import { rateLimit } from "../../test/rig"
import { FIRST_SEED } from "../report"
import { type Job, more, scoreboard } from "../scoreboard"
import { type Attempt, troubledTurn } from "../troubled-turn"

/** The step at which trouble starts. */
const ONSET = 3

const broken = { status: 500, body: { error: { message: "Internal server error" } } }
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0)
const best = (seconds: number, standIn: number, refused?: number) => ({ finished: true, seconds, standIn, refused })
const firstOnStandIn = (attempts: Attempt[]) => attempts.find(({ on }) => on === "stand-in")

/** Seconds from the first failed request to the stand-in's first. */
const timeToMove = (attempts: Attempt[]) =>
  (firstOnStandIn(attempts)?.start ?? Number.NaN) - (attempts.find(({ answered }) => !answered)?.start ?? 0)

/** Seconds from each failed request to the request after it. */
const timeLost = (attempts: Attempt[]) =>
  sum(attempts.map(({ answered, start, end }, i) => (answered ? 0 : (attempts[i + 1]?.start ?? end) - start)))

const SEEDS = 3

/** The same try at the same step fails on both sides. */
const unlucky = (seed: number, step: number, tries: number) =>
  Bun.hash(`${FIRST_SEED + seed} ${step} ${tries}`) % 10n === 0n

function leastRefused(seed: number, step: number) {
  let tries = 0
  while (unlucky(seed, step, tries)) tries++
  return tries
}

const blips: Job = {
  name: "blips",
  trouble: `10% of requests fail; 100 steps, mean of ${SEEDS} seeds from ${FIRST_SEED}`,
  run: troubledTurn({ steps: 100, seeds: SEEDS }, ({ seed, attempts }) => ({
    meet: ({ step }) =>
      unlucky(seed, step, attempts.filter((attempt) => attempt.step === step).length) ? overloaded : undefined,
    score: () => ({ more: { "s lost": timeLost(attempts) } }),
  })),
  best: best(
    100,
    0,
    sum(Array.from({ length: 100 * SEEDS }, (_, i) => leastRefused(i % SEEDS, Math.floor(i / SEEDS)))) / SEEDS,
  ),
  target: {
    text: "≤ 3 on the stand-in; half the time lost",
    met: ({ bare, plugin }) => plugin.standIn <= 3 && more(plugin, "s lost") <= more(bare, "s lost") / 2,
  },
}

const down: Job = {
  name: "down",
  trouble: "Down for good; 30 steps",
  run: troubledTurn({ steps: 30 }, ({ attempts }) => ({
    meet: ({ step }, on) => (on === "chosen" && step >= ONSET ? overloaded : undefined),
    score: () => ({ more: { "s to move": timeToMove(attempts) } }),
  })),
  best: best(30, 30 - ONSET, 1),
  target: { text: "Moves within 3 s", met: ({ plugin }) => more(plugin, "s to move") <= 3 },
}

const slowlyDown: Job = {
  name: "slowly-down",
  trouble: "Down for good, and each failure takes 30 s; 300 s of steps",
  long: true,
  run: troubledTurn({ steps: 60, stepSeconds: 5 }, ({ attempts }) => ({
    meet: ({ step }, on) => (on === "chosen" && step >= ONSET ? Bun.sleep(30_000).then(() => overloaded) : undefined),
    score() {
      const moved = firstOnStandIn(attempts)
      return { more: { "s in probes": moved ? timeLost(attempts.slice(attempts.indexOf(moved))) : Number.NaN } }
    },
  })),
  best: best(330, 60 - ONSET, 1),
  target: { text: "Probes take under 10%", met: ({ plugin }) => more(plugin, "s in probes") < plugin.seconds / 10 },
}

const limitedFor = (seconds: number) =>
  troubledTurn({ steps: 25 }, ({ attempts, now }) => {
    let reset = Number.NaN
    return {
      meet({ step }, on) {
        if (on !== "chosen" || step < ONSET) return
        reset ||= now() + seconds
        return now() < reset ? rateLimit(Math.ceil(reset - now() - 0.001)) : undefined
      },
      score() {
        const late = attempts.filter(({ on, start }) => on === "stand-in" && start > reset).length
        return firstOnStandIn(attempts) ? { more: { "s to move": timeToMove(attempts), late } } : {}
      },
    }
  })

const shortLimit: Job = {
  name: "short-limit",
  trouble: "A 429 that states 4 s; 25 steps",
  run: limitedFor(4),
  best: best(29, 0, 1),
  target: {
    text: "Waits; as soon as bare",
    met: ({ bare, plugin }) => plugin.standIn === 0 && plugin.seconds <= bare.seconds + 1,
  },
}

const longLimit: Job = {
  name: "long-limit",
  trouble: "A 429 that states 15 s; 25 steps",
  run: limitedFor(15),
  best: best(25, 15, 1),
  target: {
    text: "Moves within a step; ≤ 1 step late in returning",
    met: ({ plugin }) => more(plugin, "s to move") <= 1 && more(plugin, "late") <= 1,
  },
}

/** The lengths, in steps, of the stays on the stand-in that ended in a return. */
function stays(attempts: Attempt[]) {
  const answers = attempts.flatMap(({ answered, on }) => (answered ? [on[0]] : [])).join("")
  return [...answers.matchAll(/s+(?=c)/g)].map(([stay]) => stay.length)
}

const flapping: Job = {
  name: "flapping",
  trouble: "Fails for 4 s after each answer; 50 steps",
  long: true,
  run: troubledTurn({ steps: 50 }, ({ attempts, now }) => ({
    meet(_, on) {
      const last = attempts.findLast((attempt) => attempt.answered && attempt.on === "chosen")
      return on === "chosen" && last && now() < last.end + 4 ? overloaded : undefined
    },
    score() {
      const all = stays(attempts)
      const sooner = all.filter((stay, index) => stay <= (all[index - 1] ?? 0)).length
      return all.length > 0 ? { more: { returns: all.length, "no later than the last": sooner } } : {}
    },
  })),
  best: best(50, 40, 1),
  target: {
    text: "Ever rarer switches",
    met: ({ plugin }) => more(plugin, "returns") >= 2 && more(plugin, "no later than the last") === 0,
  },
}

/** Timers and a busy machine make this much difference between equals. */
const NOISE_SECONDS = 0.5

function offline(seconds: number): Job {
  const long = seconds > 30
  const seeds = long ? 1 : SEEDS
  return {
    name: `offline-${seconds}`,
    trouble: `No provider reachable for ${seconds} s; 8 steps${long ? "" : `, mean of ${seeds}`}`,
    long,
    run: troubledTurn({ steps: 8, seeds }, ({ attempts, providers, now }) => {
      let outage: Promise<number> | undefined
      async function disconnect() {
        await Promise.all(providers.map((provider) => provider.stop()))
        await Bun.sleep(seconds * 1000)
        await Promise.all(providers.map((provider) => provider.start()))
        return now()
      }
      return {
        meet({ step }) {
          if (step !== ONSET || outage) return
          outage = disconnect()
          return { drop: true }
        },
        async score() {
          const back = (await outage) ?? Number.NaN
          const resumed = attempts.find(({ step, answered }) => answered && step === ONSET)
          // A closed port cannot count who knocks.
          return { refused: undefined, more: { "s late": (resumed?.start ?? Number.NaN) - back } }
        },
      }
    }),
    best: best(8 + seconds, 0),
    target: {
      text: `Stays; ≤ 9 s late${long ? "" : ", and no later than bare"}`,
      met: ({ bare, plugin }) =>
        plugin.standIn === 0 && more(plugin, "s late") <= Math.min(9, long ? 9 : more(bare, "s late") + NOISE_SECONDS),
    },
  }
}

const poisoned: Job = {
  name: "poisoned",
  trouble: "Another conversation draws a 500 from every model; 30 steps",
  run: troubledTurn({ steps: 30 }, ({ converse, now }) => {
    let other: Promise<number> | undefined
    return {
      meet({ prompt }) {
        other ??= converse("poison").then(({ error }) =>
          error?.includes("Internal server error") ? now() : Number.NaN,
        )
        return prompt === "poison" ? broken : undefined
      },
      score: async () => ({ more: { "s to its error": (await other) ?? Number.NaN } }),
    }
  }),
  best: best(30, 0, 0),
  target: {
    text: "Unnoticed; the other ends with its error",
    met: ({ bare, plugin }) =>
      plugin.standIn === 0 && plugin.seconds <= bare.seconds * 1.05 && more(plugin, "s to its error") > 0,
  },
}

export const failing = scoreboard({
  title: "Failing models",
  about: "One turn, with a chain of one stand-in. A step takes 1 s unless the row says otherwise.",
  jobs: [blips, down, slowlyDown, shortLimit, longLimit, flapping, offline(3), offline(30), offline(300), poisoned],
  lanes: 10,
})
