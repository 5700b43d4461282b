import type { Plugin } from "@opencode/plugin/tui"
import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import type { ID } from "./rpc"

/** V1 calls `tui` and V2 calls `setup`. Each loads a build of its own, since they find Solid in different ways. */
export default {
  id: "opencode-spillover" satisfies typeof ID,
  tui: async (api: TuiPluginApi): Promise<void> => (await import("./tui-v1.js")).setup(api),
  setup: async (ctx: Plugin.Context): Promise<() => void> => (await import("./tui-v2.js")).setup(ctx),
}
