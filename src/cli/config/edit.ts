import type { Node } from "jsonc-parser"
import { spelledAs } from "../../options/read"
import { type Entry, entriesIn, entryFor } from "./entries"
import type { Source } from "./sources"
import { indentAt, member, parse, type Tree, textOf } from "./tree"

// jsonc-parser's own `modify` formats the lines around an edit anew. These edits only insert, or replace one value.

export type Wanted = {
  /** The lists whose entries the host reads. */
  keys: Entry["key"][]
  spec: string
  /** Whether an entry that is there gives up its own spec. */
  replaceSpec: boolean
  options: Record<string, unknown>
  /** More options for a new entry, and the `$schema` of a new file. */
  inherited: Record<string, unknown>
  schema: string
}

/** The file's bytes once it has the plugin with the wanted options. The file must parse. */
export function withPlugin(source: Source, wanted: Wanted): Buffer {
  let bytes = source.bytes ?? Buffer.alloc(0)
  const change = (edit: (tree: Tree, entry: Entry | undefined) => string): void => {
    const tree = parse(bytes) as Tree
    const entry = entryFor(entriesIn(source, tree), wanted)
    bytes = Buffer.from(edit(tree, entry), "latin1")
  }
  change((tree, entry) => (entry ? setSpec(tree, entry, wanted) : addEntry(tree, wanted)))
  for (const [key, value] of Object.entries(wanted.options))
    change((tree, entry) => setOption(tree, entry as Entry, key, value))
  return bytes
}

function addEntry(tree: Tree, { spec, schema, ...wanted }: Wanted): string {
  const options = { ...wanted.inherited, ...wanted.options }
  const entry = Object.keys(options).length > 0 ? [spec, options] : spec
  const list = tree.root && member(tree.root, "plugin")
  if (list) return append(tree, list, entry)
  if (tree.root) return append(tree, tree.root, [entry], "plugin")
  const { newline, step } = styleOf(tree)
  const gap = /(^(\xef\xbb\xbf)?|\n)$/.test(tree.text) ? "" : newline
  return tree.text + gap + encode(layOut({ $schema: schema, plugin: [entry] }, newline, step)) + newline
}

function setSpec(tree: Tree, { node, spec, directory }: Entry, wanted: Wanted): string {
  if (!wanted.replaceSpec || [spec, directory].includes(wanted.spec)) return tree.text
  const at = node.type === "object" ? member(node, "package") : (node.children?.[0] ?? node)
  return replace(tree, at as Node, inline(wanted.spec))
}

function setOption(tree: Tree, { node, key: list, options }: Entry, key: string, value: unknown): string {
  const fresh = { [key]: value }
  if (node.type === "string") {
    const spec = textOf(tree, node)
    const entry =
      list === "plugin" ? `[${spec}, ${inline(fresh)}]` : `{ "package": ${spec}, "options": ${inline(fresh)} }`
    return replace(tree, node, entry)
  }
  const object = node.type === "array" ? node.children?.[1] : member(node, "options")
  if (!object) return append(tree, node, fresh, node.type === "array" ? undefined : "options")
  if (object.type !== "object") return replace(tree, object, inline(fresh))
  const typed = Object.keys(options as object).find((name) => spelledAs(name, key))
  const old = typed === undefined ? undefined : member(object, typed)
  if (typed === undefined || !old) return append(tree, object, value, key)
  const same = inline((options as Record<string, unknown>)[typed]) === inline(value)
  return same ? tree.text : replace(tree, old, inline(value))
}

const encode = (text: string): string => Buffer.from(text).toString("latin1")

const replace = ({ text }: Tree, { offset, length }: Node, content: string): string =>
  text.slice(0, offset) + encode(content) + text.slice(offset + length)

/** Adds a last item to a list, or a last member to an object, after any comment that ends it. */
function append(tree: Tree, container: Node, value: unknown, key?: string): string {
  const { text } = tree
  const { newline, step } = styleOf(tree)
  const label = key === undefined ? "" : `${inline(key)}: `
  const last = container.children?.at(-1)
  const close = container.offset + container.length - 1
  const end = last ? last.offset + last.length : container.offset + 1
  const tail = text.slice(end, close).replace(/[ \t\r\n]+$/, "")
  const hasComma = tail.replace(/\/\/.*|\/\*[\s\S]*?\*\//g, "").includes(",")
  const head = text.slice(0, end) + (last && !hasComma ? "," : "") + tail
  const rest = (hasComma ? "," : "") + text.slice(end + tail.length)
  if (!/[\r\n]/.test(text.slice(container.offset, close)))
    return head + encode(`${last ? " " : ""}${label}${inline(value)}`) + rest

  const first = container.children?.[0]
  const onOwnLine = first && /[\r\n]/.test(text.slice(container.offset, first.offset))
  const margin = newline + (onOwnLine ? indentAt(text, first.offset) : indentAt(text, container.offset) + step)
  return head + encode(margin + label + layOut(value, margin, step)) + rest
}

const styleOf = ({ text }: Tree): { newline: string; step: string } => ({
  newline: /\r\n|\n|\r/.exec(text)?.[0] ?? "\n",
  step: /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ",
})

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`
  if (!isObject(value)) return JSON.stringify(value)
  const members = Object.entries(value).map(([key, item]) => `${inline(key)}: ${inline(item)}`)
  return members.length > 0 ? `{ ${members.join(", ")} }` : "{}"
}

/** One item a line, but a list of plain values on one line. `margin` is a line break and the present indent. */
function layOut(value: unknown, margin: string, step: string): string {
  if (!isObject(value) || (Array.isArray(value) && !value.some(isObject))) return inline(value)
  // An entry is `[spec, options]`.
  if (Array.isArray(value) && typeof value[0] === "string")
    return `[${inline(value[0])}, ${layOut(value[1], margin, step)}]`
  const inner = margin + step
  const isList = Array.isArray(value)
  const items = Object.entries(value).map(
    ([key, item]) => (isList ? "" : `${inline(key)}: `) + layOut(item, inner, step),
  )
  return `${isList ? "[" : "{"}${inner}${items.join(`,${inner}`)}${margin}${isList ? "]" : "}"}`
}
