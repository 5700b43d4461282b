import { Database } from "bun:sqlite"
import { afterEach, expect, test } from "bun:test"
import { chmodSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { FORMAT, StateFile } from "./state-file"
import { Store } from "./store"

const cleanups: (() => unknown)[] = []
afterEach(() => {
  for (const cleanup of cleanups.splice(0).reverse()) cleanup()
})

function place() {
  const directory = mkdtempSync(join(tmpdir(), "spillover-state-"))
  cleanups.push(() => rmSync(directory, { recursive: true }))
  const open = () => {
    const problems: string[] = []
    const store = new Store(new StateFile(directory, (problem) => problems.push(problem)))
    cleanups.push(() => store.backend.close())
    return { store, problems, table: store.table<number>("numbers", 3) }
  }
  /** Runs `code` in another process, with a `store` and a `table` on the same file. */
  const spawn = (code: string) => {
    const source = `import { StateFile } from ${JSON.stringify(join(import.meta.dir, "state-file"))}
      import { Store } from ${JSON.stringify(join(import.meta.dir, "store"))}
      const store = new Store(new StateFile(${JSON.stringify(directory)}, (problem) => { throw new Error(problem) }))
      const table = store.table("numbers", 3)
      ${code}`
    const child = Bun.spawn([process.execPath, "--eval", source], { env: {}, stdout: "pipe" })
    cleanups.push(() => child.kill("SIGKILL"))
    return child
  }
  return { path: join(directory, "state.db"), open, spawn }
}

const firstLine = async (child) => new TextDecoder().decode((await child.stdout.getReader().read()).value).trim()

test("records are shared, bounded, and readable by their owner alone", () => {
  const { path, open } = place()
  const [first, second] = [open(), open()]
  expect(second.table.values()).toEqual([])
  for (const number of [1, 2, 3, 4]) first.table.put(`key ${number}`, number)
  second.store.refresh()
  expect(second.table.values()).toEqual([2, 3, 4])
  for (const file of [path, `${path}-wal`]) expect(statSync(file).mode & 0o777).toBe(0o600)
})

test("processes that race lose no update", async () => {
  const { open, spawn } = place()
  const count = `for (let n = 0; n < 200; n++) store.transaction(() => table.put("n", (table.get("n") ?? 0) + 1))`
  expect(await Promise.all([1, 2, 3].map(() => spawn(count).exited))).toEqual([0, 0, 0])
  expect(open().table.get("n")).toBe(600)
})

test("a process killed mid-write leaves whole transactions, and is then known to be dead", async () => {
  const { open, spawn } = place()
  const child = spawn(`const owner = store.backend.owner()
    for (let n = 0; ; n++) store.transaction(() => {
      table.put("a", n)
      if (n === 50) require("node:fs").writeSync(1, owner)
      table.put("b", n)
    })`)
  const owner = await firstLine(child)
  const { store, table, problems } = open()
  expect(store.backend.alive(owner)).toBe(true)
  child.kill("SIGKILL")
  await child.exited
  expect(store.backend.alive(owner)).toBe(false)
  expect(table.get("a")).toBeGreaterThanOrEqual(49)
  expect([table.get("b"), problems]).toEqual([table.get("a"), []])
})

test("a process that is suspended still holds what it owns", async () => {
  const { open, spawn } = place()
  const child = spawn("console.log(store.backend.owner()); setInterval(() => store, 1000)")
  const owner = await firstLine(child)
  child.kill("SIGSTOP")
  expect(open().store.backend.alive(owner)).toBe(true)
})

test("a damaged file is set aside and replaced", () => {
  const { path, open } = place()
  writeFileSync(path, "not a database ".repeat(100))
  const { table, problems } = open()
  table.put("key", 1)
  table.put("other", 2)
  expect(problems).toEqual([expect.stringContaining("damaged")])
  expect(readFileSync(`${path}.damaged`, "utf8")).toStartWith("not a database")
  expect(open().table.values()).toEqual([1, 2])
})

test.each([
  ["a newer release wrote it", (path) => new Database(path).exec(`PRAGMA user_version = ${FORMAT + 1}`)],
  [
    "read-only|permission denied",
    (path) => [new Database(path).exec("PRAGMA user_version = 1"), chmodSync(path, 0o400)],
  ],
])("a file is left alone and memory serves: %s", (why, prepare) => {
  const { path, open } = place()
  prepare(path)
  const before = readFileSync(path)
  const { store, table, problems } = open()
  table.put("key", 1)
  expect([table.get("key"), store.backend.alive(store.backend.owner())]).toEqual([1, true])
  expect(problems).toEqual([expect.stringMatching(why)])
  expect(readFileSync(path)).toEqual(before)
})

test("what is written while the file is locked is kept, and saved once the lock lifts", () => {
  const { path, open } = place()
  const { table, problems } = open()
  table.put("before", 1)
  const lock = new Database(path)
  lock.exec("BEGIN IMMEDIATE")
  table.put("during", 2)
  expect(table.values()).toEqual([1, 2])
  lock.exec("ROLLBACK")
  table.put("after", 3)
  expect([open().table.values(), problems]).toEqual([[1, 2, 3], []])
})
