import { EventSourceParserStream } from "eventsource-parser/stream"
import type { Json } from "./json"
import { launch, terminate } from "./process"
import type { Sandbox } from "./sandbox"
import { BOOT_POLL_MS, until } from "./wait"

export type Server = Awaited<ReturnType<typeof serve>>

/** Given port 0, V1 would take the port that the developer's own OpenCode uses. */
export function freePort() {
  const listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } })
  const { port } = listener
  listener.stop(true)
  return port
}

/** Runs `opencode serve` in a sandbox. Another test may take V1's port before V1 does. */
export const serve = (box: Sandbox) =>
  listen(box).catch((error) => (/ServeError/.test(error.message) ? listen(box) : Promise.reject(error)))

async function listen(box: Sandbox) {
  const password = crypto.randomUUID()
  const port = box.version === "v2" ? 0 : freePort()
  const { child, output, done } = launch([box.binary, "serve", "--hostname", "127.0.0.1", "--port", String(port)], {
    cwd: box.directory,
    env: { ...box.env, OPENCODE_PASSWORD: password, OPENCODE_SERVER_PASSWORD: password },
  })
  const listening = async () => {
    if (child.exitCode !== null) throw new Error(`The host exited at start\n${(await done).stderr}`)
    return /listening on (\S+)\n/.exec(output.stdout)?.[1]
  }
  const url = await until(listening, "the host listens", 60_000, BOOT_POLL_MS).catch(async (error) => {
    await terminate(child)
    throw error
  })

  async function request(method: string, path: string, body?: unknown) {
    const headers = { authorization: `Basic ${btoa(`opencode:${password}`)}`, "content-type": "application/json" }
    // A turn or the event stream may be silent for longer than Bun would wait.
    const init = { method, headers, body: JSON.stringify(body), timeout: false }
    const response = await fetch(url + path, init)
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${await response.text()}`)
    return response
  }

  return {
    url,
    password,
    child,
    output,
    async api(method: string, path: string, body?: unknown): Promise<Json> {
      const text = await (await request(method, path, body)).text()
      return text ? JSON.parse(text) : undefined
    },
    /** Resolves once connected, and delivers events until the host ends. */
    async subscribe(path: string, deliver: (event: Json) => void) {
      const { body } = await request("GET", path)
      const messages = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream())
      messages?.pipeTo(new WritableStream({ write: ({ data }) => deliver(JSON.parse(data)) })).catch(() => {})
    },
  }
}
