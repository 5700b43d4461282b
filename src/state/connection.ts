type Value = string | number

/** What `bun:sqlite` and `node:sqlite` have in common. The `#sqlite` import picks the one that the host runs on. */
export type Connection = {
  exec(sql: string): unknown
  prepare(sql: string): Statement
  close(): void
}

export type Statement = {
  run(...values: Value[]): unknown
  all(...values: Value[]): unknown[]
}

export const isBusy = (error: unknown): boolean => error instanceof Error && /is locked/.test(error.message)
