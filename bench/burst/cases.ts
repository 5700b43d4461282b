import { every, leastLoads, leastTokens, type Outcome, oneSlow, quick, type Workload, workload } from "./burst"

export type Outcomes = { bare: Outcome; ours: Outcome }
export type Target = { text: string; met(outcomes: Outcomes, load: Workload): boolean }
export type Case = { name: string; about: string; load: Workload; target: Target }

export const TOOLS = { Quick: quick, "One of 2.1 s": oneSlow(2100), "All 300 ms": every(300) }

/** OpenCode's own prompt is about this long. llama.cpp saves no cache until a prompt is twice as long. */
export const SHORT = { tokens: { shared: 6000, first: 300, perStep: 600 }, steps: 4, ramCache: true }
export const LONG = { tokens: { shared: 3000, first: 3500, perStep: 400 }, steps: 4, ramCache: true }

const FEW_LOADS: Target = {
  text: "Fewest loads + 1; no later than bare",
  met: ({ bare, ours }, load) => ours.loads <= leastLoads(load) + 1 && ours.totalMs <= bare.totalMs,
}
const FEW_TOKENS: Target = {
  text: "Tokens within 10% of the least",
  met: ({ ours }, load) => ours.tokens <= 1.1 * leastTokens(load),
}
const FASTER: Target = {
  text: "Tokens within 10% of the least; 2.5x",
  met: (both, load) => FEW_TOKENS.met(both, load) && both.bare.totalMs >= 2.5 * both.ours.totalMs,
}
const AS_BARE: Target = { text: "0.95x of bare", met: ({ bare, ours }) => bare.totalMs >= 0.95 * ours.totalMs }

const swapping = (more: Partial<Workload>) => workload(quick, { loadMs: 1000, steps: 3, models: ["a", "b"], ...more })
const batching = (kind: Workload["kind"]) => workload(every(1000), { kind, slots: 64, ramCache: true })
const THREE = { models: ["a", "b", "c"], parent: "a" }

const ROWS: [name: string, about: string, Workload, Target][] = [
  ["router", "llama.cpp's router holds one model; two are used", swapping({ kind: "router" }), FEW_LOADS],
  ["llama-swap", "llama-swap; three models, one the parent's", swapping({ kind: "llama-swap", ...THREE }), FEW_LOADS],
  ["ollama", "Ollama holds one model; two are used", swapping({ kind: "Ollama", slots: 1 }), FEW_LOADS],
  ["one-slot", "One slot, no RAM cache; quick tools", workload(quick, { slots: 1 }), FEW_TOKENS],
  ["two-slots", "Two slots, no RAM cache; quick tools", workload(quick), FASTER],
  ["four-slots", "Four slots, no RAM cache; quick tools", workload(quick, { slots: 4 }), FEW_TOKENS],
  ["kept-quick", "Keeps every cache; quick tools", workload(quick, { ramCache: true }), AS_BARE],
  ["kept-even", "Keeps every cache; 300 ms tools", workload(TOOLS["All 300 ms"], { ramCache: true }), AS_BARE],
  ["kept-slow", "Keeps every cache; one 2.1 s tool", workload(TOOLS["One of 2.1 s"], { ramCache: true }), AS_BARE],
  ["vllm", "vLLM; 1 s tools", batching("vLLM"), AS_BARE],
  ["gateway", "An unpriced gateway at a public address; 1 s tools", batching("gateway"), AS_BARE],
]

/** The bursts that have targets. */
export const CASES: Case[] = ROWS.map(([name, about, load, target]) => ({ name, about, load, target }))

export const heading = (name: string, { ramCache }: Workload) => ({ Tools: name, "RAM cache": ramCache ? "on" : "off" })

export const cell = ({ totalMs, meanMs, tokens }: Outcome) =>
  `${(totalMs / 1000).toFixed(1)} / ${(meanMs / 1000).toFixed(1)} / ${Math.round(tokens / 1000)}`
