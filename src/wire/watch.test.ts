import { expect, test } from "bun:test"
import { systemClock } from "../support/clock"
import { watch } from "./watch"

const sse = (event: object) => `data: ${JSON.stringify(event)}\n\n`
const text = sse({ choices: [{ delta: { content: "hi" } }] })
const stop = sse({ choices: [{ delta: {}, finish_reason: "stop" }] })
const error = sse({ error: "busy" })

/** What the host reads of a stream whose failure is answered by closing it after a last event. */
function closed(chunks: string[]) {
  const attempt = { content() {}, usage() {}, end() {}, stallMs: 0, mayEndForStall: () => false, needsContent: true }
  const body = new ReadableStream({
    pull: (controller) => (chunks.length > 0 ? controller.enqueue(Buffer.from(chunks.shift())) : controller.close()),
  })
  const failed = async () => ({ close: "last" })
  return watch(new Response(body), { url: "", attempt, clock: systemClock, failed, fault() {} }).text()
}

test.each([
  ["follows whole events", [text, error], `${text}last`],
  ["stands alone in an empty stream", [], "last"],
  ["never follows half an event", [text, "data: {"], `${text}data: {`],
  ["takes the place of a finish that had no answer", [stop], "last"],
  ["is not needed when the answer follows its finish", [stop, text], stop + text],
  ["never overrides the provider's own finish", [text, stop, error], text + stop],
])("our last event %s", async (_, chunks, read) => {
  expect(await closed(chunks)).toBe(read)
})
