import { join } from "node:path"
import { builtPackage } from "../rig"
import { tempDirectory } from "../rig/janitor"

export const EFFECT_ENTRY = "server-effect.js"

/** A plugin that is ours, as `plugin`, with the given members in place of its own. It lets a test stand between it and the host. */
export async function wrapped(members: string, entry = "server.js") {
  const directory = tempDirectory("wrapped")
  const source = [
    entry === EFFECT_ENTRY ? 'import { Effect, Stream } from "effect"' : "",
    `import plugin from ${JSON.stringify(join(await builtPackage(), "dist", entry))}`,
    `export default { ...plugin, ${members} }`,
  ]
  await Bun.write(join(directory, "index.js"), source.join("\n"))
  return directory
}
