import { type Host, installFromGit } from "../rig"
import type { SandboxOptions } from "../rig/sandbox"
import { type Context, scenario } from "../rig/scenario"
import { openWindow, type Window, type WindowOptions } from "./terminal"

export const uiScenario = (name: string, body: (t: Context) => Promise<void>): void =>
  scenario(name, body, { hosts: ["v2"], timeoutMs: 150_000 })

/** A host that has installed the package by git URL, since a directory install hides loading faults. */
export const installed = async (t: Context, options: Partial<SandboxOptions> = {}): Promise<Host> =>
  t.host({ plugin: await installFromGit(), ...options })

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
  await window.see(/Subagents \d+\//)
  return window
}

/** Matches a menu row by its title and what stands at its right edge. */
export const row = (title: string, footer: string): RegExp =>
  new RegExp(`${RegExp.escape(title)} {2,}${RegExp.escape(footer)}`)
