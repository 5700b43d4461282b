import { renew } from "../../support/bounded"
import type { Stored } from "./host"

/** By session, the replies that were cut short. */
const dropped = new Map<string, Set<string>>()

export const holdsAnswer = (history: Stored[] = []): boolean =>
  history.some(({ info }) => info.role === "assistant" && info.finish && info.finish !== "unknown" && !info.error)

/**
 * A history that ends in half a reply asks the next model to continue it, which many refuse to do. Such a reply stays
 * out of later requests too, so that they begin as this one does and find its prompt cache.
 */
export function dropCutReplies(sessionID: string, history: Stored[], afterFailure: boolean): void {
  const ids = dropped.get(sessionID) ?? new Set()
  const isCut = ({ info, parts }: Stored): boolean =>
    info.role === "assistant" && info.finish === "unknown" && !parts.some((part) => part.type === "tool")
  // The host sends nothing for a message of ours.
  const whole = history.findLastIndex((message) => message.parts.some((part) => !part.ignored) && !isCut(message))
  if (afterFailure) for (const { info } of history.slice(whole + 1).filter(isCut)) ids.add(info.id)
  if (ids.size === 0) return
  renew(dropped, sessionID, ids, 1000)
  for (let index = history.length - 1; index >= 0; index--)
    if (ids.has(history[index]?.info.id ?? "")) history.splice(index, 1)
}
