import { expect, test } from "bun:test"
import { FakeClock } from "../../test/core/clock"
import { readError } from "./refusal"

/** An error whose body comes in two halves, the second after `delayMs`. */
async function refused(status: number, delayMs: number) {
  const clock = new FakeClock()
  const state = { cancelled: false }
  const body = new ReadableStream({
    async start(controller) {
      controller.enqueue(Buffer.from("first "))
      await clock.sleep(delayMs)
      if (state.cancelled) return
      controller.enqueue(Buffer.from("second"))
      controller.close()
    },
    cancel: () => void Object.assign(state, { cancelled: true }),
  })
  return { clock, state, ...(await clock.run(readError(new Response(body, { status }), clock))) }
}

test("a 400 says little, so its late body is waited for", async () => {
  expect((await refused(400, 5000)).evidence.body).toBe("first second")
})

test("the host gets the whole of a body that we did not wait for", async () => {
  const { clock, evidence, whole } = await refused(503, 60_000)
  expect({ read: evidence.body, passed: await clock.run(whole().text()) }).toEqual({
    read: "first ",
    passed: "first second",
  })
})

test("a body that is cut frees its connection", async () => {
  const { state, cut } = await refused(503, 60_000)
  expect({ passed: await cut().text(), ...state }).toEqual({ passed: "first ", cancelled: true })
})
