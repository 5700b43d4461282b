import type { Plugin as V2 } from "@opencode/plugin"
import type { Plugin } from "@opencode-ai/plugin"
import type { ID } from "./rpc"

const server: Plugin = async (input, options) => (await import("./hosts/v1")).server(input, options)

/** V1 calls this too, with a context that has no sessions. */
const setup = async (ctx: V2.Context): Promise<(() => void) | undefined> =>
  ctx.session ? (await import("./hosts/v2")).setup(ctx) : undefined

/** V1 calls `server` and V2 calls `setup`. V2 parses this file twice, so it imports nothing until then. */
export default { id: "opencode-spillover" satisfies typeof ID, server, setup }

/** The name under which the model-fallback plugin exports its V1 entry. */
export const ModelFallbackPlugin = server
