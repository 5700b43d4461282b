// src/server.ts
var server = async (input, options) => (await import("./v1.js")).server(input, options);
var setup = async (ctx) => ctx.session ? (await import("./v2.js")).setup(ctx) : undefined;
var server_default = { id: "opencode-spillover", server, setup };
var ModelFallbackPlugin = server;
export {
  ModelFallbackPlugin,
  server_default as default
};
