import { expect, test } from "bun:test"
import { awsFrame, eventOfFrame, frameReader } from "./aws-events"
import { readEvent } from "./events"

const delta = awsFrame("event", "contentBlockDelta", { delta: { text: "hé" } })
const stop = awsFrame("event", "messageStop", { stopReason: "end_turn" })

async function framesOf(bytes: Buffer, size: number) {
  let at = -size
  const next = () => bytes.subarray(at, at + size)
  const read = async () => {
    at += size
    return at < bytes.length ? { value: next() } : {}
  }
  const reader = frameReader({ read, cancel: async () => {} })
  const frames = []
  for (let { value } = await reader.read(); value; { value } = await reader.read()) frames.push(value)
  return frames
}

test.each([1, 7, 1000])("frames come whole from chunks of %d bytes", async (size) => {
  expect(await framesOf(Buffer.concat([delta, stop]), size)).toEqual([delta, stop])
})

test.each([
  ["half a frame", Buffer.concat([delta, stop.subarray(0, 20)]), "cut short"],
  ["a length of 0", Buffer.alloc(64), "not an event stream"],
  ["a web page", Buffer.from("<!doctype html><title>Sign in</title>"), "not an event stream"],
])("%s is refused", async (_, bytes, message) => {
  await expect(framesOf(bytes, 5)).rejects.toThrow(message)
})

test("a frame reads as an event", () => {
  const usage = { inputTokens: 1, cacheReadInputTokens: 20, cacheWriteInputTokens: 300, outputTokens: 4 }
  const frames = [delta, stop, awsFrame("event", "metadata", { usage }), awsFrame("event", "chunk", { bytes: "e30=" })]
  expect(frames.map((frame) => readEvent(eventOfFrame(frame)))).toMatchObject([
    { is: "text" },
    { is: "alive", reason: "end_turn" },
    { is: "alive", usage: { prompt: 321, cached: 20, output: 4 } },
    undefined,
  ])
})

test("an exception keeps its type and its words", () => {
  const frame = awsFrame("exception", "validationException", { message: "Input is too long" })
  const error = { type: "validationException", message: '{"message":"Input is too long"}' }
  expect(JSON.parse(eventOfFrame(frame))).toEqual({ error })
})
