export type Usage = { prompt?: number; cached?: number; output?: number }

/** What one stream event says about the health of its reply. */
export type Sign = {
  /** `alive` shows work that has no content yet. `silence` is a keep-alive. */
  is: "content" | "alive" | "silence" | "error"
  /** `stop` is an ordinary ending; `other` is a length limit, a refusal or a tool call. */
  finish?: "stop" | "other"
  usage?: Usage
  /** The event is of a protocol in which every whole reply has a finish. */
  finishes?: boolean
}

type Fields = Record<string, unknown>

const fields = (value: unknown): Fields => (typeof value === "object" && value !== null ? (value as Fields) : {})
const first = (value: unknown): Fields => fields(Array.isArray(value) ? value[0] : undefined)
const count = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined)
const filled = (value: unknown): boolean => (typeof value === "object" ? Object.keys(value ?? {}).length > 0 : !!value)
const ending = (reason: unknown): Sign["finish"] =>
  reason ? (/^(stop|end_turn)$/i.test(String(reason)) ? "stop" : "other") : undefined

const TEXT = /"(?:content|reasoning(?:_content)?|text|thinking|delta|arguments|partial_json)": ?"[^"]/
const MORE_THAN_TEXT = /"(?:error|response)"|finish_?[rR]eason": ?"|"usage\w*": ?\{/

/** Nearly every event of a long reply is just more text, which shows without parsing it. */
export const isPlainText = (data: string): boolean => TEXT.test(data) && !MORE_THAN_TEXT.test(data)

/** Reads one event's data. What it does not know counts as content, so an unknown protocol is never cut off. */
export function readEvent(data: string): Sign {
  if (data === "[DONE]") return { is: "alive", finish: "stop" }
  if (data.trim() === "") return { is: "silence" }
  const event = parse(data)
  const type = String(event.type)
  if (filled(event.error) || type === "error" || type === "response.failed" || event.object === "error")
    return { is: "error" }
  if (/^(ping|keep.?alive|heartbeat)$/.test(type)) return { is: "silence" }
  if (event.choices) return chat(event)
  if (event.candidates) return gemini(event)
  if (type.startsWith("response.")) return responses(type, event)
  if (/^(message|content_block)_/.test(type)) return anthropic(type, event)
  return { is: "content" }
}

function parse(data: string): Fields {
  try {
    return fields(JSON.parse(data))
  } catch {
    return {}
  }
}

function chat(event: Fields): Sign {
  const choice = first(event.choices)
  if (filled(choice.error) || choice.finish_reason === "error") return { is: "error" }
  const { role, ...delta } = fields(choice.delta ?? choice.message)
  const finish = ending(choice.finish_reason)
  const usage = fields(event.usage)
  return {
    is: Object.values(delta).some(filled) ? "content" : finish || event.usage ? "alive" : "silence",
    finish,
    finishes: true,
    usage: event.usage
      ? {
          prompt: count(usage.prompt_tokens),
          cached: count(fields(usage.prompt_tokens_details).cached_tokens ?? fields(event.timings).cache_n),
          output: count(usage.completion_tokens),
        }
      : undefined,
  }
}

function anthropic(type: string, event: Fields): Sign {
  if (type === "content_block_delta") return { is: "content", finishes: true }
  if (type === "content_block_start") {
    const block = fields(event.content_block)
    return { is: block.type === "text" && !block.text ? "alive" : "content", finishes: true }
  }
  const usage = fields(event.usage ?? fields(event.message).usage)
  const [input, cached] = [count(usage.input_tokens), count(usage.cache_read_input_tokens)]
  const prompt = input && input + (cached ?? 0) + (count(usage.cache_creation_input_tokens) ?? 0)
  return {
    is: "alive",
    finish: type === "message_stop" ? "other" : ending(fields(event.delta).stop_reason),
    finishes: true,
    usage: { prompt, cached, output: count(usage.output_tokens) },
  }
}

function responses(type: string, event: Fields): Sign {
  const response = fields(event.response)
  if (!/^response\.(completed|incomplete|done)$/.test(type)) {
    const item = fields(event.item)
    const content = event.delta || event.text || filled(item.content) || (item.type && item.type !== "message")
    return { is: content ? "content" : "alive", finishes: true }
  }
  const usage = fields(response.usage)
  const output = Array.isArray(response.output) ? response.output.map(fields) : []
  return {
    is: output.some((item) => item.type !== "message" || first(item.content).text) ? "content" : "alive",
    finish: type === "response.incomplete" ? "other" : "stop",
    finishes: true,
    usage: {
      prompt: count(usage.input_tokens),
      cached: count(fields(usage.input_tokens_details).cached_tokens),
      output: count(usage.output_tokens),
    },
  }
}

function gemini(event: Fields): Sign {
  const candidate = first(event.candidates)
  const parts = fields(candidate.content).parts
  const usage = fields(event.usageMetadata)
  return {
    is: Array.isArray(parts) && parts.some((part) => fields(part).text !== "") ? "content" : "alive",
    finish: ending(candidate.finishReason),
    finishes: true,
    usage: {
      prompt: count(usage.promptTokenCount),
      cached: count(usage.cachedContentTokenCount),
      output: count(usage.candidatesTokenCount),
    },
  }
}
