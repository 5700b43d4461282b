import { createEffect, untrack } from "solid-js"
import { printable } from "../failure/redact"
import type { App } from "./link"

const PROBLEMS_PER_TOAST = 3
const PROBLEM_MS = 15_000

const safe = (lines: string[]): string => lines.map((line) => printable(line, 400)).join("\n")

/** Shows the server's notices as toasts. A problem may come as a notice, in a snapshot or both, and is told once. */
export function showNotices({ ctx, on, snapshot }: App): void {
  const [memory, remember] = ctx.storage.memory("problems", { initial: { told: [] as string[] } })

  function tell(problems: string[]): void {
    const fresh = untrack(() => problems.filter((problem) => !memory.told.includes(problem)))
    if (fresh.length === 0) return
    remember((draft) => {
      draft.told = [...draft.told, ...fresh].slice(-500)
    })
    const more = fresh.length - PROBLEMS_PER_TOAST
    const lines = [...fresh.slice(0, PROBLEMS_PER_TOAST), ...(more > 0 ? [`/fallback lists ${more} more.`] : [])]
    ctx.ui.toast.show({ variant: "error", title: "Spillover", message: safe(lines), duration: PROBLEM_MS })
  }

  createEffect(() => tell(snapshot()?.problems ?? []))
  on("notice", ({ topic, title, message, variant, sessionID }) => {
    if (topic === "problem") return tell(message.split("\n"))
    ctx.ui.toast.show({ title, message: safe(message.split("\n")), variant, sessionID })
  })
}
