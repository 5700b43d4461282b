import type { Plugin } from "@opencode/plugin/effect"
import * as Effect from "effect/Effect"
import { lift } from "./hosts/v2/lift"
import type { ID } from "./rpc"

/** The entry that V2 takes under Bun, where it provides Effect. Elsewhere it takes `server.ts`, as V1 does. */
export default {
  id: "opencode-spillover" satisfies typeof ID,
  effect: (host) =>
    Effect.gen(function* () {
      const ctx = yield* lift(host)
      const start = Effect.promise(async () => (await import("./hosts/v2")).setup(ctx))
      yield* Effect.acquireRelease(start, (stop) => Effect.sync(stop))
    }),
} satisfies Plugin.Plugin
