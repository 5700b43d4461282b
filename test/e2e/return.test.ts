import { expect } from "bun:test"
import { shell, until } from "../rig"
import { scenario } from "../rig/scenario"
import { AT_ONCE, latch, overloaded, pair, providers } from "./setup"
import { told } from "./told"

const SOON_BACK = { ...AT_ONCE, cooldown_ms: 1 }

const counting =
  (steps: number) =>
  ({ step }) =>
    step < steps ? { tools: [shell(`echo ${step} >> ran`)] } : "done"
const stepsOf = ({ requests }) => requests.map(({ step }) => step)

scenario("more moves and returns than the host has retries leave no trace, and run no tool twice", async (t) => {
  const [returns, every] = [12, 7]
  const work = counting(returns * every)
  const failing = (request) => (request.step % every === 1 ? overloaded : work(request))
  const { b, host, session } = await pair(t, failing, SOON_BACK)
  b.script = work
  expect(await session.prompt("go")).toEqual({ text: "done" })
  const ran = (await Bun.file(`${host.directory}/ran`).text()).trim().split("\n").map(Number)
  const written = (await session.messages()).filter(({ role }) => role !== "assistant").map(({ text }) => text)
  expect({ ran, onB: stepsOf(b), written }).toEqual({
    ran: Array.from({ length: returns * every }, (_, step) => step),
    onB: Array.from({ length: returns }, (_, index) => index * every + 1),
    written: ["go"],
  })
  expect((await session.info()).model ?? "a/m").toBe("a/m")
})

scenario("a model that fails one step after each return makes no stream of toasts", async (t) => {
  const { a, b, host, session } = await pair(t, undefined, SOON_BACK)
  const next = { tools: [shell("true")] }
  a.script = () => (a.requests.length % 2 ? overloaded : a.requests.length < 6 ? next : "done")
  b.script = () => Bun.sleep(300).then(() => next)
  expect(await session.prompt("go")).toEqual({ text: "done" })
  const toasts = (await told(host)).toasts.map((toast) => toast.split("\n")[0])
  expect(toasts).toEqual(["Switched to b/m", "Recovered to a/m", "Switched to b/m"])
})

scenario("a model that the user picks while the work is away is not undone by a return", async (t) => {
  const picked = latch()
  const work = counting(3)
  const { a, b, c } = await providers(t, { a: () => overloaded, b: (r) => picked.then(() => work(r)), c: work })
  const host = await t.host({ options: { ...SOON_BACK, fallback_models: ["b/m"] } })
  const session = await host.session()
  await session.send("go")
  await until(() => b.requests.length, "the stand-in is asked")
  a.script = work
  await session.send("go on", { model: "c/m" })
  picked.open()
  expect(await session.idle()).toEqual({ text: "done" })
  expect({ onA: stepsOf(a), onB: stepsOf(b), last: c.requests.at(-1).step }).toEqual({ onA: [0], onB: [0], last: 3 })
  expect((await session.info()).model).toBe("c/m")
})

scenario("retries and returns do not use up an agent's steps", async (t) => {
  const work = counting(5)
  const { a, b, session } = await pair(t, undefined, { cooldown_ms: 1 }, { agent: { build: { steps: 8 } } })
  // One blip, and then a failure that outlasts the retries. On V1 the move itself takes a step.
  a.script = (request) => ([1, 3, 4, 5].includes(a.requests.length) ? overloaded : work(request))
  b.script = work
  expect(await session.prompt("go")).toEqual({ text: "done" })
  const cutOff = [...a.requests, ...b.requests].filter(({ text }) => /maximum (number of )?steps/i.test(text))
  expect({ cutOff: cutOff.length, onB: stepsOf(b) }).toEqual({
    cutOff: 0,
    onB: t.version === "v1" ? [1, 2, 3, 4, 5] : [1],
  })
})
