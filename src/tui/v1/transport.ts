import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import { createEffect, on } from "solid-js"
import { COMMAND_EVENT, envelope, type Message, messageIn } from "../../broadcast"
import type { Transport } from "../shell"

/** Silence is the only sign that the server half is missing. A check waits for a provider, so it gets longer. */
const ANSWER_MS = 5000
const CHECK_MS = 30_000

export function createTransport(api: TuiPluginApi): Transport {
  const hear = (handler: (message: Message) => void): (() => void) =>
    api.event.on(COMMAND_EVENT, ({ properties }) => {
      const message = messageIn(properties.command)
      if (message) handler(message)
    })

  async function call(message: Message & { is: "call" }): Promise<unknown> {
    const { promise, resolve, reject } = Promise.withResolvers()
    const stop = hear((answer) => {
      if (answer.is !== "answer" || answer.id !== message.id) return
      if (answer.error === undefined) resolve(answer.output)
      else reject(new Error(answer.error))
    })
    let timer: Timer | undefined
    // The host holds the request until its plugins have loaded, so the time counts from then.
    api.client.tui.publish({ body: envelope(message) }).then(() => {
      timer = setTimeout(reject, message.method === "check" ? CHECK_MS : ANSWER_MS, new Error("No answer")).unref()
    }, reject)
    return promise.finally(() => {
      stop()
      clearTimeout(timer)
    })
  }

  return {
    call: (method, input) => call({ is: "call", id: crypto.randomUUID(), method, input }) as never,
    on(name, handler) {
      hear((message) => {
        // A window hears every project of its server.
        if (message.is === "event" && message.name === name && message.directory === api.state.path.directory)
          handler(message.data as never)
      })
    },
    onChange(handler) {
      createEffect(on(() => api.state.path.directory, handler))
      api.event.on("server.connected", handler)
      api.event.on("server.instance.disposed", handler)
    },
  }
}
