import type { IncomingMessage, ServerResponse } from "node:http"
import type { Exchange } from "../exchange"
import type { Json } from "../json"
import type { Refusal } from "../reply"
import type { Wire } from "./wire"

const frame = (event: Json) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`

/** Sends a plain response. An endless body is written only as fast as the client reads, and only while it does. */
export async function respond(response: ServerResponse, { status, headers, body = "" }: Refusal) {
  const raw = typeof body === "string" || body instanceof Uint8Array
  response.setHeader("content-type", raw ? "text/plain" : "application/json")
  for (const [name, value] of Object.entries(headers ?? {})) response.setHeader(name, value)
  response.statusCode = status
  if (raw) return void response.end(body)
  if (!(Symbol.asyncIterator in body)) return void response.end(JSON.stringify(body))

  const client = { gone: false, resume: () => {} }
  response.once("close", () => {
    client.gone = true
    client.resume()
  })
  response.flushHeaders()
  for await (const chunk of body) {
    if (client.gone) return
    await new Promise<void>((resolve) => {
      client.resume = resolve
      // Through the event loop, or a source that never waits would starve the test.
      response.write(chunk, () => setImmediate(resolve))
    })
  }
  response.end()
}

export function httpExchange(wire: Wire, request: IncomingMessage, body: Json, response: ServerResponse): Exchange {
  const closed = Promise.withResolvers<void>()
  response.once("close", closed.resolve)
  let flushed: Promise<unknown> = Promise.resolve()
  const write = (text: string) => {
    flushed = new Promise((resolve) => response.write(text, resolve))
  }
  const end = (text?: string) => {
    response.end(text)
    closed.resolve()
  }
  return {
    transport: "http",
    headers: { ...request.headers } as Record<string, string>,
    body,
    conversation: wire.read(body),
    closed: closed.promise,
    open: (headers) => response.writeHead(200, { "content-type": "text/event-stream", ...headers }).flushHeaders(),
    send: (events) => write(events.map(frame).join("")),
    ping: () => write(wire.ping ? frame(wire.ping) : ": keep-alive\n\n"),
    finish: (complete) => end(complete ? wire.trailer : undefined),
    close: () => end(),
    async cut() {
      await Promise.race([flushed, closed.promise])
      request.socket.destroy()
      closed.resolve()
    },
    refuse: (refusal) => respond(response, refusal).then(closed.resolve),
  }
}
