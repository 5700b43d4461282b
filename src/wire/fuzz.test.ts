import { expect, test } from "bun:test"
import fc from "fast-check"
import { systemClock } from "../support/clock"
import { cannedReply } from "./answer"
import { AWS_EVENTS, awsFrame } from "./aws-events"
import { watch } from "./watch"

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 400) }
const BEDROCK = "/converse-stream"
const URLS = [
  "/chat/completions",
  "/messages",
  "/responses",
  "/m:streamGenerateContent",
  "/interactions",
  "/v2/chat",
  "/language-model",
  BEDROCK,
]
const TYPES = ["text/event-stream", "application/json", "text/html", "application/octet-stream"]

/** What the watcher makes of `bytes` that come in chunks of `size`, and what the host gets. */
async function watched(url: string, bytes: Buffer, size: number, type: string) {
  const seen = { answered: false, failed: false, faults: [] as unknown[] }
  let at = 0
  const body = new ReadableStream({
    pull(controller) {
      if (at >= bytes.length) return controller.close()
      controller.enqueue(bytes.subarray(at, at + size))
      at += size
    },
  })
  const end = (whole: boolean) => void Object.assign(seen, { answered: whole })
  const response = watch(new Response(body, { headers: { "content-type": type } }), {
    url,
    attempt: { content() {}, usage() {}, end, stallMs: 0, mayEndForStall: () => false, needsContent: true },
    clock: systemClock,
    failed: async () => void Object.assign(seen, { failed: true }),
    fault: (error) => seen.faults.push(error),
  })
  const passed = await response.arrayBuffer().then(Buffer.from, () => undefined)
  return { ...seen, unchanged: passed?.equals(bytes) }
}

const event = (url: string, data: object) =>
  url === BEDROCK ? awsFrame("event", "news", data) : Buffer.from(`data: ${JSON.stringify(data)}\n\n`)
const canned = async (url: string, text: string) => Buffer.from(await cannedReply(url, text).arrayBuffer())

const cases = fc.record({
  url: fc.constantFrom(...URLS),
  size: fc.integer({ min: 1, max: 600 }),
  type: fc.constantFrom(...TYPES),
  unknown: fc.array(fc.record({ type: fc.constantFrom("codex.rate_limits", "news"), payload: fc.jsonValue() })),
})

async function replyOf({ url, type, unknown }, text: string) {
  const bytes = Buffer.concat([...unknown.map((data) => event(url, data)), await canned(url, text)])
  return { bytes, type: url === BEDROCK ? AWS_EVENTS : type }
}

test("an answer passes unchanged, whatever its chunks, content type and unknown events", async () => {
  const passes = fc.asyncProperty(cases, async (given) => {
    const { bytes, type } = await replyOf(given, "hé ✓")
    expect(await watched(given.url, bytes, given.size, type)).toEqual({
      answered: true,
      failed: false,
      faults: [],
      unchanged: true,
    })
  })
  await fc.assert(passes, RUNS)
})

test("a reply that is blank, or cut at any byte before its text, is never an answer", async () => {
  const fails = fc.asyncProperty(cases, fc.constantFrom("", " \n", "MARK"), fc.nat(), async (given, text, cut) => {
    const { bytes, type } = await replyOf(given, text)
    const end = text === "MARK" ? cut % bytes.indexOf(text) : bytes.length - (cut % 2) * (cut % bytes.length)
    expect(await watched(given.url, bytes.subarray(0, end), given.size, type)).toMatchObject({
      answered: false,
      failed: true,
      faults: [],
    })
  })
  await fc.assert(fails, RUNS)
})

test("no damage to a reply makes a reader throw", async () => {
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1 })
  const survives = fc.asyncProperty(cases, damage, fc.boolean(), async (given, changes, mislabelled) => {
    const { bytes, type } = await replyOf(given, "hi")
    for (const [at, byte] of changes) bytes[at % bytes.length] = byte
    const label = mislabelled ? (type === AWS_EVENTS ? given.type : AWS_EVENTS) : type
    expect((await watched(given.url, bytes, given.size, label)).faults).toEqual([])
  })
  await fc.assert(survives, RUNS)
})

test("nor does any value under a key that a reader knows", async () => {
  const keys =
    "type choices delta candidates content parts response item output usage finish_reason finishReason message step payload text".split(
      " ",
    )
  const types = ["message_delta", "content_block_start", "response.completed", "finish", "message-end", "aws.metadata"]
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.jsonValue({ maxDepth: 1 }),
      fc.constantFrom(...types, { toString: 1 }),
      tie("object"),
      fc.array(tie("value"), { maxLength: 2 }),
    ),
    object: fc.dictionary(fc.constantFrom(...keys), tie("value"), { maxKeys: 5 }),
  }))
  const events = fc.tuple(
    fc.constantFrom(...types, undefined),
    fc.dictionary(fc.constantFrom(...keys, "content_block"), value),
  )
  const survives = fc.asyncProperty(events, async ([type, data]) => {
    expect((await watched(URLS[0], event(URLS[0], { ...data, type }), 1000, TYPES[0])).faults).toEqual([])
  })
  await fc.assert(survives, RUNS)
})

// Work that grew with the square of the length would take minutes here, far beyond the test's timeout.
const HUGE = 20_000_000
test.each([
  ["one event", URLS[0], () => canned(URLS[0], "x".repeat(HUGE)), true],
  ["one frame", BEDROCK, () => canned(BEDROCK, "x".repeat(HUGE)), true],
  ["blank space", URLS[0], async () => Buffer.alloc(HUGE, " "), false],
  ["keep-alives", URLS[0], async () => Buffer.alloc(HUGE, `: ${"ping ".repeat(20)}\n\n`), false],
  ["no stream", URLS[0], async () => Buffer.alloc(HUGE, "x"), false],
])(
  "20 MB of %s is read in small chunks",
  async (_, url, make, answered) => {
    const type = url === BEDROCK ? AWS_EVENTS : TYPES[0]
    expect(await watched(url, await make(), 2048, type)).toEqual({
      answered,
      failed: !answered,
      faults: [],
      unchanged: true,
    })
  },
  20_000,
)
