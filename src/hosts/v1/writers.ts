import type { Ref } from "../../options/ref"
import { type Client, data, fromRef, type Stored } from "./host"

/** V1 can ask a model only through a session. These are ours, each alive for one summary or title. */
export class Writers {
  readonly #owners = new Map<string, string>()

  constructor(readonly client: Client) {}

  /** The session that `sessionID` writes for, if it is one of ours. */
  ownerOf(sessionID: string): string | undefined {
    return this.#owners.get(sessionID)
  }

  async write(owner: string, agent: "compaction" | "title", ref: Ref, text: string): Promise<string> {
    // A summary of nothing would replace the history.
    if (!text.trim()) throw new Error("The request could not be read")
    const { session } = this.client
    const { id } = await data<{ id: string }>(session.create({ body: { parentID: owner, title: agent } }))
    this.#owners.set(id, owner)
    try {
      const { variant, ...model } = fromRef(ref)
      const body = { agent, model, variant, parts: [{ type: "text" as const, text }] }
      const { info, parts } = await data<Stored>(session.prompt({ path: { id }, body }))
      if (info.finish !== "stop") throw new Error("The reply was not finished")
      return parts.map((part) => (part.type === "text" ? part.text : "")).join("")
    } finally {
      await session.delete({ path: { id } })
      this.#owners.delete(id)
    }
  }
}
