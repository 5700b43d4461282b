import { crc32 } from "node:zlib"

const STRING = 7

const number = (value: number, bytes: number): Buffer => {
  const buffer = Buffer.alloc(bytes)
  buffer.writeUIntBE(value, 0, bytes)
  return buffer
}
const sized = (text: string, bytes: number): Buffer[] => [number(text.length, bytes), Buffer.from(text)]
const checked = (...parts: Buffer[]): Buffer => Buffer.concat([...parts, number(crc32(Buffer.concat(parts)), 4)])

function frame([type, payload]: [string, object]): Buffer {
  const fields = Object.entries({ ":message-type": "event", ":event-type": type })
  const headers = Buffer.concat(
    fields.flatMap(([name, value]) => [...sized(name, 1), number(STRING, 1), ...sized(value, 2)]),
  )
  const body = Buffer.from(JSON.stringify(payload))
  // The whole length counts both lengths and both checksums.
  const prelude = checked(number(16 + headers.length + body.length, 4), number(headers.length, 4))
  return checked(prelude, headers, body)
}

/** Events by their type, in the binary framing that Bedrock streams. */
export const awsEventStream = (events: Record<string, object>): Response =>
  new Response(Buffer.concat(Object.entries(events).map(frame)), {
    headers: { "content-type": "application/vnd.amazon.eventstream" },
  })
