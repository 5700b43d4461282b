// src/state/sqlite-bun.ts
import { Database } from "bun:sqlite";
function connect(path) {
  const db = new Database(path);
  return { exec: (sql) => db.exec(sql), prepare: (sql) => db.query(sql), close: () => db.close() };
}
export {
  connect
};
