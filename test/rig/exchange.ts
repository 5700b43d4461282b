import type { Json } from "./json"
import type { Answer, Refusal, Reply } from "./reply"
import type { ModelRequest } from "./request"
import { callID } from "./vendors"
import type { Conversation, Output, Wire } from "./wires/wire"

/** One request and the means to reply to it, over either transport. */
export type Exchange = Pick<ModelRequest, "headers" | "body" | "transport" | "closed"> & {
  conversation: Conversation
  open(headers?: Record<string, string>): void
  send(events: Json[]): void
  ping(): void
  /** Ends a stream that has had its last event. */
  finish(complete: boolean): void
  /** Ends a stream cleanly, though its last event never came. */
  close(): void
  /** Destroys the socket once what was sent has left. */
  cut(): Promise<void>
  refuse(refusal: Refusal): Promise<void>
}

/** A client discards what it has not yet read when a socket breaks, and a server cannot see how far it has got. */
const readingTimeMs = 100

function split(text: string, count: number) {
  const characters = [...text]
  const edge = (index: number) => Math.ceil((index * characters.length) / count)
  return Array.from({ length: count }, (_, i) => characters.slice(edge(i), edge(i + 1)).join("")).filter(Boolean)
}

function outputOf(answer: Answer, request: ModelRequest, { entries }: Conversation): Output {
  const earlier = entries.filter((entry) => entry.role === "call").length
  const id = crypto.randomUUID().replaceAll("-", "").slice(0, 20)
  return {
    id,
    model: request.model,
    reasoning: answer.reasoning,
    chunks: split(answer.text ?? "", answer.chunks ?? 1),
    calls: (answer.tools ?? [])
      .map((call) => call(request.tools))
      .map((call, index) => ({ ...call, id: callID(request.model, call.name, id, index, earlier) })),
    usage: { input: 10, output: 5, cached: 0, ...answer.usage },
  }
}

/** Plays a script's reply, and stops as soon as the client goes away. */
export async function play(reply: Reply, request: ModelRequest, wire: Wire, exchange: Exchange) {
  const answer = typeof reply === "string" ? { text: reply } : reply
  if ("drop" in answer) return exchange.cut()
  if ("status" in answer) return exchange.refuse(answer)

  const leftDuring = async (hold: Promise<unknown>) => {
    const pinging = answer.pings ? setInterval(exchange.ping, answer.pings) : undefined
    await Promise.race([hold, request.closed]).finally(() => clearInterval(pinging))
    return request.endedAt !== undefined
  }
  const { content, finish } = wire.write(outputOf(answer, request, exchange.conversation))
  exchange.open(answer.headers)
  if (answer.before && (await leftDuring(answer.before))) return
  exchange.send(content)
  if (answer.after && (await leftDuring(answer.after))) return
  if (answer.end === "cut") return leftDuring(Bun.sleep(readingTimeMs)).then(exchange.cut)
  if (answer.end === "eof") return exchange.close()
  exchange.send(answer.end ? [{ ...wire.errorDefaults, ...answer.end.event }] : finish)
  exchange.finish(!answer.end)
}
