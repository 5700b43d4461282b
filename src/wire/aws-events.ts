import { crc32 } from "node:zlib"

// Bedrock streams binary frames: two lengths, a checksum, headers, a JSON payload, and another checksum.
export const AWS_EVENTS = "application/vnd.amazon.eventstream"

const STRING = 7
const PRELUDE = 12
const CHECKSUM = 4
const MAX_FRAME = 25 * 2 ** 20

export type Reader = { read(): Promise<{ value?: Uint8Array }>; cancel(): Promise<void> }

const number = (value: number, bytes: number): Buffer => {
  const buffer = Buffer.alloc(bytes)
  buffer.writeUIntBE(value, 0, bytes)
  return buffer
}
const sized = (text: string, bytes: number): Buffer[] => [number(text.length, bytes), Buffer.from(text)]
const checked = (...parts: Buffer[]): Buffer => Buffer.concat([...parts, number(crc32(Buffer.concat(parts)), CHECKSUM)])

export function awsFrame(kind: "event" | "exception", type: string, payload: object): Buffer {
  const fields = Object.entries({ ":message-type": kind, [`:${kind}-type`]: type })
  const headers = Buffer.concat(
    fields.flatMap(([name, value]) => [...sized(name, 1), number(STRING, 1), ...sized(value, 2)]),
  )
  const body = Buffer.from(JSON.stringify(payload))
  const prelude = checked(number(PRELUDE + headers.length + body.length + CHECKSUM, 4), number(headers.length, 4))
  return checked(prelude, headers, body)
}

/** One whole frame a read, since a host fails a stream that we close in the middle of one. */
export function frameReader(reader: Reader): Reader {
  let unread = Buffer.alloc(0)
  return {
    cancel: () => reader.cancel(),
    async read() {
      for (;;) {
        const length = unread.length < PRELUDE ? PRELUDE + CHECKSUM : unread.readUInt32BE()
        if (length < PRELUDE + CHECKSUM || length > MAX_FRAME) throw new Error("The reply was not an event stream")
        if (unread.length >= length) {
          const value = unread.subarray(0, length)
          unread = unread.subarray(length)
          return { value }
        }
        // Joined once, or a large frame would be copied again for each of its chunks.
        const chunks: Uint8Array[] = [unread]
        for (let size = unread.length; size < length; ) {
          const { value } = await reader.read()
          if (!value && size > 0) throw new Error("The reply was cut short")
          if (!value) return {}
          chunks.push(value)
          size += value.length
        }
        unread = Buffer.concat(chunks)
      }
    },
  }
}

/** A frame as the JSON text of an event: a `payload` and its `type` after `aws.`, or an `error`. */
export function eventOfFrame({ buffer, byteOffset, length }: Uint8Array): string {
  const frame = Buffer.from(buffer, byteOffset, length)
  const headers = frame.subarray(PRELUDE, PRELUDE + frame.readUInt32BE(4))
  const payload = frame.toString("utf8", PRELUDE + headers.length, length - CHECKSUM)
  const header = (name: string): string | undefined => {
    const at = headers.indexOf(name)
    const start = at + name.length + 3
    return at < 0 ? undefined : headers.toString("utf8", start, start + headers.readUInt16BE(start - 2))
  }
  if (header(":message-type") === "event")
    return `{"type":${JSON.stringify(`aws.${header(":event-type")}`)},"payload":${payload}}`
  const type = header(":exception-type") ?? header(":error-code")
  return JSON.stringify({ error: { type, message: header(":error-message") ?? payload } })
}
