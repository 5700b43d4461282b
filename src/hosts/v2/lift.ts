import type { Plugin } from "@opencode/plugin/effect"
import * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import * as Stream from "effect/Stream"
import type { Context } from "./context"

type Task<Value> = Effect.Effect<Value, unknown, Scope>
type Method<Value> = (...input: never) => Task<Value>
type Handler = (...input: never[]) => Promise<unknown>
type Registration = { dispose: Task<void> }

/** A tool or an RPC method, whose failure the host shows to the caller. Its context has no `signal`. */
const answering =
  (handler: Handler) =>
  (...input: unknown[]): never =>
    Effect.tryPromise({ try: () => handler(...(input as never[])), catch: (error) => error }) as never

/**
 * The host's Effect API in the shape of its promise API. The host's own translation builds a codec for every endpoint
 * and encodes every answer, which with a long list of models takes longer than all the rest of our start-up.
 */
export const lift = (host: Plugin.Context): Effect.Effect<Context, never, Scope> =>
  Effect.map(Effect.context<Scope>(), (services) => {
    const run = Effect.runPromiseWith(services)
    const call =
      <Value>(method: Method<Value>) =>
      (...input: unknown[]): Promise<Value> =>
        run(Effect.suspend(() => method(...(input as never))))
    const registered = async <Value extends Registration>(task: Task<Value>) => {
      const registration = await run(task)
      return { ...registration, dispose: () => run(registration.dispose) }
    }
    const hook =
      (register: (name: never, callback: never) => Task<Registration>) =>
      (name: string, callback: (event: never) => unknown) =>
        registered(register(name as never, ((event: never) => Effect.promise(async () => callback(event))) as never))
    const { session, provider, integration } = host

    return {
      location: host.location,
      options: host.options,
      agent: { list: call(host.agent.list) },
      aisdk: { hook: hook(host.aisdk.hook) },
      event: {
        subscribe({ signal, types }) {
          signal.throwIfAborted()
          const subscribe: (options: object) => ReturnType<typeof host.event.subscribe> = host.event.subscribe
          // Not `Stream.interruptWhen`, which subscribes in a fiber of its own, too late for the next events.
          const events = Stream.toAsyncIterableWith(subscribe({ types }), services)[Symbol.asyncIterator]()
          signal.addEventListener("abort", () => events.return?.())
          return { [Symbol.asyncIterator]: () => events }
        },
      },
      generate: { text: call(host.generate.text) },
      integration: {
        connection: { active: call(integration.connection.active), resolve: call(integration.connection.resolve) },
      },
      model: { list: call(host.model.list), default: call(host.model.default) },
      plugin: { list: call(host.plugin.list) },
      provider: {
        get: call(provider.get),
        reload: call(provider.reload),
        transform: (edit) => registered(provider.transform(edit as never)),
      },
      rpc: {
        async register(definition, handlers) {
          const lifted = Object.entries<Handler>(handlers).map(([name, handler]) => [name, answering(handler)])
          const { events, dispose } = await registered(host.rpc.register(definition, Object.fromEntries(lifted)))
          return { dispose, events: { emit: call(events.emit) } }
        },
      },
      session: {
        hook: hook(session.hook),
        create: call(session.create),
        get: call(session.get),
        update: call(session.update),
        remove: call(session.remove),
        context: call(session.context),
        switchModel: call(session.switchModel),
        generate: call(session.generate),
        compact: call(session.compact),
        synthetic: call(session.synthetic),
        wait: call(session.wait),
      },
      tool: {
        hook: hook(host.tool.hook),
        transform: (edit) =>
          run(
            host.tool.transform((tools) =>
              edit({ add: (tool) => tools.add({ ...tool, execute: answering(tool.execute) }) }),
            ),
          ),
      },
    }
  })
