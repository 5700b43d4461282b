import { join } from "node:path"
import { builtPackage } from "../rig"
import { tempDirectory } from "../rig/janitor"

/** A plugin that is ours, as `plugin`, with the given members in place of its own. It lets a test stand between it and the host. */
export async function wrapped(members: string) {
  const directory = tempDirectory("wrapped")
  const entry = JSON.stringify(join(await builtPackage(), "dist", "server.js"))
  await Bun.write(join(directory, "index.js"), `import plugin from ${entry}\nexport default { ...plugin, ${members} }`)
  return directory
}
