import {
  anthropic,
  bedrock,
  chat,
  cohere,
  type Fields,
  fields,
  filled,
  gateway,
  gemini,
  interactions,
  responses,
  type Sign,
} from "./protocols"

const TEXT = /"(?:content|reasoning(?:_content)?|text|thinking|delta|arguments|partial_json)": ?"[^"]/
const MORE_THAN_TEXT = /"(?:error|response|interaction)"|finish_?[rR]eason": ?"|"usage\w*": ?\{/

/** Nearly every event of a long reply is just more text, which shows without parsing it. */
export const isPlainText = (data: string): boolean => TEXT.test(data) && !MORE_THAN_TEXT.test(data)

/** Reads one event's data. What it does not know counts as content, so an unknown protocol is never cut off. */
export function readEvent(data: string): Sign {
  if (data === "[DONE]") return { is: "alive", finish: "stop" }
  if (data.trim() === "") return { is: "silence" }
  const event = parse(data)
  const type = String(event.type ?? event.event_type)
  if (filled(event.error) || type === "error" || type === "response.failed" || event.object === "error")
    return { is: "error" }
  if (/^(ping|keep.?alive|heartbeat)$/.test(type)) return { is: "silence" }
  if (event.choices) return chat(event)
  if (event.candidates) return gemini(event)
  // Google's logins get it in an envelope.
  if (fields(event.response).candidates) return gemini(fields(event.response))
  if (type.startsWith("response.")) return responses(type, event)
  if (/^(message|content_block)_/.test(type)) return anthropic(type, event)
  if (/^(message|content)-(start|delta|end)$/.test(type)) return cohere(type, event)
  if (/^(stream-start|response-metadata|text-(start|end)|finish)$/.test(type)) return gateway(type, event)
  if (event.event_type && /^(interaction|step)\./.test(type)) return interactions(type, event)
  if (/^aws\.(message|contentBlock|metadata)/.test(type)) return bedrock(type, fields(event.payload))
  return { is: "content" }
}

function parse(data: string): Fields {
  try {
    return fields(JSON.parse(data))
  } catch {
    return {}
  }
}
