import { isMainThread } from "node:worker_threads"
import type { Outlet } from "../../engine/host"
import type { Bridge } from "../bridge"
import type { Client } from "./host"

const TOAST_MS = 5000

const calledWith = (...words: string[]): boolean => process.argv.some((word) => words.includes(word))

/** V1's terminal UI runs the server in a worker, and its minimal one in the same thread. Stderr is then the screen. */
const sharesScreen = (): boolean => !isMainThread || calledWith("--mini", "--interactive", "-i")

export function createOutlet(client: Client, bridge: Bridge): Outlet {
  const toLog = (message: string): void =>
    void client.app.log({ body: { service: "spillover", level: "warn", message } }).catch(() => {})
  const log = sharesScreen() ? toLog : (line: string): void => console.error(line)
  return {
    log,
    report: calledWith("run") ? log : toLog,
    hasWindow: () => bridge.watched,
    changed: () => bridge.changed(),
    notify(notice) {
      if (bridge.watched) return bridge.notify(notice)
      // Without an entry in tui.json there is no UI half, and the host's own toasts are all that we have.
      const body = { title: "Spillover", message: notice.message, variant: notice.variant, duration: TOAST_MS }
      client.tui.showToast({ body }).catch(() => {})
    },
  }
}
