import type { Engine } from "../../engine/engine"
import { type Methods, plain, RPC } from "../../rpc"
import type { Bridge, Emit } from "../bridge"
import type { Context } from "./context"
import { handOver, handoverOf } from "./handover"
import { ping } from "./ping"

/** Serves the terminal UI over the host's RPC. */
export async function serveWindows(
  ctx: Context,
  engine: Engine,
  bridge: Bridge,
  noteClient: () => void,
): Promise<void> {
  const { directory } = engine
  const methods: Methods = {
    ...bridge.methods(engine, { ping: (model) => ping(ctx, model), copyOf: (model) => handoverOf(directory, model) }),
    async leave({ sessionID }) {
      handOver(directory, engine.session(sessionID))
      return {}
    },
  }
  const handlers = Object.entries(methods).map(([name, method]) => [
    name,
    async (input: never) => {
      noteClient()
      return plain(await method(input))
    },
  ])
  const { events } = await ctx.rpc.register(RPC, Object.fromEntries(handlers))
  bridge.connect(engine, events.emit as Emit)
}
