import { NO_REASONING, WANTS_REASONING } from "./chat"
import { type Fields, fields, list, type Protocol, type Repair, type Sign, says, summed } from "./protocols"

function kindOf({ type, text }: Fields): Sign["is"] {
  if (/thinking|signature/.test(String(type))) return "thinking"
  if (/tool_use$|^compaction/.test(String(type))) return "call"
  return says(text) ? "text" : "alive"
}

const addThinking: Repair = {
  to: WANTS_REASONING,
  // Claude refuses a block that it has not signed.
  unless: /claude/i,
  mend(body) {
    if (fields(body.thinking).type === "disabled") return
    for (const message of list(body.messages)) {
      const blocks = list(message.content)
      if (blocks.some(({ type }) => type === "tool_use") && !blocks.some((block) => kindOf(block) === "thinking"))
        message.content = [{ type: "thinking", thinking: NO_REASONING, signature: "" }, ...blocks]
    }
  },
}

/** Anthropic Messages. */
export const anthropic: Protocol = {
  path: /\/messages$|:streamRawPredict$/,
  recognises: (_, type) => /^(message|content_block)_/.test(type),
  read(event, type) {
    if (type.startsWith("content_block_")) return { is: kindOf(fields(event.content_block ?? event.delta)) }
    const usage = fields(event.usage ?? fields(event.message).usage)
    const { cache_read_input_tokens: read, cache_creation_input_tokens: written } = usage
    return {
      is: "alive",
      reason: fields(event.delta).stop_reason,
      last: type === "message_stop",
      usage: summed(usage.input_tokens, read, written, usage.output_tokens),
    }
  },
  answer: (text) => [
    { type: "message_start", message: { id: "msg_0", role: "assistant", content: [], usage: { input_tokens: 0 } } },
    ...(text
      ? [
          { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
          { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
          { type: "content_block_stop", index: 0 },
        ]
      : []),
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 0 } },
    { type: "message_stop" },
  ],
  repairs: [addThinking],
}
