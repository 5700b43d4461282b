import zlib from "node:zlib"

/** The text of messages, in any protocol's shape. */
export function textOf(value: unknown): string {
  if (typeof value === "string") return value
  if (Array.isArray(value)) return value.map(textOf).filter(Boolean).join("\n\n")
  const { text, content, parts } = (value ?? {}) as Record<string, unknown>
  const inner = text ?? content ?? parts
  return inner ? textOf(inner) : ""
}

type Sent = { headers: Pick<Headers, "get">; arrayBuffer(): Promise<ArrayBuffer> }

/** The text of the last message in a request's body, which in a compaction is the host's instruction. */
export async function lastMessageText(sent: Sent): Promise<string> {
  // V2 compresses what it sends to a ChatGPT login.
  const encoding = sent.headers.get("content-encoding")
  const expand = encoding === "zstd" ? zlib.zstdDecompressSync : encoding ? zlib.unzipSync : Buffer.from
  const parsed = JSON.parse(expand(Buffer.from(await sent.arrayBuffer())).toString())
  // Google's logins put the request in an envelope.
  const { messages, input, contents, prompt } = parsed.request ?? parsed
  return textOf((messages ?? input ?? contents ?? prompt)?.at(-1))
}
