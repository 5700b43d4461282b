import type { ID } from "./rpc"
import type { Context } from "./tui/link"

/**
 * V2 calls `setup`. V1 calls `tui`, and there the server half shows its own toasts. The views load only for V2, since
 * V1 fails to load them from a git install.
 */
export default {
  // Spelt out, so that this file shares no chunk with the views.
  id: "opencode-spillover" satisfies typeof ID,
  tui: async (): Promise<void> => {},
  setup: async (ctx: Context): Promise<() => void> => (await import("./tui/views")).setup(ctx),
}
