import type { Machine } from "../engine/machine"
import type { Span } from "../engine/spans"

/** A span is `cut short` if its process ended without a word. Its `end` is then the last that was seen of it. */
export type ReportRow = Omit<Span, "owner"> & { state: "over" | "ongoing" | "cut short" }

type Total = { count: number; ms: number; steps: number; usd: number }

export type Report = {
  since: number
  rows: ReportRow[]
  totals: Record<Span["kind"], Total>
  /** The total of each stand-in, dearest first. */
  standIns: (Total & { model: string })[]
}

/** Each time on a stand-in, in a wait or in a line that reaches past `since`, whole and in order of its start. */
export function report({ spans, store, clock }: Machine, since: number): Report {
  const rows = spans
    .since(since)
    .map(({ owner, at: _, ...span }): ReportRow => {
      if (!owner) return Object.assign(span, { state: "over" as const })
      return store.backend.alive(owner)
        ? { ...span, end: clock.now(), state: "ongoing" }
        : { ...span, state: "cut short" }
    })
    .sort((a, b) => a.start - b.start)
  const { "stand-in": moved = [], wait = [], line = [], stop = [] } = Object.groupBy(rows, ({ kind }) => kind)
  return {
    since,
    rows,
    totals: { "stand-in": totalOf(moved), wait: totalOf(wait), line: totalOf(line), stop: totalOf(stop) },
    standIns: [...Map.groupBy(moved, ({ model }) => model)]
      .map(([model, its]) => ({ model, ...totalOf(its) }))
      .sort((a, b) => b.usd - a.usd),
  }
}

function totalOf(rows: ReportRow[]): Total {
  const sum = (amount: (row: ReportRow) => number): number => rows.reduce((total, row) => total + amount(row), 0)
  return {
    count: rows.length,
    ms: sum(({ start, end }) => Math.max(0, end - start)),
    steps: sum(({ steps }) => steps),
    usd: sum(({ usd }) => usd),
  }
}
