import { accessSync, constants, existsSync } from "node:fs"
import { dirname, join } from "node:path"
import { connect } from "#sqlite"
import { isBusy } from "./connection"
import { FORMAT } from "./state-file"

export type Condition = "sound" | "absent" | "unwritable" | "locked" | "newer" | "damaged"

/** Looks at the state file, and neither creates nor repairs it. */
export function inspect(directory: string): Condition {
  const path = join(directory, "state.db")
  const existing = (place: string): string => (existsSync(place) ? place : existing(dirname(place)))
  try {
    // With `/.`, a file that is in the directory's place fails too.
    accessSync(`${existing(directory)}/.`, constants.W_OK)
    if (!existsSync(path)) return "absent"
    accessSync(path, constants.R_OK | constants.W_OK)
    const db = connect(path)
    try {
      db.exec("PRAGMA busy_timeout = 2000")
      const ask = (pragma: string): unknown => Object.values(db.prepare(`PRAGMA ${pragma}`).all()[0] as object)[0]
      if ((ask("user_version") as number) > FORMAT) return "newer"
      return ask("quick_check") === "ok" ? "sound" : "damaged"
    } finally {
      db.close()
    }
  } catch (error) {
    return isBusy(error) ? "locked" : /malformed|not a database/.test(String(error)) ? "damaged" : "unwritable"
  }
}
