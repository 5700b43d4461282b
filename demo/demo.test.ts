import { expect, test } from "bun:test"
import { join } from "node:path"
import { launch } from "../test/rig/process"

test("the demo shows a failover, a capped burst and a learnt limit", async () => {
  const demo = launch([process.execPath, "demo/demo.ts"], { cwd: join(import.meta.dir, ".."), env: process.env })
  const { code, stdout, stderr } = await demo.done
  expect(stdout + stderr).toMatch(/✓ moved in \d+ ms[\s\S]*✓ the local server had at most 2 requests at once, and 4 /)
  expect(stdout).toContain("✓ the limit was learnt: 6 subagents")
  expect(code).toBe(0)
}, 90_000)
