import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { readFileSync, writeFileSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import { setTimeout as sleep } from "node:timers/promises"
import { modelsOf, type Provider } from "../hosts/v1/model-info"
import { type ModelInfo, toModel } from "../hosts/v2/model-info"
import { parseRef, type Ref } from "../options/ref"
import { redact } from "../support/redact"
import type { Survey } from "../views/doctor"
import { type Source, sourcesOf } from "./config/sources"
import type { OpenCode } from "./opencode"
import { Stop } from "./stop"

/** At its first start OpenCode installs the plugins that its config names. */
const PATIENCE_MS = 120_000

type Get = <Value>(path: string) => Promise<Value>

/** Asks a private OpenCode server what it has in `directory`. Logins and other plugins add models, so no file says. */
export async function survey(host: OpenCode, directory: string): Promise<Survey> {
  const restore = host.generation === "v1" ? undoSchemaLines(sourcesOf("v1", directory)) : () => {}
  try {
    return await withServer(host, directory, host.generation === "v1" ? askV1 : askV2)
  } finally {
    restore()
  }
}

async function askV1(get: Get): Promise<Survey> {
  const [{ providers }, agents, config] = await Promise.all([
    get<{ providers: Provider[] }>("/config/providers"),
    get<{ name: string; model?: { providerID: string; modelID: string } }[]>("/agent"),
    get<{ model?: string; small_model?: string }>("/config"),
  ])
  const small = config.small_model ? parseRef(config.small_model) : undefined
  return {
    models: modelsOf(providers),
    agents: agents.map(({ name, model }) => ({
      name,
      model: model ? { providerID: model.providerID, id: model.modelID } : name === "title" ? small : undefined,
    })),
    defaultModel: config.model ? parseRef(config.model) : undefined,
    failedPlugins: [],
  }
}

async function askV2(get: Get): Promise<Survey> {
  type Plugin = { source: { target?: string; path?: string }; state?: { status: string; error?: string } }
  const data = async <Value>(path: string): Promise<Value> => (await get<{ data: Value }>(`/api/${path}`)).data
  // The list is empty until every plugin has been set up, and the models are half made until then.
  let plugins = await data<Plugin[]>("plugin")
  while (plugins.length === 0) plugins = await sleep(50).then(() => data("plugin"))
  const [models, agents, defaultModel] = await Promise.all([
    data<ModelInfo[]>("model"),
    data<{ id: string; model?: Ref }[]>("agent"),
    data<Ref | undefined>("model/default"),
  ])
  return {
    models: models.filter((model) => model.enabled).map(toModel),
    agents: agents.map(({ id, model }) => ({ name: id, model })),
    defaultModel: defaultModel ? { providerID: defaultModel.providerID, id: defaultModel.id } : undefined,
    failedPlugins: plugins
      .filter(({ state }) => state?.status === "failed")
      .map(({ source, state }) => ({ spec: source.target ?? source.path ?? "", error: state?.error ?? "" })),
  }
}

async function withServer(host: OpenCode, directory: string, ask: (get: Get) => Promise<Survey>): Promise<Survey> {
  const [password, port] = [randomUUID(), await freePort()]
  const child = spawn(host.binary, ["serve", "--hostname", "127.0.0.1", "--port", String(port)], {
    cwd: directory,
    stdio: ["ignore", "pipe", "pipe"],
    env: {
      // Given no config at all, V1 would create one.
      OPENCODE_CONFIG_CONTENT: "{}",
      ...process.env,
      OPENCODE_PASSWORD: password,
      OPENCODE_SERVER_PASSWORD: password,
      OPENCODE_SERVER_USERNAME: "opencode",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
    },
  })
  const stop = (): void => void child.kill("SIGKILL")
  const leave = (): never => process.exit(130)
  process.once("exit", stop).once("SIGINT", leave).once("SIGTERM", leave)

  let output = ""
  const listening = new Promise<void>((resolve) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (chunk) => {
        output = (output + chunk).slice(-4000)
        if (output.includes("listening on")) resolve()
      })
  })
  const exited = once(child, "exit")
  const get: Get = async (path) => {
    const query = new URLSearchParams({ [host.generation === "v1" ? "directory" : "location[directory]"]: directory })
    const headers = { authorization: `Basic ${btoa(`opencode:${password}`)}` }
    const response = await fetch(`http://127.0.0.1:${port}${path}?${query}`, { headers })
    if (!response.ok) throw new Error(await response.text())
    return response.json() as never
  }
  try {
    return await Promise.race([
      listening.then(() => ask(get)),
      exited.then(() => Promise.reject(new Error(output))),
      sleep(PATIENCE_MS, null, { ref: false }).then(() => Promise.reject(new Error("no answer in two minutes"))),
    ])
  } catch (error) {
    throw new Stop(`OpenCode did not list its models: ${redact((error as Error).message)}`)
  } finally {
    child.kill("SIGTERM")
    await Promise.race([exited.catch(() => {}), sleep(2000, null, { ref: false })])
    stop()
    for (const stream of [child.stdout, child.stderr]) stream.destroy()
    process.off("exit", stop).off("SIGINT", leave).off("SIGTERM", leave)
  }
}

/** Given port 0, V1 would take the port that the user's own OpenCode wants. */
async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  const { port } = server.address() as AddressInfo
  await once(server.close(), "close")
  return port
}

/** V1 writes a `$schema` line into each config that it reads. Returns the way to take those out again. */
function undoSchemaLines(sources: Source[]): () => void {
  const line = '{\n  "$schema": "https://opencode.ai/config.json",'
  return () => {
    for (const { path, bytes } of sources) {
      if (!path || !bytes || bytes.includes("$schema")) continue
      if (readFileSync(path, "utf8") === bytes.toString().replace(/^\s*\{/, () => line)) writeFileSync(path, bytes)
    }
  }
}
