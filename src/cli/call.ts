import { parseArgs } from "node:util"
import { didYouMean, nearest } from "../options/nearest"
import { printable } from "../support/redact"
import { installed } from "./installed"
import { WrongCall } from "./stop"

type Flag = { type: "string" | "boolean"; short?: string; multiple?: true; value?: string; about: string }
type Usage = { about: string; argument?: string; flags: (keyof typeof FLAGS)[] }

const FLAGS = {
  models: { type: "string", multiple: true, value: "A,B", about: "The chain, in order, in place of the picker" },
  set: { type: "string", multiple: true, value: "KEY=VALUE", about: "Any other option, such as daily_budget_usd=5" },
  global: { type: "boolean", about: "Edit your own config (the default for a first install)" },
  project: { type: "boolean", about: "Edit this project's config" },
  plugin: { type: "string", value: "SPEC", about: "Where OpenCode gets the plugin from" },
  "no-check": { type: "boolean", about: "Accept models that OpenCode does not have yet" },
  "dry-run": { type: "boolean", short: "n", about: "Show the change and write nothing" },
  yes: { type: "boolean", short: "y", about: "Ask nothing" },
  since: { type: "string", value: "WHEN", about: "A duration such as 8h or 7d, or a date (default: 24h)" },
  json: { type: "boolean", about: "Print JSON" },
  help: { type: "boolean", short: "h", about: "Show this help" },
  version: { type: "boolean", short: "v", about: "Show the version" },
} as const satisfies Record<string, Flag>

const COMMANDS = {
  init: {
    about: "Add the plugin to OpenCode's config, and pick the chain",
    flags: ["models", "set", "global", "project", "plugin", "no-check", "dry-run", "yes"],
  },
  doctor: { about: "Check the options, OpenCode, the models and the state file", flags: [] },
  status: { about: "Show cooldowns, limits, plans, slots and today's spend", flags: [] },
  report: { about: "List each time on a stand-in or in a wait, with its cost", flags: ["since"] },
  reset: { about: "Lift cooldowns and forget learnt limits", argument: "[provider[/model]]", flags: [] },
} satisfies Record<string, Usage>

type Command = keyof typeof COMMANDS
export type Flags = ReturnType<typeof parseArgs<{ options: typeof FLAGS }>>["values"]
export type Call = { command: Command; argument?: string; flags: Flags }

const NAMES = Object.keys(COMMANDS) as Command[]
const COMMON = ["json", "help", "version"] as const

/** What the arguments ask for: a command to run, or a text to print. */
export function readCall(args: string[]): Call | { text: string } {
  // Not strict, since Node's own messages neither suggest a flag nor know of commands.
  const { values, positionals, tokens } = parseArgs({ args, options: FLAGS, strict: false, tokens: true })
  const asksHelp = positionals[0] === "help"
  const [name, ...rest] = positionals.slice(asksHelp ? 1 : 0)
  const command = NAMES.find((known) => known === name)
  const wrong = (problem: string): WrongCall =>
    new WrongCall(`${problem}\nRun "opencode-spillover ${command ? `${command} ` : ""}--help" for usage.`)

  if (name !== undefined && !command)
    throw wrong(`Unknown command "${printable(name, 60)}".${didYouMean(nearest(name, NAMES))}`)
  if (asksHelp || values.help || args.length === 0) return { text: help(command) }
  if (values.version) return { text: installed().version }
  const usage: Usage | undefined = command && COMMANDS[command]
  const allowed = [...(usage?.flags ?? []), ...COMMON]
  for (const token of tokens) {
    if (token.kind !== "option") continue
    const flag = allowed.find((known) => known === token.name)
    const meant = (): string | undefined => nearest(token.name, allowed)?.replace(/^/, "--")
    if (!flag) throw wrong(`Unknown flag ${printable(token.rawName, 60)}.${didYouMean(meant())}`)
    const hasValue = token.value !== undefined && (token.inlineValue || !token.value.startsWith("-"))
    if (hasValue !== (FLAGS[flag].type === "string")) throw wrong(`--${flag} takes ${hasValue ? "no" : "a"} value.`)
  }
  if (!command) throw wrong("Name a command.")
  const extra = rest[usage?.argument ? 1 : 0]
  if (extra !== undefined) throw wrong(`Unexpected argument "${printable(extra, 60)}".`)
  return { command, argument: rest[0], flags: values as Flags }
}

function help(command: Command | undefined): string {
  const usage: Usage | undefined = command && COMMANDS[command]
  const flags = [...(usage?.flags ?? []), ...COMMON].map((name) => {
    const { short, value, about }: Flag = FLAGS[name]
    return `  ${`${short ? `-${short},` : "   "} --${name} ${value ?? ""}`.padEnd(22)}${about}`
  })
  const commands = NAMES.map((name) => `  ${name.padEnd(9)}${COMMANDS[name].about}`)
  return [
    `Usage: opencode-spillover ${[command ?? "<command>", usage?.argument ?? [], "[flags]"].flat().join(" ")}`,
    "",
    `${usage?.about ?? "Keeps OpenCode working when a model fails or is full"}.`,
    ...(usage ? [] : ["", "Commands:", ...commands]),
    "",
    "Flags:",
    ...flags,
  ].join("\n")
}
