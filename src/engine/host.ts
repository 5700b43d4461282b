import type { Model } from "../core/catalog"
import type { Selection } from "../core/session"
import type { Ref } from "../options/ref"

export type Notice = {
  topic: "failover" | "gate" | "problem"
  message: string
  variant: "info" | "warning" | "error"
  sessionID?: string
}

/** Where the engine's words go. */
export type Outlet = {
  /** Warnings and debug lines. */
  log(line: string): void
  /** One line for each move and wait, for whoever has no terminal UI. */
  report?(line: string): void
  notify(notice: Notice): void
  /** Whether a terminal UI has opened the project. */
  hasWindow?(): boolean
  /** The views may now read differently. */
  changed(): void
}

/** A session as the host has it. */
export type Description = {
  parentID?: string
  agent?: string
  model?: Ref
  /** A subagent's model did not come from its agent. */
  inherits?: boolean
  /** The session that a main session took its model from, which may have been on a stand-in. */
  copyOf?: Selection
}

/** What the engine asks of a host. */
export type Host = Outlet & {
  /** Gives nothing while the host's list is incomplete. The last one then stays in use. */
  models(): Promise<Model[] | undefined>
  /** The names of all configured plugins. */
  plugins(): Promise<string[]>
  describe(sessionID: string): Promise<Description>
  /** The stored history, and the tokens last reported for it. */
  history(sessionID: string): Promise<{ content: unknown; tokens: number }>
  retitle(sessionID: string, change: (title: string) => string): Promise<void>
}

/** Points the host at a model for the session's next request. */
export type SwitchModel = (ref: Ref) => Promise<unknown>
