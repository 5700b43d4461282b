import { once } from "node:events"
import type { Evidence } from "../../failure/failure"
import type { Ref } from "../../options/ref"
import { CHECK, CHECK_OVER, checkOutcome, watchCheck } from "../check"
import type { Call } from "./fetch"
import { type Client, data, fromRef } from "./host"

type Settle = (evidence: Evidence | undefined) => void
type Reply = { info: { error?: { name: string; data?: { message?: string } } } }

/** The chain check. V1 can ask a model only through a session, so each request has one, whose id is also its tag. */
export class Pings {
  readonly #open = new Map<string, Settle>()

  constructor(readonly client: Client) {}

  owns(sessionID: string | undefined): boolean {
    return this.#open.has(sessionID ?? "")
  }

  /** Sends one tiny request, and gives what went wrong, if anything did. */
  async ping(ref: Ref): Promise<Evidence | undefined> {
    const { session } = this.client
    const { id } = await data<{ id: string }>(session.create({ body: { title: CHECK.title } }))
    const { promise, resolve } = checkOutcome()
    this.#open.set(id, resolve)
    const { variant, ...model } = fromRef(ref)
    // The agent that writes titles has no tools.
    const body = { agent: "title", model, variant, parts: [{ type: "text" as const, text: CHECK.prompt }] }
    const prompted = data<Reply>(session.prompt({ path: { id }, body })).then(
      ({ info: { error } }) => resolve(error && { error: error.data?.message ?? error.name }),
      (error) => resolve({ error }),
    )
    const evidence = await promise
    await session.abort({ path: { id } })
    await prompted
    await session.delete({ path: { id } })
    this.#open.delete(id)
    return evidence
  }

  respond(tag: string, call: Call): Promise<Response> | undefined {
    const settle = this.#open.get(tag)
    return settle && sendOnce(call, settle)
  }
}

/** The host never gets the reply, since it would retry a failure and show it in a toast. It waits until it is aborted. */
async function sendOnce({ url, send, signal }: Call, settle: Settle): Promise<Response> {
  try {
    const response = await watchCheck(url, await send(new AbortController().signal), settle)
    await response.arrayBuffer()
    settle(undefined)
  } catch (error) {
    settle({ error, hint: "unreachable" })
  }
  if (signal && !signal.aborted) await once(signal, "abort")
  throw signal?.reason ?? new Error(CHECK_OVER)
}
