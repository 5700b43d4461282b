import type { Plugin } from "@opencode/plugin/tui"
import { createEffect, createMemo, createSignal, on, onCleanup } from "solid-js"
import type { Ref } from "../options/ref"
import { type Events, type Methods, plain, RPC } from "../rpc"
import type { Subject } from "../views/chain"
import type { Snapshot } from "../views/snapshot"

export type Context = Plugin.Context

/** The host's context, and the link to the server half of the project on screen. */
export type App = {
  ctx: Context
  /** Absent while the server half is. */
  snapshot(): Snapshot | undefined
  refresh(): Promise<void>
  call<Name extends keyof Methods>(name: Name, input: Parameters<Methods[Name]>[0]): ReturnType<Methods[Name]>
  on<Name extends keyof Events>(name: Name, handler: (data: Events[Name]) => void): void
  /** False once the plugin has been unloaded. */
  alive(): boolean
}

export function connect(ctx: Context): App {
  const rpc = ctx.client.rpc(RPC)
  const location = () => ctx.location ?? ctx.data.location.default()
  const directory = createMemo(() => location().directory)
  const [snapshot, setSnapshot] = createSignal<Snapshot>()
  let alive = true
  // An answer that was overtaken by an event, or by a later question, is stale.
  let latest = 0

  const app: App = {
    ctx,
    snapshot,
    alive: () => alive,
    call: (name, input) => rpc[name](plain(input) as never, { location: location() }) as never,
    on(name, handler) {
      const stop = rpc.events.on(name, (event) => {
        if (event.location?.directory === directory()) handler(event.data as never)
      })
      onCleanup(stop)
    },
    async refresh() {
      const asked = ++latest
      try {
        const answer = await app.call("snapshot", {})
        if (asked === latest || !snapshot()) setSnapshot(answer)
      } catch (error) {
        if (asked === latest) setSnapshot(undefined)
        throw error
      }
    },
  }

  const reconnect = (): void => void app.refresh().catch(() => {})
  app.on("changed", (next) => {
    latest++
    setSnapshot(next)
  })
  createEffect(on(directory, reconnect))
  // The server half comes and goes with these, and says nothing until it has been asked.
  app.on("reloaded", reconnect)
  onCleanup(ctx.data.on("plugin.updated", reconnect))
  onCleanup(ctx.data.on("server.connected", reconnect))
  onCleanup(() => {
    alive = false
  })
  return app
}

/** The model that the prompt shows. */
export function shownModel(ctx: Context): Ref | undefined {
  const model = ctx.ui.model.current()
  return model && { providerID: model.providerID, id: model.modelID, variant: model.variant }
}

export function subjectOf(ctx: Context): Subject {
  const route = ctx.ui.router.current()
  return { sessionID: route.type === "session" ? route.sessionID : undefined, model: shownModel(ctx) }
}
