import { spawnSync } from "node:child_process"
import { realpathSync } from "node:fs"
import { isBuiltin } from "node:module"
import { dirname } from "node:path"
import { findOpenCode } from "./opencode"
import { Stop } from "./stop"

const DIRECTORY = "OPENCODE_SPILLOVER_DIRECTORY"

/** Runs `command` here if this runtime has SQLite. Node has none before 22.13, so there OpenCode's Bun runs it. */
export async function withSqlite(args: string[], command: () => Promise<number>): Promise<number> {
  const directory = process.env[DIRECTORY]
  if (directory) {
    process.chdir(directory)
    // Or the OpenCode that `doctor` starts would be a Bun too.
    delete process.env.BUN_BE_BUN
    delete process.env[DIRECTORY]
  }
  if (process.versions.bun || isBuiltin("node:sqlite")) {
    // Node 22 warns at every run that its SQLite is experimental.
    process.removeAllListeners("warning")
    return command()
  }
  const binary = findOpenCode()
  if (!binary || directory)
    throw new Stop(`Node ${process.versions.node} has no SQLite. Put opencode on the PATH, or use Node 22.13 or later.`)
  const script = realpathSync(process.argv[1] as string)
  const { status, error } = spawnSync(binary, [script, ...args], {
    // Bun runs the `bunfig.toml` and reads the `.env` of the directory that it starts in.
    cwd: dirname(script),
    env: { ...process.env, BUN_BE_BUN: "1", [DIRECTORY]: process.cwd() },
    stdio: "inherit",
  })
  if (error) throw error
  return status ?? 1
}
