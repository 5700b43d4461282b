import { envelope, type Message, messageIn } from "../../broadcast"
import type { Events, Methods } from "../../rpc"
import { type Client, data } from "./host"

/** The server half's end of V1's stand-in for RPC. */
export class Broadcast {
  constructor(
    readonly client: Client,
    readonly directory: string,
    readonly methods: Partial<Methods>,
  ) {}

  emit<Name extends keyof Events>(name: Name, payload: Events[Name]): Promise<void> {
    return this.#send({ is: "event", directory: this.directory, name, data: payload })
  }

  /** Answers `command` if it is a window's call. */
  async serve(command: string): Promise<void> {
    const call = messageIn(command)
    if (call?.is !== "call") return
    const answer = async (): Promise<unknown> => this.methods[call.method]?.(call.input as never)
    const result = await answer().then(
      (output) => ({ output }),
      () => ({ error: `${call.method} failed` }),
    )
    await this.#send({ is: "answer", id: call.id, ...result })
  }

  #send(message: Message): Promise<void> {
    return data(this.client.tui.publish({ body: envelope(message) }))
  }
}
