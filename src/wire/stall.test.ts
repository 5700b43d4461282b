import { expect, test } from "bun:test"
import { FakeClock } from "../../test/core/clock"
import { Reply } from "./reply"
import { stallTimer } from "./stall"

const LIMIT = 3000
const thinking = { type: "content_block_start", content_block: { type: "thinking" } }

function watched(clock: FakeClock) {
  const seen = { stalledAt: undefined as number | undefined }
  const attempt = { stallMs: LIMIT, mayEndForStall: () => true }
  const timer = stallTimer({ attempt, clock, fault() {} }, () => {
    seen.stalledAt = clock.uptime()
  })
  const reply = new Reply({ content() {}, usage() {}, needsContent: true }, timer.heard)
  return { seen, send: (event: object) => reply.event(JSON.stringify(event)) }
}

test.each([
  ["before any block", [], 100, LIMIT],
  ["in an open thinking block", [thinking], 100, 6 * LIMIT],
  ["that stop in such a block", [thinking], 5, 4000 + LIMIT],
  ["after that block", [thinking, { type: "content_block_stop" }], 100, LIMIT],
])("keep-alives %s", async (_, events, pings, stalledAt) => {
  const clock = new FakeClock()
  const { seen, send } = watched(clock)
  for (const event of events) send(event)
  for (let second = 0; second < 30; second++) {
    if (second < pings) send({ type: "ping" })
    await clock.advance(1000)
  }
  expect(seen).toEqual({ stalledAt })
})

test("time in which the process was frozen is not silence", async () => {
  const clock = new FakeClock()
  const { uptime } = clock
  const { seen } = watched(clock)
  clock.uptime = () => uptime() + 60_000
  await clock.advance(LIMIT / 2)
  expect(seen).toEqual({ stalledAt: undefined })
  await clock.advance(LIMIT / 2)
  expect(seen.stalledAt).toBeGreaterThan(60_000)
})
