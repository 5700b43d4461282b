import type { Json } from "./json"
import type { Refusal } from "./reply"
import type { Wire } from "./wires/wire"

/** Gives the complaint about a request, if there is one. */
type Check = (body: Json) => string | false | undefined

const repeats = (ids: string[]) => new Set(ids).size < ids.length
const isSigned = (signature: unknown) =>
  signature === "mock-thought-signature" || signature === "skip_thought_signature_validator"

const replies = (body: Json): Json[] => body.messages.filter((message: Json) => message.role === "assistant")
const chatIDs = (body: Json): string[] =>
  replies(body)
    .flatMap((reply) => reply.tool_calls ?? [])
    .map((call) => call.id)
const blocks = (body: Json, type: string): Json[] =>
  body.messages.flatMap((message: Json) => message.content).filter((block: Json) => block.type === type)
const items = (body: Json, type: string): Json[] => body.input.filter((item: Json) => item.type === type)

const paired = (calls: string[], results: string[]) =>
  calls.toSorted().join() !== results.toSorted().join() && "Each tool call must have exactly one result"

const chat: Check = (body) =>
  paired(
    chatIDs(body),
    body.messages.flatMap((message: Json) => message.tool_call_id ?? []),
  )

const openai: Check[] = [
  (body) => chatIDs(body).some((id) => id.length > 40) && "Invalid 'tool_call_id': longer than 40 characters",
]

const noReasoning: Check = (body) =>
  replies(body).some((reply) => "reasoning_content" in reply) && "The property 'reasoning_content' is unsupported"

const mistral: Check[] = [
  noReasoning,
  (body) => chatIDs(body).some((id) => !/^[a-z\d]{9}$/i.test(id)) && "A tool call id must be 9 letters or digits",
  (body) => repeats(chatIDs(body)) && "Duplicate tool call id",
  (body) => body.messages.at(-1).role === "assistant" && "The last message must be a user's or a tool's",
]

const withReasoning: Check = (body) =>
  replies(body).some((reply) => !reply.reasoning_content) && "reasoning_content is missing in an assistant message"

const signedInChat: Check = (body) =>
  replies(body).some(
    ({ tool_calls: calls }) => calls && !isSigned(calls[0].extra_content?.google?.thought_signature),
  ) && "A function call is missing a thought_signature"

const useIDs = (body: Json): string[] => blocks(body, "tool_use").map((block) => block.id)
const messages: Check = (body) =>
  paired(
    useIDs(body),
    blocks(body, "tool_result").map((block) => block.tool_use_id),
  )

const claude: Check[] = [
  (body) => useIDs(body).some((id) => !/^[\w-]+$/.test(id)) && "tool_use.id must be letters, digits, _ or -",
  (body) => repeats(useIDs(body)) && "tool_use ids must be unique",
  (body) =>
    blocks(body, "thinking").some((block) => block.signature !== "mock-signature") &&
    "Invalid signature in thinking block",
]

const withThinking: Check = (body) =>
  replies(body).some(({ content }) => {
    const types = [content].flat().map((block: Json) => block.type)
    return types.includes("tool_use") && !types.includes("thinking")
  }) && "reasoning_content is missing in an assistant tool call message"

const responses: Check[] = [
  (body) =>
    items(body, "function_call").some((call) => call.call_id.length > 64) &&
    "Invalid 'call_id': longer than 64 characters",
  (body) =>
    items(body, "reasoning").some((item) => (item.encrypted_content ?? "mock-encrypted") !== "mock-encrypted") &&
    "The encrypted content is not valid",
]

/** Only the turn in progress is checked, which begins at the user's last words. */
const signed: Check = ({ contents }) =>
  contents
    .slice(contents.findLastIndex(({ role, parts }: Json) => role === "user" && parts.some((part: Json) => part.text)))
    .map(({ parts }: Json) => parts.find((part: Json) => part.functionCall))
    .some((call: Json) => call && !isSigned(call.thoughtSignature)) && "A function call is missing a thought_signature"

/** By API and then by its model's name. The first that matches applies. */
const VENDORS: Record<Wire["api"], [model: RegExp, checks: Check[]][]> = {
  completions: [
    [/kimi|deepseek/, [chat, withReasoning]],
    [/mistral/, [chat, ...mistral]],
    [/gemini-3/, [chat, signedInChat]],
    [/^/, [chat, ...openai]],
  ],
  messages: [
    [/kimi/, [messages, withThinking]],
    [/^/, [messages, ...claude]],
  ],
  responses: [[/^/, responses]],
  gemini: [[/gemini-3/, [signed]]],
}

/** The 400 that the model's vendor is reported to give for this history, in words of our own. */
export function vendorRefusal(api: Wire["api"], body: Json): Refusal | undefined {
  const [, checks = []] = VENDORS[api].find(([model]) => model.test(body.model)) ?? []
  const message = checks.map((check) => check(body)).find(Boolean)
  return message ? { status: 400, body: { error: { type: "invalid_request_error", message } } } : undefined
}

/** A call's id in the style of the model's vendor. Kimi numbers the calls of a conversation. */
export function callID(model: string, name: string, random: string, index: number, earlier: number) {
  if (/kimi/.test(model)) return `functions.${name}:${earlier + index}`
  return /mistral/.test(model) ? `${random.slice(0, 7)}${String(index).padStart(2, "0")}` : `call_${random}${index}`
}
