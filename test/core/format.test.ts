import { Database } from "bun:sqlite"
import { expect, test } from "bun:test"
import { join } from "node:path"
import { StateFile } from "../../src/state/state-file"
import { snapshot } from "../../src/views/snapshot"
import { tempDirectory } from "../rig/janitor"
import { model, world } from "./world"

// What format 1 stores. Never edit these records: a change of format adds a migration, and a test beside this one.
const NOON = Date.parse("2030-06-01T12:00:00")
const ACCOUNT = "a@bb6cd41d43a89b7f"
const [a, b] = ["a", "b"].map((providerID) => ({ providerID, id: "m" }))
const reason = { kind: "rate_limit", text: "Slow down", until: NOON + 60_000, probeAt: NOON + 60_000 }
const FORMAT_1 = [
  ["cooldowns", `${ACCOUNT}/m`, { key: `${ACCOUNT}/m`, id: "1", ...reason, since: NOON, failedProbes: 0 }],
  ["choices", "session-0", { chosen: a, placed: b, standIn: { model: b, cause: "fallback", reason } }],
  ["settings", "cap", 5],
  ["settings", "fallback_models:", ["b/m"]],
  ["spend", "Sat Jun 01 2030", 1.5],
  ["decisions", "1", { type: "move", cause: "fallback", from: a, to: b, reason, sessionID: "session-0", at: NOON }],
  ["server-limits", "local:8080", { limit: 1, at: NOON }],
  [
    "tickets",
    "old",
    {
      sessionID: "old",
      owner: "gone",
      pool: { key: "local", limit: 2, server: "local:8080" },
      order: 1,
      started: true,
      state: "busy",
    },
  ],
] as const

test("a state file in format 1 opens whole", async () => {
  const directory = tempDirectory("format")
  const db = new Database(join(directory, "state.db"))
  db.exec(
    "CREATE TABLE records (kind TEXT, key TEXT, value TEXT NOT NULL, UNIQUE (kind, key)); PRAGMA user_version = 1",
  )
  for (const [kind, key, value] of FORMAT_1)
    db.run("INSERT INTO records VALUES (?, ?, ?)", [kind, key, JSON.stringify(value)])
  db.close()

  const problems: string[] = []
  const { project, machine, session, kill } = world([model("a/m"), model("b/m")]).start(
    {},
    new StateFile(directory, (problem) => problems.push(problem)),
  )
  const resumed = session("b/m")
  expect(await resumed.turn(() => undefined)).toBe("b/m")
  expect(resumed.state.model).toEqual(a)
  expect(snapshot(project)).toMatchObject({
    settings: { cap: 5, fallback_models: ["b/m"] },
    spentToday: 1.5,
    moves: [{ from: a, to: b }],
    gate: { active: 0 },
  })
  expect([machine.admission.gate.servers.limit("local:8080"), problems]).toEqual([1, []])
  kill()
})
