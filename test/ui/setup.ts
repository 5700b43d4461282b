import { type Host, installFromGit, type Version } from "../rig"
import type { SandboxOptions } from "../rig/sandbox"
import { type Context, ifAsked, scenario } from "../rig/scenario"
import { configureUI, openWindow, type Window, type WindowOptions } from "./terminal"

export const BOTH: Version[] = ["v2", "v1"]
/** V1 takes twice as long to start. This is for scenarios that test nothing of its shell alone. */
export const BOTH_IF_ASKED: Version[] = ["v2", ...ifAsked("v1")]

export const uiScenario = (name: string, body: (t: Context) => Promise<void>, hosts: Version[] = ["v2"]): void =>
  scenario(name, body, { hosts, timeoutMs: 150_000 })

/** A host that has installed the package by git URL, since a directory install hides loading faults. */
export async function installed(t: Context, options: Partial<SandboxOptions> = {}): Promise<Host> {
  const plugin = await installFromGit()
  const host = await t.host({ plugin, ...options })
  if (host.version !== "v2") await configureUI(host.sandbox, { plugin: [plugin] })
  return host
}

/** A window on `host`, once its prompt names a model. */
export async function open(t: Context, host: Host, options?: WindowOptions): Promise<Window> {
  const window = openWindow(host, options)
  t.defer(window.close)
  await window.ready()
  return window
}

/** A window on the home screen, once the plugin's footer is there. */
export async function home(t: Context, host: Host, options?: WindowOptions): Promise<Window> {
  const window = await open(t, host, options)
  await window.see(/Subagents \d/)
  return window
}

/** Matches a menu row by its title and what stands at its right edge. */
export const row = (title: string, footer: string): RegExp =>
  new RegExp(`${RegExp.escape(title)} {2,}${RegExp.escape(footer)}`)
