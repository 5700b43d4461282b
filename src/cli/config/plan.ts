import {
  accessSync,
  chownSync,
  constants,
  mkdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs"
import { basename, dirname, join } from "node:path"
import { spelledAs } from "../../options/read"
import type { Generation } from "../opencode"
import { placeOf } from "../print"
import { Stop } from "../stop"
import { type Wanted, withPlugin } from "./edit"
import { type Entry, entriesIn, entryFor, readConfig } from "./entries"
import { fileSource, repositoryOf, type Source } from "./sources"
import { indentAt, member, parse, type Tree, textOf } from "./tree"

type File = Source & { path: string }

/** A file's next bytes, with the text of the plugin's entry before and after. */
export type Change = { file: File; bytes: Buffer; line: number; before?: string; after: string }

export type Request = {
  generation: Generation
  directory: string
  sources: Source[]
  /** Unset, it is wherever the plugin's options are now, or else the user's config. */
  scope?: "user" | "project"
  options: Record<string, unknown>
  /** The spec that the user asked for, and the one for a first install. */
  spec?: string
  origin: string
}

export function mustParse(source: Source): Tree {
  const tree = parse(source.bytes ?? Buffer.alloc(0))
  if ("fault" in tree) throw new Stop(`${placeOf(source.path, tree.line)}: ${tree.fault}. Nothing was changed.`)
  return tree
}

/** Works out what `init` would write. It writes nothing. */
export function planChanges(request: Request): { spec: string; changes: Change[]; notes: string[] } {
  const { generation, sources, options } = request
  const { effective, ours } = readConfig(generation, sources)
  const present = effective ?? ours.at(-1)
  const file = targetOf(request, effective)
  const own = ours.findLast(({ source }) => source === file) ?? present
  // V2 refuses a second copy of the plugin from another place, so a new entry names the place of the first.
  const spec = request.spec ?? own?.directory ?? own?.spec ?? request.origin
  const wanted: Wanted = {
    keys: generation === "v1" ? ["plugin"] : ["plugin", "plugins"],
    spec,
    replaceSpec: request.spec !== undefined,
    options,
    inherited: file.scope === "user" && own?.source.scope === "project" ? {} : inheritedFrom(own, options),
    schema: "https://opencode.ai/config.json",
  }
  const config = changeOf(file, wanted)
  const tui = { ...wanted, replaceSpec: true, options: {}, inherited: {}, schema: "https://opencode.ai/tui.json" }
  const changes = [...config, ...(generation === "v1" ? changeOf(tuiFileBeside(file), tui) : [])]

  const next = sources.map((source) => (source === file && config[0] ? { ...file, bytes: config[0].bytes } : source))
  const { effective: winner, removal } = readConfig(generation, next)
  const notes = [
    ...(winner && winner.source.path !== file.path
      ? [`In this directory, the options at ${placeOf(winner.source.path, winner.line)} hold instead.`]
      : []),
    ...(removal ? [`"${removal.spec}" at ${placeOf(removal.source.path, removal.line)} switches the plugin off.`] : []),
  ]
  return { spec, changes, notes }
}

/** A later entry replaces an earlier one's options whole. So it starts with them, or `local_only` would be lost. */
function inheritedFrom(entry: Entry | undefined, options: object): Record<string, unknown> {
  const all = typeof entry?.options === "object" ? Object.entries(entry.options ?? {}) : []
  return Object.fromEntries(all.filter(([name]) => !Object.keys(options).some((key) => spelledAs(name, key))))
}

function targetOf({ sources, scope, directory }: Request, effective: Entry | undefined): File {
  const root = repositoryOf(directory) ?? directory
  const inScope = (source: Source): source is File =>
    source.scope === (scope ?? "user") && (scope !== "project" || Boolean(source.path?.startsWith(join(root, "/"))))
  if (effective?.source.path && (!scope || inScope(effective.source))) return effective.source as File
  const files = sources.filter(inScope)
  // On V1 a list in another of the user's files would replace the list that is there.
  const lists = (file: File): boolean => {
    const { root } = mustParse(file)
    return Boolean(root && member(root, "plugin"))
  }
  const usual = files.filter(({ path }) => basename(path) !== "config.json")
  const file = files.findLast(lists) ?? usual.findLast(({ bytes }) => bytes) ?? usual[0]
  if (!file) throw new Stop("OpenCode reads no config of this project. Nothing was changed.")
  return file
}

/** V1 loads a plugin's panels only if its `tui.json` names it too. */
function tuiFileBeside({ path, scope }: File): File {
  const [json, jsonc] = ["tui.json", "tui.jsonc"].map((name) => fileSource(join(dirname(path), name), scope) as File)
  return (jsonc?.bytes ? jsonc : json) as File
}

function changeOf(file: File, wanted: Wanted): Change[] {
  const old = mustParse(file)
  const bytes = withPlugin(file, wanted)
  if (file.bytes?.equals(bytes)) return []
  const next = mustParse({ ...file, bytes })
  const [before, after] = [old, next].map((tree) => {
    const entry = entryFor(entriesIn(file, tree), wanted)
    if (!entry) return undefined
    const indent = new RegExp(`(?<=\n)${indentAt(tree.text, entry.node.offset)}`, "g")
    return { line: entry.line, text: textOf(tree, entry.node).replace(indent, "") }
  })
  return after ? [{ file, bytes, line: after.line, before: before?.text, after: after.text }] : []
}

/** Replaces each file in one step, so that neither a full disk nor a watching host meets half of it. */
export function save(changes: Change[]): void {
  for (const { file } of changes) {
    const now = fileSource(file.path, file.scope).bytes
    if (now?.toString("latin1") !== file.bytes?.toString("latin1"))
      throw new Stop(`${placeOf(file.path)} has changed meanwhile. Nothing was changed: run init again.`)
    if (now) accessSync(file.path, constants.W_OK)
  }
  for (const { file, bytes } of changes) {
    // A config is often a link into a repository of dotfiles.
    const path = file.bytes ? realpathSync(file.path) : file.path
    const old = statSync(path, { throwIfNoEntry: false })
    const draft = `${path}.${process.pid}.tmp`
    mkdirSync(dirname(path), { recursive: true })
    try {
      writeFileSync(draft, bytes, { mode: old?.mode, flush: true })
      if (old && process.getuid?.() === 0) chownSync(draft, old.uid, old.gid)
      renameSync(draft, path)
    } finally {
      rmSync(draft, { force: true })
    }
  }
}
