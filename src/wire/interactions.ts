import { ending, fields, filled, type Protocol, tokens } from "./protocols"

/** Gemini Interactions. */
export const interactions: Protocol = {
  path: /\/interactions$/,
  recognises: (event, type) => !!event.event_type && /^(interaction|step)\./.test(type),
  read(event, type) {
    if (type !== "interaction.completed") {
      const step = fields(event.step)
      const content = event.delta || filled(step.content) || (step.type && step.type !== "model_output")
      return { is: content ? "content" : "alive" }
    }
    const interaction = fields(event.interaction)
    if (interaction.status === "failed" || interaction.status === "cancelled") return { is: "error" }
    const usage = fields(interaction.usage)
    return {
      is: "alive",
      finish: ending(interaction.status),
      usage: tokens(usage.total_input_tokens, usage.total_cached_tokens, usage.total_output_tokens),
    }
  },
  answer: (text) => [
    { event_type: "step.start", index: 0, step: { type: "model_output", content: [{ type: "text", text }] } },
    { event_type: "step.stop", index: 0 },
    { event_type: "interaction.completed", interaction: { status: "completed" } },
  ],
}
