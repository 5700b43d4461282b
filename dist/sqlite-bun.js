// src/state/sqlite-bun.ts
import { Database } from "bun:sqlite";
var connect = (path) => new Database(path);
export {
  connect
};
