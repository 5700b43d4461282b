import { systemClock } from "../../src/support/clock"
import { delegating, jobs } from "../../test/e2e/setup"
import { type Host, type ModelRequest, type Script, shell, type Version } from "../../test/rig"
import { chat } from "../../test/rig/wires/chat"
import { gated, staged, turn } from "../stage"
import { burst, type Run } from "./burst"

const frames = (events: object[]) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")

/** The tool call comes last, as from a real model: a host starts the tool as soon as it has seen the call. */
async function* stream(server: ReturnType<typeof burst>, request: ModelRequest) {
  const { usage, finished, toolMs } = await server.answer(Number(/\d+/.exec(request.prompt)), request.step)
  const id = crypto.randomUUID()
  // V1 asks before it runs the same command a third time.
  const command = `sleep ${(toolMs ?? 0) / 1000} # ${request.step}`
  const calls = toolMs === undefined ? [] : [{ ...shell(command)(request.tools), id }]
  const { content, finish } = chat.write({ id, model: request.model, chunks: ["Working"], calls, usage })
  yield frames(content.slice(0, 2))
  await finished
  yield frames([...content.slice(2), ...finish]) + chat.trailer
}

/** Loads the code of subagents and of the shell on another model, so that nothing is learnt of the local one. */
const warmUp: Script = (request) => {
  if (!request.parentID) return delegating(...jobs(4, { agent: "general" }))(request)
  return request.step < 4 ? { tools: [shell(`true ${request.step}`)] } : "done"
}

/**
 * Runs bursts on a real host. Each of the `bursts` with the plugin gets a process and an empty state directory of its
 * own, and all are started beforehand.
 */
export const onHost = <Result>(version: Version, bursts: number, work: (run: Run) => Promise<Result>) =>
  staged(version, async (stage) => {
    const main = await stage.provider({ id: "main", script: warmUp })
    const local = await stage.provider({ id: "local", script: () => "unused" })
    async function warmed(options: object): Promise<Host> {
      const host = await stage.host(options)
      await turn(host, "warm up")
      return host
    }
    const bare = await warmed({ ...gated(2), plugin: false })
    const fresh: Host[] = []
    while (fresh.length < bursts) fresh.push(await warmed(gated(2)))

    return work(async (load, policy) => {
      const host = policy === "ours" ? fresh.pop() : bare
      if (!host) throw new Error(`Only ${bursts} hosts were started`)
      const server = burst(systemClock, load, policy)
      const headers = { "content-type": "text/event-stream" }
      main.script = delegating(...jobs(load.subagents))
      local.script = (request) => ({ status: 200, headers, body: stream(server, request) })
      await turn(host, "go")
      if (host !== bare) await host.stop()
      return server.outcome()
    })
  })
