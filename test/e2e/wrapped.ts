import { join } from "node:path"
import { builtPackage } from "../rig"
import { tempDirectory } from "../rig/janitor"

/** A plugin that is ours, as `plugin`, with the given members in place of its own. It lets a test stand between it and the host. */
export async function wrapped(members: string) {
  const directory = tempDirectory("wrapped")
  const source = [
    `import plugin from ${JSON.stringify(join(await builtPackage(), "dist", "server.js"))}`,
    `export default { ...plugin, ${members} }`,
  ]
  await Bun.write(join(directory, "index.js"), source.join("\n"))
  return directory
}
