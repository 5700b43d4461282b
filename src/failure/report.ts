import { hiding } from "../support/redact"
import { type Evidence, MAX_BODY } from "./failure"
import { type Field, isMessage, keyOf, scan } from "./scan"

/** What a failure says, whichever way it came. */
export type Report = {
  providerID: string
  /** The response's status; for an error in a stream or a thrown one, the status that it carries. */
  status: number | undefined
  /** The innermost status that the error quotes: behind a gateway, the provider's own. */
  quoted: number | undefined
  /** Whether any body came, as opposed to only a thrown error. */
  answered: boolean
  headers: Field[]
  fields: Field[]
  messages: string[]
  codes: string[]
  /** The messages and codes, one a line, as plain lower-case words: what the rules match. */
  words: string
  /** `words` without the codes. */
  prose: string
}

const MAX_CAUSES = 24
const MAX_MESSAGES = 12
const MAX_MESSAGE = 2048
const MAX_PROSE = 6144

const CODE_KEY = /^(?:err(?:or)?)?(?:code|type|status|statuscode|name)$|^(?:finish|block)?reason$|^quotaid$/
const STATUS_KEY = /^(?:http|error)?(?:status|code|statuscode)$/
const ERROR_STATUS = /^[45]\d\d$/
const STATUS_LABEL = /\b(?:status|code|http(?:\/[\d.]{1,3})?|error|returned|failed)[ :=(]{1,3}|^|(?<!\w)[[<]/.source
/** What marks a number as a place or a count, before it and after it. */
const PLACE = /[\w.,/#$=[-]|\w:|(?:line|column|pos|position|index|char|offset|message|item|of|than|limit:?|port) /
  .source
const COUNT = /[\w%/]|[.,-]\d| (?:tokens|bytes|char|items|messages|tools)/.source
const NAMED_STATUS = new RegExp(`(?:${STATUS_LABEL})([45]\\d\\d)(?!${COUNT})`, "gm")
const BARE_STATUS = new RegExp(`(?<!${PLACE})(429|503|529)(?!${COUNT})`)
/** What hosts and SDKs call the parts of a thrown error. */
const THROWN_TEXT = ["message", "responseBody", "body"]
const THROWN_FIELDS = ["name", "code", "type", "status", "statusCode", "retryAfterMs"]
const THROWN_CAUSES = ["cause", "error", "errors", "lastError", "reason", "data", "response"]

export function read(evidence: Evidence, providerID: string): Report {
  const hide = hiding(evidence.secrets)
  const body = shorten(hide(evidence.body ?? ""))
  const headers = headerFields(evidence.headers)
  const fields = [...scan(body), ...thrownFields(evidence.error, hide)]
  // A secret may show only now that its escapes are undone.
  for (const field of fields) field.value = hide(field.value)
  const messages = distinct(fields.filter(isMessage))
  const codes = distinct([
    ...fields.filter((field) => CODE_KEY.test(field.key)),
    ...headers.filter((header) => header.key === "xamznerrortype"),
  ])
  const prose = plain(messages.join("\n").slice(0, MAX_PROSE))
  const words = `${plain(codes.join("\n"))}\n${prose}`
  const quoted = quotedStatuses(fields, words)
  const own = evidence.status !== undefined && evidence.status >= 300 ? evidence.status : undefined
  const status = own ?? quoted[0] ?? bareStatus(words)
  const answered = body !== ""
  return { providerID, status, quoted: quoted.at(-1), answered, headers, fields, messages, codes, words, prose }
}

/** An error may repeat the whole request before it says what is wrong, so a long one loses its middle. */
function shorten(body: string): string {
  if (body.length <= MAX_BODY) return body
  const ends = (text: string, size: number): string =>
    text.length > 2 * size ? `${text.slice(0, size)} … ${text.slice(-size)}` : text
  const shorter = (_: string, value: unknown): unknown =>
    typeof value === "string" ? ends(value, MAX_MESSAGE / 4) : Array.isArray(value) ? value.slice(0, 3) : value
  try {
    return JSON.stringify(JSON.parse(body), shorter).slice(0, MAX_BODY)
  } catch {
    return ends(body, MAX_MESSAGE / 4)
  }
}

function distinct(fields: Field[]): string[] {
  return [...new Set(fields.map((field) => field.value.slice(0, MAX_MESSAGE)))].slice(0, MAX_MESSAGES)
}

function headerFields(headers: unknown): Field[] {
  if (typeof headers !== "object" || headers === null) return []
  return Object.entries(headers)
    .slice(0, 200)
    .map(([name, value]) => ({ key: keyOf(name), value: String(value).slice(0, 200) }))
}

function thrownFields(error: unknown, hide: (text: string) => string): Field[] {
  const fields: Field[] = []
  // A set visits what is added while it is iterated, once each, which ends a cycle.
  const chain = new Set<unknown>([error])
  let unread = MAX_BODY
  const readText = (text: unknown): void => {
    if (typeof text !== "string") return
    fields.push(...scan(hide(text).slice(0, unread)))
    unread = Math.max(0, unread - text.length)
  }
  for (const link of chain) {
    readText(link)
    if (typeof link !== "object" || link === null) continue
    for (const name of THROWN_TEXT) readText(property(link, name))
    for (const name of THROWN_FIELDS) {
      const value = property(link, name)
      // A `provider.*` type is the host's reading, not the provider's.
      const own = typeof value === "number" || (typeof value === "string" && !value.startsWith("provider."))
      if (own) fields.push({ key: keyOf(name), value: hide(String(value)).slice(0, 200) })
    }
    fields.push(
      ...headerFields(property(link, "responseHeaders")).filter((header) => /retry|reset|remaining/.test(header.key)),
    )
    const causes = Array.isArray(link) ? link.slice(0, MAX_CAUSES) : THROWN_CAUSES.map((name) => property(link, name))
    for (const cause of causes) if (chain.size < MAX_CAUSES) chain.add(cause)
  }
  return fields
}

function property(owner: object, name: string): unknown {
  try {
    return Reflect.get(owner, name)
  } catch {
    return undefined
  }
}

/** `RateLimitError`, `rate_limit_error` and `rate-limit error` all become `rate limit error`. */
function plain(text: string): string {
  // LiteLLM adds a line about models to every error, and calls any that it cannot place a connection error.
  // Bedrock opens its complaints about a request with words about the model.
  return text
    .replace(/(?:Received|Available) Model Group[^=\n]{0,12}=.*|(?<=litellm\.)APIConnectionError/g, " litellm. ")
    .replace(/The model returned the following errors?/g, " ")
    .replace(/https?:\/\/[^\s#"')]*/g, " ")
    .replace(
      /\b(?:request|trace|correlation|ray)[ _-]?id["':= ]{1,4}[\w:-]+|\b(?:req|toolu|call|msg|org)[_-]\w{6,}/gi,
      " ",
    )
    .replace(/\b(function|tool|property|field|variant|named?|path|file):? (["'`])[^"'`\n]{1,120}\2/gi, "$1 x")
    .replace(/\b((?:function|tool) name):? [a-z\d]{1,40}_\w{1,80}/gi, "$1 x")
    .replace(/([a-z])(?=[A-Z])|([A-Z])(?=[A-Z][a-z]{2})/g, "$1$2 ")
    .toLowerCase()
    .replace(/\bcan(?:['’]t| not)\b/g, "cannot")
    .replace(/n['’]t\b/g, " not")
    .replace(/["'`‘’“”]/g, "")
    .replace(/(?<=[a-z])-(?=[a-z])|_/g, " ")
    .replace(/[^\S\n]+/g, " ")
}

function quotedStatuses(fields: Field[], words: string): number[] {
  const inFields = fields.filter((field) => STATUS_KEY.test(field.key) && ERROR_STATUS.test(field.value))
  const inProse = [...words.matchAll(NAMED_STATUS)].map((match) => match[1])
  return [...inFields.map((field) => field.value), ...inProse].map(Number)
}

function bareStatus(words: string): number | undefined {
  const found = BARE_STATUS.exec(words)
  return found ? Number(found[1]) : undefined
}
