import { mkdir, mkdtemp, rename, rm } from "node:fs/promises"
import { isAbsolute, join } from "node:path"
import { tempDirectory } from "./janitor"
import { merge } from "./json"
import { builtPackage, checkout, registryEnv } from "./package"
import type { Env } from "./process"
import type { Provider } from "./provider"

const packages = { v2: "@opencode/cli", v1: "opencode-ai", "v1-old": "opencode-ai-old" }

export type Version = keyof typeof packages

export type ProjectOptions = {
  providers: Provider[]
  /** The default model. Defaults to the first model of the first provider. */
  model?: string
  /** The plugin's options. */
  options?: object
  /** Another plugin spec to load in place of this package, or `false` for the bare host. */
  plugin?: string | false
  /** Merged into the project's `opencode.json`. */
  config?: object
}

export type SandboxOptions = ProjectOptions & {
  version: Version
  /** Another sandbox's `home`, to share its state. */
  home?: string
  /** Keeps the host's built-in list of providers and models, which doubles the time to the first answer. */
  catalog?: boolean
  env?: Env
}

export type Sandbox = Awaited<ReturnType<typeof sandbox>>

const switchedOff = ["MODELS_FETCH", "AUTOUPDATE", "FREE_MODELS", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]

/** V2 looks for these servers on their usual ports, where the developer may have real ones. */
const withoutDiscovery = ["ollama", "lmstudio", "vllm"].map((id) => `-opencode.provider.${id}`)

async function configOf(version: Version, { providers, model, options, plugin, config = {} }: ProjectOptions) {
  const [first] = providers
  const spec = "plugin" in config || "plugins" in config ? false : (plugin ?? (await builtPackage()))
  const base = {
    model: model ?? (first && `${first.id}/${Object.keys(first.config.models)[0]}`),
    provider: Object.fromEntries(providers.map((provider) => [provider.id, provider.config])),
    // V1 ignores the switch for free models.
    disabled_providers: ["opencode"],
    // V1 lets a subagent start another only if a rule names the tool.
    permission: { "*": "allow", task: "allow" },
    agent: { general: { permission: { task: "allow" } } },
    ...(version === "v2" ? { experimental: { subagent_depth: 3 } } : { subagent_depth: 3 }),
    ...(spec && { plugin: [options ? [spec, options] : spec] }),
  }
  return merge(base, config)
}

async function prepareHome(home: string) {
  const config = join(home, ".config", "opencode")
  await mkdir(join(config, "node_modules"), { recursive: true })
  // V1 installs its plugin SDK at every start unless a lockfile says that it is there.
  const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } }
  await Bun.write(join(config, "package-lock.json"), JSON.stringify(lock))
}

/** A throwaway home, project and environment in which `binary` can run in any of its modes. */
export async function sandbox(options: SandboxOptions) {
  const { version } = options
  const root = tempDirectory(version)
  const home = options.home ?? join(root, "home")
  await mkdir(join(root, "tmp"))
  await Bun.write(join(root, "catalog.json"), "{}")
  await prepareHome(home)

  /** Writes a project's `opencode.json` in one step, since V2 watches the file. */
  async function configure(directory: string, project: ProjectOptions) {
    const config = await configOf(version, project)
    const draft = join(root, `${crypto.randomUUID()}.json`)
    await Bun.write(draft, JSON.stringify(config, null, 2))
    await rename(draft, join(directory, "opencode.json"))
    return config
  }

  const newDirectory = () => mkdtemp(join(root, "project-"))
  const directory = await newDirectory()
  await configure(directory, options)

  const env: Env = {
    PATH: "/usr/local/bin:/usr/bin:/bin",
    SHELL: "/bin/sh",
    HOME: home,
    TMPDIR: join(root, "tmp"),
    ...Object.fromEntries(switchedOff.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS: "1",
    ...(version === "v2" && { OPENCODE_CONFIG_CONTENT: JSON.stringify({ plugins: withoutDiscovery }) }),
    ...(!options.catalog && { OPENCODE_MODELS_PATH: join(root, "catalog.json") }),
    // The hosts' databases differ, so they must not meet in a shared home.
    OPENCODE_DB: `${version}.db`,
    ...(options.plugin && !isAbsolute(options.plugin) && (await registryEnv())),
    ...options.env,
  }

  return {
    version,
    binary: join(checkout, "node_modules", packages[version], "bin", "opencode.exe"),
    home,
    directory,
    env,
    newDirectory,
    configure,
    remove: () => rm(root, { recursive: true, force: true, maxRetries: 3 }),
  }
}
