import type { Plugin } from "@opencode/plugin"

export type Context = Plugin.Context

export type Event = ReturnType<Context["event"]["subscribe"]> extends AsyncIterable<infer Item> ? Item : never
