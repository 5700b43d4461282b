import { cpSync, rmSync } from "node:fs"
import { Catalog } from "../core/catalog"
import { didYouMean, nearest } from "../options/nearest"
import { readOptions, readSetting, spelledAs } from "../options/read"
import { formatRef, nameOf, parseRef } from "../options/ref"
import { FIELDS, type Options } from "../options/schema"
import { printable } from "../support/redact"
import type { Call, Flags } from "./call"
import { readConfig } from "./config/entries"
import { type Change, mustParse, planChanges, save } from "./config/plan"
import { sourcesOf } from "./config/sources"
import { installed, originOf } from "./installed"
import { identify, type OpenCode } from "./opencode"
import { agreed, pickChain } from "./picker"
import { paint, placeOf, printJson } from "./print"
import { Stop, WrongCall } from "./stop"
import { survey } from "./survey"

/** Adds the plugin and its chain to OpenCode's config. */
export async function init({ flags }: Call): Promise<number> {
  if (flags.global && flags.project) throw new WrongCall("Give --global or --project, not both.")
  const options = optionsOf(flags)
  const canAsk = Boolean(process.stdin.isTTY && process.stdout.isTTY) && !flags.yes && !flags.json
  const directory = process.cwd()
  const host = await identify()
  const generation = host?.generation ?? "v2"
  const sources = sourcesOf(generation, directory)
  sources.forEach(mustParse)
  const notes = host ? [] : ["opencode is not on the PATH, so no model was checked. On V1, run init again once it is."]

  if (host && !flags["no-check"]) await checkModels(options, host, directory)
  if (host && canAsk && !flags.models && !flags.set) {
    console.log(`Asking OpenCode ${host.version} for its models…`)
    const { models, defaultModel } = await survey(host, directory)
    const present = readOptions(readConfig(generation, sources).effective?.options).options.fallback_models
    const chain = await pickChain(models, present, defaultModel)
    if (chain) options.fallback_models = chain
    if (models.length === 0) notes.push('OpenCode has no model yet. Run "opencode auth login", then init again.')
  }

  const origin = originOf(installed().directory)
  const scope = flags.global ? "user" : flags.project ? "project" : undefined
  const plan = planChanges({ generation, directory, sources, scope, options, spec: flags.plugin, origin: origin.spec })
  const copy = plan.spec === origin.spec ? origin.copy : undefined
  const pending = plan.changes.length > 0 || copy !== undefined
  notes.push(...plan.notes)
  if (!flags.json) {
    for (const change of plan.changes) console.log(describe(change))
    if (copy) console.log(`\n${paint("bold", placeOf(copy.to))}\n${paint("green", "+ a copy of the plugin")}`)
    for (const note of notes) console.log(`\n${paint("yellow", "Note:")} ${note}`)
  }

  let writes = pending && !flags["dry-run"]
  if (writes && !flags.yes) {
    if (!canAsk) throw new WrongCall("Nothing was changed. Add --yes to make the change without being asked.")
    writes = await agreed("Make this change?")
  }
  if (writes && copy) {
    rmSync(copy.to, { recursive: true, force: true })
    cpSync(copy.from, copy.to, { recursive: true, verbatimSymlinks: true })
  }
  if (writes) save(plan.changes)

  const changes = plan.changes.map(({ file, line, before, after }) => ({ path: file.path, line, before, after }))
  if (flags.json) printJson({ written: writes, plugin: plan.spec, changes, notes })
  else if (writes) console.log("\nDone. Restart OpenCode to load it.")
  else console.log(pending ? "\nNothing was changed." : "\nIt is already set up. Nothing was changed.")
  return 0
}

/** The options that the flags set, read as the plugin reads them. */
function optionsOf({ models, set = [] }: Flags): Partial<Options> {
  const keys = Object.keys(FIELDS) as (keyof Options)[]
  const pairs = [...(models ? [`fallback_models=${models.join(",")}`] : []), ...set].map((pair) => {
    const [, name = "", text = ""] = /^([^=]*)=(.*)$/s.exec(pair) ?? []
    if (!name) throw new WrongCall(`--set: expected KEY=VALUE, got "${printable(pair, 60)}".`)
    const key = keys.find((known) => spelledAs(name, known))
    if (!key) throw new WrongCall(`--set: unknown option "${printable(name, 60)}".${didYouMean(nearest(name, keys))}`)
    const setting = readSetting(key, jsonOr(text))
    if ("problem" in setting) throw new WrongCall(setting.problem)
    return [key, setting.value]
  })
  return Object.fromEntries(pairs)
}

function jsonOr(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : text
  } catch {
    return text
  }
}

async function checkModels(options: Partial<Options>, host: OpenCode, directory: string): Promise<void> {
  const names = [...(options.fallback_models ?? []), ...(options.reroute_model ?? [])].filter((name) => name !== "auto")
  if (names.length === 0) return
  const catalog = new Catalog((await survey(host, directory)).models)
  const missing = names.find((name) => {
    const ref = catalog.resolve(name)
    return !catalog.get(ref) || (parseRef(name).variant && !ref.variant)
  })
  if (!missing) return
  const known = catalog.models.flatMap((model) =>
    parseRef(missing).variant ? model.variants.map((variant) => formatRef({ ...model, variant })) : nameOf(model),
  )
  throw new Stop(
    `OpenCode has no model "${printable(missing)}".${didYouMean(nearest(missing, known))}\n` +
      'Nothing was changed. "opencode models" lists them, and --no-check accepts any name.',
  )
}

/** Shows the plugin's entry alone, since the lines around it may hold keys. */
function describe({ file, line, before, after }: Change): string {
  const linesOf = (text: string | undefined): string[] =>
    text?.split(/\r\n?|\n/).map((row) => (/^[ \t]*/.exec(row)?.[0] ?? "") + printable(row, 1000)) ?? []
  const [old, next] = [linesOf(before), linesOf(after)]
  const same = (row: string, other: string | undefined): boolean => row.replace(/,$/, "") === other?.replace(/,$/, "")
  const rows: string[] = []
  for (const [index, row] of next.entries()) {
    while (old[0] !== undefined && !next.slice(index).some((later) => same(later, old[0])))
      rows.push(paint("red", `- ${old.shift()}`))
    rows.push(same(row, old[0]) && old.shift() !== undefined ? `  ${row}` : paint("green", `+ ${row}`))
  }
  return [`\n${paint("bold", file.bytes ? placeOf(file.path, line) : `${placeOf(file.path)} (new)`)}`, ...rows].join(
    "\n",
  )
}
