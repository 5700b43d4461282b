// @bun
// src/tui.tsx
var tui_default = {
  id: "opencode-spillover",
  tui: async () => {},
  setup: async (ctx) => (await import("./tui-views.js")).setup(ctx)
};
export {
  tui_default as default
};
