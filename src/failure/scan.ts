/** A value and its key, in lower case without separators. Text outside any object has the key "message". */
export type Field = { key: string; value: string }

const MAX_FIELDS = 512
/** How many times an error may be wrapped in another error's message. */
const MAX_NESTING = 5

const OBJECT_START = /(?:\[\s{0,8})?\{\s{0,64}(\\{0,7})["'][\w@$. -]{1,64}\\{0,7}["']\s{0,8}:/
const MESSAGE_KEY = /(?<!^ui)(?:message|msg)$|^(?:errors?|details?|errordescription|title|raw|cause|(?:response)?body)$/
/** Keys under which providers send the request, or the model's output, back. */
const ECHO_KEYS = new Set([
  ...["input", "flaggedinput", "prompt", "messages", "contents", "instructions", "tools", "ctx"],
  ...["request", "requestbody", "payload", "failedgeneration", "content", "text", "delta", "output", "arguments"],
])
/** In a message, all that follows one of these is the request or the model's output. */
const ECHO_MARKS = [
  /input_value=|raw=|last read:|parse input at pos \d{1,9}:|json parsing failed: text:/,
  /(?:received )?messages ?[=:] ?[`[]|(?:prompt|request body|payload|failed_generation) ?[=:] ?["'`[{]/,
  /while executing \w{1,30} at line/,
]
const ECHO_TAIL = new RegExp(`\\b(?:${ECHO_MARKS.map((mark) => mark.source).join("|")})`, "i")
/** A quoted phrase that is introduced as something sent. A single word is kept: it names a field or an option. */
const ECHO_QUOTE = /\b((?:value|got|received|input|content|text|string|found):? ?)(["'`])[^"'`\s]*\s(?:(?!\2).)*\2?/gis
const ESCAPED: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: " ", f: " " }

/**
 * The fields of JSON, of Python reprs and of either inside prose or inside each other, without echoed request text.
 * It is not a parser, so that a body cut at any point still gives up what it has.
 */
export function scan(text: string): Field[] {
  const fields: Field[] = []
  readProse(isMarkup(text) ? headline(text) : text.replace(/^(?:event: ?[\w.]*\s?)?data:/gm, ""), fields, 0)
  return fields
}

export function isMessage(field: Field): boolean {
  return field.key === "message"
}

export function keyOf(name: string): string {
  return name.slice(0, 80).toLowerCase().replace(/[-_]/g, "")
}

function readProse(text: string, fields: Field[], nesting: number): void {
  let rest = text
  while (rest && fields.length < MAX_FIELDS) {
    const start = OBJECT_START.exec(rest)
    const prose = rest.slice(0, start?.index)
    // The brace is included so that `payload: {` is seen whole.
    const echo = rest.slice(0, prose.length + 1).search(ECHO_TAIL)
    const words = (echo < 0 ? prose : prose.slice(0, echo)).replace(ECHO_QUOTE, "$1$2…$2").trim()
    if (/\p{L}|\d/u.test(words)) fields.push({ key: "message", value: words })
    if (echo >= 0) readVerdict(rest.slice(echo), fields)
    if (!start || echo >= 0 || nesting >= MAX_NESTING) return
    rest = rest.slice(start.index)
    if (start[1]) {
      readProse(unescaped(rest), fields, nesting + 1)
      return
    }
    rest = rest.slice(readObject(rest, fields, nesting))
  }
}

/** A template error quotes its source first and gives the reason last. */
function readVerdict(tail: string, fields: Field[]): void {
  if (!/^while executing/i.test(tail)) return
  fields.push({ key: "message", value: `Template error: ${/\nError: (.{1,300})/.exec(tail)?.[1] ?? "unknown"}` })
}

/** Reads the object or array that opens `text`, and returns its length. */
function readObject(text: string, fields: Field[], nesting: number): number {
  const token = /[{}[\]"']|[\w.+-]+/g
  const colon = /\s{0,16}:/y
  const parents: { key: string; echoed: boolean }[] = []
  let key = "message"
  for (let found = token.exec(text); found && fields.length < MAX_FIELDS; found = token.exec(text)) {
    const mark = found[0]
    const echoed = parents.at(-1)?.echoed === true || ECHO_KEYS.has(key)
    if (mark === "{" || mark === "[") {
      if (!echoed && key.endsWith("exception")) fields.push({ key: "type", value: key.replace(/exception$/, "") })
      parents.push({ key, echoed })
      continue
    }
    if (mark === "}" || mark === "]") {
      key = parents.pop()?.key ?? ""
      if (parents.length === 0) return token.lastIndex
      continue
    }
    const quoted = mark === '"' || mark === "'"
    const end = quoted ? closingQuote(text, found.index) : token.lastIndex
    const value = quoted ? text.slice(found.index + 1, end) : mark
    colon.lastIndex = token.lastIndex = quoted ? end + 1 : end
    if (colon.test(text)) key = keyOf(value)
    else if (echoed || (!quoted && !/\d/.test(value))) continue
    else if (quoted && isProse(key, value)) readProse(inner(unescaped(value)), fields, nesting + 1)
    else if (key !== "message") fields.push({ key, value: value.slice(0, 200) })
  }
  return text.length
}

/** Xiaomi puts its reason where the parameter's name belongs. */
function isProse(key: string, value: string): boolean {
  return MESSAGE_KEY.test(key) || (key === "param" && value.includes(" "))
}

function closingQuote(text: string, open: number): number {
  let at = open + 1
  while (at < text.length && text[at] !== text[open]) at += text[at] === "\\" ? 2 : 1
  return at
}

function unescaped(text: string): string {
  return text.replace(/\\(?:u([\da-f]{4})|(.))/gis, (_, hex: string | undefined, char: string) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPED[char] ?? char),
  )
}

/** Gateways put an upstream error page into their own message. */
function inner(message: string): string {
  const page = message.search(/<(?:!doctype html|html)\b/i)
  return page < 0 ? message : message.slice(0, page) + headline(message.slice(page))
}

function isMarkup(text: string): boolean {
  return /^\s*<(?:[!?]|[a-z][a-z\d]*[\s>])/i.test(text)
}

/** The rest of an error page is scripts, styles and advice, which can match anything. */
function headline(page: string): string {
  const heads = [...page.matchAll(/<(?:title|h1|code|message)\b[^<>]{0,200}>([^<]{1,300})/gi)].map((head) => head[1])
  if (heads.length > 0) return [...new Set(heads.slice(0, 3))].join(": ")
  return (
    page
      .slice(0, 2048)
      .split(/<(?:script|style)/i, 1)[0]
      ?.replace(/<[^<>]*>?/g, " ") ?? ""
  )
}
