import { mkdir } from "node:fs/promises"
import { join } from "node:path"
import { type Host, startHost } from "../test/rig"
import { clientOf } from "../test/ui/terminal"
import { OVERFLOW, type Pace, stage, TASKS } from "./stage"

export type Scene = { host: Host; directory: string; stop(): Promise<void> }

/** A server for the UI to attach to. The overflow's own cap leaves one subagent in line, so that every mark shows. */
export async function scene(pace: Pace): Promise<Scene> {
  const mocks = await stage({ ...pace, options: { caps: { [OVERFLOW]: 3 } } })
  const host = await startHost(mocks.setup)
  // Inside the throwaway home, the UI shows it as `~/project`.
  const directory = join(host.home, "project")
  await mkdir(directory)
  await host.sandbox.configure(directory, mocks.setup)
  return { host, directory, stop: () => host.stop().finally(mocks.stop) }
}

/** Hands this terminal to the real UI, and says whether it ended well. */
export async function tryOut(): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    console.error("--ui needs a terminal.")
    return false
  }
  console.log(
    'Starting OpenCode against mock providers. Type "review the project" or "audit the project", then try /fallback and /gate.',
  )
  const work = (task: string): Promise<void> => Bun.sleep(6000 + 1500 * TASKS.indexOf(task))
  const { host, directory, stop } = await scene({ limitedSeconds: 90, work })
  const client = clientOf(host, { directory })
  const { TERM, COLORTERM, TERM_PROGRAM, TMUX } = process.env
  const env = { ...client.env, TERM, COLORTERM, TERM_PROGRAM, TMUX }
  const code = await Bun.spawn({ ...client, env, stdio: ["inherit", "inherit", "inherit"] }).exited
  await stop()
  return code === 0
}
