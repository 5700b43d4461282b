import { type Host, type ModelRequest, type Reply, type Script, tool } from "../test/rig"

/** Lets a host finish what it does after sending a request, so that it does not disturb the other one. */
const SETTLE_MS = 5

type Held = { request: ModelRequest; reply(reply: Reply): void }

/** The cheapest tool that both hosts have. They name its argument differently. */
export const readNote = tool("read", { path: "note.txt", filePath: "note.txt" })

/** Holds each request of one turn until told to reply, so that two hosts can take turns step by step. */
export function stepper() {
  let arrival = Promise.withResolvers<Held>()
  let ended: Promise<unknown> = Promise.resolve()
  const script: Script = (request) => new Promise((reply) => arrival.resolve({ request, reply }))
  const held = async () => {
    const next = await Promise.race([arrival.promise, ended.then((outcome) => new Error(JSON.stringify(outcome)))])
    if (next instanceof Error) throw new Error("The turn ended early", { cause: next })
    return next
  }
  async function release(reply: Reply) {
    const current = await held()
    arrival = Promise.withResolvers()
    current.reply(reply)
  }

  return {
    script,
    async begin(host: Host, model: string) {
      await Bun.write(`${host.directory}/note.txt`, "A line of a file that the agent reads.\n".repeat(5))
      ended = (await host.session({ model })).prompt("go")
      await held()
    },
    /** The time from this reply to the next request. */
    async step(reply: Reply) {
      const start = performance.now()
      await release(reply)
      const { request } = await held()
      await Bun.sleep(SETTLE_MS)
      return request.at - start
    },
    async end() {
      await release("done")
      await ended
    },
  }
}
