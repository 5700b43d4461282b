import { existsSync } from "node:fs"
import { askServer } from "../admission/local/server-kinds"
import { Settings } from "../engine/settings"
import { readOptions } from "../options/read"
import type { Options } from "../options/schema"
import { type Condition, inspect } from "../state/inspect"
import { stateDirectory } from "../state/state-file"
import { printable, redact } from "../support/redact"
import {
  about,
  checkHost,
  checkModels,
  checkPlugins,
  checkPrivacy,
  checkServer,
  type Finding,
  type Survey,
  serversToAsk,
} from "../views/doctor"
import type { Call } from "./call"
import { type Config, type Entry, isOurs, readConfig } from "./config/entries"
import { sourcesOf, tuiSourcesOf } from "./config/sources"
import { withMachine } from "./machine"
import { type Generation, identify } from "./opencode"
import { paint, placeOf, plural, printJson, wrap } from "./print"
import { Stop } from "./stop"
import { survey } from "./survey"

const INIT = 'Run "opencode-spillover init".'
const SERVER_PATIENCE_MS = 3000

const STATE_FAULTS: Record<Exclude<Condition, "sound" | "absent">, [text: string, mend: string]> = {
  unwritable: ["cannot be written", "Correct its permissions, or set XDG_STATE_HOME to another place."],
  locked: ["is locked by another program", "Close the program that holds it."],
  newer: ["was written by a newer release", "Update the plugin, or close OpenCode and delete the folder."],
  damaged: ["is damaged", "Start OpenCode, which replaces it, or delete the folder."],
}

/** Gathers the facts, and prints what the checks make of them. */
export async function doctor({ flags }: Call): Promise<number> {
  const directory = process.cwd()
  const host = await identify()
  const generation = host?.generation ?? "v2"
  const config = readConfig(generation, sourcesOf(generation, directory))
  const read = readOptions(config.effective?.options)
  const condition = inspect(stateDirectory())
  const { options, saved } =
    condition === "sound"
      ? withMachine(({ store }) => {
          const { options, saved } = new Settings(store, read.options)
          return { options, saved }
        })
      : { options: read.options, saved: [] }

  const findings = [...checkHost(host), ...checkConfig(config, generation, directory)]
  if (config.effective) findings.push(...checkOptions(config.effective, read, options, saved))
  // V1 does not start on a broken config.
  if (host && (generation === "v2" || config.broken.length === 0))
    findings.push(...(await survey(host, directory).then((found) => checkSurvey(options, found), failedSurvey)))
  findings.push(
    ...checkPlugins(config.plugins.filter((entry) => !isOurs(entry)).map(({ spec }) => spec)),
    checkState(condition),
  )

  const count = (level: Finding["level"]): number => findings.filter((finding) => finding.level === level).length
  const [problems, warnings] = [count("problem"), count("warning")]
  if (flags.json) printJson({ problems, warnings, findings, options })
  else
    console.log(
      [...findings.map(describe), "", `${plural(problems, "problem")}, ${plural(warnings, "warning")}.`].join("\n"),
    )
  return problems > 0 ? 1 : 0
}

function checkConfig(
  { broken, effective, ours, removal }: Config,
  generation: Generation,
  directory: string,
): Finding[] {
  const { ok, warning, problem } = about("Config")
  const at = ({ source, line }: Pick<Entry, "source" | "line">): string => placeOf(source.path, line)
  const findings = broken.map((file) =>
    problem(`${at(file)}: ${file.fault}.`, "Mend that line: OpenCode cannot read the file."),
  )
  if (!effective) {
    const [ignored] = ours
    if (removal) findings.push(problem(`"${removal.spec}" at ${at(removal)} switches the plugin off.`, "Take it out."))
    else if (ignored) findings.push(problem(`V1 does not read the entry at ${at(ignored)}.`, INIT))
    else if (broken.length === 0) findings.push(problem("No config names the plugin.", INIT))
    return findings
  }
  const spec = printable(effective.spec.replace(/(?<=:\/\/)[^/]*:[^/]*@/, ""))
  findings.push(
    effective.directory && !existsSync(`${effective.directory}/package.json`)
      ? problem(
          `${at(effective)} names ${spec}, which holds no package.`,
          'Run "opencode-spillover init --plugin SPEC".',
        )
      : ok(`${at(effective)} loads ${spec}`),
  )
  for (const entry of ours.filter((other) => other !== effective)) {
    const lost = Object.keys(entry.options ?? {}).filter((key) => !Object.hasOwn(effective.options ?? {}, key))
    if (lost.length > 0)
      findings.push(
        warning(
          `${printable(lost.join(", "))} at ${at(entry)} does not apply here: options are not merged.`,
          `Repeat at ${at(effective)} what should hold.`,
        ),
      )
  }
  if (generation === "v1" && !readConfig("v2", tuiSourcesOf(directory)).effective)
    findings.push(warning("No tui.json names the plugin, so V1 shows none of its panels.", INIT))
  return findings
}

function checkOptions(
  entry: Entry,
  read: ReturnType<typeof readOptions>,
  options: Options,
  saved: (keyof Options)[],
): Finding[] {
  const { ok, warning, problem } = about("Options")
  const place = placeOf(entry.source.path, entry.line)
  return [
    ...read.problems.map((text) => problem(text, `Correct the options at ${place}.`)),
    ...(read.problems.length > 0 ? [] : [ok("All were understood")]),
    ...saved.map((key) => ok(`${key} is ${redact(JSON.stringify(options[key]))}, as saved in the UI`)),
    ...(options.enabled
      ? []
      : [warning("Failover is switched off.", `Take "enabled" out of the options at ${place}.`)]),
  ]
}

async function checkSurvey(options: Options, found: Survey): Promise<Finding[]> {
  const failed = found.failedPlugins
    .filter(({ spec }) => isOurs({ spec, directory: spec }))
    .map(({ error }) =>
      about("Config").problem(
        `OpenCode did not load an entry of the plugin: ${redact(error)}`,
        "Name the plugin in one way only. OpenCode's log has the cause of a failed install.",
      ),
    )
  const patient = (url: string, init: RequestInit): Promise<Response> =>
    fetch(url, { ...init, signal: AbortSignal.timeout(SERVER_PATIENCE_MS) })
  // Not `quiet`, since a question about one model could make llama-swap evict another that is in use.
  const servers = serversToAsk(options, found).map(async ({ model, needed }) =>
    checkServer(model, needed, await askServer(model, patient, { quiet: () => false })),
  )
  return [...failed, ...checkModels(options, found), ...checkPrivacy(options, found), ...(await Promise.all(servers))]
}

function failedSurvey(error: unknown): Finding[] {
  if (!(error instanceof Stop)) throw error
  return [about("Models").problem(error.message, 'Run "opencode models" here, and mend what it reports.')]
}

function checkState(condition: Condition): Finding {
  const { ok, problem } = about("State")
  const place = placeOf(`${stateDirectory()}/state.db`)
  if (condition === "sound" || condition === "absent")
    return ok(condition === "sound" ? place : `${place} is not made yet`)
  const [text, mend] = STATE_FAULTS[condition]
  return problem(`${place} ${text}.`, mend)
}

function describe(finding: Finding): string {
  const mark = { ok: paint("green", "✓"), warning: paint("yellow", "!"), problem: paint("red", "✗") }[finding.level]
  const mend = finding.level === "ok" ? "" : `\n${" ".repeat(12)}${paint("dim", wrap(`→ ${finding.mend}`, 12))}`
  return `${mark} ${finding.topic.padEnd(10)}${wrap(finding.text, 12)}${mend}`
}
