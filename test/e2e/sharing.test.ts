import { expect, test } from "bun:test"
import { cp, symlink } from "node:fs/promises"
import { join } from "node:path"
import { builtPackage, never, rateLimit, until } from "../rig"
import { tempDirectory } from "../rig/janitor"
import { checkout } from "../rig/package"
import { launch } from "../rig/process"
import { scenario } from "../rig/scenario"
import { pair, V2_ONLY } from "./setup"

test("two builds in one process share no objects, and one build loaded twice does", async () => {
  const [first, again, edited] = [await builtPackage(), tempDirectory("again"), tempDirectory("edited")]
  await cp(first, again, { recursive: true })
  for (const name of ["src", "scripts", "package.json", "tsconfig.json"])
    await cp(join(checkout, name), join(edited, name), { recursive: true })
  await symlink(join(checkout, "node_modules"), join(edited, "node_modules"))
  const source = Bun.file(join(edited, "src/hosts/tool.ts"))
  await source.write((await source.text()).replace("Unknown action", "No such action"))
  await launch([process.execPath, "scripts/bundle.ts"], { cwd: edited, env: {} }).done

  const script = `const runtimes = []
    for (const directory of ${JSON.stringify([first, again, edited])}) {
      await (await import(directory + "/dist/server.js")).default.server({ client: {}, directory: "." })
      runtimes.push(Object.getOwnPropertySymbols(globalThis).filter((key) => /spillover.*runtime/.test(key.description)).length)
    }
    console.log(runtimes.join())`
  const { stdout } = await launch([process.execPath, "--eval", script], { cwd: edited, env: { HOME: edited } }).done
  expect(stdout.trim()).toBe("1,1,2")
}, 60_000)

scenario(
  "a stand-in that /new carries along is no pick, even when another client starts a session first",
  async (t) => {
    const { b, host, session } = await pair(t, () => rateLimit(600))
    b.script = ({ prompt }) => (prompt === "long" ? never : "from b")
    await session.send("long")
    await until(() => b.requests.length, "the stand-in has the request")
    await host.rpc("spillover", "leave", { sessionID: session.id })
    await (await host.session()).prompt("from another client")
    const fresh = await host.session({ model: "b/m" })
    await fresh.prompt("from the window")
    await until(async () => (await fresh.info()).model === "a/m", "the new session is on the chosen model")
  },
  V2_ONLY,
)
