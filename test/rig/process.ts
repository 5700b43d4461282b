import { supervise } from "./janitor"

export type Env = Record<string, string | undefined>
export type Launched = ReturnType<typeof launch>

/** The hosts start shell tools in process groups of their own, so these have to be found one by one. */
async function descendants(root: number) {
  if (!Bun.which("ps")) return []
  const table = await Bun.spawn(["ps", "-A", "-o", "pid=,ppid="]).stdout.text()
  const rows = table.split("\n").map((row) => row.trim().split(/\s+/).map(Number))
  const below = (parent: number): number[] =>
    rows.flatMap(([pid, ppid]) => (pid && ppid === parent ? [pid, ...below(pid)] : []))
  return below(root)
}

/** Ends a child, by force if it ignores the signal, and then everything that it started. */
export async function terminate(child: Bun.Subprocess, signal: "SIGTERM" | "SIGKILL" = "SIGKILL") {
  if (child.exitCode !== null || child.signalCode !== null) return
  const family = await descendants(child.pid)
  child.kill(signal)
  const force = setTimeout(() => child.kill("SIGKILL"), 5_000)
  await child.exited
  clearTimeout(force)
  for (const pid of family) {
    try {
      process.kill(pid, "SIGKILL")
    } catch {
      // It ended with its parent.
    }
  }
}

/** Starts a supervised process and collects its output as it comes. */
export function launch(command: string[], options: { cwd: string; env: Env }) {
  const child = Bun.spawn(command, { ...options, stdio: ["ignore", "pipe", "pipe"], detached: true })
  supervise(child)
  const output = { stdout: "", stderr: "" }
  const collect = async (name: keyof typeof output) => {
    const decoder = new TextDecoder()
    for await (const chunk of child[name]) output[name] += decoder.decode(chunk, { stream: true })
  }
  const done = Promise.all([child.exited, collect("stdout"), collect("stderr")]).then(([code]) => ({ code, ...output }))
  return { child, output, done }
}
