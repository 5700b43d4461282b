import type { RGBA } from "@opentui/core"
import type { Ref } from "../options/ref"
import type { Events, Methods } from "../rpc"

export type Colors = { text: RGBA; muted: RGBA; success: RGBA; warning: RGBA }

export type Toast = {
  message: string
  variant?: "info" | "warning" | "error"
  duration?: number
  sessionID?: string
}

export type Row = {
  value: string
  title: string
  description?: string
  footer?: string
  /** Undocumented, and harmless where the host does not know it. */
  footerColor?: RGBA
  category?: string
}

/** A list to choose from. The shell calls the functions again when what they read changes. */
export type Select = {
  title(): string
  rows(): Row[]
  /** Keys in the footer. Each gets the row under the cursor, and leaves the list open. */
  keys(): { bind: string; title: string; onTrigger(value: string): void }[]
  /** The cursor follows its row when rows move. V2 then shows no categories. */
  follows?: boolean
  /** The row that is marked as the present value. */
  current?: string
}

export type SessionInfo = { title: string; parentID?: string; created: number }

/** The way to the server half of the project on screen. */
export type Transport = {
  call<Name extends keyof Methods>(name: Name, input: Parameters<Methods[Name]>[0]): ReturnType<Methods[Name]>
  on<Name extends keyof Events>(name: Name, handler: (data: Events[Name]) => void): void
  /** Calls `handler` at the start, and whenever the server half may have come or gone. */
  onChange(handler: () => void): void
}

/** All that the views need of a host. Reads are reactive, and a dialog that the user leaves gives `undefined`. */
export type Shell = {
  colors(): Colors
  columns(): number
  toast(toast: Toast & { title: string }): void
  select(select: Select): Promise<string | undefined>
  prompt(question: { title: string; description: string; value: string }): Promise<string | undefined>
  alert(alert: { title: string; message: string }): Promise<void>
  closeDialog(): void
  /** Runs one of our slash commands. */
  command(name: string): void
  shownSession(): string | undefined
  /** The model that the prompt shows, if the host tells. */
  shownModel(): Ref | undefined
  openSession(id: string): void
  session(id: string): SessionInfo | undefined
  /** Fetches a session that this window has not seen. */
  loadSession(id: string): void
  /** Sessions that include every one below `id`, oldest first. */
  family(id: string): string[]
  isRunning(id: string): boolean
  onTurnFailed(handler: (sessionID: string) => void): void
  /** Outlasts a restart. */
  sidebar: { isOpen(): boolean; toggle(): void }
  /** The problems that this window has shown. */
  told: { list(): string[]; set(problems: string[]): void }
}
