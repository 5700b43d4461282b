import { join } from "node:path"
import { until } from "../../test/rig"
import { tempDirectory } from "../../test/rig/janitor"
import { launch, terminate } from "../../test/rig/process"
import { freePort } from "../../test/rig/server"
import { modelsOf, type Workload } from "./burst"
import { OUTPUT_TOKENS } from "./instance"
import type { Prompt, Server } from "./server"
import { tinyModel, tokenOf } from "./tiny-model"

const CONTEXT_PER_SLOT = 16_384
const LETTER = tokenOf("a".charCodeAt(0))

const tokens = (text: string, length: number) =>
  Array.from({ length }, (_, index) => tokenOf(Number(Bun.hash(`${text} ${index}`) % 256n)))

/** Runs `work` on a new `llama-server` with the workload's settings, on one thread. */
export async function onRealServer<Result>(binary: string, load: Workload, work: (server: Server) => Promise<Result>) {
  const directory = tempDirectory("llama")
  const files = modelsOf(load).map((model) => join(directory, `${model}.gguf`))
  for (const file of files) await Bun.write(file, tinyModel())
  const port = freePort()
  const url = `http://127.0.0.1:${port}`
  const flags = {
    ...(load.kind === "router" ? { "models-dir": directory, "models-max": load.holds } : { model: files[0] }),
    ...{ host: "127.0.0.1", port, threads: 1, parallel: load.slots, "ctx-size": load.slots * CONTEXT_PER_SLOT },
    ...(!load.ramCache && { "cache-ram": 0 }),
  }
  const command = [binary, ...Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, String(value)])]
  const { child, output } = launch(command, { cwd: directory, env: { HOME: directory } })

  async function answer({ model, conversation, shared, own }: Prompt) {
    const prompt = [...tokens("shared", shared), ...tokens(conversation, own)]
    // Random weights would write bytes that are no text.
    const body = JSON.stringify({ model, prompt, n_predict: OUTPUT_TOKENS, logit_bias: [[LETTER, 100]] })
    const reply = await (await fetch(`${url}/completion`, { method: "POST", body })).json()
    if (!reply.timings) throw new Error(`llama-server answered ${JSON.stringify(reply)}`)
    return { cached: prompt.length - reply.timings.prompt_n, finished: Promise.resolve() }
  }

  async function isUp() {
    if (child.exitCode !== null) throw new Error(`llama-server exited\n${output.stderr}`)
    return (await fetch(`${url}/health`).catch(() => undefined))?.ok
  }

  try {
    await until(isUp, "llama-server is up")
    return await work({
      answer,
      get: ({ pathname, search }) => fetch(url + pathname + search),
      loads: () => (output.stdout + output.stderr).match(/spawning server instance with name/g)?.length ?? 1,
    })
  } finally {
    await terminate(child, "SIGTERM")
  }
}
