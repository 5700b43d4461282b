import type { Events, Methods } from "./rpc"

/**
 * V1 has no RPC for plugins. It does pass any "command" to every window and to the server half, and ignores those that
 * it does not know. So our calls, answers and events travel as commands, and each side also hears its own.
 */
export type Message =
  | { is: "call"; id: string; method: keyof Methods; input: object }
  | { is: "answer"; id: string; output?: unknown; error?: string }
  | { is: "event"; directory: string; name: keyof Events; data: object }

export const COMMAND_EVENT = "tui.command.execute"

const PREFIX = "spillover:"

/** The body of a `tui.publish` request. */
export const envelope = (message: Message) =>
  ({ type: COMMAND_EVENT, properties: { command: PREFIX + JSON.stringify(message) } }) as const

export const messageIn = (command: string): Message | undefined =>
  command.startsWith(PREFIX) ? JSON.parse(command.slice(PREFIX.length)) : undefined
