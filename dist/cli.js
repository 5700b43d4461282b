#!/usr/bin/env node
import {
  nearest,
  didYouMean,
  printable,
  installed,
  originOf,
  Stop,
  WrongCall,
  parseRef,
  nameOf,
  formatRef,
  sameModel,
  Catalog,
  FIELDS,
  readOptions,
  readSetting,
  spelledAs,
  parse,
  member,
  textOf,
  indentAt,
  entryFor,
  entriesIn,
  readConfig,
  paint,
  printJson,
  placeOf,
  repositoryOf,
  fileSource,
  sourcesOf,
  findOpenCode,
  identify,
  survey
} from "./cli-cli.js";

// src/cli/call.ts
import { parseArgs } from "node:util";
var FLAGS = {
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
  version: { type: "boolean", short: "v", about: "Show the version" }
};
var COMMANDS = {
  init: {
    about: "Add the plugin to OpenCode's config, and pick the chain",
    flags: ["models", "set", "global", "project", "plugin", "no-check", "dry-run", "yes"]
  },
  doctor: { about: "Check the options, OpenCode, the models and the state file", flags: [] },
  status: { about: "Show cooldowns, limits, plans, slots and today's spend", flags: [] },
  report: { about: "List each time on a stand-in or in a wait, with its cost", flags: ["since"] },
  reset: { about: "Lift cooldowns and forget learnt limits", argument: "[provider[/model]]", flags: [] }
};
var NAMES = Object.keys(COMMANDS);
var COMMON = ["json", "help", "version"];
function readCall(args) {
  const { values, positionals, tokens } = parseArgs({ args, options: FLAGS, strict: false, tokens: true });
  const asksHelp = positionals[0] === "help";
  const [name, ...rest] = positionals.slice(asksHelp ? 1 : 0);
  const command = NAMES.find((known) => known === name);
  const wrong = (problem) => new WrongCall(`${problem}
Run "opencode-spillover ${command ? `${command} ` : ""}--help" for usage.`);
  if (name !== undefined && !command)
    throw wrong(`Unknown command "${printable(name, 60)}".${didYouMean(nearest(name, NAMES))}`);
  if (asksHelp || values.help || args.length === 0)
    return { text: help(command) };
  if (values.version)
    return { text: installed().version };
  const usage = command && COMMANDS[command];
  const allowed = [...usage?.flags ?? [], ...COMMON];
  for (const token of tokens) {
    if (token.kind !== "option")
      continue;
    const flag = allowed.find((known) => known === token.name);
    const meant = () => nearest(token.name, allowed)?.replace(/^/, "--");
    if (!flag)
      throw wrong(`Unknown flag ${printable(token.rawName, 60)}.${didYouMean(meant())}`);
    const hasValue = token.value !== undefined && (token.inlineValue || !token.value.startsWith("-"));
    if (hasValue !== (FLAGS[flag].type === "string"))
      throw wrong(`--${flag} takes ${hasValue ? "no" : "a"} value.`);
  }
  if (!command)
    throw wrong("Name a command.");
  const extra = rest[usage?.argument ? 1 : 0];
  if (extra !== undefined)
    throw wrong(`Unexpected argument "${printable(extra, 60)}".`);
  return { command, argument: rest[0], flags: values };
}
function help(command) {
  const usage = command && COMMANDS[command];
  const flags = [...usage?.flags ?? [], ...COMMON].map((name) => {
    const { short, value, about } = FLAGS[name];
    return `  ${`${short ? `-${short},` : "   "} --${name} ${value ?? ""}`.padEnd(22)}${about}`;
  });
  const commands = NAMES.map((name) => `  ${name.padEnd(9)}${COMMANDS[name].about}`);
  return [
    `Usage: opencode-spillover ${[command ?? "<command>", usage?.argument ?? [], "[flags]"].flat().join(" ")}`,
    "",
    `${usage?.about ?? "Keeps OpenCode working when a model fails or is full"}.`,
    ...usage ? [] : ["", "Commands:", ...commands],
    "",
    "Flags:",
    ...flags
  ].join(`
`);
}

