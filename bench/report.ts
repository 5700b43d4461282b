import type { Version } from "../test/rig"

/** The keys are the column headings. */
export type Row = Record<string, string | number>

export type Section = {
  title: string
  /** A sentence or two, printed above the table. */
  about?: string
  /** The names of the rows that can be run by themselves. */
  jobs?: string[]
  /** It may call `idle` once all that is left is sleeping, and the next section then starts. */
  run(hosts: Version[], context: { jobs: string[]; idle(): void }): Promise<Row[]>
}

/** A few seeds can be lucky or not, so each run draws its own, unless `BENCH_SEED` repeats one. */
export const FIRST_SEED = Number(process.env.BENCH_SEED ?? 1000 + Math.floor(Math.random() * 9000))

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN

export const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length

/** The mean without the highest and lowest fifth, which a busy moment throws far out, and its standard error (Yuen's). */
export function estimate(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b)
  const cut = Math.floor(sorted.length / 5)
  const kept = sorted.slice(cut, sorted.length - cut)
  const clamped = sorted.map((value) => Math.min(Math.max(value, kept[0] ?? 0), kept.at(-1) ?? 0))
  const squares = clamped.length * mean(clamped.map((value) => (value - mean(clamped)) ** 2))
  return { value: mean(kept), error: Math.sqrt(squares / (kept.length * (kept.length - 1))) }
}

/** Whichever goes second meets what the first has left running, so the order changes every round. */
export const inTurn = <Item>(round: number, items: Item[]) => (round % 2 ? items.toReversed() : items)

export const count = (value: number) => Math.round(value).toLocaleString("en-US")
export const ms = (value: number) => `${Math.abs(value) < 100 ? value.toFixed(value < 1 ? 2 : 1) : count(value)} ms`
export const seconds = (value: number) => `${(value / 1000).toFixed(1)} s`
export const times = (ratio: number) => `${ratio.toFixed(2)}x`

export const verdict = (target: string, met: boolean): Row => ({ Target: target, Met: met ? "yes" : "**no**" })

export function table(rows: Row[]): string {
  const columns = [...new Set(rows.flatMap(Object.keys))]
  const line = (cells: Row[string][]) => `| ${cells.join(" | ")} |`
  const body = rows.map((row) => line(columns.map((column) => row[column] ?? "")))
  return [line(columns), line(columns.map(() => "---")), ...body].join("\n")
}

/** One host at a time, so that neither disturbs the other. */
export const eachHost = (measure: (version: Version) => Promise<Row[]>) => async (hosts: Version[]) => {
  const rows: Row[] = []
  for (const version of hosts) rows.push(...labelled(version, await measure(version)))
  return rows
}

export const labelled = (version: Version, rows: Row[]) => rows.map((row) => ({ Host: version.toUpperCase(), ...row }))

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}
