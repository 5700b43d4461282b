import { Database } from "bun:sqlite"
import { afterEach, expect, test } from "bun:test"
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { FakeClock } from "../../test/core/clock"
import { EventLog } from "./event-log"
import { FORMAT, StateFile } from "./state-file"
import { Store } from "./store"

const cleanups: (() => unknown)[] = []
afterEach(() => {
  for (const cleanup of cleanups.splice(0).reverse()) cleanup()
})

function place() {
  const directory = mkdtempSync(join(tmpdir(), "spillover-state-"))
  cleanups.push(() => rmSync(directory, { recursive: true }))
  const clock = new FakeClock()
  clock.jump(Date.now() - clock.now())
  const open = () => {
    const problems: string[] = []
    const store = new Store(new StateFile(directory, (problem) => problems.push(problem), clock), clock)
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
  return { path: join(directory, "state.db"), open, spawn, clock }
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

test.if(existsSync("/proc/self/fd"))("closing leaves no file open", () => {
  const { path, open } = place()
  const { store, table } = open()
  table.put(store.backend.owner(), 1)
  store.backend.close()
  const files = readdirSync("/proc/self/fd").map((fd) => `/proc/self/fd/${fd}`)
  const targets = files.filter(existsSync).map((file) => readlinkSync(file))
  expect(targets.filter((target) => target.startsWith(dirname(path)))).toEqual([])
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

test("what is written while the file is locked is saved once the lock lifts, with no further write", async () => {
  const { path, open, clock } = place()
  const { table, problems } = open()
  table.put("before", 1)
  const lock = new Database(path)
  lock.exec("BEGIN IMMEDIATE")
  table.put("during", 2)
  expect(table.values()).toEqual([1, 2])
  lock.exec("ROLLBACK")
  await clock.advance(200)
  expect({ saved: open().table.values(), problems }).toEqual({ saved: [1, 2], problems: [] })
})

test("a file that could not be used is taken up again", async () => {
  const { path, open, clock } = place()
  mkdirSync(path)
  const { table, problems } = open()
  table.put("key", 1)
  await clock.advance(60_000)
  rmSync(path, { recursive: true })
  await clock.advance(2000)
  expect({ saved: open().table.values(), problems: problems.length }).toEqual({ saved: [1], problems: 1 })
})

test("the log keeps its newest events, and shows those of release 0.1 among them", () => {
  const { open } = place()
  const { store } = open()
  const log = new EventLog(store, "events", 300)
  store.table("decisions", 200).put("old", { at: 998.5 })
  for (let at = 0; at <= 1000; at++) log.append({ at })
  const other = open().store
  const read = new EventLog(other, "events", 300, other.table("decisions", 200))
  const times = (events) => events.map(({ at }) => at)
  expect(times(read.newest(4))).toEqual([1000, 999, 998.5, 998])
  expect(times(read.since(998))).toEqual([998, 998.5, 999, 1000])
  expect(read.since(0)[0]).toEqual({ at: 700 })
})
