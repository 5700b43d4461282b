import { Database } from "bun:sqlite"
import type { Connection } from "./connection"

export const connect = (path: string): Connection => new Database(path)
