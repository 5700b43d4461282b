import { SIGNING_GEMINI, UNSIGNED } from "./gemini"
import {
  type Fields,
  fields,
  filled,
  first,
  list,
  type Protocol,
  type Repair,
  type Sign,
  says,
  tokens,
} from "./protocols"

export const chunk = (content: string, finish_reason: string | null): object => ({
  ...{ id: "0", created: 0, model: "" },
  choices: [{ index: 0, delta: { role: "assistant", content }, finish_reason }],
})

function kindOf({ role, content, ...delta }: Fields): Sign["is"] | undefined {
  if (filled(delta.tool_calls) || filled(delta.function_call)) return "call"
  // Mistral sends a list of parts, its thinking among them.
  const texts = [content, delta.refusal, ...list(content).map((part) => part.text)]
  if (texts.some(says) || filled(delta.images) || filled(delta.audio)) return "text"
  const others = Object.keys(delta).filter((key) => filled(delta[key]))
  if (others.some((key) => /reasoning|thinking/.test(key)) || list(content).some((part) => part.thinking))
    return "thinking"
  return content || others.length > 0 ? "alive" : undefined
}

const replies = (body: Fields): Fields[] => list(body.messages).filter((message) => message.role === "assistant")

/** These vendors refuse a reply of the past that has no reasoning, and some refuse an empty one. */
export const WANTS_REASONING = /kimi|moonshot|deepseek|\bmimo\b/i
export const NO_REASONING = "."

const addReasoning: Repair = {
  to: WANTS_REASONING,
  // These serve such models too, but refuse the field.
  unless: /groq|cerebras|mistral/i,
  mend(body) {
    for (const message of replies(body))
      if (!message.reasoning && !filled(message.reasoning_details)) message.reasoning_content ||= NO_REASONING
  },
}

const signCalls: Repair = {
  to: SIGNING_GEMINI,
  // These carry signatures in fields of their own.
  unless: /openrouter|copilot/i,
  mend(body) {
    for (const [call] of replies(body).map((message) => list(message.tool_calls)))
      if (call) call.extra_content ??= { google: { thought_signature: UNSIGNED } }
  },
}

/** OpenAI Chat Completions, which most providers and local servers speak. */
export const chat: Protocol = {
  path: /\/chat\/completions$|\/mistralai\/.*:streamRawPredict$/,
  recognises: (event) => !!event.choices,
  read(event) {
    const choice = first(event.choices)
    if (filled(choice.error)) return { is: "error" }
    const usage = fields(event.usage)
    const cached = fields(usage.prompt_tokens_details).cached_tokens ?? fields(event.timings).cache_n
    const reason = choice.finish_reason
    return {
      is: kindOf(fields(choice.delta ?? choice.message)) ?? (reason || event.usage ? "alive" : "silence"),
      reason,
      usage: event.usage ? tokens(usage.prompt_tokens, cached, usage.completion_tokens) : undefined,
    }
  },
  answer: (text) => [chunk(text, null), chunk("", "stop")],
  repairs: [addReasoning, signCalls],
}
