import type { Call } from "./call"
import { doctor } from "./doctor"
import { report } from "./report"
import { reset } from "./reset"
import { status } from "./status"

/** The commands that need SQLite. */
const COMMANDS = { doctor, status, report, reset }

export const run = async (command: keyof typeof COMMANDS, call: Call): Promise<number> => COMMANDS[command](call)
