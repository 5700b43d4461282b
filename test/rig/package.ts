import { cp, mkdir, symlink } from "node:fs/promises"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import manifest from "../../package.json"
import { bundle } from "../../scripts/bundle"
import { once } from "../../src/support/once"
import { tempDirectory } from "./janitor"
import { type Env, launch } from "./process"

export const checkout = join(import.meta.dir, "..", "..")

async function run(cwd: string, command: string[], env: Env = process.env) {
  const { code, stdout, stderr } = await launch(command, { cwd, env }).done
  if (code !== 0) throw new Error(`${command.join(" ")} exited with ${code}\n${stderr}`)
  return stdout.trim()
}

const compiled = once(async () => {
  const directory = tempDirectory("compiled")
  await bundle(join(directory, "dist"))
  await cp(join(checkout, "package.json"), join(directory, "package.json"))
  return directory
})

/** This package as it is released, in a new directory. */
export async function copy(name: string) {
  const directory = join(tempDirectory(name), manifest.name)
  await cp(await compiled(), directory, { recursive: true })
  return directory
}

/** This package, compiled from `src` once per process, as a directory that borrows the checkout's dependencies. */
export const builtPackage = once(async () => {
  const directory = await copy("package")
  await symlink(join(checkout, "node_modules"), join(directory, "node_modules"))
  return directory
})

/** Makes `directory` a repository, and gives its URL. */
export async function repository(directory: string) {
  const env = { PATH: process.env.PATH, HOME: directory, GIT_CONFIG_NOSYSTEM: "1" }
  const git = (...args: string[]) =>
    run(directory, ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], env)
  await git("init", "--quiet")
  await git("add", ".")
  await git("commit", "--quiet", "--message", "Release")
  return `git+${pathToFileURL(directory)}`
}

export const gitURL = once(async () => repository(await copy("git")))

/** That repository as the README spells it. The host installs its dependencies. */
export const installFromGit = async () => `${manifest.name}@${await gitURL()}`

/** The directory of this package once npm has packed it and installed the tarball outside the checkout. */
export const installFromTarball = once(async () => {
  const source = await copy("tarball")
  const target = join(source, "..", "install")
  await mkdir(target)
  await Bun.write(join(target, "package.json"), "{}")
  const tarball = join(source, await run(source, ["npm", "pack", "--silent"]))
  await run(target, ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", tarball])
  return join(target, "node_modules", manifest.name)
})

/** What a host needs in its environment to reach the registry that npm is configured for, and no credentials. */
export const registryEnv = once(async (): Promise<Env> => {
  const network = /^((https?|no)_proxy|node_extra_ca_certs|ssl_cert_(file|dir))$/i
  const setting = async (key: string) => {
    const value = await run(checkout, ["npm", "config", "get", key])
    return value && value !== "null" ? [[`npm_config_${key.replace("-", "_")}`, value]] : []
  }
  const settings = await Promise.all(["registry", "proxy", "https-proxy", "cafile"].map(setting))
  const env = Object.fromEntries([
    ...Object.entries(process.env).filter(([key]) => network.test(key)),
    ...settings.flat(),
  ])
  const direct = ["127.0.0.1", env.no_proxy ?? env.NO_PROXY ?? []].flat().join(",")
  return { ...env, no_proxy: direct, NO_PROXY: direct, npm_config_audit: "false" }
})
