import type { Session } from "../../routing/session"
import { oncePer } from "../../support/once"
import type { Stored } from "./host"

const droppedFrom = oncePer((_: Session) => new Set<string>())

/**
 * A history that ends in half a reply asks the next model to continue it, which many refuse to do. Such a reply stays
 * out of later requests too, so that they begin as this one does and find its prompt cache.
 */
export function dropCutReplies(session: Session, history: Stored[]): void {
  const ids = droppedFrom(session)
  const failure = session.turn?.verdict ?? session.turn?.flight?.decision
  const isCut = ({ info, parts }: Stored): boolean =>
    info.role === "assistant" && info.finish === "unknown" && !parts.some((part) => part.type === "tool")
  // The host sends nothing for a message of ours.
  const whole = history.findLastIndex((message) => message.parts.some((part) => !part.ignored) && !isCut(message))
  if (failure && failure.type !== "stay")
    for (const { info } of history.slice(whole + 1).filter(isCut)) ids.add(info.id)
  if (ids.size === 0) return
  for (let index = history.length - 1; index >= 0; index--)
    if (ids.has(history[index]?.info.id ?? "")) history.splice(index, 1)
}
