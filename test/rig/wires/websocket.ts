import type { Server } from "node:http"
import { WebSocketServer } from "ws"
import type { Exchange } from "../exchange"
import type { Json } from "../json"
import type { Refusal } from "../reply"
import { responses } from "./responses"

function errorFrame({ status, headers, body }: Refusal) {
  const error = typeof body === "string" ? { message: body } : ((body as Json)?.error ?? body)
  return { type: "error", status, error: error ?? { message: `HTTP ${status}` }, headers }
}

function converse(socket: Json, headers: Record<string, string>, handle: (exchange: Exchange) => void) {
  // An incremental request sends only what is new since a response on this connection.
  const histories = new Map<string, Json[]>()
  socket.on("error", () => {})
  socket.on("message", (data: Buffer) => {
    const body = JSON.parse(data.toString())
    if (body.type !== "response.create") return
    const input = [...(histories.get(body.previous_response_id) ?? []), ...body.input]
    const closed = Promise.withResolvers<void>()
    const end = () => {
      socket.off("close", end)
      closed.resolve()
    }
    socket.on("close", end)
    const send = (events: Json[]) => {
      for (const event of events) {
        if (event.type === "response.completed") histories.set(event.response.id, [...input, ...event.response.output])
        socket.send(JSON.stringify(event))
      }
    }
    handle({
      transport: "websocket",
      headers,
      body,
      conversation: responses.read({ ...body, input }),
      closed: closed.promise,
      open() {},
      send,
      ping: () => socket.ping(),
      finish: end,
      close: () => socket.close(1000),
      async cut() {
        // Frames sent from a message handler leave only once it has returned.
        await new Promise(setImmediate)
        socket.terminate()
        end()
      },
      async refuse(refusal) {
        send([errorFrame(refusal)])
        end()
      },
    })
  })
}

/** Serves OpenAI Responses over WebSocket beside HTTP. Returns the function that drops every connection. */
export function acceptWebSockets(server: Server, handle: (exchange: Exchange) => void) {
  const sockets = new WebSocketServer({ server })
  sockets.on("connection", (socket: Json, request: Json) => converse(socket, { ...request.headers }, handle))
  return () => {
    for (const socket of sockets.clients) socket.terminate()
  }
}
