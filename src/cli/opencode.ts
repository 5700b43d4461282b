import { execFile } from "node:child_process"
import { existsSync } from "node:fs"
import { delimiter, isAbsolute, join } from "node:path"
import { promisify } from "node:util"
import { redact } from "../support/redact"
import { Stop } from "./stop"

export type Generation = "v1" | "v2"
export type OpenCode = { binary: string; version: string; generation: Generation }

export function findOpenCode(): string | undefined {
  const directories = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute)
  // On Windows npm puts only a script on the PATH, which can be started only through a shell.
  const inPackages = ["@opencode/cli", "opencode-ai"].map((name) => `node_modules/${name}/bin/opencode.exe`)
  const names = process.platform === "win32" ? ["opencode.exe", ...inPackages] : ["opencode"]
  return directories.flatMap((directory) => names.map((name) => join(directory, name))).find(existsSync)
}

/** The OpenCode on the PATH. */
export async function identify(): Promise<OpenCode | undefined> {
  const binary = findOpenCode()
  if (!binary) return undefined
  const { stdout } = await promisify(execFile)(binary, ["--version"], { timeout: 60_000 }).catch((error: Error) => {
    throw new Stop(`${binary} does not run: ${redact(error.message)}`)
  })
  const version = /\d+\.\d+\.\d+[\w.+-]*/.exec(stdout)?.[0]
  if (!version) throw new Stop(`${binary} --version printed no version: ${redact(stdout)}`)
  // Previews of both are numbered 0.0.0, and only V2 prints its name.
  return { binary, version, generation: /^opencode /.test(stdout) ? "v2" : "v1" }
}
