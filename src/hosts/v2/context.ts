import type { Plugin } from "@opencode/plugin"
import type { Plugin as EffectPlugin } from "@opencode/plugin/effect"
import type { ToolEditor } from "@opencode/plugin/promise/tool"
import type { Effect } from "effect/Effect"
import type { Success } from "effect/Stream"

type Promised = Plugin.Context
type Native = EffectPlugin.Context
type Connections<Api extends Promised | Native> = Api["integration"]["connection"]

/** The two APIs answer with different types for times and ids, so what reads an answer must suit both. */
type Call<Own, Other> = Own extends (...input: infer Input) => Promise<infer Encoded>
  ? Other extends (...input: never) => Effect<infer Decoded, unknown, unknown>
    ? (...input: Input) => Promise<Encoded | Decoded>
    : never
  : never
type Calls<Own, Other, Name extends keyof Own & keyof Other> = { [Key in Name]: Call<Own[Key], Other[Key]> }
type Domain<Key extends keyof Promised & keyof Native, Name extends keyof Promised[Key] & keyof Native[Key]> = Calls<
  Promised[Key],
  Native[Key],
  Name
>

export type Event =
  | (ReturnType<Promised["event"]["subscribe"]> extends AsyncIterable<infer Item> ? Item : never)
  | Success<ReturnType<Native["event"]["subscribe"]>>

/** What we use of the host, from its promise API or, through `lift`, from its Effect API. */
export type Context = Pick<Promised, "location" | "options" | "aisdk"> & {
  agent: Domain<"agent", "list">
  /** The host takes `types`, which its published types lack. */
  event: { subscribe(options: { signal: AbortSignal; types: Event["type"][] }): AsyncIterable<Event> }
  generate: Domain<"generate", "text">
  integration: { connection: Calls<Connections<Promised>, Connections<Native>, "active" | "resolve"> }
  model: Domain<"model", "list" | "default">
  plugin: Domain<"plugin", "list">
  provider: Domain<"provider", "get" | "reload"> & Pick<Promised["provider"], "transform">
  rpc: Pick<Promised["rpc"], "register">
  session: Pick<Promised["session"], "hook"> &
    Domain<"session", "create" | "get" | "update" | "remove" | "context" | "switchModel"> &
    Domain<"session", "generate" | "compact" | "synthetic" | "wait">
  tool: Pick<Promised["tool"], "hook"> & { transform(edit: (tools: Pick<ToolEditor, "add">) => void): Promise<unknown> }
}
