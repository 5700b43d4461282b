/** Far more than is ever shown, and little enough to keep every pattern here cheap. */
const MAX_READ = 4096
/** A shorter value is a placeholder such as "ollama", and hiding it would garble messages. */
const MIN_SECRET = 8
const HIDDEN = "[redacted]"

// biome-ignore lint/suspicious/noControlCharactersInRegex: matching them is the point
const ESCAPES = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\x9d\n]*|\x1b[ -/]*[0-~]/g
const BREAKS = /[\t-\r\x85\p{Z}]+/gu
/** Controls, format characters (bidi marks among them) and lone surrogates, but not the joiner within an emoji. */
const INVISIBLE = /(?!(?<=\p{ExtPict}|\p{EMod}|\ufe0f)\u200d\p{ExtPict})[\p{Cc}\p{Cf}\p{Cs}]/gu

const SECRETS: readonly (readonly [RegExp, string])[] = [
  [/(:\/\/)[^\s/]{1,512}@/g, `$1${HIDDEN}@`],
  [/\b(bearer|basic) (?![a-z]{1,15}\b(?![-.~+/=]\w))[\w.~+/=*-]{4,}/gi, `$1 ${HIDDEN}`],
  [/((?:key|token|secret|password|passwd|sig|signature|credential|auth)=["']?)[^\s&"']+/gi, `$1${HIDDEN}`],
  [/((?:secret|password)["']?: ?["']?)[^\s,"']+/gi, `$1${HIDDEN}`],
  [
    /((?:key|token|authorization)(?: provided| is)?["'`]? ?[:=] ?["'`]?)(?=[\w.+/*-]{0,40}[\d*])[\w.+/=*-]{6,}/gi,
    `$1${HIDDEN}`,
  ],
  [/eyJ[\w-]{8,}(?:\.[\w-]*){0,4}/g, HIDDEN],
  [/(?<![a-z])(?:(?:sk|csk|pk|ak|glpat|nvapi)-|(?:sk|gsk|hf|fw|r8|gh[opusr]|github_pat)_)[\w.*-]{2,}[\w*]/gi, HIDDEN],
  [/(?:xai-|pplx-)[A-Za-z\d]{16,}|(?:AIza|ya29\.)[\w.-]{8,}|(?:AKIA|ASIA)[A-Z\d]{12,}/g, HIDDEN],
  [/(?<![\w*•-])[\w-]*[*•]{3}[\w*•-]*/g, HIDDEN],
  [/\b(?=[\w.…-]{0,24}\d)[\w-]{2,12}(?:\.{3}|…)\w{3,6}\b/g, HIDDEN],
  [/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi, HIDDEN],
]

/** `text` as one line that is safe for a terminal, at most `max` UTF-16 units long. */
export function printable(text: string, max = 200): string {
  const line = text
    .slice(0, Math.max(MAX_READ, max * 2))
    .replace(ESCAPES, "")
    .replace(BREAKS, " ")
    .replace(INVISIBLE, "")
    .replace(/ {2,}/g, " ")
    .trim()
  if (line.length <= max) return line
  if (max < 1) return ""
  const head = line.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "")
  return `${head.trimEnd()}…`
}

/** `printable`, without anything that looks like a key. Keys go before the cut, which could disguise one. */
export function redact(text: string): string {
  const named = SECRETS.reduce((line, [secret, mask]) => line.replace(secret, mask), printable(text, MAX_READ))
  return printable(named.replace(/[\w+/=-]{20,}/g, (run) => (opaque(run) ? HIDDEN : run)))
}

/** Gives a function that hides `secrets` as servers repeat them. It must see a text before anything cuts it. */
export function hiding(secrets: readonly string[] = []): (text: string) => string {
  const forms = secrets
    .map((secret) => secret.trim().replace(/^(?:bearer|basic|token) +/i, ""))
    .filter((secret) => secret.length >= MIN_SECRET)
    .flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      secret.replaceAll("/", "\\/"),
      encodeURIComponent(secret),
    ])
    .sort((a, b) => b.length - a.length)
  return (text) => forms.reduce((rest, form) => rest.replaceAll(form, HIDDEN), text)
}

/** Names, paths and codes are short words between separators; a random token is not. */
function opaque(run: string): boolean {
  const parts = run.split(/[-_+/=]/)
  if (parts.some((part) => part.length >= 20 && !isName(part))) return true
  const scrambled = parts.filter((part) => /[a-z]/.test(part) && /[A-Z]/.test(part) && !isName(part))
  return scrambled.join("").length >= 20
}

function isName(part: string): boolean {
  return /^(?:[a-z]{1,24}(?![a-z]))?(?:[A-Z]{1,4}[a-z]{2,}|Is|In|Of|On|To|Id|AI)*\d{0,4}$/.test(part.slice(0, 64))
}
