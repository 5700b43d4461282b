import { type Fields, fields, list, type Protocol, type Sign, says, tokens } from "./protocols"

function kindOf({ type, text, content }: Fields): Sign["is"] {
  if (String(type).startsWith("thought")) return "thinking"
  if (String(type).endsWith("_call")) return "call"
  const parts = [{ type, text }, ...list(content)]
  return parts.some((part) => says(part.text) || part.type === "image" || part.type === "audio") ? "text" : "alive"
}

/** Gemini Interactions. */
export const interactions: Protocol = {
  path: /\/interactions$/,
  recognises: (event, type) => !!event.event_type && /^(interaction|step)\./.test(type),
  read(event, type) {
    if (type !== "interaction.completed") return { is: kindOf(fields(event.step ?? event.delta)) }
    const { status, usage: used } = fields(event.interaction)
    if (status === "failed" || status === "cancelled") return { is: "error" }
    const usage = fields(used)
    return {
      is: "alive",
      reason: status,
      last: true,
      usage: tokens(usage.total_input_tokens, usage.total_cached_tokens, usage.total_output_tokens),
    }
  },
  answer: (text) => [
    { event_type: "step.start", index: 0, step: { type: "model_output", content: [{ type: "text", text }] } },
    { event_type: "step.stop", index: 0 },
    { event_type: "interaction.completed", interaction: { status: "completed" } },
  ],
}
