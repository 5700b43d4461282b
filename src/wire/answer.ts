import { chat, chunk } from "./chat"
import { protocolAt } from "./events"
import { sdk } from "./sdk"

export const sdkParts = sdk.answer

export const eventStream = (body: string): Response =>
  new Response(body, { headers: { "content-type": "text/event-stream" } })

const frame = (event: object): string =>
  `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`

export const canAnswer = (url: string): boolean => protocolAt(url) !== undefined

/** Answers a request to `url` in the provider's place. Neither host can re-aim a compaction or a title once it is built. */
export function cannedReply(url: string, text: string): Response | undefined {
  const protocol = protocolAt(url)
  const events = protocol?.answer(text)
  return events && (protocol?.respond?.(events) ?? eventStream(events.map(frame).join("")))
}

/**
 * What ends a stream for a reason that V1 does not know, after which it takes another step. Most SDKs need nothing, but
 * newer ones for Chat Completions fail a stream that gives no reason.
 */
export const unknownFinish = (url: string): string => (protocolAt(url) === chat ? frame(chunk("", "unknown")) : "")

/** An error that no host takes for a context overflow. With status 400, none retries it. */
export const plainError = (message: string, headers: Record<string, string> = {}, status = 400): Response =>
  Response.json({ type: "error", error: { type: "spillover", message }, message }, { status, headers })

/** An error that both hosts take for a context overflow, and answer by compacting. */
export const overflowError = (words: string): Response =>
  Response.json(
    {
      type: "error",
      error: { code: "context_length_exceeded", message: overflowText(words) },
      message: overflowText(words),
    },
    { status: 400 },
  )

/** The hosts rule an overflow out when its text mentions a rate limit. */
export const overflowText = (words: string): string =>
  `The prompt is too long: ${words.replace(/rate limit|too many requests/gi, "limit")}`
