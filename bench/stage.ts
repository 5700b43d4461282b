import { worker } from "../test/e2e/setup"
import { type Host, mockProvider, type Provider, startHost } from "../test/rig"
import type { ProviderOptions } from "../test/rig/provider"
import type { SandboxOptions, Version } from "../test/rig/sandbox"

export type Stage = {
  provider(options: ProviderOptions): Promise<Provider>
  /** It knows every provider made so far. */
  host(options?: Partial<SandboxOptions>): Promise<Host>
}

/** A parent on `main`, which counts as cloud, whose `worker` subagents run on `local`. */
export const gated = (cap: number) => ({
  options: { cap, extra_cloud_providers: ["main"] },
  config: worker("local/m"),
})

const MODELS_PER_PROVIDER = 30

export const named = <Value>(prefix: string, length: number, value: Value) =>
  Object.fromEntries(Array.from({ length }, (_, index) => [`${prefix}${index}`, value]))

/** A config that gives the host this many more models, all like the provider's first. */
export function catalog({ config }: Provider, models: number) {
  const entry = { ...config, models: named("m", MODELS_PER_PROVIDER, Object.values(config.models)[0]) }
  return { provider: named("vendor", models / MODELS_PER_PROVIDER, entry) }
}

/** Runs `work`, then stops the providers and hosts that it started. */
export async function staged<Result>(version: Version, work: (stage: Stage) => Promise<Result>) {
  const providers: Provider[] = []
  const hosts: Host[] = []
  const keep = <Item>(list: Item[], item: Item) => list[list.push(item) - 1] as Item
  try {
    return await work({
      provider: async (options) => keep(providers, await mockProvider(options)),
      host: async (options) => keep(hosts, await startHost({ version, providers: [...providers], ...options })),
    })
  } finally {
    await Promise.all([...hosts, ...providers].map((started) => started.stop()))
  }
}

/** A turn that fails would pass for a quick one. */
export async function turn(host: Host, prompt: string, model?: string) {
  const { error } = await (await host.session({ model })).prompt(prompt)
  if (error) throw new Error(`The turn failed: ${error}\n${host.stderr().slice(-2000)}`)
}
