// @bun
// src/tui.tsx
var tui_default = {
  id: "opencode-spillover",
  tui: async (api) => (await import("./tui-v1.js")).setup(api),
  setup: async (ctx) => (await import("./tui-v2.js")).setup(ctx)
};
export {
  tui_default as default
};
