import { createEffect, untrack } from "solid-js"
import { printable } from "../support/redact"
import type { App } from "./link"
import type { Toast } from "./shell"

const PROBLEMS_PER_TOAST = 3
/** For a toast that asks something of the user. */
const LONG_MS = 15_000
/** The host shows its own toast for a failed turn within this time. */
const HOST_TOAST_MS = 250

const safe = (lines: string[]): string => lines.map((line) => printable(line, 400)).join("\n")

/** Shows the server's notices as toasts. A problem may come as a notice, in a snapshot or both, and is told once. */
export function showNotices({ shell, on, snapshot, toast: show }: App): void {
  let advice: { toast: Toast; until: number } | undefined

  function tell(problems: string[]): void {
    const told = untrack(() => [...shell.told.list()])
    const fresh = problems.filter((problem) => !told.includes(problem))
    if (fresh.length === 0) return
    shell.told.set([...told, ...fresh].slice(-500))
    const more = fresh.length - PROBLEMS_PER_TOAST
    const lines = [...fresh.slice(0, PROBLEMS_PER_TOAST), ...(more > 0 ? [`/fallback lists ${more} more.`] : [])]
    show({ variant: "error", message: safe(lines), duration: LONG_MS })
  }

  createEffect(() => tell(snapshot()?.problems ?? []))
  on("notice", ({ topic, message, variant, sessionID }) => {
    if (topic === "problem") return tell(message.split("\n"))
    const advises = message.includes("/fallback")
    const toast = {
      message: safe(message.split("\n")),
      variant,
      sessionID,
      duration: advises ? LONG_MS : undefined,
    }
    advice = advises ? { toast, until: Date.now() + LONG_MS } : undefined
    show(toast)
  })
  // The advice to set up a chain is given once, and the toast for the failure that prompted it would replace it.
  shell.onTurnFailed((sessionID) => {
    if (advice?.toast.sessionID !== sessionID || advice.until < Date.now()) return
    const { toast } = advice
    advice = undefined
    setTimeout(() => show(toast), HOST_TOAST_MS)
  })
}
