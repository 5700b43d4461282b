import { type Context, createContext, Script } from "node:vm"

const TIMEOUT_MS = 50
const MAX_TEXT = 4096

let sandbox: { context: Context; script: Script } | undefined

/** Whether one of the user's patterns matches one of `texts`. A pattern that runs out of time does not match. */
export function matchesAny(patterns: readonly string[], texts: readonly string[]): boolean {
  const lines = texts.map((text) => text.slice(0, MAX_TEXT))
  return lines.length > 0 && patterns.some((pattern) => matches(pattern, lines))
}

function matches(pattern: string, lines: readonly string[]): boolean {
  try {
    sandbox ??= { context: createContext({}), script: new Script("lines.some((line) => pattern.test(line))") }
    Object.assign(sandbox.context, { pattern: new RegExp(pattern, "i"), lines })
    return sandbox.script.runInContext(sandbox.context, { timeout: TIMEOUT_MS }) === true
  } catch {
    return false
  }
}
