#!/usr/bin/env node
import { readCall } from "./cli/call"
import { init } from "./cli/init"
import { Stop } from "./cli/stop"
import { withSqlite } from "./cli/with-sqlite"

async function main(args: string[]): Promise<number> {
  const call = readCall(args)
  if ("text" in call) {
    console.log(call.text)
    return 0
  }
  // `init` needs no state file, so it runs where there is no SQLite.
  const { command } = call
  if (command === "init") return init(call)
  return withSqlite(args, async () => (await import("./cli/commands")).run(command, call))
}

// A reader such as `head` may close the pipe early.
process.stdout.on("error", () => process.exit())

function explain(error: Error): number {
  const expected = error instanceof Stop || "syscall" in error
  console.error(`opencode-spillover: ${expected ? error.message : error.stack}`)
  return error instanceof Stop ? error.exitCode : 1
}

// No top-level await: the bundled commands import this file, and would wait for it for ever.
void main(process.argv.slice(2))
  .catch(explain)
  .then((code) => {
    process.exitCode = code
  })
