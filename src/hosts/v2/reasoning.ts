import type { SessionHooks } from "@opencode/plugin/promise/session"

/**
 * The host sends one model's reasoning to another that speaks Chat Completions, and strict servers refuse it. It gives
 * a part `providerMetadata`, even an undefined one, only when the model that is asked wrote it.
 */
export function dropForeignReasoning(messages: SessionHooks["context"]["messages"]): void {
  const foreign = (part: object): boolean =>
    "type" in part && part.type === "reasoning" && !("providerMetadata" in part)
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index]
    if (message?.role !== "assistant" || !message.content.some(foreign)) continue
    const content = message.content.filter((part) => !foreign(part))
    if (content.length === 0) messages.splice(index, 1)
    else messages[index] = Object.assign(Object.create(Object.getPrototypeOf(message)), message, { content })
  }
}
