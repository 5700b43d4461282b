import { existsSync } from "node:fs"
import { join } from "node:path"
import { Machine } from "../engine/machine"
import { StateFile, stateDirectory } from "../state/state-file"
import { systemClock } from "../support/clock"
import { Stop } from "./stop"

/** Runs `work` on what the machine's OpenCode processes share. Trouble with the state file ends the command. */
export function withMachine<Result>(work: (machine: Machine) => Result): Result {
  const problems: string[] = []
  const file = new StateFile(stateDirectory(), (problem) => problems.push(problem))
  // A closed file reads as empty, and a question must not create one.
  if (!existsSync(join(stateDirectory(), "state.db"))) file.close()
  try {
    const machine = new Machine(file, systemClock, Math.random, fetch)
    machine.store.refresh()
    const result = work(machine)
    if (problems.length > 0 || (!file.closed && file.sharing() !== "on"))
      throw new Stop(
        `${problems[0] ?? "The state file is locked or its disk is full."}\nRun "opencode-spillover doctor".`,
      )
    return result
  } finally {
    file.close()
  }
}
