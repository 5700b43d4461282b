import { expect, test } from "bun:test"
import { cp, readdir, symlink } from "node:fs/promises"
import { join } from "node:path"
import { bundle } from "../../scripts/bundle"
import { tempDirectory } from "../rig/janitor"
import { checkout } from "../rig/package"
import { launch } from "../rig/process"

test("a build elsewhere, from another working directory, gives the same bytes", async () => {
  const [here, copy] = [tempDirectory("here"), tempDirectory("copy")]
  await bundle(here)
  for (const name of ["src", "scripts", "package.json", "tsconfig.json"])
    await cp(join(checkout, name), join(copy, name), { recursive: true })
  await symlink(join(checkout, "node_modules"), join(copy, "node_modules"))
  const { code } = await launch([process.execPath, join(copy, "scripts", "bundle.ts")], { cwd: "/", env: {} }).done
  expect(code).toBe(0)

  for (const name of await readdir(here)) {
    const text = await Bun.file(join(copy, "dist", name)).text()
    expect(text).toBe(await Bun.file(join(here, name)).text())
    expect(text).not.toMatch(/^\/\/ .*node_modules/m)
  }
}, 60_000)
