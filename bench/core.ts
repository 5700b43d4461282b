import { StateFile } from "../src/state/state-file"
import { model, world } from "../test/core/world"
import { tempDirectory } from "../test/rig/janitor"

/** The routing core with no host, on a real state file. Each `join` connects to it as another process would. */
export function coreOnDisk(options: object) {
  const directory = tempDirectory("state")
  const { clock, start } = world([model("main/m"), model("spare/m"), model("local/m")])
  const report = (problem: string) => console.error(problem)
  return { clock, directory, join: () => start(options, new StateFile(directory, report)) }
}
