import { Database } from "bun:sqlite"
import type { Connection } from "./connection"

export function connect(path: string): Connection {
  const db = new Database(path)
  // Closing finalises the statements of `query`. One from `prepare` would keep the file open.
  return { exec: (sql) => db.exec(sql), prepare: (sql) => db.query(sql), close: () => db.close() }
}
