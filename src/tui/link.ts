import { createSignal, onCleanup } from "solid-js"
import type { Subject } from "../views/chain"
import type { Snapshot } from "../views/snapshot"
import type { Shell, Toast, Transport } from "./shell"

/** The host's shell, and the link to the server half of the project on screen. */
export type App = Pick<Transport, "call" | "on"> & {
  shell: Shell
  toast(toast: Toast): void
  /** Absent while the server half is. */
  snapshot(): Snapshot | undefined
  refresh(): Promise<void>
  /** False once the plugin has been unloaded. */
  alive(): boolean
}

export function connect(shell: Shell, { call, on, onChange }: Transport): App {
  const [snapshot, setSnapshot] = createSignal<Snapshot>()
  let alive = true
  // An answer that was overtaken by an event, or by a later question, is stale.
  let latest = 0

  async function refresh(): Promise<void> {
    const asked = ++latest
    try {
      const answer = await call("snapshot", {})
      if (asked === latest || !snapshot()) setSnapshot(answer)
    } catch (error) {
      if (asked === latest) setSnapshot(undefined)
      throw error
    }
  }

  on("changed", (next) => {
    latest++
    setSnapshot(next)
  })
  // The server half says nothing until it has been asked.
  const reconnect = (): void => void refresh().catch(() => {})
  on("reloaded", reconnect)
  onChange(reconnect)
  onCleanup(() => {
    alive = false
  })
  const toast = (toast: Toast): void => shell.toast({ ...toast, title: "Spillover" })
  return { shell, call, on, toast, snapshot, refresh, alive: () => alive }
}

export const subjectOf = ({ shell }: App): Subject => ({ sessionID: shell.shownSession(), model: shell.shownModel() })
