// src/server-effect.ts
import * as Effect2 from "effect/Effect";

// src/hosts/v2/lift.ts
import * as Effect from "effect/Effect";
import * as Stream from "effect/Stream";
var answering = (handler) => (...input) => Effect.tryPromise({ try: () => handler(...input), catch: (error) => error });
var lift = (host) => Effect.map(Effect.context(), (services) => {
  const run = Effect.runPromiseWith(services);
  const call = (method) => (...input) => run(Effect.suspend(() => method(...input)));
  const registered = async (task) => {
    const registration = await run(task);
    return { ...registration, dispose: () => run(registration.dispose) };
  };
  const hook = (register) => (name, callback) => registered(register(name, (event) => Effect.promise(async () => callback(event))));
  const { session, provider, integration } = host;
  return {
    location: host.location,
    options: host.options,
    agent: { list: call(host.agent.list) },
    aisdk: { hook: hook(host.aisdk.hook) },
    event: {
      subscribe({ signal, types }) {
        signal.throwIfAborted();
        const subscribe = host.event.subscribe;
        const events = Stream.toAsyncIterableWith(subscribe({ types }), services)[Symbol.asyncIterator]();
        signal.addEventListener("abort", () => events.return?.());
        return { [Symbol.asyncIterator]: () => events };
      }
    },
    generate: { text: call(host.generate.text) },
    integration: {
      connection: { active: call(integration.connection.active), resolve: call(integration.connection.resolve) }
    },
    model: { list: call(host.model.list), default: call(host.model.default) },
    plugin: { list: call(host.plugin.list) },
    provider: {
      get: call(provider.get),
      reload: call(provider.reload),
      transform: (edit) => registered(provider.transform(edit))
    },
    rpc: {
      async register(definition, handlers) {
        const lifted = Object.entries(handlers).map(([name, handler]) => [name, answering(handler)]);
        const { events, dispose } = await registered(host.rpc.register(definition, Object.fromEntries(lifted)));
        return { dispose, events: { emit: call(events.emit) } };
      }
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
      wait: call(session.wait)
    },
    tool: {
      hook: hook(host.tool.hook),
      transform: (edit) => run(host.tool.transform((tools) => edit({ add: (tool) => tools.add({ ...tool, execute: answering(tool.execute) }) })))
    }
  };
});

// src/server-effect.ts
var server_effect_default = {
  id: "opencode-spillover",
  effect: (host) => Effect2.gen(function* () {
    const ctx = yield* lift(host);
    const start = Effect2.promise(async () => (await import("./v2.js")).setup(ctx));
    yield* Effect2.acquireRelease(start, (stop) => Effect2.sync(stop));
  })
};
export {
  server_effect_default as default
};
