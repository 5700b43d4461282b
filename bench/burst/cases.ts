import { every, leastTokens, type Outcome, oneSlow, quick, type Workload, workload } from "./burst"

export type Outcomes = { bare: Outcome; lifetime: Outcome; ours: Outcome }
export type Target = { text: string; met(outcomes: Outcomes, load: Workload): boolean }
export type Case = { name: string; load: Workload; target: Target }

export const TOOLS = { Quick: quick, "One of 2.1 s": oneSlow(2100), "All 300 ms": every(300) }

const WITHOUT_RAM: Record<keyof typeof TOOLS, Target> = {
  Quick: {
    text: "≥ 2.5x; tokens within 10% of the least",
    met: ({ bare, ours }, load) => bare.totalMs >= 2.5 * ours.totalMs && ours.tokens <= 1.1 * leastTokens(load),
  },
  "One of 2.1 s": {
    text: "≥ 1.6x; sooner than lifetime",
    met: ({ bare, lifetime, ours }) => bare.totalMs >= 1.6 * ours.totalMs && ours.totalMs < lifetime.totalMs,
  },
  "All 300 ms": {
    text: "within 10% of lifetime",
    met: ({ lifetime, ours }) => ours.totalMs <= 1.1 * lifetime.totalMs,
  },
}

const WITH_RAM: Target = {
  text: "≥ 0.87x (15% slower); mean sooner",
  met: ({ bare, ours }) => ours.totalMs <= 1.15 * bare.totalMs && ours.meanMs < bare.meanMs,
}

/** The bursts that have targets. */
export const CASES: Case[] = [false, true].flatMap((ramCache) =>
  Object.entries(TOOLS).map(([name, tools]) => {
    const target = ramCache ? WITH_RAM : WITHOUT_RAM[name as keyof typeof TOOLS]
    return { name, load: workload(tools, { ramCache }), target }
  }),
)

export const heading = (name: string, { ramCache }: Workload) => ({ Tools: name, "RAM cache": ramCache ? "on" : "off" })

export const cell = ({ totalMs, meanMs, tokens }: Outcome) =>
  `${(totalMs / 1000).toFixed(1)} / ${(meanMs / 1000).toFixed(1)} / ${Math.round(tokens / 1000)}`
