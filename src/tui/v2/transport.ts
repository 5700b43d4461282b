import { createEffect, createMemo, on, onCleanup } from "solid-js"
import { plain, RPC } from "../../rpc"
import type { Transport } from "../shell"
import type { Context } from "./shell"

/** V2's own RPC. Without a location a call goes to the server's working directory, and events come from every project. */
export function createTransport(ctx: Context): Transport {
  const rpc = ctx.client.rpc(RPC)
  const location = () => ctx.location ?? ctx.data.location.default()
  const directory = createMemo(() => location().directory)
  return {
    call: (name, input) => rpc[name](plain(input) as never, { location: location() }) as never,
    on(name, handler) {
      const stop = rpc.events.on(name, (event) => {
        if (event.location?.directory === directory()) handler(event.data as never)
      })
      onCleanup(stop)
    },
    onChange(handler) {
      createEffect(on(directory, handler))
      onCleanup(ctx.data.on("plugin.updated", handler))
      onCleanup(ctx.data.on("server.connected", handler))
    },
  }
}
