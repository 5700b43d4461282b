import { randomInt } from "node:crypto"
import { once } from "node:events"
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import type { Transform } from "node:stream"
import { json } from "node:stream/consumers"
import { createGunzip, createZstdDecompress } from "node:zlib"
import { type Exchange, play } from "./exchange"
import { type Json, merge } from "./json"
import type { Reply } from "./reply"
import { describe, type ModelRequest } from "./request"
import { vendorRefusal } from "./vendors"
import { anthropic } from "./wires/anthropic"
import { chat } from "./wires/chat"
import { gemini } from "./wires/gemini"
import { httpExchange, respond } from "./wires/http"
import { responses } from "./wires/responses"
import { acceptWebSockets } from "./wires/websocket"

/** A package that no host bundles. V2 runs it as it does GitHub Copilot's, and it is stricter than V1's own copy. */
const sdk = { ...chat, npm: import.meta.resolve("@ai-sdk/openai-compatible") }
const unseen = { ...chat, npm: import.meta.resolve("./wires/unseen-provider.js") }
const mistral = { ...chat, npm: "@ai-sdk/mistral" }
const wires = { chat, anthropic, gemini, mistral, responses, websocket: responses, sdk, unseen }
const DECODERS: Record<string, () => Transform> = { zstd: createZstdDecompress, gzip: createGunzip }
const defaultModel = { tool_call: true, limit: { context: 200_000, output: 8_000 } }

export type WireName = keyof typeof wires
export type Script = (request: ModelRequest) => Reply | Promise<Reply>

/** A JSON body or a `Response`, or a function that gives either. */
export type Route = object | ((url: URL, headers: IncomingHttpHeaders) => object | Promise<object>)

export type ProviderOptions = {
  id: string
  /** Defaults to `websocket` for the id `openai`, as on V2, and otherwise to `chat`. V1 always uses HTTP. */
  wire?: WireName
  /** Entries as in `opencode.json`. Defaults to one model, `m`. */
  models?: Record<string, object>
  apiKey?: string
  /** Answers to GET requests by path, such as `/props`. */
  routes?: Record<string, Route>
  script: Script
}

export type Provider = Awaited<ReturnType<typeof mockProvider>>

/** Starts a scripted model provider on a loopback port of its own. */
export async function mockProvider(options: ProviderOptions) {
  const { id, models = { m: {} }, apiKey = "mock-key", wire: name = id === "openai" ? "websocket" : "chat" } = options
  const wire = wires[name]

  async function handle(exchange: Exchange) {
    const { headers, body, transport, conversation } = exchange
    const closed = exchange.closed.then(() => {
      request.endedAt = performance.now()
      provider.active--
    })
    const facts = describe(conversation, headers)
    const request: ModelRequest = {
      ...facts,
      model: body.model,
      headers,
      body,
      transport,
      closed,
      at: performance.now(),
    }
    provider.requests.push(request)
    provider.peak = Math.max(provider.peak, ++provider.active)
    try {
      const refusal = vendorRefusal(wire.api, body)
      if (refusal) provider.rejected.push(refusal)
      const reply = refusal ?? (await provider.script(request))
      if (request.endedAt === undefined) await play(reply, request, wire, exchange)
    } catch (error) {
      provider.errors.push(error)
      await exchange.cut()
    }
  }

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url ?? "/", provider.url)
    // Gemini has the model's name in the address.
    const model = wire === gemini ? /([^/]+):streamGenerateContent$/.exec(url.pathname)?.[1] : undefined
    if (request.method === "POST" && (model || /\/(completions|messages|responses)$/.test(url.pathname))) {
      const expand = DECODERS[request.headers["content-encoding"] ?? ""]
      const body = await json(expand ? request.pipe(expand()) : request).catch(() => undefined)
      return body
        ? handle(httpExchange(wire, request, { ...body, model: model ?? body.model }, response))
        : respond(response, { status: 400 })
    }
    provider[request.method === "POST" ? "posts" : "hits"].push(url.pathname + url.search)
    const route = provider.routes[url.pathname]
    if (!route) return respond(response, { status: 404 })
    const result = typeof route === "function" ? await route(url, request.headers) : route
    if (!(result instanceof Response)) return respond(response, { status: 200, body: result })
    const headers = Object.fromEntries(result.headers)
    return respond(response, { status: result.status, headers, body: await result.clone().bytes() })
  }

  // No timeouts: a script decides how long a request is held.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (request, response) => {
    serve(request, response).catch((error) => {
      provider.errors.push(error)
      response.destroy()
    })
  })
  const dropWebSockets = name === "websocket" ? acceptWebSockets(server, handle) : undefined
  // Below the ports that the system hands out, so that it stays free while the provider is stopped.
  const listen = (): Promise<unknown> =>
    once(server.listen(randomInt(12_000, 32_000), "127.0.0.1"), "listening").catch((error) =>
      error.code === "EADDRINUSE" ? listen() : Promise.reject(error),
    )
  await listen()
  const { port } = server.address() as AddressInfo
  const url = `http://127.0.0.1:${port}`

  const provider = {
    id,
    wire: name,
    url,
    script: options.script,
    routes: options.routes ?? {},
    /** Its entry under `provider` in `opencode.json`. */
    config: {
      npm: wire.npm,
      options: {
        baseURL: `${url}/v1`,
        apiKey,
        ...(wire === responses && { transport: name === "websocket" ? "websocket" : "http" }),
      },
      models: Object.fromEntries(Object.entries(models).map(([id, model]) => [id, merge(defaultModel, model)])),
    } as Json,
    requests: [] as ModelRequest[],
    /** The path of every question about the server. */
    hits: [] as string[],
    /** The path of every request in a protocol that only a route answers. */
    posts: [] as string[],
    /** The answers to histories that the real vendor would refuse. The script never sees those requests. */
    rejected: [] as object[],
    /** What the script or a route threw. */
    errors: [] as unknown[],
    active: 0,
    peak: 0,
    /** Drops every connection and refuses new ones. */
    async stop() {
      dropWebSockets?.()
      server.closeAllConnections()
      if (server.listening) server.close()
    },
    /** Listens again on the same port. */
    async start() {
      await once(server.listen(port, "127.0.0.1"), "listening")
    },
  }
  return provider
}
