import type { Json } from "./json"

export type Outcome = { text: string; error?: string }

export type Message = {
  id: string
  /** Text that the host wrote in the user's place is `synthetic`. */
  role: "user" | "assistant" | "synthetic" | "compaction"
  text: string
  model?: string
  variant?: string
  agent?: string
  error?: string
  tools: { name: string; status: string; output: string }[]
}

export type SessionInfo = { title?: string; model?: string; variant?: string; agent?: string; parentID?: string }

/** What the user has picked. It holds for later prompts too, as in the UI. */
export type Selection = { model?: string; variant?: string; agent?: string }

export type PromptOptions = Selection & {
  /** Paths, from the project directory, or `data:` URLs. */
  files?: string[]
}

export type Session = {
  id: string
  /** As it was when this handle was made; `info()` has the current one. */
  title?: string
  /** Runs a turn to its end. */
  prompt(text: string, options?: PromptOptions): Promise<Outcome>
  /** Resolves once the host has accepted the prompt. */
  send(text: string, options?: PromptOptions): Promise<void>
  /** Waits until nothing runs in this session, and gives the outcome of its last turn. */
  idle(): Promise<Outcome>
  messages(): Promise<Message[]>
  /** Oldest first. */
  children(): Promise<Session[]>
  info(): Promise<SessionInfo>
  interrupt(): Promise<void>
  remove(): Promise<void>
  compact(): Promise<Outcome>
  command(name: string, args?: string): Promise<Outcome>
  /** Does what `/undo` does: reverts to before the last user message. */
  undo(): Promise<void>
}

export type HostEvent = { type: string; data: Json; directory?: string; at: number }

export type Connection = {
  api(method: string, path: string, body?: unknown): Promise<Json>
  events: HostEvent[]
}

/** All that differs between the hosts. */
export type Driver = {
  eventPath: string
  event(raw: Json): Omit<HostEvent, "at">
  runArgs: string[]
  /** Resolves once the project's config and plugins are loaded. */
  load(directory: string): Promise<void>
  reload(directory: string): Promise<void>
  create(directory: string, options: Selection & { title?: string }): Promise<Session>
  open(id: string): Promise<Session>
}

export function parseModel(model: string, variant?: string) {
  const [, providerID = "", id = "", suffix] = /^([^/]*)\/([^#]*)(?:#(.*))?$/.exec(model) ?? []
  return { providerID, id, variant: variant ?? suffix }
}

export function formatModel(ref?: Json): Pick<Selection, "model" | "variant"> {
  if (!ref?.providerID) return {}
  return {
    model: `${ref.providerID}/${ref.modelID ?? ref.id}`,
    variant: ref.variant === "default" ? undefined : ref.variant,
  }
}

export function infoOf({ title, model, agent, parentID }: Json): SessionInfo {
  return { title, ...formatModel(model), agent, parentID }
}
