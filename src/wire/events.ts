import { anthropic } from "./anthropic"
import { bedrock } from "./bedrock"
import { chat } from "./chat"
import { cohere } from "./cohere"
import { gemini } from "./gemini"
import { interactions } from "./interactions"
import { type Fields, fields, filled, type Protocol, type Sign } from "./protocols"
import { responses } from "./responses"
import { sdk } from "./sdk"

export const PROTOCOLS: Protocol[] = [chat, gemini, responses, anthropic, cohere, sdk, interactions, bedrock]

const TEXT = /"(?:content|reasoning(?:_content)?|text|thinking|delta|arguments|partial_json)": ?"[^"]/
const MORE_THAN_TEXT = /"(?:error|response|interaction)"|finish_?[rR]eason": ?"|"usage\w*": ?\{/

/** Nearly every event of a long reply is just more text, which shows without parsing it. */
export const isPlainText = (data: string): boolean => TEXT.test(data) && !MORE_THAN_TEXT.test(data)

/** Reads one event's data. What it does not know counts as content, so an unknown protocol is never cut off. */
export function readEvent(data: string): Sign & { known?: true } {
  if (data === "[DONE]") return { is: "alive", finish: "stop" }
  if (data.trim() === "") return { is: "silence" }
  const event = parse(data)
  const type = String(event.type ?? event.event_type)
  if (filled(event.error) || type === "error" || event.object === "error") return { is: "error" }
  if (/^(ping|keep.?alive|heartbeat)$/.test(type)) return { is: "silence" }
  const sign = PROTOCOLS.find((protocol) => protocol.recognises(event, type))?.read(event, type)
  return sign ? { ...sign, known: true } : { is: "content" }
}

function parse(data: string): Fields {
  try {
    return fields(JSON.parse(data))
  } catch {
    return {}
  }
}