// src/cli/init.ts
import { cpSync, rmSync as rmSync2 } from "node:fs";

// src/cli/config/plan.ts
import {
  accessSync,
  chownSync,
  constants,
  mkdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync
} from "node:fs";
import { basename, dirname, join } from "node:path";

// src/cli/config/edit.ts
function withPlugin(source, wanted) {
  let bytes = source.bytes ?? Buffer.alloc(0);
  const change = (edit) => {
    const tree = parse(bytes);
    const entry = entryFor(entriesIn(source, tree), wanted);
    bytes = Buffer.from(edit(tree, entry), "latin1");
  };
  change((tree, entry) => entry ? setSpec(tree, entry, wanted) : addEntry(tree, wanted));
  for (const [key, value] of Object.entries(wanted.options))
    change((tree, entry) => setOption(tree, entry, key, value));
  return bytes;
}
function addEntry(tree, { spec, schema, ...wanted }) {
  const options = { ...wanted.inherited, ...wanted.options };
  const entry = Object.keys(options).length > 0 ? [spec, options] : spec;
  const list = tree.root && member(tree.root, "plugin");
  if (list)
    return append(tree, list, entry);
  if (tree.root)
    return append(tree, tree.root, [entry], "plugin");
  const { newline, step } = styleOf(tree);
  const gap = /(^(\xef\xbb\xbf)?|\n)$/.test(tree.text) ? "" : newline;
  return tree.text + gap + encode(layOut({ $schema: schema, plugin: [entry] }, newline, step)) + newline;
}
function setSpec(tree, { node, spec, directory }, wanted) {
  if (!wanted.replaceSpec || [spec, directory].includes(wanted.spec))
    return tree.text;
  const at = node.type === "object" ? member(node, "package") : node.children?.[0] ?? node;
  return replace(tree, at, inline(wanted.spec));
}
function setOption(tree, { node, key: list, options }, key, value) {
  const fresh = { [key]: value };
  if (node.type === "string") {
    const spec = textOf(tree, node);
    const entry = list === "plugin" ? `[${spec}, ${inline(fresh)}]` : `{ "package": ${spec}, "options": ${inline(fresh)} }`;
    return replace(tree, node, entry);
  }
  const object = node.type === "array" ? node.children?.[1] : member(node, "options");
  if (!object)
    return append(tree, node, fresh, node.type === "array" ? undefined : "options");
  if (object.type !== "object")
    return replace(tree, object, inline(fresh));
  const typed = Object.keys(options).find((name) => spelledAs(name, key));
  const old = typed === undefined ? undefined : member(object, typed);
  if (typed === undefined || !old)
    return append(tree, object, value, key);
  const same = inline(options[typed]) === inline(value);
  return same ? tree.text : replace(tree, old, inline(value));
}
var encode = (text) => Buffer.from(text).toString("latin1");
var replace = ({ text }, { offset, length }, content) => text.slice(0, offset) + encode(content) + text.slice(offset + length);
function append(tree, container, value, key) {
  const { text } = tree;
  const { newline, step } = styleOf(tree);
  const label = key === undefined ? "" : `${inline(key)}: `;
  const last = container.children?.at(-1);
  const close = container.offset + container.length - 1;
  const end = last ? last.offset + last.length : container.offset + 1;
  const tail = text.slice(end, close).replace(/[ \t\r\n]+$/, "");
  const hasComma = tail.replace(/\/\/.*|\/\*[\s\S]*?\*\//g, "").includes(",");
  const head = text.slice(0, end) + (last && !hasComma ? "," : "") + tail;
  const rest = (hasComma ? "," : "") + text.slice(end + tail.length);
  if (!/[\r\n]/.test(text.slice(container.offset, close)))
    return head + encode(`${last ? " " : ""}${label}${inline(value)}`) + rest;
  const first = container.children?.[0];
  const onOwnLine = first && /[\r\n]/.test(text.slice(container.offset, first.offset));
  const margin = newline + (onOwnLine ? indentAt(text, first.offset) : indentAt(text, container.offset) + step);
  return head + encode(margin + label + layOut(value, margin, step)) + rest;
}
var styleOf = ({ text }) => ({
  newline: /\r\n|\n|\r/.exec(text)?.[0] ?? `
`,
  step: /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  "
});
var isObject = (value) => typeof value === "object" && value !== null;
function inline(value) {
  if (Array.isArray(value))
    return `[${value.map(inline).join(", ")}]`;
  if (!isObject(value))
    return JSON.stringify(value);
  const members = Object.entries(value).map(([key, item]) => `${inline(key)}: ${inline(item)}`);
  return members.length > 0 ? `{ ${members.join(", ")} }` : "{}";
}
function layOut(value, margin, step) {
  if (!isObject(value) || Array.isArray(value) && !value.some(isObject))
    return inline(value);
  if (Array.isArray(value) && typeof value[0] === "string")
    return `[${inline(value[0])}, ${layOut(value[1], margin, step)}]`;
  const inner = margin + step;
  const isList = Array.isArray(value);
  const items = Object.entries(value).map(([key, item]) => (isList ? "" : `${inline(key)}: `) + layOut(item, inner, step));
  return `${isList ? "[" : "{"}${inner}${items.join(`,${inner}`)}${margin}${isList ? "]" : "}"}`;
}

// src/cli/config/plan.ts
function mustParse(source) {
  const tree = parse(source.bytes ?? Buffer.alloc(0));
  if ("fault" in tree)
    throw new Stop(`${placeOf(source.path, tree.line)}: ${tree.fault}. Nothing was changed.`);
  return tree;
}
function planChanges(request) {
  const { generation, sources, options } = request;
  const { effective, ours } = readConfig(generation, sources);
  const present = effective ?? ours.at(-1);
  const file = targetOf(request, effective);
  const own = ours.findLast(({ source }) => source === file) ?? present;
  const spec = request.spec ?? own?.directory ?? own?.spec ?? request.origin;
  const wanted = {
    keys: generation === "v1" ? ["plugin"] : ["plugin", "plugins"],
    spec,
    replaceSpec: request.spec !== undefined,
    options,
    inherited: file.scope === "user" && own?.source.scope === "project" ? {} : inheritedFrom(own, options),
    schema: "https://opencode.ai/config.json"
  };
  const config = changeOf(file, wanted);
  const tui = { ...wanted, replaceSpec: true, options: {}, inherited: {}, schema: "https://opencode.ai/tui.json" };
  const changes = [...config, ...generation === "v1" ? changeOf(tuiFileBeside(file), tui) : []];
  const next = sources.map((source) => source === file && config[0] ? { ...file, bytes: config[0].bytes } : source);
  const { effective: winner, removal } = readConfig(generation, next);
  const notes = [
    ...winner && winner.source.path !== file.path ? [`In this directory, the options at ${placeOf(winner.source.path, winner.line)} hold instead.`] : [],
    ...removal ? [`"${removal.spec}" at ${placeOf(removal.source.path, removal.line)} switches the plugin off.`] : []
  ];
  return { spec, changes, notes };
}
function inheritedFrom(entry, options) {
  const all = typeof entry?.options === "object" ? Object.entries(entry.options ?? {}) : [];
  return Object.fromEntries(all.filter(([name]) => !Object.keys(options).some((key) => spelledAs(name, key))));
}
function targetOf({ sources, scope, directory }, effective) {
  const root = repositoryOf(directory) ?? directory;
  const inScope = (source) => source.scope === (scope ?? "user") && (scope !== "project" || Boolean(source.path?.startsWith(join(root, "/"))));
  if (effective?.source.path && (!scope || inScope(effective.source)))
    return effective.source;
  const files = sources.filter(inScope);
  const lists = (file) => {
    const { root } = mustParse(file);
    return Boolean(root && member(root, "plugin"));
  };
  const usual = files.filter(({ path }) => basename(path) !== "config.json");
  const file = files.findLast(lists) ?? usual.findLast(({ bytes }) => bytes) ?? usual[0];
  if (!file)
    throw new Stop("OpenCode reads no config of this project. Nothing was changed.");
  return file;
}
function tuiFileBeside({ path, scope }) {
  const [json, jsonc] = ["tui.json", "tui.jsonc"].map((name) => fileSource(join(dirname(path), name), scope));
  return jsonc?.bytes ? jsonc : json;
}
function changeOf(file, wanted) {
  const old = mustParse(file);
  const bytes = withPlugin(file, wanted);
  if (file.bytes?.equals(bytes))
    return [];
  const next = mustParse({ ...file, bytes });
  const [before, after] = [old, next].map((tree) => {
    const entry = entryFor(entriesIn(file, tree), wanted);
    if (!entry)
      return;
    const indent = new RegExp(`(?<=
)${indentAt(tree.text, entry.node.offset)}`, "g");
    return { line: entry.line, text: textOf(tree, entry.node).replace(indent, "") };
  });
  return after ? [{ file, bytes, line: after.line, before: before?.text, after: after.text }] : [];
}
function save(changes) {
  for (const { file } of changes) {
    const now = fileSource(file.path, file.scope).bytes;
    if (now?.toString("latin1") !== file.bytes?.toString("latin1"))
      throw new Stop(`${placeOf(file.path)} has changed meanwhile. Nothing was changed: run init again.`);
    if (now)
      accessSync(file.path, constants.W_OK);
  }
  for (const { file, bytes } of changes) {
    const path = file.bytes ? realpathSync(file.path) : file.path;
    const old = statSync(path, { throwIfNoEntry: false });
    const draft = `${path}.${process.pid}.tmp`;
    mkdirSync(dirname(path), { recursive: true });
    try {
      writeFileSync(draft, bytes, { mode: old?.mode, flush: true });
      if (old && process.getuid?.() === 0)
        chownSync(draft, old.uid, old.gid);
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  }
}

// src/cli/picker.ts
var DONE = "";
var KEEP = " ";
var prompts = () => import("@clack/prompts");

class Cancelled extends Stop {
  exitCode = 130;
}
function answered(answer) {
  if (typeof answer === "symbol")
    throw new Cancelled("Cancelled. Nothing was changed.");
  return answer;
}
var agreed = async (message) => answered(await (await prompts()).confirm({ message }));
async function pickChain(models, present, usual) {
  const rank = (model) => Number(model.providerID === usual?.providerID) + Number(sameModel(model, usual));
  const usable = models.filter((model) => model.tools && !model.deprecated).toSorted((a, b) => rank(a) - rank(b));
  const validate = (value) => value === undefined ? "No model matches." : undefined;
  const chain = [];
  while (chain.length < usable.length) {
    const rows = usable.filter((model) => !chain.includes(nameOf(model))).map((model) => rowOf(model, usual));
    const options = chain.length > 0 ? [{ value: DONE, label: "Done" }, ...rows] : [
      ...present.length > 0 ? [{ value: KEEP, label: `Keep ${printable(present.join(", "), 60)}` }] : [],
      ...rows,
      { value: DONE, label: "None", hint: "only wait for limits to reset" }
    ];
    const message = chain.length > 0 ? "And if that one fails too?" : "When your model fails, which one should stand in?";
    const picked = answered(await (await prompts()).autocomplete({ message, options, maxItems: 10, validate }));
    if (picked === KEEP)
      return;
    if (picked === DONE)
      break;
    chain.push(picked);
  }
  return chain.length > 0 || present.length > 0 ? chain : undefined;
}
function rowOf(model, usual) {
  const { price, context } = model;
  const facts = [
    sameModel(model, usual) && "your default",
    context > 0 && `${Math.round(context / 1000)}k`,
    price && (price.input + price.output > 0 ? `$${price.input} in, $${price.output} out` : "no charge")
  ];
  return { value: nameOf(model), label: printable(nameOf(model)), hint: facts.filter(Boolean).join(" · ") || undefined };
}

// src/cli/init.ts
async function init({ flags }) {
  if (flags.global && flags.project)
    throw new WrongCall("Give --global or --project, not both.");
  const options = optionsOf(flags);
  const canAsk = Boolean(process.stdin.isTTY && process.stdout.isTTY) && !flags.yes && !flags.json;
  const directory = process.cwd();
  const host = await identify();
  const generation = host?.generation ?? "v2";
  const sources = sourcesOf(generation, directory);
  sources.forEach(mustParse);
  const notes = host ? [] : ["opencode is not on the PATH, so no model was checked. On V1, run init again once it is."];
  if (host && !flags["no-check"])
    await checkModels(options, host, directory);
  if (host && canAsk && !flags.models && !flags.set) {
    console.log(`Asking OpenCode ${host.version} for its models…`);
    const { models, defaultModel } = await survey(host, directory);
    const present = readOptions(readConfig(generation, sources).effective?.options).options.fallback_models;
    const chain = await pickChain(models, present, defaultModel);
    if (chain)
      options.fallback_models = chain;
    if (models.length === 0)
      notes.push('OpenCode has no model yet. Run "opencode auth login", then init again.');
  }
  const origin = originOf(installed().directory);
  const scope = flags.global ? "user" : flags.project ? "project" : undefined;
  const plan = planChanges({ generation, directory, sources, scope, options, spec: flags.plugin, origin: origin.spec });
  const copy = plan.spec === origin.spec ? origin.copy : undefined;
  const pending = plan.changes.length > 0 || copy !== undefined;
  notes.push(...plan.notes);
  if (!flags.json) {
    for (const change of plan.changes)
      console.log(describe(change));
    if (copy)
      console.log(`
${paint("bold", placeOf(copy.to))}
${paint("green", "+ a copy of the plugin")}`);
    for (const note of notes)
      console.log(`
${paint("yellow", "Note:")} ${note}`);
  }
  let writes = pending && !flags["dry-run"];
  if (writes && !flags.yes) {
    if (!canAsk)
      throw new WrongCall("Nothing was changed. Add --yes to make the change without being asked.");
    writes = await agreed("Make this change?");
  }
  if (writes && copy) {
    rmSync2(copy.to, { recursive: true, force: true });
    cpSync(copy.from, copy.to, { recursive: true, verbatimSymlinks: true });
  }
  if (writes)
    save(plan.changes);
  const changes = plan.changes.map(({ file, line, before, after }) => ({ path: file.path, line, before, after }));
  if (flags.json)
    printJson({ written: writes, plugin: plan.spec, changes, notes });
  else if (writes)
    console.log(`
Done. Restart OpenCode to load it.`);
  else
    console.log(pending ? `
Nothing was changed.` : `
It is already set up. Nothing was changed.`);
  return 0;
}
function optionsOf({ models, set = [] }) {
  const keys = Object.keys(FIELDS);
  const pairs = [...models ? [`fallback_models=${models.join(",")}`] : [], ...set].map((pair) => {
    const [, name = "", text = ""] = /^([^=]*)=(.*)$/s.exec(pair) ?? [];
    if (!name)
      throw new WrongCall(`--set: expected KEY=VALUE, got "${printable(pair, 60)}".`);
    const key = keys.find((known) => spelledAs(name, known));
    if (!key)
      throw new WrongCall(`--set: unknown option "${printable(name, 60)}".${didYouMean(nearest(name, keys))}`);
    const setting = readSetting(key, jsonOr(text));
    if ("problem" in setting)
      throw new WrongCall(setting.problem);
    return [key, setting.value];
  });
  return Object.fromEntries(pairs);
}
function jsonOr(text) {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}
async function checkModels(options, host, directory) {
  const names = [...options.fallback_models ?? [], ...options.reroute_model ?? []].filter((name) => name !== "auto");
  if (names.length === 0)
    return;
  const catalog = new Catalog((await survey(host, directory)).models);
  const missing = names.find((name) => {
    const ref = catalog.resolve(name);
    return !catalog.get(ref) || parseRef(name).variant && !ref.variant;
  });
  if (!missing)
    return;
  const known = catalog.models.flatMap((model) => parseRef(missing).variant ? model.variants.map((variant) => formatRef({ ...model, variant })) : nameOf(model));
  throw new Stop(`OpenCode has no model "${printable(missing)}".${didYouMean(nearest(missing, known))}
` + 'Nothing was changed. "opencode models" lists them, and --no-check accepts any name.');
}
function describe({ file, line, before, after }) {
  const linesOf = (text) => text?.split(/\r\n?|\n/).map((row) => (/^[ \t]*/.exec(row)?.[0] ?? "") + printable(row, 1000)) ?? [];
  const [old, next] = [linesOf(before), linesOf(after)];
  const same = (row, other) => row.replace(/,$/, "") === other?.replace(/,$/, "");
  const rows = [];
  for (const [index, row] of next.entries()) {
    while (old[0] !== undefined && !next.slice(index).some((later) => same(later, old[0])))
      rows.push(paint("red", `- ${old.shift()}`));
    rows.push(same(row, old[0]) && old.shift() !== undefined ? `  ${row}` : paint("green", `+ ${row}`));
  }
  return [`
${paint("bold", file.bytes ? placeOf(file.path, line) : `${placeOf(file.path)} (new)`)}`, ...rows].join(`
`);
}

// src/cli/with-sqlite.ts
import { spawnSync } from "node:child_process";
import { realpathSync as realpathSync2 } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname as dirname2 } from "node:path";
var DIRECTORY = "OPENCODE_SPILLOVER_DIRECTORY";
async function withSqlite(args, command) {
  const directory = process.env[DIRECTORY];
  if (directory) {
    process.chdir(directory);
    delete process.env.BUN_BE_BUN;
    delete process.env[DIRECTORY];
  }
  if (process.versions.bun || isBuiltin("node:sqlite")) {
    process.removeAllListeners("warning");
    return command();
  }
  const binary = findOpenCode();
  if (!binary || directory)
    throw new Stop(`Node ${process.versions.node} has no SQLite. Put opencode on the PATH, or use Node 22.13 or later.`);
  const script = realpathSync2(process.argv[1]);
  const { status, error } = spawnSync(binary, [script, ...args], {
    cwd: dirname2(script),
    env: { ...process.env, BUN_BE_BUN: "1", [DIRECTORY]: process.cwd() },
    stdio: "inherit"
  });
  if (error)
    throw error;
  return status ?? 1;
}

// src/cli.ts
async function main(args) {
  const call = readCall(args);
  if ("text" in call) {
    console.log(call.text);
    return 0;
  }
  const { command } = call;
  if (command === "init")
    return init(call);
  return withSqlite(args, async () => (await import("./cli-commands.js")).run(command, call));
}
process.stdout.on("error", () => process.exit());
function explain(error) {
  const expected = error instanceof Stop || "syscall" in error;
  console.error(`opencode-spillover: ${expected ? error.message : error.stack}`);
  return error instanceof Stop ? error.exitCode : 1;
}
main(process.argv.slice(2)).catch(explain).then((code) => {
  process.exitCode = code;
});
