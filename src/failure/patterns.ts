import { type Context, createContext, Script } from "node:vm"

const BUDGET_MS = 50

/** An escape, a class, the opening of a special group, or (captured) a quantifier. */
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\(\?|((?:[*+?]|\{\d+,\d*\})\??)/gs
/**
 * Bun's timeout cannot interrupt a running match. Its engine does give up after a fixed number of steps, but counts
 * only those through repeated groups, so `.*.*.*.*x` would run for hours. This group matches nothing and is counted.
 */
const COUNTED_STEP = "(?:[^\\s\\S]{2}|[^\\s\\S])*"

let sandbox: { context: Context; script: Script } | undefined
const slow = new Set<string>()

/** Whether one of the user's patterns matches one of `lines`. A pattern that runs out of time does not match. */
export function matchesAny(patterns: readonly string[], lines: readonly string[]): boolean {
  return lines.length > 0 && patterns.some((pattern) => !slow.has(pattern) && matches(pattern, lines))
}

/** The patterns that went over their budget, and that this process no longer runs. */
export function slowPatterns(): string[] {
  return [...slow]
}

function matches(source: string, lines: readonly string[]): boolean {
  sandbox ??= { context: createContext({}), script: new Script("lines.some((line) => pattern.test(line))") }
  const spent = stopwatch()
  try {
    const counted = source.replace(TOKEN, (token, quantifier?: string) => (quantifier ? token + COUNTED_STEP : token))
    Object.assign(sandbox.context, { pattern: new RegExp(counted, "i"), lines })
    return sandbox.script.runInContext(sandbox.context, { timeout: 2 * BUDGET_MS }) === true
  } catch {
    return false
  } finally {
    if (spent() > BUDGET_MS) slow.add(source)
  }
}

/** A busy machine inflates the time on the clock, and other threads the processor's, so the lesser one counts. */
function stopwatch(): () => number {
  const start = performance.now()
  const usage = process.cpuUsage()
  return () => Math.min(performance.now() - start, process.cpuUsage(usage).user / 1000)
}
