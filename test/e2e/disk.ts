import { Database } from "bun:sqlite"

/** Makes every write to a state file fail in SQLite's words for a full disk. Returns the way to make room. */
export function fillDisk(path: string) {
  const db = new Database(path)
  db.exec("PRAGMA busy_timeout = 5000")
  const fail = "ON records BEGIN SELECT RAISE(ROLLBACK, 'database or disk is full'); END"
  db.exec(`CREATE TRIGGER no_insert BEFORE INSERT ${fail}; CREATE TRIGGER no_delete BEFORE DELETE ${fail}`)
  return () => {
    db.exec("DROP TRIGGER no_insert; DROP TRIGGER no_delete")
    db.close()
  }
}
