import { existsSync, readFileSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, isAbsolute, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { type Node, parse as parseJsonc } from "jsonc-parser"
import { manifestIn, NAME } from "../installed"
import type { Generation } from "../opencode"
import type { Source } from "./sources"
import { type Fault, lineAt, member, PLACEHOLDER, parse, type Tree, textOf } from "./tree"

/** One item of a config's list of plugins. `directory` is set if its spec is a path. */
export type Entry = {
  source: Source
  key: "plugin" | "plugins"
  node: Node
  line: number
  spec: string
  directory?: string
  options: unknown
}

export type Config = {
  broken: (Fault & { source: Source })[]
  /** Every plugin that the host loads. */
  plugins: Entry[]
  /** Every entry of this plugin, and the one whose options hold. Options are never merged. */
  ours: Entry[]
  effective?: Entry
  /** An entry that switches the plugin off on V2. */
  removal?: Entry
}

export const isOurs = ({ spec, directory }: Pick<Entry, "spec" | "directory">): boolean =>
  ((directory && manifestIn(directory)?.name) || new RegExp(`(?:^|[/\\\\])(${NAME})(?:$|[@/#.])`).exec(spec)?.[1]) ===
  NAME

/** The entry of one file that `init` edits. */
export const entryFor = (entries: Entry[], { keys, spec }: { keys: Entry["key"][]; spec: string }): Entry | undefined =>
  entries.findLast((entry) => keys.includes(entry.key) && (isOurs(entry) || entry.spec === spec))

export function entriesIn(source: Source, tree: Tree): Entry[] {
  const folder = source.path ? dirname(source.path) : process.cwd()
  return (["plugin", "plugins"] as const).flatMap((key) =>
    ((tree.root && member(tree.root, key))?.children ?? []).flatMap((node) => {
      const item = parseJsonc(fillIn(textOf(tree, node), folder))
      const [spec, options] =
        typeof item === "string" ? [item] : Array.isArray(item) ? item : [item?.package, item?.options]
      if (typeof spec !== "string") return []
      const path = spec.startsWith("file:///") ? fileURLToPath(spec) : spec
      const directory = isAbsolute(path) || /^\.\.?[/\\]/.test(path) ? resolve(folder, path) : undefined
      return { source, key, node, line: lineAt(tree.text, node.offset), spec, directory, options }
    }),
  )
}

function fillIn(text: string, folder: string): string {
  return text.replace(PLACEHOLDER, (_, kind: string, name: string) => {
    if (kind === "env") return process.env[name] ?? ""
    const path = resolve(folder, name.replace(/^~(?=\/)/, homedir()))
    return existsSync(path) ? JSON.stringify(readFileSync(path, "utf8").trim()).slice(1, -1) : ""
  })
}

/** Merges the lists of plugins as the host does. */
export function readConfig(generation: Generation, sources: Source[]): Config {
  const parsed = sources.flatMap((source) => (source.bytes ? [{ source, tree: parse(source.bytes) }] : []))
  const broken = parsed.flatMap(({ source, tree }) => ("fault" in tree ? [{ source, ...tree }] : []))
  const whole = parsed.flatMap(({ source, tree }) => ("fault" in tree ? [] : [{ source, tree }]))
  const all = whole.flatMap(({ source, tree }) => entriesIn(source, tree))
  const ours = all.filter(isOurs)

  if (generation === "v1") {
    // Among the user's own files, the last list replaces the others.
    const own = whole.findLast(
      ({ source, tree }) => source.scope === "user" && tree.root && member(tree.root, "plugin"),
    )
    const plugins = all.filter(
      ({ key, source }) => key === "plugin" && (source.scope !== "user" || source === own?.source),
    )
    return { broken, plugins, ours, effective: plugins.findLast(isOurs) }
  }
  const removed = all.findLastIndex(({ spec }) => spec === `-${NAME}` || spec === "-*")
  const loaded = all.slice(removed + 1).filter(isOurs)
  // Of two different specs V2 refuses the later as a duplicate. Of two equal ones it takes the later.
  const target = (entry: Entry | undefined): string | undefined => entry?.directory ?? entry?.spec
  const effective = loaded.findLast((entry) => target(entry) === target(loaded[0]))
  const plugins = all.filter(({ spec }) => !spec.startsWith("-"))
  return { broken, plugins, ours, effective, removal: effective ? undefined : all[removed] }
}
