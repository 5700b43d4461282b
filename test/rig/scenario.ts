import { test } from "bun:test"
import { type Host, startHost } from "./host"
import { mockProvider, type Provider, type ProviderOptions } from "./provider"
import type { SandboxOptions, Version } from "./sandbox"

export type Context = {
  version: Version
  provider(options: ProviderOptions): Promise<Provider>
  /** Unless told otherwise, it is this test's version and knows every provider made so far. */
  host(options?: Partial<SandboxOptions>): Promise<Host>
  /** Runs when the test ends, however it ends. */
  defer(cleanup: () => unknown): void
}

export type ScenarioOptions = {
  hosts?: readonly Version[]
  timeoutMs?: number
  /** Runs alone, for a test that measures time. */
  serial?: boolean
}

const narrowed = process.env.HOSTS?.split(",")
const lanes = { free: Number(process.env.JOBS ?? 2), waiting: [] as (() => void)[] }

/** Bun would start twenty tests at once, and each of ours keeps a core busy. */
async function inLane(work: () => Promise<void>) {
  if (lanes.free-- <= 0) await new Promise<void>((resolve) => lanes.waiting.push(resolve))
  await work().finally(() => {
    lanes.free++
    lanes.waiting.shift()?.()
  })
}

function report(title: string, hosts: Host[], providers: Provider[]) {
  const requests = providers
    .flatMap(({ id, requests }) => requests.map((request) => ({ id, ...request })))
    .sort((a, b) => a.at - b.at)
    .slice(-30)
    .map(({ id, model, kind, step, prompt }) => `${id}/${model} ${kind} step ${step}: ${prompt.slice(0, 60)}`)
  const stderr = hosts.map((host) => `--- stderr of ${host.version}\n${host.stderr().slice(-8_000)}`)
  console.error([`=== ${title}`, "--- last requests", ...requests, ...stderr].join("\n"))
}

async function run(title: string, version: Version, body: (t: Context) => Promise<void>, timeoutMs: number) {
  const providers: Provider[] = []
  const hosts: Host[] = []
  const cleanups: (() => unknown)[] = []
  const expired = Promise.withResolvers<never>()
  // Our own deadline, because Bun's would count the wait for a lane and skip the cleanup.
  const timer = setTimeout(() => expired.reject(new Error(`Timed out after ${timeoutMs} ms`)), timeoutMs)
  let over = false

  async function own<T extends { stop(): Promise<void> }>(list: T[], starting: Promise<T>) {
    const started = await starting
    if (over) await started.stop()
    list.push(started)
    cleanups.push(started.stop)
    return started
  }

  const context: Context = {
    version,
    provider: (options) => own(providers, mockProvider(options)),
    host: (options) => own(hosts, startHost({ version, providers: [...providers], ...options })),
    defer: (cleanup) => void cleanups.push(cleanup),
  }
  const scriptErrors = () => providers.flatMap((provider) => provider.errors)
  try {
    await Promise.race([body(context), expired.promise])
    if (scriptErrors().length) throw scriptErrors()[0]
  } catch (error) {
    report(title, hosts, providers)
    throw scriptErrors()[0] ?? error
  } finally {
    over = true
    clearTimeout(timer)
    for (const cleanup of cleanups.reverse()) await Promise.try(cleanup).catch(console.error)
  }
}

/** `EVERY_HOST=1` also runs what is left out to save time, since it tests nothing particular to that host. */
export const ifAsked = (...hosts: Version[]) => (process.env.EVERY_HOST ? hosts : [])

/** For a rule of the core's, whose wiring on V1 other scenarios cover. */
export const ruleScenario = (name: string, body: (t: Context) => Promise<void>) =>
  scenario(name, body, { hosts: ["v2", ...ifAsked("v1")] })

/** Registers one test per host. `HOSTS=v2,v1-old` narrows the hosts, and `JOBS=3` sets how many tests run at once. */
export function scenario(name: string, body: (t: Context) => Promise<void>, options: ScenarioOptions = {}) {
  const { hosts = ["v2", "v1"], timeoutMs = Number(process.env.TIMEOUT_MS ?? 90_000), serial } = options
  for (const version of hosts.filter((version) => narrowed?.includes(version) ?? true)) {
    const title = `${name} [${version}]`
    const register = serial ? test.serial : test.concurrent
    register(title, () => inLane(() => run(title, version, body, timeoutMs)), 3_600_000)
  }
}
