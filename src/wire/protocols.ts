export type Usage = { prompt?: number; cached?: number; output?: number }

/** What one stream event says about the health of its reply. */
export type Sign = {
  /** `alive` shows work that has no content yet. `silence` is a keep-alive. */
  is: "content" | "alive" | "silence" | "error"
  /** `stop` is an ordinary ending; `other` is a length limit, a refusal or a tool call. */
  finish?: "stop" | "other"
  usage?: Usage
  /** An error's words, where the event has them under a key that is otherwise the model's output. */
  words?: string
  /** The event is of a protocol in which every whole reply has a finish. */
  finishes?: boolean
}

export type Fields = Record<string, unknown>

export const fields = (value: unknown): Fields => (typeof value === "object" && value !== null ? (value as Fields) : {})
const first = (value: unknown): Fields => fields(Array.isArray(value) ? value[0] : undefined)
const count = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined)
export const filled = (value: unknown): boolean =>
  typeof value === "object" ? Object.keys(value ?? {}).length > 0 : !!value
const ending = (reason: unknown): Sign["finish"] =>
  reason ? (/^(stop|end_turn|completed?)$/i.test(String(reason)) ? "stop" : "other") : undefined

/** For a protocol whose input count leaves out the tokens that were read from the cache or written to it. */
function summed(uncached: unknown, read: unknown, written: unknown, output: unknown): Usage {
  const [input, cached] = [count(uncached), count(read)]
  return { prompt: input && input + (cached ?? 0) + (count(written) ?? 0), cached, output: count(output) }
}

export function chat(event: Fields): Sign {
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

export function anthropic(type: string, event: Fields): Sign {
  if (type === "content_block_delta") return { is: "content", finishes: true }
  if (type === "content_block_start") {
    const block = fields(event.content_block)
    return { is: block.type === "text" && !block.text ? "alive" : "content", finishes: true }
  }
  const usage = fields(event.usage ?? fields(event.message).usage)
  return {
    is: "alive",
    finish: type === "message_stop" ? "other" : ending(fields(event.delta).stop_reason),
    finishes: true,
    usage: summed(
      usage.input_tokens,
      usage.cache_read_input_tokens,
      usage.cache_creation_input_tokens,
      usage.output_tokens,
    ),
  }
}

export function responses(type: string, event: Fields): Sign {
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

export function gemini(event: Fields): Sign {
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

export function interactions(type: string, event: Fields): Sign {
  if (type !== "interaction.completed") {
    const step = fields(event.step)
    const content = event.delta || filled(step.content) || (step.type && step.type !== "model_output")
    return { is: content ? "content" : "alive", finishes: true }
  }
  const interaction = fields(event.interaction)
  if (interaction.status === "failed" || interaction.status === "cancelled") return { is: "error" }
  const usage = fields(interaction.usage)
  return {
    is: "alive",
    finish: ending(interaction.status),
    finishes: true,
    usage: {
      prompt: count(usage.total_input_tokens),
      cached: count(usage.total_cached_tokens),
      output: count(usage.total_output_tokens),
    },
  }
}

export function bedrock(type: string, payload: Fields): Sign {
  const usage = fields(payload.usage)
  return {
    is: /(Delta|BlockStart)$/.test(type) ? "content" : "alive",
    finish: ending(payload.stopReason),
    finishes: true,
    usage: summed(usage.inputTokens, usage.cacheReadInputTokens, usage.cacheWriteInputTokens, usage.outputTokens),
  }
}

export function cohere(type: string, event: Fields): Sign {
  const { finish_reason: reason, error, usage } = fields(event.delta)
  if (reason === "ERROR" || reason === "TIMEOUT") return { is: "error", words: String(error ?? reason) }
  const { tokens, cached_tokens: cached } = fields(usage)
  const { input_tokens: prompt, output_tokens: output } = fields(tokens)
  return {
    is: type === "content-delta" ? "content" : "alive",
    finish: ending(reason),
    finishes: true,
    usage: { prompt: count(prompt), cached: count(cached), output: count(output) },
  }
}

/** The AI SDK's own stream parts, which Vercel's AI Gateway sends to V1. */
export function gateway(type: string, event: Fields): Sign {
  const reason = fields(event.finishReason).unified
  if (reason === "error") return { is: "error" }
  const { inputTokens, outputTokens } = fields(event.usage)
  const { total: prompt, cacheRead: cached } = fields(inputTokens)
  return {
    is: "alive",
    finish: type === "finish" ? (ending(reason) ?? "other") : undefined,
    finishes: true,
    usage: { prompt: count(prompt), cached: count(cached), output: count(fields(outputTokens).total) },
  }
}
