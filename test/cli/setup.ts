import { mkdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { builtPackage, type Sandbox } from "../rig"
import { tempDirectory } from "../rig/janitor"
import { checkout } from "../rig/package"
import { type Env, launch } from "../rig/process"

/** Node 22, which has SQLite. */
export const NODE = join(checkout, "node_modules", ".bin", "node")

type Place = { directory: string; env: Env }

export async function command({ directory, env }: Place, ...args: string[]) {
  const script = join(await builtPackage(), "dist", "cli.js")
  return launch([NODE, script, ...args], { cwd: directory, env }).done
}

export const json = async (place: Place, ...args: string[]) =>
  JSON.parse((await command(place, ...args, "--json")).stdout)

/** A home and a project, with no OpenCode on the PATH. */
export function emptyHome() {
  const home = tempDirectory("cli")
  const directory = join(home, "project")
  mkdirSync(directory)
  return {
    home,
    directory,
    env: { HOME: home, TZ: "UTC" } as Env,
    config: join(home, ".config/opencode/opencode.json"),
  }
}

/** The sandbox as a user's shell sees it, with its OpenCode on the PATH. */
export function shellOf({ binary, directory, env }: Sandbox): Place {
  const bin = tempDirectory("bin")
  symlinkSync(binary, join(bin, "opencode"))
  return { directory, env: { ...env, PATH: `${bin}:${env.PATH}` } }
}
