import { appendFile } from "node:fs/promises"
import { homedir } from "node:os"
import { join } from "node:path"
import type { Outlet } from "../../engine/host"
import type { Bridge } from "../bridge"

/** V2 gives plugins no logger. Each of its processes appends to one file, so we do too, in the same form. */
function toLog(line: string): void {
  const data = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share")
  const entry = `timestamp=${new Date().toISOString()} level=WARN message=${JSON.stringify(line)}\n`
  appendFile(join(data, "opencode", "log", "opencode.log"), entry).catch(() => {})
}

/** V2's server is a process of its own, whose stderr shows under `serve`, or under `--standalone --print-logs`. */
export function createOutlet(bridge: Bridge): Outlet {
  function log(line: string): void {
    console.error(line)
    toLog(line)
  }
  return {
    log,
    report: process.env.OPENCODE_PRINT_LOGS === "1" ? log : toLog,
    notify: (notice) => bridge.notify(notice),
    hasWindow: () => bridge.watched,
    changed: () => bridge.changed(),
  }
}
