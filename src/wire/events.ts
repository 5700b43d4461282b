import { anthropic } from "./anthropic"
import { bedrock } from "./bedrock"
import { chat } from "./chat"
import { cohere } from "./cohere"
import { gemini } from "./gemini"
import { interactions } from "./interactions"
import { type Fields, fields, filled, type Protocol, type Sign } from "./protocols"
import { responses } from "./responses"
import { sdk } from "./sdk"

const PROTOCOLS: Protocol[] = [chat, gemini, responses, anthropic, cohere, sdk, interactions, bedrock]

export const protocolAt = (url: string): Protocol | undefined =>
  PROTOCOLS.find(({ path }) => path.test(url.split("?")[0] ?? ""))

/** Reads one event's data. Gives nothing for an event that no protocol knows. */
export function readEvent(data: string): Sign | undefined {
  if (data.trim() === "[DONE]") return { is: "alive", last: true }
  if (data.trim() === "") return { is: "silence" }
  const event = parse(data)
  const type = [event.type, event.event_type].find((name) => typeof name === "string") ?? ""
  if (type === "error" || isError(event)) return { is: "error" }
  if (/^(ping|keep.?alive|heartbeat)$/.test(type)) return { is: "silence" }
  return PROTOCOLS.find((protocol) => protocol.recognises(event, type))?.read(event, type)
}

/** MiniMax has `base_resp` in every event, with the code 0 when all is well. */
const isError = (event: Fields): boolean =>
  filled(event.error) || event.object === "error" || event.success === false || !!fields(event.base_resp).status_code

/** Whether a body that is no stream has a reply in it, in any protocol's shape. */
export function holdsReply(body: string): boolean {
  const { choices, candidates, content, output, steps, response, message } = parse(body)
  return [choices, candidates, content, output, steps, response, fields(message).content].some(filled)
}

function parse(data: string): Fields {
  try {
    // Google wraps its errors in a list.
    return fields([JSON.parse(data)].flat()[0])
  } catch {
    return {}
  }
}
