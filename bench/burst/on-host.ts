import { systemClock } from "../../src/support/clock"
import { delegating, jobs } from "../../test/e2e/setup"
import { type ModelRequest, type Provider, type Script, shell, subagent, type ToolCall } from "../../test/rig"
import { chat } from "../../test/rig/wires/chat"
import { type Stage, turn } from "../stage"
import { burst, modelOf, modelsOf, simulated, type Workload } from "./burst"
import { QUESTIONS, type Server } from "./server"

type Burst = ReturnType<typeof burst>

const frames = (events: object[]) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")

/** Tool calls come last, as from a real model: a host starts a tool as soon as it has seen the call. */
async function* stream(request: ModelRequest, running: Burst, launches: ToolCall[]) {
  const { step, parentID, prompt, model, tools } = request
  const asked = parentID ? running.answer(Number(/\d+/.exec(prompt)), step) : running.answerParent(step)
  const { usage, finished, toolMs } = { toolMs: undefined, ...(await asked) }
  // V1 asks before it runs the same command a third time.
  const own = toolMs === undefined ? [] : [shell(`sleep ${toolMs / 1000} # ${step}`)]
  const calls = (parentID || step > 0 ? own : launches).map((call) => ({ ...call(tools), id: crypto.randomUUID() }))
  const { content, finish } = chat.write({ id: crypto.randomUUID(), model, chunks: ["Working"], calls, usage })
  yield frames(content.slice(0, 2))
  await finished
  yield frames([...content.slice(2), ...finish]) + chat.trailer
}

/** Loads the code of subagents and of the shell on another model, so that nothing is learnt of the local one. */
const warmUp: Script = (request) => {
  if (!request.parentID) return delegating(...jobs(4, { agent: "general" }))(request)
  return request.step < 4 ? { tools: [shell(`true ${request.step}`)] } : "done"
}

/** A rig's host reaches an address that is not private through its proxy, which is the mock provider itself. */
function atPublicAddress(provider: Provider) {
  provider.config.options.baseURL = "http://gateway.invalid/v1"
  return { HTTP_PROXY: provider.url, http_proxy: provider.url, NO_PROXY: "127.0.0.1", no_proxy: "127.0.0.1" }
}

/**
 * Starts a host with no options, and warms it up. Its parent is on a cloud model, unless the workload names one.
 * Gives the way to run one burst there.
 */
export async function readyFor(stage: Stage, load: Workload, options: Parameters<Stage["host"]>[0] = {}) {
  // The id makes it a cloud provider.
  const main = await stage.provider({ id: "cerebras", script: warmUp })
  const models = modelsOf(load)
  const local = await stage.provider({
    id: "local",
    models: Object.fromEntries(models.map((model) => [model, {}])),
    script: () => "unused",
  })
  const env = load.kind === "gateway" ? atPublicAddress(local) : {}
  const agents = models.map((model) => [model, { mode: "subagent", description: "Works", model: `local/${model}` }])
  const host = await stage.host({ config: { agent: Object.fromEntries(agents) }, env, ...options })
  await turn(host, "warm up")

  return async (server: Server = simulated(systemClock, load)) => {
    const running = burst(systemClock, load, "bare", server)
    const children = jobs(load.subagents).map((job, index) => ({ ...job, agent: modelOf(load, index) }))
    const headers = { "content-type": "text/event-stream" }
    for (const path of QUESTIONS) local.routes[path] = async (url) => Response.json(...(await relay(server.get(url))))
    main.script = delegating(...children)
    local.script = (request) => ({ status: 200, headers, body: stream(request, running, children.map(subagent)) })
    await turn(host, "go", load.parent && `local/${load.parent}`)
    return running.outcome()
  }
}

/** Without the headers, which may name an encoding that `fetch` has undone. */
async function relay(asked: Promise<Response>) {
  const response = await asked
  return [await response.json(), { status: response.status }] as const
}
