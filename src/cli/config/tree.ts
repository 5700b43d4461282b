import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser"

/** The hosts fill these in before they parse, so one may stand outside a string. */
export const PLACEHOLDER = /\{(env|file):([^}\n]+)\}/g

/**
 * A config as one character for each byte, so that an edit keeps every byte whatever the encoding of its comments.
 * `root` is absent if it holds nothing but comments.
 */
export type Tree = { text: string; root?: Node }
export type Fault = { line: number; fault: string }

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length

export function parse(bytes: Buffer): Tree | Fault {
  const text = bytes.toString("latin1")
  if (/^(\xff\xfe|\xfe\xff)|\0/.test(text)) return { line: 1, fault: "it is not UTF-8, which OpenCode needs" }
  const masked = text.replace(/^\xef\xbb\xbf/, "   ").replace(PLACEHOLDER, (found) => "1".repeat(found.length))
  const errors: ParseError[] = []
  const root = parseTree(masked, errors, { allowTrailingComma: true, allowEmptyContent: true })
  const [first] = errors
  if (first) {
    const words = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&")
    return { line: lineAt(text, first.offset), fault: words.toLowerCase() }
  }
  if (root && root.type !== "object") return { line: lineAt(text, root.offset), fault: "expected an object" }
  for (const key of ["plugin", "plugins"]) {
    const list = root && member(root, key)
    if (list && list.type !== "array") return { line: lineAt(text, list.offset), fault: `"${key}" must be a list` }
  }
  return { text, root }
}

/** The value under `key`. Of two equal keys the hosts take the last. */
export const member = (object: Node, key: string): Node | undefined =>
  object.children?.findLast((property) => property.children?.[0]?.value === key)?.children?.[1]

export const textOf = ({ text }: Tree, { offset, length }: Node): string =>
  Buffer.from(text.slice(offset, offset + length), "latin1").toString()

export const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? ""
