import { createEffect, onCleanup, untrack } from "solid-js"
import { printable } from "../support/redact"
import type { App, Context } from "./link"

const PROBLEMS_PER_TOAST = 3
/** For a toast that asks something of the user. */
const LONG_MS = 15_000
/** The host shows its own toast for a failed turn within this time. */
const HOST_TOAST_MS = 250

type Toast = Parameters<Context["ui"]["toast"]["show"]>[0]

const safe = (lines: string[]): string => lines.map((line) => printable(line, 400)).join("\n")

/** Shows the server's notices as toasts. A problem may come as a notice, in a snapshot or both, and is told once. */
export function showNotices({ ctx, on, snapshot }: App): void {
  const [memory, remember] = ctx.storage.memory("problems", { initial: { told: [] as string[] } })

  let advice: { toast: Toast; until: number } | undefined

  function tell(problems: string[]): void {
    const fresh = untrack(() => problems.filter((problem) => !memory.told.includes(problem)))
    if (fresh.length === 0) return
    remember((draft) => {
      draft.told = [...draft.told, ...fresh].slice(-500)
    })
    const more = fresh.length - PROBLEMS_PER_TOAST
    const lines = [...fresh.slice(0, PROBLEMS_PER_TOAST), ...(more > 0 ? [`/fallback lists ${more} more.`] : [])]
    ctx.ui.toast.show({ variant: "error", title: "Spillover", message: safe(lines), duration: LONG_MS })
  }

  createEffect(() => tell(snapshot()?.problems ?? []))
  on("notice", ({ topic, title, message, variant, sessionID }) => {
    if (topic === "problem") return tell(message.split("\n"))
    const advises = message.includes("/fallback")
    const toast = {
      title,
      message: safe(message.split("\n")),
      variant,
      sessionID,
      duration: advises ? LONG_MS : undefined,
    }
    advice = advises ? { toast, until: Date.now() + LONG_MS } : undefined
    ctx.ui.toast.show(toast)
  })
  // The advice to set up a chain is given once, and the toast for the failure that prompted it would replace it.
  const stop = ctx.data.on("session.execution.failed", ({ data }) => {
    if (advice?.toast.sessionID !== data.sessionID || advice.until < Date.now()) return
    const { toast } = advice
    advice = undefined
    setTimeout(() => ctx.ui.toast.show(toast), HOST_TOAST_MS)
  })
  onCleanup(stop)
}
