import { createRequire } from "node:module";
var __require = /* @__PURE__ */ createRequire(import.meta.url);

// src/support/once.ts
function once(work) {
  let done;
  return () => {
    done ??= { result: work() };
    return done.result;
  };
}
function oncePer(work) {
  const results = new WeakMap;
  return (key) => {
    if (!results.has(key))
      results.set(key, work(key));
    return results.get(key);
  };
}

// src/support/libraries.ts
var addresses = once(() => __require("ipaddr.js"));
var durations = once(() => __require("parse-duration"));
var globs = once(() => __require("picomatch"));
var spelling = once(() => __require("fastest-levenshtein"));
var parseDuration = (text) => durations().default(text);

// src/options/nearest.ts
function nearest(text, candidates) {
  const { closest, distance } = spelling();
  const typed = text.slice(0, 300).toLowerCase();
  const lowered = candidates.map((candidate) => candidate.toLowerCase());
  const match = lowered.length > 0 ? closest(typed, lowered) : undefined;
  if (match === undefined || distance(typed, match) > Math.max(2, match.length * 0.4))
    return;
  return candidates[lowered.indexOf(match)];
}
var didYouMean = (match) => match ? ` Did you mean "${match}"?` : "";

// src/support/redact.ts
var MAX_READ = 4096;
var HIDDEN = "[redacted]";
var ESCAPES = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\x9d\n]*|\x1b[ -/]*[0-~]/g;
var BREAKS = /[\t-\r\x85\p{Z}]+/gu;
var INVISIBLE = /(?!(?<=\p{ExtPict}|\p{EMod}|\ufe0f)\u200d\p{ExtPict})[\p{Cc}\p{Cf}\p{Cs}]/gu;
var SECRETS = [
  [/(:\/\/)[^\s/]{1,512}@/g, `$1${HIDDEN}@`],
  [/\b(bearer|basic) (?![a-z]{1,15}\b(?![-.~+/=]\w))[\w.~+/=*-]{4,}/gi, `$1 ${HIDDEN}`],
  [/((?:key|token|secret|password|passwd|sig|signature|credential|auth)=["']?)[^\s&"']+/gi, `$1${HIDDEN}`],
  [/((?:secret|password)["']?: ?["']?)[^\s,"']+/gi, `$1${HIDDEN}`],
  [
    /((?:key|token|authorization)(?: provided| is)?["'`]? ?[:=] ?["'`]?)(?=[\w.+/*-]{0,40}[\d*])[\w.+/=*-]{6,}/gi,
    `$1${HIDDEN}`
  ],
  [/eyJ[\w-]{8,}(?:\.[\w-]*){0,4}/g, HIDDEN],
  [/(?<![a-z])(?:(?:sk|csk|pk|ak|glpat|nvapi)-|(?:sk|gsk|hf|fw|r8|gh[opusr]|github_pat)_)[\w.*-]{2,}[\w*]/gi, HIDDEN],
  [/(?:xai-|pplx-)[A-Za-z\d]{16,}|(?:AIza|ya29\.)[\w.-]{8,}|(?:AKIA|ASIA)[A-Z\d]{12,}/g, HIDDEN],
  [/(?<![\w*•-])[\w-]*[*•]{3}[\w*•-]*/g, HIDDEN],
  [/\b(?=[\w.…-]{0,24}\d)[\w-]{2,12}(?:\.{3}|…)\w{3,6}\b/g, HIDDEN],
  [/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi, HIDDEN]
];
function printable(text, max = 200) {
  const line = text.slice(0, Math.max(MAX_READ, max * 2)).replace(ESCAPES, "").replace(BREAKS, " ").replace(INVISIBLE, "").replace(/ {2,}/g, " ").trim();
  if (line.length <= max)
    return line;
  if (max < 1)
    return "";
  const head = line.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "");
  return `${head.trimEnd()}…`;
}
function redact(text) {
  const named = SECRETS.reduce((line, [secret, mask]) => line.replace(secret, mask), printable(text, MAX_READ));
  return printable(named.replace(/[\w+/=-]{20,}/g, (run) => opaque(run) ? HIDDEN : run));
}
function opaque(run) {
  const parts = run.split(/[-_+/=]/);
  if (parts.some((part) => part.length >= 20 && !isName(part)))
    return true;
  const scrambled = parts.filter((part) => /[a-z]/.test(part) && /[A-Z]/.test(part) && !isName(part));
  return scrambled.join("").length >= 20;
}
function isName(part) {
  return /^(?:[a-z]{1,24}(?![a-z]))?(?:[A-Z]{1,4}[a-z]{2,}|Is|In|Of|On|To|Id|AI)*\d{0,4}$/.test(part.slice(0, 64));
}

// src/cli/installed.ts
import { readFileSync } from "node:fs";
import { createRequire as createRequire2 } from "node:module";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
var NAME = "opencode-spillover";
function manifestIn(directory) {
  try {
    return JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
  } catch {
    return;
  }
}
function installed() {
  const directory = dirname(createRequire2(import.meta.url).resolve(`${NAME}/package.json`));
  return { directory, version: manifestIn(directory).version };
}
function originOf(directory) {
  const modules = dirname(directory);
  const owner = basename(modules) === "node_modules" ? dirname(modules) : undefined;
  const wanted = owner && manifestIn(owner)?.dependencies?.[NAME];
  if (wanted && /^(git\+|git:|github:|gitlab:|bitbucket:)/.test(wanted))
    return { spec: `${NAME}@${wanted}` };
  if (wanted && /^[\^~]?\d/.test(wanted))
    return { spec: NAME };
  if (!owner || basename(dirname(owner)) !== "_npx")
    return { spec: directory };
  const data = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  const to = join(data, NAME, "node_modules");
  const copied = manifestIn(join(to, NAME))?.version === manifestIn(directory)?.version;
  return { spec: join(to, NAME), copy: copied ? undefined : { from: modules, to } };
}

// src/cli/stop.ts
class Stop extends Error {
  exitCode = 1;
}

class WrongCall extends Stop {
  exitCode = 2;
}

// src/core/catalog.ts
import { createHash } from "node:crypto";

// src/options/ref.ts
function parseRef(text) {
  const [name = "", variant] = text.split("#");
  const [providerID = "", ...id] = name.split("/");
  return { providerID, id: id.join("/"), ...variant ? { variant } : {} };
}
var nameOf = (ref) => `${ref.providerID}/${ref.id}`;
var formatRef = (ref) => ref.variant ? `${nameOf(ref)}#${ref.variant}` : nameOf(ref);
var sameModel = (a, b) => a !== undefined && a.providerID === b?.providerID && a.id === b.id;

// src/core/catalog.ts
class Catalog {
  models;
  #exact;
  #selections = new Map;
  #loose;
  constructor(models) {
    this.models = models;
    this.#exact = new Map(models.map((model) => [nameOf(model), model]));
  }
  get(ref) {
    return this.#exact.get(nameOf(ref));
  }
  resolve(text, variant) {
    const ref = parseRef(text);
    const model = this.get(ref) ?? this.#ignoringCase().get(nameOf(ref).toLowerCase());
    if (!model)
      return ref;
    const wanted = (ref.variant ?? variant)?.toLowerCase();
    const found = model.variants.find((known) => known.toLowerCase() === wanted);
    return { providerID: model.providerID, id: model.id, ...found ? { variant: found } : {} };
  }
  selection(key, select) {
    const selected = this.#selections.get(key) ?? select(this.models);
    this.#selections.set(key, selected);
    return selected;
  }
  #ignoringCase() {
    this.#loose ??= new Map(this.models.map((model) => [nameOf(model).toLowerCase(), model]));
    return this.#loose;
  }
}
var urlOf = oncePer((model) => model.baseURL && URL.canParse(model.baseURL) ? new URL(model.baseURL) : undefined);
var serverOf = (model) => urlOf(model)?.host.replace(/^(localhost|\[::1\]|0\.0\.0\.0)(?=:|$)/, "127.0.0.1") ?? model.providerID;
var accountOf = oncePer((model) => {
  const parts = [serverOf(model), urlOf(model)?.pathname.replace(/\/+$/, ""), model.apiKey ?? model.login];
  return `${model.providerID}@${createHash("sha256").update(parts.join(`
`)).digest("hex").slice(0, 16)}`;
});
var priceOf = (model) => model.price && model.price.input + model.price.output;

// src/options/read.ts
import { safeParse } from "valibot";

// src/options/schema.ts
import * as v from "valibot";

// src/options/kinds.ts
var KINDS = [
  "rate_limit",
  "overloaded",
  "stall",
  "model_unavailable",
  "quota",
  "auth",
  "unreachable",
  "context_overflow",
  "content_policy",
  "bad_request"
];
var DEFAULT_STATUSES = [429, 500, 502, 503, 504];

// src/options/schema.ts
var MAX_ITEMS = 1000;
var DEFAULTS = {
  enabled: true,
  fallback_models: [],
  unavailable_models: [],
  retry_on_errors: DEFAULT_STATUSES,
  retry_on_patterns: [],
  stay_on: [],
  attempts_window_ms: 600000,
  backoff_ms: 0,
  backoff_max_ms: 30000,
  recover_original_model: true,
  max_wait_ms: 900000,
  limits: {},
  caps: {},
  reroute_model: [],
  reroute_after_ms: 0,
  extra_cloud_providers: [],
  local_providers: [],
  local_only: false,
  routes: [],
  notify: true,
  debug: false
};
var truth = (text) => /^(true|yes|on|1)$/i.test(text) ? true : /^(false|no|off|0)$/i.test(text) ? false : text;
var number2 = (text) => /^\d+(_\d{3})*(\.\d+)?$/.test(text) ? Number(text.replaceAll("_", "")) : text;
var lower = (text) => text.toLowerCase();
var tight = (text) => text.replace(/ ?([/#]) ?/g, "$1");
function compiles(source) {
  try {
    return Boolean(new RegExp(source, "i"));
  } catch {
    return false;
  }
}
var MODEL = v.pipe(v.string(), v.maxLength(300), v.regex(/^[^/#\s]+\/[^#]+(#[^#\s]+)?$/));
var AMOUNT = v.pipe(v.number(), v.minValue(0), v.maxValue(Number.MAX_SAFE_INTEGER));
var integer2 = (min, max) => v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));
var SLOTS = integer2(1, 32);
var DURATION = /^(\d+(\.\d+)? ?(ms|[smhd]|(millisecond|sec|second|min|minute|hr|hour|day)s?) ?){1,4}$/i;
var flag = { schema: v.boolean(), fromText: truth, expected: "true or false" };
var model = { schema: MODEL, fromText: tight, expected: "providerID/modelID", isModel: true };
var slots = { schema: SLOTS, fromText: number2, expected: "an integer 1–32" };
var count = {
  schema: integer2(0, Number.MAX_SAFE_INTEGER),
  fromText: number2,
  expected: "a whole number, 0 or more"
};
var rate = {
  schema: integer2(1, Number.MAX_SAFE_INTEGER),
  fromText: number2,
  expected: "a whole number, 1 or more"
};
var percent = {
  schema: v.pipe(AMOUNT, v.maxValue(100)),
  fromText: (text) => number2(text.replace(/ ?%$/, "")),
  expected: "a percentage, 0–100"
};
var glob = {
  schema: v.pipe(v.string(), v.minLength(1), v.maxLength(300)),
  fromText: tight,
  expected: "a glob"
};
var ms = {
  schema: AMOUNT,
  fromText: (text) => DURATION.test(text) ? parseDuration(text) : number2(text),
  expected: 'milliseconds, or a duration such as "90s"'
};
var usd = {
  schema: AMOUNT,
  fromText: (text) => number2(text.replace(/^\$ ?/, "")),
  expected: "US dollars, such as 2.5"
};
var status = {
  schema: integer2(100, 599),
  fromText: number2,
  expected: "an HTTP status, such as 429"
};
var pattern = {
  schema: v.pipe(v.string(), v.minLength(1), v.maxLength(1000), v.check(compiles)),
  fromText: (text, untidied) => text && untidied,
  expected: "a valid regular expression of at most 1000 characters"
};
var kind = {
  schema: v.picklist(KINDS),
  fromText: (text) => lower(text.replace(/(?<=[a-z])(?=[A-Z])|[ -]/g, "_")),
  expected: `one of ${KINDS.join(", ")}`
};
var provider = {
  schema: v.pipe(v.string(), v.maxLength(300), v.regex(/^[^/]+$/)),
  fromText: lower,
  expected: "a non-empty provider id"
};
var cap = {
  schema: v.union([SLOTS, v.picklist(["auto", "off"])]),
  fromText: (text) => number2(lower(text)),
  expected: 'an integer 1–32, "auto" or "off"'
};
var recovery = {
  schema: v.union([v.boolean(), v.literal("prompt")]),
  fromText: (text) => truth(lower(text)),
  expected: 'true, false or "prompt"'
};
var target = {
  schema: v.union([MODEL, v.literal("auto")]),
  fromText: (text) => lower(text) === "auto" ? "auto" : tight(text),
  expected: 'providerID/modelID or "auto"',
  isModel: true
};
var one = (value, about) => ({ shape: "one", value, about });
var list = (value, about) => ({ shape: "list", value, about });
var FIELDS = {
  enabled: one(flag, "Whether new sessions fail over. It does not affect the gate."),
  fallback_models: list(model, "The chain: the models that stand in for a failing one, in order."),
  unavailable_models: list(model, "Models that get no request while failover is enabled."),
  retry_on_errors: list(status, "Statuses that fail over when the error says nothing more."),
  retry_on_patterns: { shape: "lines", value: pattern, about: "Extra case-insensitive patterns that fail over." },
  stay_on: list(kind, "Kinds of failure that never move."),
  max_attempts: one(count, "Moves per session within the window. By default there is no limit."),
  attempts_window_ms: one(ms, "The window of max_attempts. 0 is the session's life."),
  cooldown_ms: one(ms, "The first cooldown when the provider states no wait."),
  backoff_ms: one(ms, "Base of an exponential delay before each move."),
  backoff_max_ms: one(ms, "The longest such delay."),
  recover_original_model: one(recovery, 'Return to the chosen model as soon as possible, at a "prompt", or never.'),
  patience_ms: one(ms, "How long one step waits for its model rather than move. 0 moves at once."),
  max_wait_ms: one(ms, "How long a turn with nowhere to go may wait since its last answer."),
  stall_ms: one(ms, "Silence that counts as a failure. By default 300000 for cloud models only. 0 is none."),
  limits: { shape: "limits", about: "Known limits of a provider or provider/model. They replace learning." },
  reserve_percent: one(percent, "When a plan has no more than this left, subagents go down the chain."),
  cap: one(cap, "Concurrent subagents on all local models. By default each server has a limit of its own."),
  caps: { shape: "map", value: slots, about: "A pool of its own for a provider or provider/model." },
  reroute_model: list(target, "Where overflow goes. With none, it queues."),
  reroute_after_ms: one(ms, "How long overflow queues before it is rerouted."),
  deny_after_ms: one(ms, "With nowhere to reroute, how long overflow queues before it is denied."),
  extra_cloud_providers: list(provider, "Providers that count as cloud."),
  local_providers: list(provider, "Providers that count as local and private."),
  local_only: one(flag, "Move work only to local models at a private address."),
  routes: { shape: "routes", about: "Overrides by agent and chosen model. The first that matches applies." },
  daily_budget_usd: one(usd, "What moved work may cost per day."),
  notify: one(flag, "Show toasts."),
  debug: one(flag, "Write one line per decision to stderr.")
};
var LIMIT_FIELDS = {
  concurrency: one(rate, "Requests at once."),
  rpm: one(rate, "Requests a minute."),
  tpm: one(rate, "Tokens a minute.")
};
var ROUTE_FIELDS = {
  agent: { shape: "globs", value: glob, about: "A glob for the session's agent." },
  model: { shape: "globs", value: glob, about: "A glob for the chosen provider/model." },
  fallback_models: FIELDS.fallback_models,
  reroute_model: FIELDS.reroute_model,
  local_only: FIELDS.local_only
};

// src/options/read.ts
var CLOSED = "so local_only is on";
var MODEL_KEYS = new Map([
  ["providerid", "provider"],
  ["provider", "provider"],
  ["modelid", "model"],
  ["model", "model"],
  ["id", "model"],
  ["variant", "variant"]
]);
var SUBJECTS = [
  ["local_only", /only.?local|local.?only/i],
  ["daily_budget_usd", /budget|usd|spend|cost/i]
];
function readOptions(input) {
  const problems = [];
  const report = (problem) => void problems.push(problem);
  const { values, lost } = readObject(input ?? {}, FIELDS, "", report);
  const options = { ...DEFAULTS, ...values };
  if (lost.has("*") || lost.has("daily_budget_usd")) {
    report("The budget could not be read, so work moves to no model that has a price.");
    options.daily_budget_usd = 0;
  }
  if (["*", "local_only", "routes"].some((key) => lost.has(key))) {
    report(`A privacy option could not be read, ${CLOSED}.`);
    options.local_only = true;
  }
  return { options, problems: [...new Set(problems)].slice(0, 50) };
}
function readSetting(key, input) {
  const problems = [];
  const value = readField(input, FIELDS[key], key, (problem) => problems.push(problem), new Set);
  return problems[0] ? { problem: problems[0] } : { value };
}
var isObject = (input) => typeof input === "object" && input !== null && !Array.isArray(input);
var show = (input) => redact(JSON.stringify(input) ?? String(input));
var bare = (key) => key.toLowerCase().replace(/[^a-z0-9]/g, "");
var spelledAs = (typed, key) => bare(typed) === bare(key);
var tidy = (text) => text.normalize("NFKC").replace(/\p{Cf}/gu, "").replace(/\s+/g, " ").trim();
function readObject(input, fields, path, report) {
  const reading = { values: {}, lost: new Set };
  if (!isObject(input)) {
    report(`${path.slice(0, -1) || "options"}: expected an object, got ${show(input)}.`);
    return { values: {}, lost: new Set(["*"]) };
  }
  const keys = Object.keys(fields);
  for (const [typed, raw] of Object.entries(input).slice(0, MAX_ITEMS)) {
    if (typed === "$schema" || raw === undefined)
      continue;
    const key = keys.find((known) => spelledAs(typed, known));
    const field = key && fields[key];
    if (!key || !field) {
      const meant = SUBJECTS.find(([known, subject]) => known in fields && subject.test(typed))?.[0] ?? nearest(typed, keys);
      report(`${path}${printable(typed, 60)}: unknown option, set to ${show(raw)}.${didYouMean(meant)}`);
      reading.lost.add(meant ?? "?");
      continue;
    }
    if (raw === null && key !== "local_only")
      continue;
    const value = readField(raw, field, path + key, report, reading.lost);
    if (value === undefined)
      reading.lost.add(key);
    else if (!(key in reading.values))
      reading.values[key] = value;
    else if (show(value) !== show(reading.values[key])) {
      report(`${path}${key}: set twice; ${show(raw)} under "${printable(typed, 60)}" is ignored.`);
      reading.lost.add(key);
    }
  }
  return reading;
}
function readField(raw, field, path, report, lost) {
  if (field.shape === "one")
    return readValue(raw, field.value, path, report);
  if (field.shape === "map")
    return readMap(raw, '{"ollama": 1}', path, report, (item, at) => readValue(item, field.value, at, report));
  if (field.shape === "limits")
    return readMap(raw, '{"zai": {"concurrency": 3}}', path, report, (item, at) => readLimit(item, at, report));
  const split = (item) => typeof item === "string" && field.shape === "list" ? item.split(/[,;\n]/).map(tidy).filter(Boolean) : [item];
  const items = [raw].flat().flatMap(split);
  if (items.length > MAX_ITEMS)
    return report(`${path}: expected at most ${MAX_ITEMS} entries.`);
  if (field.shape === "routes")
    return items.flatMap((route, at) => readRoute(route, `${path}[${at}].`, report, lost));
  const values = items.map((item) => readValue(item, field.value, path, report)).filter((item) => item !== undefined);
  const unusable = field.shape === "globs" ? values.length < Math.max(1, items.length) : items.length > 0 && values.length === 0;
  return unusable ? undefined : [...new Set(values)];
}
function readValue(raw, value, path, report) {
  const typed = value.isModel && isObject(raw) ? modelName(raw) : raw;
  if (typed === undefined && raw !== undefined)
    return report(`${path}: expected a model with only the keys providerID, modelID and variant, got ${show(raw)}.`);
  const result = safeParse(value.schema, typeof typed === "string" ? value.fromText(tidy(typed), typed) : typed, {
    abortPipeEarly: true
  });
  return result.success ? result.output : report(`${path}: expected ${value.expected}, got ${show(typed)}.`);
}
function modelName(raw) {
  const parts = {};
  for (const [key, text] of Object.entries(raw)) {
    const part = MODEL_KEYS.get(bare(key));
    if (part === "variant" && !text)
      continue;
    if (!part || parts[part] || typeof text !== "string")
      return;
    parts[part] = text;
  }
  const { provider, model, variant } = parts;
  return model && `${provider ? `${provider}/` : ""}${model}${variant ? `#${variant}` : ""}`;
}
function readMap(raw, example, path, report, readItem) {
  if (!isObject(raw))
    return report(`${path}: expected an object such as ${example}, got ${show(raw)}.`);
  if (Object.keys(raw).length > MAX_ITEMS)
    return report(`${path}: expected at most ${MAX_ITEMS} entries.`);
  const entries = Object.entries(raw).map(([key, item]) => [
    tidy(key).replace(/ ?\/ ?/, "/").toLowerCase(),
    readItem(item, `${path}.${printable(key, 60)}`)
  ]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}
function readLimit(raw, path, report) {
  if (!isObject(raw))
    return void report(`${path}: expected an object such as {"concurrency": 3}, got ${show(raw)}.`);
  const { values } = readObject(raw, LIMIT_FIELDS, `${path}.`, report);
  return Object.keys(values).length > 0 ? values : undefined;
}
function readRoute(raw, path, report, outer) {
  const { values, lost } = readObject(raw, ROUTE_FIELDS, path, report);
  if (lost.size === 0)
    return [values];
  if (["*", "agent", "model"].some((key) => lost.has(key)) || !(values.agent || values.model)) {
    outer.add("routes");
    return [];
  }
  report(`${path.slice(0, -1)} could not be read in full, ${CLOSED} where it matches.`);
  return [{ ...values, local_only: true }];
}

// src/cli/config/entries.ts
import { existsSync, readFileSync as readFileSync2 } from "node:fs";
import { homedir as homedir2 } from "node:os";
import { dirname as dirname2, isAbsolute, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parse as parseJsonc } from "jsonc-parser";

// src/cli/config/tree.ts
import { parseTree, printParseErrorCode } from "jsonc-parser";
var PLACEHOLDER = /\{(env|file):([^}\n]+)\}/g;
var lineAt = (text, offset) => text.slice(0, offset).split(/\r\n?|\n/).length;
function parse(bytes) {
  const text = bytes.toString("latin1");
  if (/^(\xff\xfe|\xfe\xff)|\0/.test(text))
    return { line: 1, fault: "it is not UTF-8, which OpenCode needs" };
  const masked = text.replace(/^\xef\xbb\xbf/, "   ").replace(PLACEHOLDER, (found) => "1".repeat(found.length));
  const errors = [];
  const root = parseTree(masked, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) {
    const words = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
    return { line: lineAt(text, first.offset), fault: words.toLowerCase() };
  }
  if (root && root.type !== "object")
    return { line: lineAt(text, root.offset), fault: "expected an object" };
  for (const key of ["plugin", "plugins"]) {
    const list = root && member(root, key);
    if (list && list.type !== "array")
      return { line: lineAt(text, list.offset), fault: `"${key}" must be a list` };
  }
  return { text, root };
}
var member = (object, key) => object.children?.findLast((property) => property.children?.[0]?.value === key)?.children?.[1];
var textOf = ({ text }, { offset, length }) => Buffer.from(text.slice(offset, offset + length), "latin1").toString();
var indentAt = (text, offset) => /^[ \t]*/.exec(text.slice(text.lastIndexOf(`
`, offset) + 1))?.[0] ?? "";

// src/cli/config/entries.ts
var isOurs = ({ spec, directory }) => (directory && manifestIn(directory)?.name || new RegExp(`(?:^|[/\\\\])(${NAME})(?:$|[@/#.])`).exec(spec)?.[1]) === NAME;
var entryFor = (entries, { keys, spec }) => entries.findLast((entry) => keys.includes(entry.key) && (isOurs(entry) || entry.spec === spec));
function entriesIn(source, tree) {
  const folder = source.path ? dirname2(source.path) : process.cwd();
  return ["plugin", "plugins"].flatMap((key) => ((tree.root && member(tree.root, key))?.children ?? []).flatMap((node) => {
    const item = parseJsonc(fillIn(textOf(tree, node), folder));
    const [spec, options] = typeof item === "string" ? [item] : Array.isArray(item) ? item : [item?.package, item?.options];
    if (typeof spec !== "string")
      return [];
    const path = spec.startsWith("file:///") ? fileURLToPath(spec) : spec;
    const directory = isAbsolute(path) || /^\.\.?[/\\]/.test(path) ? resolve(folder, path) : undefined;
    return { source, key, node, line: lineAt(tree.text, node.offset), spec, directory, options };
  }));
}
function fillIn(text, folder) {
  return text.replace(PLACEHOLDER, (_, kind, name) => {
    if (kind === "env")
      return process.env[name] ?? "";
    const path = resolve(folder, name.replace(/^~(?=\/)/, homedir2()));
    return existsSync(path) ? JSON.stringify(readFileSync2(path, "utf8").trim()).slice(1, -1) : "";
  });
}
function readConfig(generation, sources) {
  const parsed = sources.flatMap((source) => source.bytes ? [{ source, tree: parse(source.bytes) }] : []);
  const broken = parsed.flatMap(({ source, tree }) => "fault" in tree ? [{ source, ...tree }] : []);
  const whole = parsed.flatMap(({ source, tree }) => "fault" in tree ? [] : [{ source, tree }]);
  const all = whole.flatMap(({ source, tree }) => entriesIn(source, tree));
  const ours = all.filter(isOurs);
  if (generation === "v1") {
    const own = whole.findLast(({ source, tree }) => source.scope === "user" && tree.root && member(tree.root, "plugin"));
    const plugins = all.filter(({ key, source }) => key === "plugin" && (source.scope !== "user" || source === own?.source));
    return { broken, plugins, ours, effective: plugins.findLast(isOurs) };
  }
  const removed = all.findLastIndex(({ spec }) => spec === `-${NAME}` || spec === "-*");
  const loaded = all.slice(removed + 1).filter(isOurs);
  const target = (entry) => entry?.directory ?? entry?.spec;
  const effective = loaded.findLast((entry) => target(entry) === target(loaded[0]));
  const plugins = all.filter(({ spec }) => !spec.startsWith("-"));
  return { broken, plugins, ours, effective, removal: effective ? undefined : all[removed] };
}

// src/cli/print.ts
import { homedir as homedir3 } from "node:os";
import { sep } from "node:path";
import { styleText } from "node:util";
var paint = (colour, text) => process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb" ? styleText(colour, text) : text;
var printJson = (value) => console.log(JSON.stringify(value, null, 2));
function placeOf(path, line) {
  const short = path?.startsWith(homedir3() + sep) ? `~${path.slice(homedir3().length)}` : path;
  return printable(short ?? "OPENCODE_CONFIG_CONTENT", 1000) + (line ? `:${line}` : "");
}
var plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
function wrap(text, indent) {
  const width = (process.stdout.columns ?? 0) - indent;
  if (width < 20 || text.length <= width)
    return text;
  const lines = text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, "gu")) ?? [];
  return lines.join(`
${" ".repeat(indent)}`);
}
var dollars = (usd) => usd > 0 && usd < 0.005 ? "<$0.01" : `$${usd.toFixed(2)}`;
var dayOf = (time) => new Date(time).toDateString().slice(0, 10).replace(" 0", " ");
function clockTime(time) {
  const date = new Date(time);
  return [date.getHours(), date.getMinutes()].map((part) => String(part).padStart(2, "0")).join(":");
}
function table(rows, right = []) {
  const widths = [];
  for (const row of rows)
    for (const [at, cell] of row.entries())
      widths[at] = Math.max(widths[at] ?? 0, cell.length);
  const indent = widths.slice(0, -1).reduce((sum, width) => sum + width + 2, 2);
  const fit = (cell, at) => {
    if (right.includes(at))
      return cell.padStart(widths[at] ?? 0);
    return at === widths.length - 1 ? wrap(cell, indent) : cell.padEnd(widths[at] ?? 0);
  };
  return rows.map((row) => `  ${row.map(fit).join("  ")}`.trimEnd());
}
var when = (time, now) => `${dayOf(time) === dayOf(now) ? "" : `${dayOf(time)} `}${clockTime(time)}`;

// src/cli/config/sources.ts
import { existsSync as existsSync2, readFileSync as readFileSync3, statSync } from "node:fs";
import { homedir as homedir4 } from "node:os";
import { dirname as dirname3, join as join2, resolve as resolve2 } from "node:path";
var SYSTEM = { darwin: "/Library/Application Support/opencode", win32: "C:\\ProgramData\\opencode" };
function upFrom(directory, last) {
  return directory === last || directory === dirname3(directory) ? [directory] : [directory, ...upFrom(dirname3(directory), last)];
}
var repositoryOf = (directory) => upFrom(directory).find((above) => existsSync2(join2(above, ".git")));
function fileSource(path, scope) {
  return { path, scope, bytes: existsSync2(path) && statSync(path).isFile() ? readFileSync3(path) : undefined };
}
function sourcesOf(generation, directory, env = process.env) {
  const home = env.HOME ?? homedir4();
  const user = join2(env.XDG_CONFIG_HOME || join2(home, ".config"), "opencode");
  const custom = env.OPENCODE_CONFIG_DIR && resolve2(directory, env.OPENCODE_CONFIG_DIR);
  const filesIn = (folders, scope) => folders.flatMap((folder) => ["json", "jsonc"].map((type) => fileSource(join2(folder, `opencode.${type}`), scope)));
  const hidden = (folder) => join2(folder, ".opencode");
  const top = generation === "v1" ? repositoryOf(directory) : undefined;
  const nearestFirst = /^(1|true)$/i.test(env.OPENCODE_DISABLE_PROJECT_CONFIG ?? "") ? [] : upFrom(directory, top);
  const project = filesIn(nearestFirst.toReversed(), "project");
  const named = env.OPENCODE_CONFIG ? [fileSource(resolve2(directory, env.OPENCODE_CONFIG), "other")] : [];
  const last = [
    ...env.OPENCODE_CONFIG_CONTENT ? [{ scope: "other", bytes: Buffer.from(env.OPENCODE_CONFIG_CONTENT) }] : [],
    ...filesIn([SYSTEM[process.platform] ?? "/etc/opencode"], "other")
  ];
  const sources = generation === "v2" ? [
    ...filesIn([custom || user], "user"),
    ...named,
    ...project,
    ...filesIn(nearestFirst.toReversed().map(hidden), "project"),
    ...last
  ] : [
    fileSource(join2(user, "config.json"), "user"),
    ...filesIn([user], "user"),
    ...named,
    ...project,
    ...filesIn(nearestFirst.map(hidden), "project"),
    ...filesIn([hidden(home), ...custom ? [custom] : []], "other"),
    ...last
  ];
  return sources.filter(({ path }, index) => sources.findIndex((other) => other.path === path) === index);
}
function tuiSourcesOf(directory) {
  const folders = new Set(sourcesOf("v1", directory).flatMap(({ path }) => path ? dirname3(path) : []));
  const paths = [...folders].flatMap((folder) => ["tui.json", "tui.jsonc"].map((name) => join2(folder, name)));
  return [...paths, process.env.OPENCODE_TUI_CONFIG].flatMap((path) => path ? fileSource(path, "other") : []);
}

// src/cli/opencode.ts
import { execFile } from "node:child_process";
import { existsSync as existsSync3 } from "node:fs";
import { delimiter, isAbsolute as isAbsolute2, join as join3 } from "node:path";
import { promisify } from "node:util";
function findOpenCode() {
  const directories = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute2);
  const inPackages = ["@opencode/cli", "opencode-ai"].map((name) => `node_modules/${name}/bin/opencode.exe`);
  const names = process.platform === "win32" ? ["opencode.exe", ...inPackages] : ["opencode"];
  return directories.flatMap((directory) => names.map((name) => join3(directory, name))).find(existsSync3);
}
async function identify() {
  const binary = findOpenCode();
  if (!binary)
    return;
  const { stdout } = await promisify(execFile)(binary, ["--version"], { timeout: 60000 }).catch((error) => {
    throw new Stop(`${binary} does not run: ${redact(error.message)}`);
  });
  const version = /\d+\.\d+\.\d+[\w.+-]*/.exec(stdout)?.[0];
  if (!version)
    throw new Stop(`${binary} --version printed no version: ${redact(stdout)}`);
  return { binary, version, generation: /^opencode /.test(stdout) ? "v2" : "v1" };
}

// src/cli/survey.ts
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once as once2 } from "node:events";
import { readFileSync as readFileSync4, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

// src/hosts/translate.ts
var windowOf = (limit) => Math.min(limit.input || Infinity, limit.context);
var headerValues = (...sets) => sets.flatMap((headers) => Object.values(headers ?? {})).filter((value) => typeof value === "string");

// src/hosts/v1/model-info.ts
var modelsOf = (providers) => providers.flatMap((provider) => Object.values(provider.models).map((model) => toModel(provider, model)));
function toModel({ id: providerID, key, options }, info) {
  const { input, output } = info.cost;
  return {
    providerID,
    id: info.id,
    apiID: info.api.id,
    name: info.name,
    baseURL: typeof options.baseURL === "string" && options.baseURL || info.api.url || undefined,
    apiKey: typeof options.apiKey === "string" ? options.apiKey : key,
    headers: headerValues(options.headers, info.headers),
    tools: info.capabilities.toolcall,
    inputs: Object.keys(info.capabilities.input).filter((kind) => info.capabilities.input[kind]),
    context: windowOf(info.limit),
    output: info.limit.output,
    price: input + output > 0 ? { input, output } : undefined,
    variants: Object.keys(info.variants ?? {}),
    deprecated: info.status === "deprecated"
  };
}

// src/hosts/v2/model-info.ts
function toModel2(info) {
  const { baseURL, apiKey, headers } = info.settings ?? {};
  const price = info.cost.find((cost) => !cost.tier) ?? info.cost[0];
  return {
    providerID: info.providerID,
    id: info.id,
    apiID: info.modelID,
    name: info.name,
    baseURL: typeof baseURL === "string" ? baseURL : undefined,
    apiKey: typeof apiKey === "string" ? apiKey : undefined,
    headers: headerValues(headers, info.headers),
    tools: info.capabilities.tools,
    inputs: info.capabilities.input,
    context: windowOf(info.limit),
    output: info.limit.output,
    price: price && { input: price.input, output: price.output },
    variants: info.variants.map((variant) => variant.id),
    deprecated: info.status === "deprecated"
  };
}

// src/cli/survey.ts
var PATIENCE_MS = 120000;
async function survey(host, directory) {
  const restore = host.generation === "v1" ? undoSchemaLines(sourcesOf("v1", directory)) : () => {};
  try {
    return await withServer(host, directory, host.generation === "v1" ? askV1 : askV2);
  } finally {
    restore();
  }
}
async function askV1(get) {
  const [{ providers }, agents, config] = await Promise.all([
    get("/config/providers"),
    get("/agent"),
    get("/config")
  ]);
  const small = config.small_model ? parseRef(config.small_model) : undefined;
  return {
    models: modelsOf(providers),
    agents: agents.map(({ name, model }) => ({
      name,
      model: model ? { providerID: model.providerID, id: model.modelID } : name === "title" ? small : undefined
    })),
    defaultModel: config.model ? parseRef(config.model) : undefined,
    failedPlugins: []
  };
}
async function askV2(get) {
  const data = async (path) => (await get(`/api/${path}`)).data;
  let plugins = await data("plugin");
  while (plugins.length === 0)
    plugins = await sleep(50).then(() => data("plugin"));
  const [models, agents, defaultModel] = await Promise.all([
    data("model"),
    data("agent"),
    data("model/default")
  ]);
  return {
    models: models.filter((model) => model.enabled).map(toModel2),
    agents: agents.map(({ id, model }) => ({ name: id, model })),
    defaultModel: defaultModel ? { providerID: defaultModel.providerID, id: defaultModel.id } : undefined,
    failedPlugins: plugins.filter(({ state }) => state?.status === "failed").map(({ source, state }) => ({ spec: source.target ?? source.path ?? "", error: state?.error ?? "" }))
  };
}
async function withServer(host, directory, ask) {
  const [password, port] = [randomUUID(), await freePort()];
  const child = spawn(host.binary, ["serve", "--hostname", "127.0.0.1", "--port", String(port)], {
    cwd: directory,
    stdio: ["ignore", "pipe", "pipe"],
    env: {
      OPENCODE_CONFIG_CONTENT: "{}",
      ...process.env,
      OPENCODE_PASSWORD: password,
      OPENCODE_SERVER_PASSWORD: password,
      OPENCODE_SERVER_USERNAME: "opencode",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1"
    }
  });
  const stop = () => void child.kill("SIGKILL");
  const leave = () => process.exit(130);
  process.once("exit", stop).once("SIGINT", leave).once("SIGTERM", leave);
  let output = "";
  const listening = new Promise((resolve) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (chunk) => {
        output = (output + chunk).slice(-4000);
        if (output.includes("listening on"))
          resolve();
      });
  });
  const exited = once2(child, "exit");
  const get = async (path) => {
    const query = new URLSearchParams({ [host.generation === "v1" ? "directory" : "location[directory]"]: directory });
    const headers = { authorization: `Basic ${btoa(`opencode:${password}`)}` };
    const response = await fetch(`http://127.0.0.1:${port}${path}?${query}`, { headers });
    if (!response.ok)
      throw new Error(await response.text());
    return response.json();
  };
  try {
    return await Promise.race([
      listening.then(() => ask(get)),
      exited.then(() => Promise.reject(new Error(output))),
      sleep(PATIENCE_MS, null, { ref: false }).then(() => Promise.reject(new Error("no answer in two minutes")))
    ]);
  } catch (error) {
    throw new Stop(`OpenCode did not list its models: ${redact(error.message)}`);
  } finally {
    child.kill("SIGTERM");
    await Promise.race([exited.catch(() => {}), sleep(2000, null, { ref: false })]);
    stop();
    for (const stream of [child.stdout, child.stderr])
      stream.destroy();
    process.off("exit", stop).off("SIGINT", leave).off("SIGTERM", leave);
  }
}
async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once2(server, "listening");
  const { port } = server.address();
  await once2(server.close(), "close");
  return port;
}
function undoSchemaLines(sources) {
  const line = `{
  "$schema": "https://opencode.ai/config.json",`;
  return () => {
    for (const { path, bytes } of sources) {
      if (!path || !bytes || bytes.includes("$schema"))
        continue;
      if (readFileSync4(path, "utf8") === bytes.toString().replace(/^\s*\{/, () => line))
        writeFileSync(path, bytes);
    }
  };
}

export { oncePer, addresses, globs, parseDuration, nearest, didYouMean, printable, redact, installed, originOf, Stop, WrongCall, parseRef, nameOf, formatRef, sameModel, Catalog, urlOf, serverOf, accountOf, priceOf, FIELDS, readOptions, readSetting, spelledAs, parse, member, textOf, indentAt, isOurs, entryFor, entriesIn, readConfig, paint, printJson, placeOf, plural, wrap, dollars, dayOf, clockTime, table, when, repositoryOf, fileSource, sourcesOf, tuiSourcesOf, findOpenCode, identify, survey };
