import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { homedir } from "node:os"
import { basename, dirname, join } from "node:path"

export const NAME = "opencode-spillover"

type Manifest = { name?: string; version: string; dependencies?: Record<string, string> }

export function manifestIn(directory: string): Manifest | undefined {
  try {
    return JSON.parse(readFileSync(join(directory, "package.json"), "utf8"))
  } catch {
    return undefined
  }
}

/** The package that this command runs from. */
export function installed(): { directory: string; version: string } {
  const directory = dirname(createRequire(import.meta.url).resolve(`${NAME}/package.json`))
  return { directory, version: (manifestIn(directory) as Manifest).version }
}

/** How OpenCode's config names the plugin. `copy` is a folder to copy first, to the place that `spec` is in. */
export type Origin = { spec: string; copy?: { from: string; to: string } }

/** Gives OpenCode the package from where npm got it, or else the directory that it is in. */
export function originOf(directory: string): Origin {
  const modules = dirname(directory)
  const owner = basename(modules) === "node_modules" ? dirname(modules) : undefined
  const wanted = owner && manifestIn(owner)?.dependencies?.[NAME]
  // Without the name before a git URL, V1 installs the package again at every start.
  if (wanted && /^(git\+|git:|github:|gitlab:|bitbucket:)/.test(wanted)) return { spec: `${NAME}@${wanted}` }
  if (wanted && /^[\^~]?\d/.test(wanted)) return { spec: NAME }
  if (!owner || basename(dirname(owner)) !== "_npx") return { spec: directory }
  // Neither host loads a tarball, and npx may clear its cache at any time.
  const data = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share")
  const to = join(data, NAME, "node_modules")
  const copied = manifestIn(join(to, NAME))?.version === manifestIn(directory)?.version
  return { spec: join(to, NAME), copy: copied ? undefined : { from: modules, to } }
}
