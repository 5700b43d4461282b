import type { Model } from "./catalog"

/** What a session's history asks of a model. Tokens that a provider `reported` include the host's own prompt. */
export type Needs = { tokens: number; inputs: Set<string>; reported?: boolean }

const CHARACTERS_PER_TOKEN = 4
const TOKENS_PER_FILE = 1500
/** OpenCode's instructions and tools, which it sends with every request: about 6,000 on V2 and 8,000 on V1. */
const HOST_PROMPT_TOKENS = 7000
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

/**
 * Why a model cannot take the work, if it cannot. A file that the `chosen` model cannot read was never sent to it.
 * `served` is the context that the model's server really gives it.
 */
export function misfit(model: Model, needs: Needs, chosen: Model | undefined, served?: number): string | undefined {
  if (!model.tools) return "cannot call tools"
  const missing = [...needs.inputs].find(
    (input) => !model.inputs.includes(input) && (chosen?.inputs.includes(input) ?? true),
  )
  if (missing) return `cannot read ${missing} input`
  if (outgrows(needs.tokens, model, model.context)) return "context window too small"
  // Such a server would drop part of the prompt without an error, so the host's own part counts too.
  const whole = needs.reported ? needs.tokens : needs.tokens + HOST_PROMPT_TOKENS
  return outgrows(whole, model, served) ? `its server gives it a context of only ${served} tokens` : undefined
}

export const isTooSmallForHost = (model: Model, context?: number): boolean =>
  outgrows(HOST_PROMPT_TOKENS, model, context)

/** A context has to hold the answer too. 0 is unknown. */
const outgrows = (tokens: number, { output }: Model, context = 0): boolean =>
  context > 0 && tokens + Math.min(output || 4096, 32_000, context / 4) > context
