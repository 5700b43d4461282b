import { ending, fields, first, type Protocol, tokens } from "./protocols"

/** Gemini's generateContent. Google's logins get each event in an envelope. */
export const gemini: Protocol = {
  path: /:streamGenerateContent$/,
  recognises: (event) => !!fields(event.response ?? event).candidates,
  read(event) {
    const { candidates, usageMetadata } = fields(event.response ?? event)
    const candidate = first(candidates)
    const parts = fields(candidate.content).parts
    const usage = fields(usageMetadata)
    return {
      is: Array.isArray(parts) && parts.some((part) => fields(part).text !== "") ? "content" : "alive",
      finish: ending(candidate.finishReason),
      usage: tokens(usage.promptTokenCount, usage.cachedContentTokenCount, usage.candidatesTokenCount),
    }
  },
  answer: (text) => [{ candidates: [{ content: { role: "model", parts: [{ text }] }, finishReason: "STOP" }] }],
}
