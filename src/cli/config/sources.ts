import { existsSync, readFileSync, statSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join, resolve } from "node:path"
import type { Generation } from "../opencode"

/** A place that OpenCode reads its config from. `bytes` is absent where there is no file. */
export type Source = { path?: string; scope: "user" | "project" | "other"; bytes?: Buffer }

type Env = Record<string, string | undefined>

const SYSTEM = { darwin: "/Library/Application Support/opencode", win32: "C:\\ProgramData\\opencode" }

/** `directory` and those above it, nearest first. */
function upFrom(directory: string, last?: string): string[] {
  return directory === last || directory === dirname(directory)
    ? [directory]
    : [directory, ...upFrom(dirname(directory), last)]
}

/** The root of the git repository that `directory` is in. */
export const repositoryOf = (directory: string): string | undefined =>
  upFrom(directory).find((above) => existsSync(join(above, ".git")))

export function fileSource(path: string, scope: Source["scope"]): Source {
  return { path, scope, bytes: existsSync(path) && statSync(path).isFile() ? readFileSync(path) : undefined }
}

/** Every place that the host reads for a project in `directory`, in the host's order. */
export function sourcesOf(generation: Generation, directory: string, env: Env = process.env): Source[] {
  const home = env.HOME ?? homedir()
  const user = join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode")
  const custom = env.OPENCODE_CONFIG_DIR && resolve(directory, env.OPENCODE_CONFIG_DIR)
  const filesIn = (folders: string[], scope: Source["scope"]): Source[] =>
    folders.flatMap((folder) => ["json", "jsonc"].map((type) => fileSource(join(folder, `opencode.${type}`), scope)))
  const hidden = (folder: string): string => join(folder, ".opencode")

  // V1 looks no higher than the repository, and V2 up to the root.
  const top = generation === "v1" ? repositoryOf(directory) : undefined
  const nearestFirst = /^(1|true)$/i.test(env.OPENCODE_DISABLE_PROJECT_CONFIG ?? "") ? [] : upFrom(directory, top)
  const project = filesIn(nearestFirst.toReversed(), "project")
  const named = env.OPENCODE_CONFIG ? [fileSource(resolve(directory, env.OPENCODE_CONFIG), "other")] : []
  const last: Source[] = [
    ...(env.OPENCODE_CONFIG_CONTENT
      ? [{ scope: "other" as const, bytes: Buffer.from(env.OPENCODE_CONFIG_CONTENT) }]
      : []),
    ...filesIn([SYSTEM[process.platform as keyof typeof SYSTEM] ?? "/etc/opencode"], "other"),
  ]
  const sources =
    generation === "v2"
      ? [
          ...filesIn([custom || user], "user"),
          ...named,
          ...project,
          ...filesIn(nearestFirst.toReversed().map(hidden), "project"),
          ...last,
        ]
      : [
          fileSource(join(user, "config.json"), "user"),
          ...filesIn([user], "user"),
          ...named,
          ...project,
          ...filesIn(nearestFirst.map(hidden), "project"),
          ...filesIn([hidden(home), ...(custom ? [custom] : [])], "other"),
          ...last,
        ]
  return sources.filter(({ path }, index) => sources.findIndex((other) => other.path === path) === index)
}

/** V1 loads a plugin's panels only if a `tui.json` names it too. There may be one beside each config. */
export function tuiSourcesOf(directory: string): Source[] {
  const folders = new Set(sourcesOf("v1", directory).flatMap(({ path }) => (path ? dirname(path) : [])))
  const paths = [...folders].flatMap((folder) => ["tui.json", "tui.jsonc"].map((name) => join(folder, name)))
  return [...paths, process.env.OPENCODE_TUI_CONFIG].flatMap((path) => (path ? fileSource(path, "other") : []))
}
