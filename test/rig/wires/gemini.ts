import { type Json, textOf } from "../json"
import type { Entry, Wire } from "./wire"

function entriesOf({ role, parts }: Json): Entry[] {
  return parts.flatMap((part: Json): Entry[] => {
    if (part.functionCall) return [{ role: "call", text: JSON.stringify(part.functionCall.args) }]
    if (part.functionResponse) return [{ role: "result", text: JSON.stringify(part.functionResponse.response) }]
    return part.text && !part.thought ? [{ role: role === "model" ? "assistant" : "user", text: part.text }] : []
  })
}

/** Gemini's generateContent. */
export const gemini: Wire = {
  api: "gemini",
  npm: "@ai-sdk/google",

  read: ({ systemInstruction, contents, tools = [] }) => ({
    system: textOf(systemInstruction?.parts),
    tools: tools.flatMap((tool: Json) => tool.functionDeclarations ?? []).map((tool: Json) => tool.name),
    entries: contents.flatMap(entriesOf),
  }),

  write({ reasoning, chunks, calls, usage }) {
    const event = (parts: object[], finishReason?: string) => ({
      candidates: [{ content: { role: "model", parts }, finishReason }],
    })
    const signed = calls.map(({ name, input }, index) => ({
      functionCall: { name, args: input },
      ...(index === 0 && { thoughtSignature: "mock-thought-signature" }),
    }))
    const usageMetadata = {
      promptTokenCount: usage.input,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output,
    }
    return {
      content: [
        ...(reasoning ? [event([{ text: reasoning, thought: true }])] : []),
        ...chunks.map((text) => event([{ text }])),
        ...(signed.length ? [event(signed)] : []),
      ],
      finish: [{ ...event([{ text: "" }], "STOP"), usageMetadata }],
    }
  },
}
