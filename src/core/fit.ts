import type { Model } from "./catalog"

/** What a session's history asks of a model. */
export type Needs = { tokens: number; inputs: Set<string> }

const CHARACTERS_PER_TOKEN = 4
const TOKENS_PER_FILE = 1500
/** Hosts keep these beside the content and do not send them as text. */
const BOOKKEEPING = new Set([
  ...["id", "sessionID", "messageID", "callID", "parentID", "modelID", "providerID"],
  ...["metadata", "providerMetadata", "native", "snapshot", "summary", "path", "time", "tokens"],
])

/** Walks a history in any host's shape: every string is text, and whatever has a media type is a file. */
export function measure(history: unknown): Needs {
  const needs: Needs = { tokens: 0, inputs: new Set() }
  const visit = (value: unknown, depth: number): void => {
    if (typeof value === "string") needs.tokens += value.length / CHARACTERS_PER_TOKEN
    if (typeof value !== "object" || value === null || depth > 12 || ArrayBuffer.isView(value)) return
    const input = inputOf(value as Record<string, unknown>)
    if (input) {
      needs.inputs.add(input)
      needs.tokens += TOKENS_PER_FILE
      return
    }
    if (Array.isArray(value)) for (const item of value) visit(item, depth + 1)
    else for (const key in value) if (!BOOKKEEPING.has(key)) visit((value as Record<string, unknown>)[key], depth + 1)
  }
  visit(history, 0)
  return needs
}

function inputOf(part: Record<string, unknown>): string | undefined {
  const type = part.mime ?? part.mediaType ?? (typeof part.uri === "string" && part.uri.slice(0, 40).split("data:")[1])
  if (typeof type !== "string") return undefined
  return /^(image|audio|video)\/|^application\/(pdf)/.exec(type)?.slice(1).join("")
}

/** Why a model cannot take the work, if it cannot. A file that the `chosen` model cannot read was never sent to it. */
export function misfit(model: Model, needs: Needs, chosen: Model | undefined): string | undefined {
  if (!model.tools) return "cannot call tools"
  const missing = [...needs.inputs].find(
    (input) => !model.inputs.includes(input) && (chosen?.inputs.includes(input) ?? true),
  )
  if (missing) return `cannot read ${missing} input`
  const room = Math.min(model.output || 4096, 32_000, model.context / 4)
  return model.context > 0 && needs.tokens + room > model.context ? "context window too small" : undefined
}
