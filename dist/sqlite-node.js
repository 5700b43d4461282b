// src/state/sqlite-node.ts
import { DatabaseSync } from "node:sqlite";
var connect = (path) => new DatabaseSync(path);
export {
  connect
};
