import { Database } from "bun:sqlite"
import { afterEach, expect, test } from "bun:test"
import { rmSync } from "node:fs"
import { join } from "node:path"
import type { Pool, Source } from "../../src/admission/line"
import { Slots } from "../../src/admission/slots"
import { StateFile } from "../../src/state/state-file"
import { Store } from "../../src/state/store"
import { fillDisk } from "../e2e/disk"
import { tempDirectory } from "../rig/janitor"
import { FakeClock } from "./clock"

const cleanups: (() => unknown)[] = []
afterEach(() => {
  for (const cleanup of cleanups.splice(0)) cleanup()
})

const byKey: Source<Pool> = {
  limits: ({ pool }) => [{ most: pool.limit, counts: (holder) => holder.pool.key === pool.key }],
}
const poolOf = (limit: number, more = {}) => ({ key: "local", limit, server: "server", ...more })
const KEEP = { lendMs: 1e9, trial: false }

/** Windows on one real state file and one fake clock. */
function machine(limit = 1, source = byKey) {
  const directory = tempDirectory("slots")
  const path = join(directory, "state.db")
  const clock = new FakeClock()

  function window() {
    let missed: (() => void)[] | undefined
    const own = { ...clock, after: (ms, run) => clock.after(ms, () => (missed ? missed.push(run) : run())) }
    const store = new Store(new StateFile(directory, () => {}, own), own)
    const slots = new Slots(store, own, source)
    cleanups.push(() => store.backend.close())
    return {
      store,
      slots,
      /** Those of the sessions that may send now. */
      take: (...ids: string[]) => ids.filter((id) => slots.take(id, poolOf(limit))),
      suspend() {
        missed = []
      },
      resume() {
        const due = missed ?? []
        missed = undefined
        for (const run of due) run()
      },
    }
  }

  function lock() {
    const db = new Database(path)
    db.exec("BEGIN IMMEDIATE")
    return () => db.close()
  }
  return { directory, path, clock, window, lock, a: window(), b: window() }
}

test("a slot is kept for as long as its window runs, and lapses within 15 s once that is suspended", async () => {
  const { clock, a, b } = machine()
  a.take("holder")
  await clock.advance(60_000)
  a.suspend()
  await clock.advance(10_000)
  expect(b.take("waiter")).toEqual([])
  await clock.advance(4000)
  expect(b.take("waiter")).toEqual(["waiter"])
  expect(b.store.backend.alive(a.store.backend.owner())).toBe(false)
})

test("a window that wakes after its lease lapsed queues again, and its request in flight counts", async () => {
  const { clock, a, b } = machine(2)
  a.take("idle", "sending")
  a.slots.rest("idle", KEEP)
  a.suspend()
  await clock.advance(15_000)
  expect(b.take("first", "second")).toEqual(["first", "second"])
  a.resume()
  b.slots.free("first")
  expect(a.take("idle")).toEqual([])
  a.slots.rest("sending", KEEP)
  expect(a.take("sending", "idle")).toEqual(["sending"])
})

test.each([8 * 3_600_000, 14_000, -3_600_000])("when the clock jumps by %i ms, nobody's slot lapses", async (ms) => {
  const { clock, a, b } = machine()
  a.take("holder")
  await clock.advance(5000)
  clock.jump(ms)
  for (let step = 0; step < 40; step++) {
    expect(b.take("waiter")).toEqual([])
    await clock.advance(500)
  }
  a.suspend()
  await clock.advance(14_000)
  expect(b.take("waiter")).toEqual(["waiter"])
})

test("a window of release 0.1, which never renews, keeps its slot until it ends", async () => {
  const { directory, clock, a } = machine()
  a.store.backend.owner()
  const owner = crypto.randomUUID()
  const lock = new Database(join(directory, "owners", owner))
  lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")
  const ticket = { sessionID: "old", owner, pool: poolOf(1), order: 1, started: true, state: "busy" }
  a.store.table("tickets", 10).put("old", ticket)
  await clock.advance(60_000)
  expect(a.take("waiter")).toEqual([])
  lock.close()
  await clock.advance(500)
  expect(a.take("waiter")).toEqual(["waiter"])
})

const TROUBLES = { "a lock": ({ lock }) => lock(), "a full disk": ({ path }) => fillDisk(path) }

for (const [name, begin] of Object.entries(TROUBLES)) {
  test(`${name} of 3 s gives no slot, and a slot freed meanwhile is free afterwards`, async () => {
    const place = machine(2)
    const { clock, a, b } = place
    a.take("holder")
    const end = begin(place)
    expect({ a: a.take("a"), b: b.take("b1", "b2") }).toEqual({ a: [], b: [] })
    expect(b.slots.isQueued("b1")).toBe(true)
    for (const id of ["holder", "a"]) a.slots.free(id)
    await clock.advance(3000)
    expect(b.take("b1")).toEqual([])
    end()
    await clock.advance(500)
    expect(b.take("b1", "b2", "b3")).toEqual(["b1", "b2"])
  })

  test(`while ${name} lasts each window counts its own, and afterwards the cap holds again`, async () => {
    const place = machine()
    const { clock, a, b } = place
    a.take("holder")
    const end = begin(place)
    b.take("first", "second")
    await clock.advance(6000)
    expect(b.take("first", "second")).toEqual(["first"])
    end()
    await clock.advance(2000)
    b.slots.rest("first", KEEP)
    expect(b.take("first", "second")).toEqual([])
    a.slots.free("holder")
    expect(b.take("first", "second")).toEqual(["first"])
  })
}

test("a lock is no reason to turn a launch away", () => {
  const { a, lock } = machine()
  a.store.refresh()
  cleanups.push(lock())
  expect(a.slots.admit("launch", poolOf(1))).toBe(true)
})

test("the cap holds when the state directory is deleted", async () => {
  const { directory, clock, window, a, b } = machine(2)
  a.take("first", "second")
  b.store.refresh()
  rmSync(directory, { recursive: true })
  expect(b.take("waiter")).toEqual([])
  await clock.advance(3000)
  expect({ running: b.take("waiter"), started: window().take("late") }).toEqual({ running: [], started: [] })
  a.slots.free("first")
  expect(b.take("waiter")).toEqual(["waiter"])
})

test("waiters with a lower cap take no room from a project with a higher one", () => {
  const { a, b } = machine()
  a.take("holder", "second", "third", "fourth")
  const admitted = ["1", "2", "3", "4"].map((id) => {
    b.store.refresh()
    return { room: b.slots.hasRoom(poolOf(4)), admitted: b.slots.admit(id, poolOf(4)) }
  })
  expect(admitted).toEqual([true, true, true, false].map((room) => ({ room, admitted: room })))
})

test("a source can pace the line, which serves the highest priority first", async () => {
  let nextAt = 0
  const served: string[] = []
  const { clock, a } = machine(9, {
    ...byKey,
    admits: (_waiter, _tickets, now) => now >= nextAt,
    granted({ to }) {
      nextAt = clock.now() + 1000
      served.push(to.sessionID)
    },
  })
  a.take("first", "second")
  a.slots.take("main", poolOf(9, { priority: 1 }))
  for (const expected of [["first"], ["first", "main"], ["first", "main", "second"]]) {
    a.slots.tick()
    expect(served).toEqual(expected)
    await clock.advance(1000)
  }
})
