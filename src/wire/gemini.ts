import { type Fields, fields, first, list, type Protocol, type Repair, type Sign, says, tokens } from "./protocols"

/** From version 3 on, Gemini refuses a tool call that has no signature. */
export const SIGNING_GEMINI = /gemini-(?![12]\b)\S*$/i
/** What Google documents for a call that another model made. */
export const UNSIGNED = "skip_thought_signature_validator"

function kindOf(parts: Fields[]): Sign["is"] {
  if (parts.some((part) => part.functionCall || part.executableCode)) return "call"
  if (parts.some((part) => !part.thought && (says(part.text) || part.inlineData))) return "text"
  return parts.some((part) => part.thought) ? "thinking" : "alive"
}

const signCalls: Repair = {
  to: SIGNING_GEMINI,
  mend(body) {
    for (const { parts } of list(fields(body.request ?? body).contents)) {
      // Of parallel calls only the first is signed.
      const call = list(parts).find((part) => part.functionCall)
      if (call) call.thoughtSignature ??= UNSIGNED
    }
  },
}

/** Gemini's generateContent. Google's logins put each request and each event in an envelope. */
export const gemini: Protocol = {
  path: /:streamGenerateContent$/,
  recognises: (event) => ["candidates", "promptFeedback"].some((key) => key in fields(event.response ?? event)),
  read(event) {
    const { candidates, promptFeedback, usageMetadata } = fields(event.response ?? event)
    const { blockReason } = fields(promptFeedback)
    if (blockReason) return { is: "error", words: `The prompt was blocked by a content filter (${blockReason})` }
    const { content, finishReason, continuationToken } = first(candidates)
    const usage = fields(usageMetadata)
    return {
      is: kindOf(list(fields(content).parts)),
      // With such a token the host asks for the rest of the reply.
      reason: finishReason ?? (continuationToken && "CONTINUATION"),
      usage: tokens(usage.promptTokenCount, usage.cachedContentTokenCount, usage.candidatesTokenCount),
    }
  },
  answer: (text) => [{ candidates: [{ content: { role: "model", parts: [{ text }] }, finishReason: "STOP" }] }],
  repairs: [signCalls],
}
