import { DatabaseSync } from "node:sqlite"
import type { Connection } from "./connection"

export const connect = (path: string): Connection => new DatabaseSync(path)
