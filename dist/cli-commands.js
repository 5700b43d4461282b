import {
  oncePer,
  addresses,
  globs,
  parseDuration,
  nearest,
  didYouMean,
  printable,
  redact,
  Stop,
  WrongCall,
  parseRef,
  nameOf,
  sameModel,
  Catalog,
  urlOf,
  serverOf,
  accountOf,
  priceOf,
  readOptions,
  readSetting,
  isOurs,
  readConfig,
  paint,
  printJson,
  placeOf,
  plural,
  wrap,
  dollars,
  dayOf,
  clockTime,
  table,
  when,
  sourcesOf,
  tuiSourcesOf,
  identify,
  survey
} from "./cli-cli.js";

// src/cli/doctor.ts
import { existsSync as existsSync4 } from "node:fs";

// src/admission/local/server-kinds.ts
import * as v from "valibot";
var PATIENCE_MS = 450;
var count = v.pipe(v.number(), v.integer(), v.minValue(1));
var maybe = (schema) => v.fallback(v.optional(schema), undefined);
var names = maybe(v.array(v.string()));
var PROPS = v.object({ total_slots: maybe(count), role: maybe(v.string()), max_instances: maybe(count) });
var LISTED = v.object({
  id: v.string(),
  owned_by: maybe(v.string()),
  aliases: names,
  status: maybe(v.object({ value: v.string(), args: names })),
  meta: maybe(v.object({ llamaswap: v.object({ aliases: names }) }))
});
async function llamaSwap(question) {
  const process2 = v.object({ model: v.string(), state: maybe(v.string()), cmd: maybe(v.string()) });
  const running = (await question.get("/running", v.object({ running: v.array(process2) })))?.running;
  if (!running)
    return;
  const id = find(await listed(question, "/v1/models"), question.name)?.id ?? question.name;
  const ready = running.filter(({ state = "ready" }) => state === "ready");
  const own = ready.find(({ model }) => model === id);
  const stated = /vllm|sglang/i.test(own?.cmd ?? "") ? 10 : parallelIn(own?.cmd);
  const asked = async () => own && question.quiet() ? await slotsOf(question, id) ?? 2 : undefined;
  return { id, slots: stated ?? question.before?.slots ?? await asked(), loaded: ready.map(({ model }) => model) };
}
async function ollama({ get, name, before }) {
  const process2 = v.object({ name: maybe(v.string()), model: maybe(v.string()), context_length: maybe(count) });
  const models = (await get("/api/ps", v.object({ models: v.array(process2) })))?.models;
  if (!models)
    return;
  const idOf = (text = "") => text.toLowerCase().replace(/:latest$/, "");
  const loaded = models.map((entry) => idOf(entry.model ?? entry.name));
  const context = models[loaded.indexOf(idOf(name))]?.context_length ?? before?.context;
  return { id: idOf(name), slots: 1, context, loaded };
}
async function lmStudio({ get, name }) {
  const instance = v.object({ id: maybe(v.string()), config: v.object({ parallel: maybe(count) }) });
  const entry = v.object({ key: maybe(v.string()), loaded_instances: v.array(instance) });
  const models = (await get("/api/v1/models", v.object({ models: v.array(entry) })))?.models;
  const loaded = models?.flatMap(({ key, loaded_instances: all }) => all.filter(({ id }) => [key, id].includes(name)));
  return loaded && { slots: loaded[0]?.config.parallel };
}
async function vllm(question) {
  const models = await listed(question, "/v1/models");
  return models.some(({ owned_by = "" }) => /^(vllm|sglang)$/.test(owned_by)) ? { batches: true } : undefined;
}
async function llamaCpp(question) {
  if (question.before?.kind !== "llama.cpp" && await question.status("/running") !== 404)
    return;
  const props = await question.get("/props", PROPS);
  if (props?.role !== "router")
    return props?.total_slots ? { slots: props.total_slots } : undefined;
  const models = await listed(question, "/models");
  const own = find(models, question.name);
  const loaded = models.filter(({ status }) => status?.value === "loaded").map(({ id }) => id);
  const id = own?.id ?? question.name;
  const asked = async () => loaded.includes(id) ? slotsOf(question, id) : question.before?.slots;
  const slots = parallelIn(own?.status?.args?.join(" ")) ?? await asked();
  return { id, slots, loaded, holds: props.max_instances ?? Number.MAX_SAFE_INTEGER };
}
var KINDS = { "llama-swap": llamaSwap, "LM Studio": lmStudio, "llama.cpp": llamaCpp, Ollama: ollama, vLLM: vllm };
async function askServer(model, fetch2, known) {
  const base = urlOf(model);
  if (!base)
    return "unknown";
  const root = base.origin + base.pathname.replace(/(\/api)?(\/v\d+)?\/*$/, "");
  const headers = model.apiKey ? { authorization: `Bearer ${model.apiKey}` } : {};
  const init = { signal: AbortSignal.timeout(PATIENCE_MS), headers, redirect: "error" };
  const replies = new Map;
  const read = async (response) => ({ status: response.status, body: await response.json().catch(() => {}) });
  const request = (path) => {
    const reply = replies.get(path) ?? fetch2(root + path, init).then(read, () => ({ status: undefined, body: undefined }));
    replies.set(path, reply);
    return reply;
  };
  const question = {
    ...known,
    name: model.apiID,
    get: async (path, schema) => v.parse(maybe(schema), (await request(path)).body),
    status: async (path) => (await request(path)).status
  };
  const kinds = known.before?.kind ? [known.before.kind] : Object.keys(KINDS);
  const answers = kinds.map((kind) => ({ kind, answer: KINDS[kind](question) }));
  for (const { kind, answer } of answers) {
    const report = await answer;
    if (report)
      return { kind, ...report };
  }
  const statuses = (await Promise.all(replies.values())).map(({ status = 503 }) => status);
  return statuses.includes(503) ? undefined : "unknown";
}
var listed = async ({ get }, path) => (await get(path, v.object({ data: v.array(LISTED) })))?.data ?? [];
var find = (models, name) => models.find(({ aliases, meta }) => (aliases ?? meta?.llamaswap.aliases)?.includes(name)) ?? models.find(({ id }) => id === name);
var parallelIn = (command = "") => Number(/(?:^|\s)(?:-np|--parallel)[\s=]+(\d+)/.exec(command)?.[1]) || undefined;
var slotsOf = async ({ get }, model) => (await get(`/props?${new URLSearchParams({ model, autoload: "false" })}`, PROPS))?.total_slots;

// src/engine/settings.ts
var SETTINGS = ["cap", "reroute_model", "extra_cloud_providers", "debug", "fallback_models"];

class Settings {
  configured;
  #table;
  #merged;
  constructor(store, configured) {
    this.configured = configured;
    this.#table = store.table("settings", 200);
  }
  get options() {
    const revision = this.#table.revision;
    if (this.#merged?.revision === revision)
      return this.#merged.options;
    const saved = Object.fromEntries(this.saved.map((key) => [key, this.#table.get(this.#key(key))]));
    const options = { ...this.configured, ...saved };
    const same = JSON.stringify(options) === JSON.stringify(this.#merged?.options);
    this.#merged = { revision, options: same && this.#merged ? this.#merged.options : options };
    return this.#merged.options;
  }
  get saved() {
    return SETTINGS.filter((key) => this.#table.get(this.#key(key)) !== undefined);
  }
  save(key, input) {
    if (input === null)
      return void this.#table.remove(this.#key(key));
    const result = readSetting(key, input);
    if ("problem" in result)
      return result.problem;
    return void this.#table.put(this.#key(key), result.value);
  }
  #key(key) {
    return key === "fallback_models" || key === "reroute_model" ? `${key}:${this.configured[key].join()}` : key;
  }
}

// src/state/inspect.ts
import { accessSync as accessSync2, constants as constants2, existsSync as existsSync2 } from "node:fs";
import { dirname, join as join3 } from "node:path";
import { connect as connect3 } from "#sqlite";

// src/state/connection.ts
var isBusy = (error) => error instanceof Error && /is locked/.test(error.message);

// src/state/state-file.ts
import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  mkdirSync as mkdirSync2,
  renameSync,
  rmSync as rmSync2,
  statSync as statSync2,
  watch,
  writeFileSync
} from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join as join2 } from "node:path";
import { connect as connect2 } from "#sqlite";

// src/support/clock.ts
var systemClock = {
  now: () => Date.now(),
  uptime: () => performance.now(),
  after(ms, run) {
    const timer = setTimeout(run, Math.min(Math.max(0, ms), 2 ** 31 - 1)).unref();
    return () => clearTimeout(timer);
  }
};

// src/state/leases.ts
import { mkdirSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { connect } from "#sqlite";
var RENEW_MS = 1000;
var LEASE_MS = 13000;
var GRACE_MS = 4000;
var RENEWS = "lease-";

class Leases {
  directory;
  clock;
  self = RENEWS + crypto.randomUUID();
  #lock;
  #renewedAt = 0;
  #lookedAt;
  #jumpedAt = Number.NEGATIVE_INFINITY;
  constructor(directory, clock) {
    this.directory = directory;
    this.clock = clock;
    this.#lookedAt = clock.now();
  }
  renew() {
    const now = this.clock.now();
    if (this.#lock && Math.abs(now - this.#renewedAt) < RENEW_MS / 2)
      return;
    if (!this.#lock || this.#timeOf(this.self) === undefined)
      this.#take();
    utimesSync(join(this.directory, this.self), now / 1000, now / 1000);
    this.#renewedAt = now;
  }
  watchClock() {
    const now = this.clock.now();
    if (Math.abs(now - this.#lookedAt) > GRACE_MS)
      this.#jumpedAt = this.clock.uptime();
    this.#lookedAt = now;
  }
  alive(owner) {
    if (owner === this.self)
      return true;
    const renewedAt = /^[\w-]+$/.test(owner) ? this.#timeOf(owner) : undefined;
    if (renewedAt === undefined)
      return false;
    this.watchClock();
    const overdue = owner.startsWith(RENEWS) && Math.abs(this.clock.now() - renewedAt) > LEASE_MS;
    return !(overdue && this.clock.uptime() - this.#jumpedAt > GRACE_MS) && this.#isLocked(owner);
  }
  release() {
    if (!this.#lock)
      return;
    this.#lock.close();
    this.#lock = undefined;
    rmSync(join(this.directory, this.self), { force: true });
  }
  #take() {
    this.release();
    mkdirSync(this.directory, { recursive: true, mode: 448 });
    for (const owner of readdirSync(this.directory)) {
      const old = Date.now() - (this.#timeOf(owner) ?? Date.now()) > 60000;
      if (old && !this.#isLocked(owner))
        rmSync(join(this.directory, owner), { force: true, recursive: true });
    }
    const lock = connect(join(this.directory, this.self));
    try {
      lock.exec("PRAGMA busy_timeout = 500; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
      this.#lock = lock;
    } finally {
      if (!this.#lock)
        lock.close();
    }
  }
  #timeOf(owner) {
    try {
      return statSync(join(this.directory, owner)).mtimeMs;
    } catch {
      return;
    }
  }
  #isLocked(owner) {
    let db;
    try {
      db = connect(join(this.directory, owner));
      db.exec("PRAGMA user_version");
      return false;
    } catch (error) {
      return isBusy(error);
    } finally {
      db?.close();
    }
  }
}

// src/state/state-file.ts
var FORMAT = 1;
var BUSY_MS = 500;
var PATIENCE_MS2 = 5000;
var REOPEN_MS = 200;
var REFILL_MS = 1.5 * RENEW_MS;
function stateDirectory() {
  const home = process.env.XDG_STATE_HOME;
  return join2(home && isAbsolute(home) ? home : join2(homedir(), ".local", "state"), "opencode-spillover");
}

class StateFile {
  directory;
  report;
  clock;
  closed = false;
  #path;
  #leases;
  #reported = new Set;
  #open;
  #inode;
  #opens = 0;
  #repairs = 0;
  #trouble;
  #reopenAt = 0;
  #refilledAt = 0;
  #inTransaction = false;
  #owns = false;
  #stopHeartbeat;
  constructor(directory, report, clock = systemClock) {
    this.directory = directory;
    this.report = report;
    this.clock = clock;
    this.#path = join2(directory, "state.db");
    this.#leases = new Leases(join2(directory, "owners"), clock);
    this.#heartbeat();
  }
  sharing() {
    const now = this.clock.uptime();
    if (this.closed || this.#trouble && now >= this.#trouble.lastingAt)
      return "off";
    return this.#trouble || now < this.#refilledAt ? "paused" : "on";
  }
  version() {
    return this.#use((open) => `${this.#opens}:${open.version.all()[0]?.data_version}`);
  }
  load(table) {
    return this.#use((open) => open.load.all(table).map(parse2));
  }
  scan(table, { from = "", skip = 0, limit = -1 }) {
    return this.#use((open) => open.scan.all(table, from, limit, skip).map(parse2));
  }
  begin() {
    this.#renew();
    const begun = this.#use(({ db }) => {
      db.exec("BEGIN IMMEDIATE");
      this.#inTransaction = true;
      return true;
    });
    return begun ?? false;
  }
  commit(writes) {
    if (!this.#inTransaction)
      return false;
    const committed = this.#use(({ db, put, remove }) => {
      for (const { table, key, value } of writes) {
        if (value === undefined)
          remove.run(table, key);
        else
          put.run(table, key, JSON.stringify(value));
      }
      db.exec("COMMIT");
      this.#inTransaction = false;
      if (this.#trouble)
        db.exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
      this.#trouble = undefined;
      return true;
    });
    return committed ?? false;
  }
  owner() {
    if (!this.#owns) {
      this.#owns = true;
      this.#renew();
    }
    return this.#leases.self;
  }
  alive(owner) {
    return this.#leases.alive(owner);
  }
  watch(listener) {
    const watcher = this.#use(() => {
      try {
        return watch(`${this.#path}-wal`, { persistent: false }, listener).on("error", () => {});
      } catch {
        return;
      }
    });
    return () => watcher?.close();
  }
  close() {
    this.closed = true;
    this.#stopHeartbeat?.();
    this.#drop();
    this.#leases.release();
  }
  #heartbeat() {
    this.#leases.watchClock();
    if (this.sharing() !== "off")
      this.#renew();
    this.#stopHeartbeat = this.clock.after(RENEW_MS, () => this.#heartbeat());
  }
  #renew() {
    try {
      if (this.#owns && !this.closed)
        this.#leases.renew();
    } catch (error) {
      this.#tell(`Cannot use ${this.#leases.directory}: ${error.message}. Other windows may exceed the cap.`);
    }
  }
  #use(work) {
    if (this.closed || !this.#open && this.clock.uptime() < this.#reopenAt)
      return;
    try {
      if (this.#open && !this.#inTransaction && this.#wasReplaced()) {
        this.#drop();
        this.#refilledAt = this.clock.uptime() + REFILL_MS;
      }
      this.#open ??= this.#connect();
      return work(this.#open);
    } catch (error) {
      return void this.#recover(error);
    }
  }
  #connect() {
    mkdirSync2(this.directory, { recursive: true, mode: 448 });
    if (!existsSync(this.#path))
      writeFileSync(this.#path, "", { flag: "a", mode: 384 });
    accessSync(this.#path, constants.R_OK | constants.W_OK);
    const { ino, mode } = statSync2(this.#path);
    if (!(mode & 128))
      throw new Error("it is read-only");
    this.#inode = ino;
    const db = connect2(this.#path);
    try {
      db.exec(`PRAGMA busy_timeout = ${this.#trouble ? 0 : BUSY_MS}`);
      const format = db.prepare("PRAGMA user_version").all()[0]?.user_version ?? 0;
      if (format > FORMAT)
        throw new Error("a newer release wrote it");
      if (mode & 63)
        chmodSync(this.#path, 384);
      db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 1048576");
      if (format < FORMAT) {
        db.exec("CREATE TABLE IF NOT EXISTS records (kind TEXT, key TEXT, value TEXT NOT NULL, UNIQUE (kind, key))");
        db.exec(`PRAGMA user_version = ${FORMAT}`);
      }
      this.#opens++;
      return {
        db,
        version: db.prepare("PRAGMA data_version"),
        load: db.prepare("SELECT key, value FROM records WHERE kind = ? ORDER BY rowid"),
        scan: db.prepare("SELECT key, value FROM records WHERE kind = ? AND key >= ? ORDER BY key DESC LIMIT ? OFFSET ?"),
        put: db.prepare("INSERT OR REPLACE INTO records VALUES (?, ?, ?)"),
        remove: db.prepare("DELETE FROM records WHERE kind = ? AND key = ?")
      };
    } catch (error) {
      db.close();
      throw error;
    }
  }
  #recover(error) {
    const now = this.clock.uptime();
    if (isBusy(error) && !this.#inTransaction) {
      this.#trouble ??= { lastingAt: now + PATIENCE_MS2 };
      return void this.#open?.db.exec("PRAGMA busy_timeout = 0");
    }
    this.#drop();
    const damaged = error instanceof SyntaxError || /malformed|not a database|no such (table|column)/i.test(error.message);
    if (damaged && this.#repairs++ < 3 && this.#setAside()) {
      this.#trouble ??= { lastingAt: now + PATIENCE_MS2 };
      return void this.#tell(`The state file was damaged. It was set aside as ${this.#path}.damaged and replaced.`);
    }
    const mayPass = /is full|is locked|I\/O error|ENOSPC|EDQUOT/.test(error.message);
    this.#trouble ??= { lastingAt: mayPass ? now + PATIENCE_MS2 : now };
    this.#reopenAt = now + REOPEN_MS;
    if (this.sharing() === "off")
      this.#tell(`Cannot use ${this.#path}: ${error.message}. Meanwhile cooldowns, slots and settings stay in this process's memory.`);
  }
  #wasReplaced() {
    return statSync2(this.#path, { throwIfNoEntry: false })?.ino !== this.#inode;
  }
  #setAside() {
    try {
      if (this.#wasReplaced())
        return true;
      for (const suffix of ["-wal", "-shm"])
        rmSync2(this.#path + suffix, { force: true });
      renameSync(this.#path, `${this.#path}.damaged`);
      return true;
    } catch {
      return false;
    }
  }
  #drop() {
    this.#open?.db.close();
    this.#open = undefined;
    this.#inTransaction = false;
  }
  #tell(problem) {
    if (this.#reported.has(problem))
      return;
    this.#reported.add(problem);
    this.report(problem);
  }
}
function parse2(row) {
  const { key, value } = row;
  return [key, JSON.parse(value)];
}

// src/state/inspect.ts
function inspect(directory) {
  const path = join3(directory, "state.db");
  const existing = (place) => existsSync2(place) ? place : existing(dirname(place));
  try {
    accessSync2(`${existing(directory)}/.`, constants2.W_OK);
    if (!existsSync2(path))
      return "absent";
    accessSync2(path, constants2.R_OK | constants2.W_OK);
    const db = connect3(path);
    try {
      db.exec("PRAGMA busy_timeout = 2000");
      const ask = (pragma) => Object.values(db.prepare(`PRAGMA ${pragma}`).all()[0])[0];
      if (ask("user_version") > FORMAT)
        return "newer";
      return ask("quick_check") === "ok" ? "sound" : "damaged";
    } finally {
      db.close();
    }
  } catch (error) {
    return isBusy(error) ? "locked" : /malformed|not a database/.test(String(error)) ? "damaged" : "unwritable";
  }
}

// src/core/locality.ts
var CLOUD_PROVIDERS = new Set([
  ...["opencode", "anthropic", "openai", "google", "google-vertex", "github-copilot", "amazon-bedrock", "azure"],
  ...["openrouter", "mistral", "gitlab", "groq", "xai", "deepseek", "together", "fireworks", "cerebras"],
  "claude-agent"
]);
var PRIVATE_RANGES = new Set(["loopback", "private", "linkLocal", "uniqueLocal", "carrierGradeNat", "unspecified"]);
var PRIVATE_NAMES = /^[^.]+$|\.(localhost|local|lan|internal|home\.arpa|ts\.net)$/;
function isLocal(model, options) {
  const provider = model.providerID.toLowerCase();
  if (options.local_providers.includes(provider))
    return true;
  if (options.extra_cloud_providers.includes(provider) || isOllamaCloud(model))
    return false;
  if (CLOUD_PROVIDERS.has(provider))
    return false;
  return !model.price || atPrivateAddress(model);
}
var isPrivate = (model, options) => options.local_providers.includes(model.providerID.toLowerCase()) || isLocal(model, options) && atPrivateAddress(model);
var isOllama = (model) => /ollama/i.test(model.providerID) || urlOf(model)?.port === "11434";
var isOllamaCloud = (model) => /:(.*-)?cloud$/i.test(model.apiID) || /-cloud$/i.test(model.apiID) && isOllama(model);
var atPrivateAddress = oncePer((model) => {
  const host = urlOf(model)?.hostname.replace(/^\[|[\].]$/g, "");
  if (!host)
    return false;
  const ipaddr = addresses();
  return ipaddr.isValid(host) ? PRIVATE_RANGES.has(ipaddr.process(host).range()) : PRIVATE_NAMES.test(host);
});

// src/core/fit.ts
var HOST_PROMPT_TOKENS = 7000;
var BOOKKEEPING = new Set([
  ...["id", "sessionID", "messageID", "callID", "parentID", "modelID", "providerID"],
  ...["metadata", "providerMetadata", "native", "snapshot", "summary", "path", "time", "tokens"]
]);
var isTooSmallForHost = (model, context) => outgrows(HOST_PROMPT_TOKENS, model, context);
var outgrows = (tokens, { output }, context = 0) => context > 0 && tokens + Math.min(output || 4096, 32000, context / 4) > context;

// src/failure/patterns.ts
var slow = new Set;

// src/engine/problems.ts
var MAX_PROBLEMS = 20;
var PREDECESSORS = ["opencode-gate", "opencode-model-fallback"];
function modelProblems(options, catalog) {
  const names = catalog.models.map(nameOf);
  const providers = [...new Set(catalog.models.map((model) => model.providerID))];
  const lists = (route, path) => ["fallback_models", "reroute_model"].flatMap((key) => (route[key] ?? []).filter((name) => name !== "auto").map((name) => [path + key, name]));
  const named = [...lists(options, ""), ...options.routes.flatMap((route, index) => lists(route, `routes[${index}].`))];
  const unknown = (key, name, what, known) => `${key}: expected a ${what} that OpenCode has, got "${printable(name)}".${didYouMean(nearest(name, known))}`;
  function* problems() {
    for (const [key, name] of named) {
      const ref = catalog.resolve(name);
      const model = catalog.get(ref);
      if (!model)
        yield unknown(key, name, "model", names);
      else if (parseRef(name).variant && !ref.variant)
        yield unknown(key, name, "variant", model.variants.map((variant) => `${nameOf(model)}#${variant}`));
    }
    for (const key of Object.keys(options.caps)) {
      const [what, known] = key.includes("/") ? ["model", names] : ["provider", providers];
      if (!known.some((name) => name.toLowerCase() === key))
        yield unknown("caps", key, what, known);
    }
    for (const name of options.unavailable_models)
      if (!catalog.get(catalog.resolve(name)) && nearest(name, names))
        yield unknown("unavailable_models", name, "model", names);
  }
  return [...problems().take(MAX_PROBLEMS)];
}
function contextProblems(model, served) {
  if (!isTooSmallForHost(model, served))
    return [];
  return [
    `Ollama gives ${printable(nameOf(model))} a context of ${served} tokens, which OpenCode's own prompt fills, ` + "and drops the rest without an error. Restart Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more."
  ];
}
var predecessorProblems = (plugins) => PREDECESSORS.filter((name) => plugins.some((plugin) => new RegExp(`(^|/)${name}($|[@/#.])`).test(plugin))).map((name) => `${name} is still configured. opencode-spillover replaces it, and both would act on each turn: remove it.`);

// src/options/routes.ts
var matcherOf = oncePer((patterns) => globs()(patterns, { bash: true, nocase: true, dot: true }));
var matches = (patterns, text) => !patterns || text !== undefined && matcherOf(patterns)(text);
function applyRoutes(options, agent, chosen) {
  const route = options.routes.find((route) => matches(route.agent, agent) && matches(route.model, nameOf(chosen)));
  if (!route)
    return options;
  return {
    ...options,
    fallback_models: route.fallback_models ?? options.fallback_models,
    reroute_model: route.reroute_model ?? options.reroute_model,
    local_only: options.local_only || route.local_only === true
  };
}

// src/views/doctor.ts
function about(topic) {
  return {
    ok: (text) => ({ level: "ok", topic, text }),
    warning: (text, mend) => ({ level: "warning", topic, text, mend }),
    problem: (text, mend) => ({ level: "problem", topic, text, mend })
  };
}
var OLDEST = { v1: "1.18.18", v2: "2.0.32" };
function checkHost(host) {
  const { ok, warning, problem } = about("OpenCode");
  if (!host)
    return [warning("opencode is not on the PATH, so no model was checked.", "Put it on the PATH.")];
  const { version, generation } = host;
  const old = !version.startsWith("0.0.0") && version.localeCompare(OLDEST[generation], "en", { numeric: true }) < 0;
  return [old ? problem(`${version} is older than ${OLDEST[generation]}.`, 'Run "opencode upgrade".') : ok(version)];
}
var targetsOf = (options) => [
  ...new Set([options, ...options.routes].flatMap((route) => [...route.fallback_models ?? [], ...route.reroute_model ?? []]))
];
function checkModels(options, { models }) {
  const { ok, warning, problem } = about("Models");
  const catalog = new Catalog(models);
  const unknown = modelProblems(options, catalog).map((text) => problem(text, 'Use a name from "opencode models", or connect its provider with "opencode auth login".'));
  const known = targetsOf(options).flatMap((name) => catalog.get(catalog.resolve(name)) ?? []);
  const each = known.map((model) => {
    const name = printable(nameOf(model));
    if (!model.tools)
      return problem(`${name} cannot call tools, so it never stands in.`, "Declare tool calls in its config, or drop it.");
    if (options.local_only && !isPrivate(model, options))
      return warning(`${name} is not private, so local_only bars it.`, "Drop it, or add its provider to local_providers.");
    if (options.daily_budget_usd !== undefined && priceOf(model) === undefined && !isLocal(model, options))
      return warning(`${name} has no price, so daily_budget_usd does not limit it.`, 'Give it a "cost" in its config.');
    return ok(`${name} (${isLocal(model, options) ? "local" : "cloud"})`);
  });
  const hasChain = [options, ...options.routes].some((route) => route.fallback_models?.length);
  const chain = hasChain ? [] : [warning("There is no chain, so a failing model has no stand-in.", 'Run "opencode-spillover init".')];
  return [...unknown, ...each, ...chain];
}
function checkPrivacy(options, { models, agents, defaultModel }) {
  const { ok, problem } = about("Privacy");
  if (![options, ...options.routes].some((route) => route.local_only))
    return [];
  const catalog = new Catalog(models);
  const leak = (who, agent, ref) => {
    const model = ref && catalog.get(ref);
    if (!model || isPrivate(model, options) || !applyRoutes(options, agent, model).local_only)
      return [];
    const mend = "Give it a local model, or list only local providers in OpenCode's enabled_providers.";
    return [problem(`${who} sends to ${printable(nameOf(model))}, despite local_only.`, mend)];
  };
  const usual = leak("The default model", undefined, defaultModel);
  const own = agents.filter(({ model }) => model || usual.length === 0).flatMap(({ name, model }) => leak(`The agent "${printable(name, 60)}"`, name, model ?? defaultModel));
  return usual.length + own.length > 0 ? [...usual, ...own] : [ok("No agent under local_only has a cloud model.")];
}
function serversToAsk(options, survey) {
  const catalog = new Catalog(survey.models);
  const refs = [...targetsOf(options).map((name) => catalog.resolve(name)), ...survey.agents.map(({ model }) => model)];
  const named = new Set([...refs, survey.defaultModel].map((ref) => ref && catalog.get(ref)));
  const local = survey.models.filter((model) => model.baseURL && isPrivate(model, options));
  return [...Map.groupBy(local, serverOf).values()].map((models) => {
    const model = models.find((candidate) => named.has(candidate));
    return { model: model ?? models[0], needed: model !== undefined };
  });
}
function checkServer(model, needed, heard) {
  const { ok, warning, problem } = about("Servers");
  const server = printable(`${model.providerID} at ${serverOf(model)}`);
  if (!heard)
    return (needed ? problem : warning)(`${server} is down or loading.`, "Start it, or correct its baseURL.");
  if (heard === "unknown")
    return ok(`${server} answers, and does not tell its limits`);
  const [unusable] = contextProblems(model, heard.context);
  if (unusable)
    return problem(unusable, "Raise the server's context length.");
  if (heard.context && heard.context < model.context)
    return warning(`${server} cuts prompts for ${printable(model.id)} at ${heard.context} tokens, but OpenCode expects ${model.context}.`, "Raise the server's context length, or lower limit.context in the model's config.");
  const slots = heard.slots ? `, ${heard.slots} ${heard.slots === 1 ? "slot" : "slots"}` : "";
  return ok(`${server}: ${heard.kind}${slots}`);
}
function checkPlugins(specs) {
  const { warning, problem } = about("Plugins");
  const remove = "Take it out of the list of plugins.";
  return [...new Set(specs)].flatMap((spec) => {
    const [predecessor] = predecessorProblems([spec]);
    if (predecessor)
      return problem(predecessor, remove);
    const rival = /opencode-[\w-]*(fallback|failover)[\w-]*/.exec(spec)?.[0];
    if (rival)
      return warning(`By its name, ${rival} moves failing turns too, and both would act.`, remove);
    const harness = /oh-my-open(code|agent)(?![\w-])/.exec(spec)?.[0];
    if (!harness)
      return [];
    return warning(`With runtime_fallback on, ${harness} aborts a subagent that has waited 90 s in our line.`, "Leave runtime_fallback off in its config, and name the stand-ins here.");
  });
}

// src/cli/machine.ts
import { existsSync as existsSync3 } from "node:fs";
import { join as join4 } from "node:path";

// src/support/duration.ts
function duration(ms) {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  const [d, h, m, s] = [seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60].map(Math.floor);
  const [large, small] = d ? [`${d}d`, h && `${h}h`] : h ? [`${h}h`, m && `${m}m`] : m ? [`${m}m`, s && `${s}s`] : [`${s}s`];
  return small ? `${large} ${small}` : large;
}

// src/admission/learnt/measures.ts
var MINUTE = 60000;
var JITTER_MS = 40;
var SECONDS = { requests: [60, 1, 10, 2, 5, 30], tokens: [60, 10] };
var DEEPEST = 30;
var PHASES = 30;
var upTo = (length) => Array.from({ length }, (_, index) => index);
function rateMeasures() {
  const windows = ["requests", "tokens"].flatMap((unit) => SECONDS[unit].map((seconds) => ({ by: "window", unit, ms: seconds * 1000 })));
  return [
    ...upTo(DEEPEST).map((index) => ({ by: "bucket", unit: "requests", depth: index + 1 })),
    ...windows.flatMap((window) => [window, { ...window, strict: true }]),
    ...windows.filter(({ ms }) => ms >= 1e4).map(({ unit, ms }) => ({ by: "bucket", unit, ms })),
    ...windows.flatMap((window) => upTo(window.ms < 1e4 ? 1 : PHASES).map((index) => ({
      ...window,
      phase: Math.round(index * window.ms / PHASES)
    })))
  ];
}
var amount = (unit, { tokens }) => unit === "tokens" ? tokens : 1;
function costOf(measure, request) {
  if (measure.by === "window")
    return amount(measure.unit, request);
  return measure.by === "running" ? 1 : 0;
}
var isWhole = (measure) => measure.by === "running" || measure.by === "window" && measure.unit === "requests";
function loadOf(measure, request, log, count = log.length) {
  if (measure.by === "window")
    return windowLoad(measure, request, log, count);
  if (measure.by === "bucket")
    return bucketLoad(measure, request, log, count);
  const most = request.running[measure.account ? 1 : 0];
  return { least: Math.max(1, most - (request.ended ?? 0)), most };
}
function windowLoad(window, request, log, count) {
  const { unit, ms, phase, strict, account } = window;
  const doubt = phase ? ms / PHASES : 0;
  const startAt = (now) => now - (phase === undefined ? ms : (now - phase) % ms);
  const earliest = startAt(request.at - JITTER_MS) - doubt - (phase === undefined ? 0 : JITTER_MS);
  const latest = startAt(request.at + JITTER_MS + doubt);
  const load = { least: amount(unit, request), most: amount(unit, request) };
  for (let index = count - 1;index >= 0; index--) {
    const earlier = log[index];
    if (earlier.at < earliest)
      break;
    if (earlier.model !== request.model && !account || earlier.refused && !strict)
      continue;
    load.most += amount(unit, earlier);
    if (earlier.at >= latest)
      load.least += amount(unit, earlier);
  }
  return load;
}
function bucketLoad(bucket, request, log, count) {
  let [sum, perMs] = [amount(bucket.unit, request), 0];
  for (let index = count - 1;index >= 0; index--) {
    const earlier = log[index];
    if (earlier.model !== request.model && !bucket.account)
      continue;
    const [age, size] = [Math.max(1, request.at - JITTER_MS - earlier.at), amount(bucket.unit, earlier)];
    if (earlier.refused === "rate")
      return { least: MINUTE * Math.max(perMs, (sum - size) / age), most: MINUTE * Math.max(perMs, sum / age) };
    if (earlier.refused)
      continue;
    sum += size;
    perMs = Math.max(perMs, "ms" in bucket ? sum / (age + bucket.ms) : (sum - bucket.depth) / age);
  }
  return { least: MINUTE * perMs, most: MINUTE * perMs };
}

// src/admission/learnt/headers.ts
var LIMIT = /^x-ratelimit-limit-([a-z-]{1,24})$|^anthropic-ratelimit-([a-z-]{1,24})-limit$/;
var numberIn = (value) => /^\d{1,15}(?:\.\d+)?$/.test(value?.trim() ?? "") ? Number(value) : Number.NaN;
function readingsOf(headers, now) {
  return Object.keys(headers).flatMap((key) => {
    const [, after, before] = LIMIT.exec(key) ?? [];
    const name = after ?? before ?? "";
    const unit = ["requests", "tokens"].find((word) => name.includes(word));
    if (!unit)
      return [];
    const sibling = (word) => headers[key.replace("-limit", `-${word}`)];
    const [limit, remaining] = [numberIn(headers[key]), numberIn(sibling("remaining"))];
    if (!(limit > 0 && remaining >= 0))
      return [];
    const stated = resetIn(sibling("reset"), Date.parse(headers.date ?? "") || now);
    const periodMs = numberIn(sibling("renewalperiod")) * 1000 || MINUTE;
    const resetMs = stated > 0 ? stated : periodMs * Math.max(0, 1 - remaining / limit);
    return { name, unit, limit, remaining: Math.min(remaining, limit), resetMs };
  });
}
function resetIn(value, now) {
  if (!value)
    return Number.NaN;
  const number = numberIn(value);
  if (number >= 1e9)
    return (number >= 1000000000000 ? number : number * 1000) - now;
  if (number >= 0)
    return number * 1000;
  return /^[\d.hms]{2,30}$/.test(value) ? parseDuration(value) ?? Number.NaN : Date.parse(value) - now;
}

// src/admission/learnt/plans.ts
var WARN_PERCENT = 90;
var UNDATED_MS = 5 * 3600000;
var CLAUDE = /^anthropic-ratelimit-unified-(\d{1,2}[hd])(_\w{1,12})?-utilization$/;
var CODEX = /^x-codex-(primary|secondary)-used-percent$/;
var COPILOT = /^x-(?:quota-snapshot-(premium_interactions|premium_models|chat)|usage-ratelimit-(session|weekly))$/;
function plansIn(headers) {
  const epoch = (name) => numberIn(headers[name]) * 1000 || undefined;
  const plans = Object.entries(headers).flatMap(([name, value]) => {
    const [, span, only = ""] = CLAUDE.exec(name) ?? [];
    if (span) {
      const resetsAt = epoch(name.replace("utilization", "reset"));
      return { window: span + only.replace("_", " "), usedPercent: 100 * numberIn(value), resetsAt, own: only !== "" };
    }
    const [, rank] = CODEX.exec(name) ?? [];
    if (rank) {
      const minutes = numberIn(headers[`x-codex-${rank}-window-minutes`]);
      if (minutes === 0)
        return [];
      const window = minutes ? duration(minutes * 60000) : rank;
      return { window, usedPercent: numberIn(value), resetsAt: epoch(`x-codex-${rank}-reset-at`) };
    }
    const [, quota, window = quota === "chat" ? "chat" : "premium"] = COPILOT.exec(name) ?? [];
    const fields = COPILOT.test(name) ? new URLSearchParams(value) : undefined;
    if (!fields || fields.get("ent") === "-1")
      return [];
    const resetsAt = Date.parse(fields.get("rst") ?? "") || undefined;
    return { window, usedPercent: 100 - numberIn(fields.get("rem") ?? ""), resetsAt };
  });
  return plans.filter(({ usedPercent }) => usedPercent >= 0).map((plan) => ({ ...plan, usedPercent: Math.min(100, Math.round(plan.usedPercent)) }));
}

class Plans {
  store;
  clock;
  #table;
  constructor(store, clock) {
    this.store = store;
    this.clock = clock;
    this.#table = store.table("plans", 200);
  }
  read(model, headers) {
    const [account, now] = [accountOf(model), this.clock.now()];
    let nearlyUsed;
    for (const { own, ...plan } of plansIn(headers)) {
      const key = `${account} ${plan.window} ${own ? model.id : ""}`;
      const known = () => this.#current().find((stored) => stored === this.#table.get(key));
      if (known()?.usedPercent === plan.usedPercent || (plan.resetsAt ?? Infinity) <= now)
        continue;
      this.store.transaction(() => {
        const warned = known()?.warned === true && plan.usedPercent > WARN_PERCENT - 10;
        if (!warned && plan.usedPercent >= WARN_PERCENT)
          nearlyUsed = plan;
        const where = { account, providerID: model.providerID, model: own ? model.id : undefined };
        this.#table.put(key, { ...plan, ...where, seenAt: now, warned: warned || plan.usedPercent >= WARN_PERCENT });
      });
    }
    return nearlyUsed;
  }
  of(model) {
    const own = this.#current().filter((plan) => plan.account === accountOf(model) && (plan.model ?? model.id) === model.id);
    const [fullest] = own.sort((a, b) => b.usedPercent - a.usedPercent);
    return fullest && shown(fullest);
  }
  all() {
    return this.#current().map((plan) => ({ name: plan.model ? `${plan.providerID}/${plan.model}` : plan.providerID, ...shown(plan) })).sort((a, b) => a.name.localeCompare(b.name) || (a.resetsAt ?? 0) - (b.resetsAt ?? 0));
  }
  #current() {
    return this.#table.values().filter(({ resetsAt, seenAt }) => this.clock.now() < (resetsAt ?? seenAt + UNDATED_MS));
  }
}
function explainPlan({ window, usedPercent, resetsAt }, now) {
  return `${usedPercent}% of the ${window} window used${resetsAt ? `, resets in ${duration(resetsAt - now)}` : ""}`;
}
var shown = ({ window, usedPercent, resetsAt }) => ({ window, usedPercent, resetsAt });

// src/support/bounded.ts
function bound(collection, limit) {
  if (collection.size > limit)
    collection.delete(collection.keys().next().value);
}
function renew(map, key, value, limit) {
  map.delete(key);
  map.set(key, value);
  bound(map, limit);
}

// src/admission/line.ts
var holdsSlot = (ticket) => ticket.state !== "queued" && ticket.state !== "away";
function inLine(tickets, source) {
  const favour = Number(source?.favoursStarted?.(tickets) ?? true);
  const byPlace = (a, b) => (b.pool.priority ?? 0) - (a.pool.priority ?? 0) || favour * (+b.started - +a.started) || a.order - b.order;
  return tickets.filter((ticket) => ticket.state === "queued").sort(byPlace);
}
var isDue = (ticket, now) => ticket.state === "idle" && (ticket.delegating === true || now >= ticket.lendAt || now < ticket.since);
var needOf = ({ key, limit, server, model }) => `${key} ${limit} ${server} ${model}`;
function nextGrant(tickets, source, now) {
  const holders = tickets.filter(holdsSlot).sort((a, b) => Number(isDue(b, now)) - Number(isDue(a, now)));
  const refused = new Set;
  for (const waiter of inLine(tickets, source)) {
    if (refused.has(needOf(waiter.pool)))
      continue;
    const admitted = source.admits?.(waiter, tickets, now) ?? true;
    const lenders = admitted && lendersFor(source.limits(waiter, tickets), holders, now);
    if (lenders)
      return { to: waiter, lenders };
    refused.add(needOf(waiter.pool));
  }
  return;
}
function lendersFor(limits, holders, now) {
  const lenders = [];
  for (const { most, counts, lends = (holder) => isDue(holder, now) } of limits) {
    const counted = holders.filter((holder) => counts(holder) && !lenders.includes(holder));
    const needed = Math.max(0, counted.length + 1 - most);
    const willing = counted.filter(lends).slice(0, needed);
    if (willing.length < needed)
      return;
    lenders.push(...willing);
  }
  return lenders;
}
var afterGrant = ({ to, lenders }, now) => [
  ...lenders.map((lender) => ({ ...lender, state: "away" })),
  { ...standingOf(to), state: "promised", since: now }
];
function reaches(newcomer, others, source, now) {
  let tickets = [...others, newcomer];
  for (;; ) {
    const grant = nextGrant(tickets, source, now);
    if (!grant || grant.to === newcomer)
      return grant?.lenders.length === 0;
    const changed = [grant.to, ...grant.lenders];
    tickets = [...tickets.filter((ticket) => !changed.includes(ticket)), ...afterGrant(grant, now)];
  }
}
function standingOf({ sessionID, owner, pool, order, joinedAt, started }) {
  return { sessionID, owner, pool, order, joinedAt, started };
}

// src/admission/slots.ts
var PROMISE_MS = 30000;
var ALIVE_MS = 250;

class Slots {
  store;
  clock;
  source;
  #table;
  #sending = new Map;
  #living = { owners: new Set, at: 0 };
  #stopWatching;
  constructor(store, clock, source, table = "tickets") {
    this.store = store;
    this.clock = clock;
    this.source = source;
    this.#table = store.table(table, 1e5);
  }
  ticket(id) {
    return this.#table.get(id);
  }
  tickets() {
    const tickets = this.#table.values();
    if (this.#alone)
      return tickets.filter((ticket) => this.#isOurs(ticket) && !this.#isStale(ticket));
    const owners = new Set(tickets.map(({ owner }) => owner));
    const gone = [...owners].filter((owner) => !this.#lives(owner));
    return tickets.filter((ticket) => !gone.includes(ticket.owner) && !this.#isStale(ticket));
  }
  holders(where) {
    return this.tickets().filter((ticket) => holdsSlot(ticket) && where(ticket.pool)).length;
  }
  isQueued(id) {
    const state = this.ticket(id)?.state;
    return state === "queued" || state !== undefined && this.store.backend.sharing() === "paused";
  }
  hasRoom(pool) {
    const newcomer = { sessionID: "", owner: "", pool, order: Infinity, started: false, state: "queued" };
    return reaches(newcomer, this.tickets(), this.source, this.clock.now());
  }
  admit(id, pool, parent) {
    const admitted = this.#decide(() => {
      const own = this.ticket(id);
      if (own?.pool.key === pool.key && holdsSlot(own))
        return true;
      this.#sending.delete(id);
      this.#table.remove(id);
      if (parent?.waits)
        this.#markDelegating(parent.id);
      const place = this.hasRoom(pool) ? {} : parent && this.#inherit(parent.id, parent.waits, pool);
      if (place || own)
        this.#put({ ...this.#standing(id, pool, own), ...place, state: "queued" });
      return place !== undefined;
    });
    return admitted ?? this.hasRoom(pool);
  }
  take(id, pool) {
    const held = () => {
      const ticket = this.ticket(id);
      if (!ticket || !holdsSlot(ticket) || ticket.uncounted && !this.#alone)
        return false;
      const same = ["key", "server", "model"].every((field) => ticket.pool[field] === pool[field]);
      return same && (ticket.state !== "idle" || (this.source.keeps?.(ticket, this.tickets(), this.clock.now()) ?? true));
    };
    const join = () => {
      const ticket = this.ticket(id);
      const waits = ticket?.state === "queued" && this.#isOurs(ticket) && needOf(ticket.pool) === needOf(pool);
      if (!held() && !waits)
        this.#put({ ...this.#standing(id, pool), state: "queued" });
    };
    const taken = this.#decide(() => {
      join();
      if (!held())
        this.#serve();
      if (!held())
        return null;
      const uncounted = this.#alone || undefined;
      const [ticket, now] = [this.ticket(id), this.clock.now()];
      const resumedAt = ticket?.state === "idle" && !isDue(ticket, now) ? now : undefined;
      return this.#put({ ...this.#standing(id, pool), started: true, state: "busy", resumedAt, uncounted });
    }, join);
    if (taken)
      this.#sending.set(id, taken);
    else
      this.#sending.delete(id);
    this.#watch();
    return Boolean(taken);
  }
  adopt(id, pool) {
    this.store.transaction(() => {
      this.#sending.set(id, this.#put({ ...this.#standing(id, pool), started: true, state: "busy" }));
    });
    this.#watch();
  }
  rest(id, { lendMs, trial }) {
    const since = this.clock.now();
    const idle = { state: "idle", since, lendAt: since + lendMs, trial };
    this.#sending.delete(id);
    this.#update(id, (ticket) => ticket.state === "busy" ? { ...ticket, ...idle } : ticket);
  }
  delegate(id) {
    this.#update(id, (ticket) => ({ ...ticket, delegating: true }));
  }
  yield(id, state = "away") {
    this.#sending.delete(id);
    this.#update(id, (ticket) => ({ ...this.#standing(id, ticket.pool), state }));
  }
  free(id) {
    this.#sending.delete(id);
    this.#update(id, () => {
      return;
    });
  }
  tick() {
    const tickets = this.tickets();
    const expired = !this.#alone && tickets.length < this.#table.values().length;
    if (this.store.backend.sharing() === "paused")
      return;
    if (expired || nextGrant(tickets, this.source, this.clock.now()))
      this.#decide(() => true);
  }
  get #alone() {
    return this.store.backend.sharing() === "off";
  }
  #decide(work, otherwise) {
    const { store } = this;
    const whole = () => {
      this.#dropExpiredLeases();
      this.#restoreLost();
      const result = work();
      this.#serve();
      return result;
    };
    const result = store.attempt(whole);
    if (result !== undefined)
      return result;
    if (this.#alone)
      return store.transaction(whole);
    return otherwise && void store.transaction(otherwise);
  }
  #update(id, change) {
    const apply = () => {
      const ticket = this.ticket(id);
      const changed = ticket && change(ticket);
      if (changed)
        this.#put(changed);
      else
        this.#table.remove(id);
      return true;
    };
    if (this.ticket(id))
      this.#decide(apply, apply);
    this.#watch();
  }
  #serve() {
    for (;; ) {
      const now = this.clock.now();
      const grant = nextGrant(this.tickets(), this.source, now);
      if (!grant)
        return;
      this.source.granted?.(grant);
      for (const ticket of afterGrant(grant, now))
        this.#put(this.#alone ? { ...ticket, uncounted: true } : ticket);
    }
  }
  #inherit(parentID, waits, pool) {
    const parent = this.ticket(parentID);
    if (!parent || !holdsSlot(parent) || !(waits || isDue(parent, this.clock.now())))
      return;
    const tickets = this.tickets();
    const place = { order: parent.order, started: true };
    const heir = { ...parent, pool, state: "queued" };
    if (!this.source.limits(heir, tickets).some(({ counts, most }) => most < Infinity && counts(parent)))
      return;
    if (tickets.some(({ state, order }) => state === "queued" && order === parent.order))
      return;
    this.#markDelegating(parentID);
    return place;
  }
  #markDelegating(id) {
    const ticket = this.ticket(id);
    if (ticket)
      this.#put({ ...ticket, delegating: true });
  }
  #dropExpiredLeases() {
    if (this.#alone)
      return;
    const counted = new Set(this.tickets());
    for (const ticket of this.#table.values())
      if (!counted.has(ticket))
        this.#table.remove(ticket.sessionID);
  }
  #restoreLost() {
    for (const [id, ticket] of this.#sending)
      if (!this.ticket(id))
        this.#put({ ...ticket, uncounted: true });
  }
  #watch() {
    if (this.#sending.size === 0 || this.store.backend.closed) {
      this.#stopWatching?.();
      this.#stopWatching = undefined;
      return;
    }
    this.#stopWatching ??= this.clock.after(RENEW_MS, () => {
      this.#stopWatching = undefined;
      this.#watch();
      this.store.refresh();
      this.#restoreLost();
    });
  }
  #lives(owner) {
    if (this.clock.uptime() - this.#living.at > ALIVE_MS)
      this.#living = { owners: new Set, at: this.clock.uptime() };
    if (!this.#living.owners.has(owner) && !this.store.backend.alive(owner))
      return false;
    this.#living.owners.add(owner);
    return true;
  }
  #isOurs(ticket) {
    return ticket.owner === this.store.backend.owner();
  }
  #isStale(ticket) {
    return ticket.state === "promised" && Math.abs(this.clock.now() - ticket.since) > PROMISE_MS;
  }
  #standing(id, pool, known = this.ticket(id)) {
    const last = () => this.#table.values().reduce((most, { order }) => Math.max(most, order), 0);
    const order = known && known.state !== "away" ? known.order : last() + 1;
    const started = known?.started === true && known.pool.key === pool.key;
    const joinedAt = known?.joinedAt ?? this.clock.now();
    return { sessionID: id, owner: this.store.backend.owner(), pool, order, joinedAt, started };
  }
  #put(ticket) {
    this.#table.put(ticket.sessionID, ticket);
    return ticket;
  }
}

// src/admission/learnt/log.ts
var LOG_LENGTH = 200;
var TRAVEL_MS = 250;
var withSent = (log, ...sent) => [...log, ...sent].sort((a, b) => a.at - b.at).slice(-LOG_LENGTH);
var find2 = (log, id) => log.findLast((sent) => sent.id === id);
function withChange(log, id, change) {
  const own = find2(log, id);
  return log.map((sent) => sent === own ? { ...sent, ...change } : sent);
}
var withEnd = (log, id, now) => log.map((sent) => sent.id !== id && now - sent.at < TRAVEL_MS ? { ...sent, ended: (sent.ended ?? 0) + 1 } : sent);
function withRefusal(log, own, refused) {
  const index = log.indexOf(own);
  const running = [...own.running];
  const later = log.slice(index + 1).map((sent) => {
    if (sent.refused)
      return sent;
    const [model, account] = sent.running;
    const same = sent.model === own.model;
    if (same)
      running[0] = Math.max(running[0], model);
    running[1] = Math.max(running[1], account);
    return { ...sent, running: [Math.max(1, model - Number(same)), Math.max(1, account - 1)] };
  });
  return [...log.slice(0, index), ...later, { ...own, at: later.at(-1)?.at ?? own.at, running, refused }];
}

// src/admission/learnt/gauges.ts
var LONGEST_WAIT_MS = 2 * MINUTE;
var MEMORY = 0.8;
function refilled({ limit, fullAt, perMs, fixed }, level, from, to) {
  if (fixed)
    return from < fullAt && to >= fullAt ? limit : level;
  return Math.min(limit, level + perMs * Math.max(0, to - from));
}
var priceOf2 = ({ unit, limit, fell, tokens }, request) => unit === "requests" ? 1 : Math.min(limit, 1.05 * request.tokens * fell / Math.max(1, tokens));
function afterReading(gauge, reading, request, now) {
  const { unit, limit, remaining, resetMs } = reading;
  const perMs = remaining < limit && resetMs > 0 ? (limit - remaining) / resetMs : limit / MINUTE;
  const fresh = { unit, limit, remaining, at: request.at, fullAt: now + resetMs, perMs };
  if (gauge?.limit !== limit) {
    const fell = Math.min(limit - remaining, request.tokens);
    return { ...fresh, fixed: gauge?.fixed ?? false, fell, tokens: request.tokens };
  }
  const level = refilled(gauge, gauge.remaining, gauge.at, request.at);
  const free = remaining < request.tokens && level - remaining < priceOf2(gauge, request) / 2;
  const [fell, tokens] = free ? [gauge.fell, gauge.tokens] : [MEMORY * gauge.fell + Math.max(0, level - remaining), MEMORY * gauge.tokens + request.tokens];
  const outdated = request.at < gauge.at + JITTER_MS && remaining > level;
  if (outdated || request.at < gauge.at - TRAVEL_MS)
    return { ...gauge, tokens, fell: outdated ? fell : gauge.fell };
  return { ...fresh, fixed: isFixed(gauge, fresh), fell, tokens };
}
function isFixed(before, after) {
  const putOff = after.fullAt - before.fullAt;
  const asBucket = (before.remaining - after.remaining) / before.perMs;
  if (asBucket < 1500)
    return before.fixed;
  return putOff < asBucket / 2;
}
function roomAt(gauge, log, request) {
  let [level, at] = [gauge.remaining, gauge.at];
  for (const sent of log) {
    if (sent.model !== request.model || sent.heard || sent.refused || sent.at < gauge.at - TRAVEL_MS)
      continue;
    if (request.at - sent.at > LONGEST_WAIT_MS)
      return request.at;
    level = refilled(gauge, level, at, sent.at) - priceOf2(gauge, sent);
    at = Math.max(at, sent.at);
  }
  const short = priceOf2(gauge, request) - level;
  if (short <= 0)
    return request.at;
  const refillAt = gauge.fixed ? at < gauge.fullAt ? gauge.fullAt : at + MINUTE : at + short / gauge.perMs + JITTER_MS;
  return refillAt - request.at > LONGEST_WAIT_MS ? request.at : Math.max(request.at, Math.ceil(refillAt));
}
var isSpent = (gauge, request) => gauge.remaining < Math.max(priceOf2(gauge, request), gauge.unit === "tokens" ? request.tokens : 1);

// src/admission/learnt/check.ts
var LATEST = 20;
var STRIKES = 3;
var DOUBT = { step: 2, most: 4 };
var NO_CHECK = { strikes: 0, doubt: 0 };
function refusesMost(log, model) {
  const latest = log.filter((sent) => sent.model === model).slice(-LATEST);
  return latest.filter(({ refused }) => refused).length > LATEST / 2;
}
function afterStrike({ strikes, doubt }, taken, surprising) {
  if (strikes === 0)
    return { strikes: Number(surprising || doubt > 0 && taken > 1), doubt };
  const left = strikes - taken / 2;
  if (left < 0)
    return { strikes: 1, doubt: Math.min(DOUBT.most, doubt + DOUBT.step) };
  return left + 1 < STRIKES + doubt ? { strikes: left + 1, doubt } : { strikes: 0, doubt: Math.max(0, doubt - 1) };
}

// src/admission/learnt/guesses.ts
var NOISE = 0.05;
var GROWTH = 1.3;
var RIVAL = 0.7;
function fit(measures, log, model, cause) {
  const fits = measures.map((measure) => {
    let guess = { measure, taken: 0, refused: Number.POSITIVE_INFINITY };
    let index = log.length - 1;
    for (;index >= 0; index--) {
      const sent = log[index];
      if (sent.model !== model || sent.refused && sent.refused !== cause)
        continue;
      const { least, most } = loadOf(measure, sent, log, index);
      const next = sent.refused ? { ...guess, refused: Math.min(guess.refused, most) } : raised(guess, least);
      if (isPassed(next) || sent.refused && most <= costOf(measure, sent))
        break;
      guess = next;
    }
    return { guess, reach: Number.isFinite(guess.refused) ? log.length - 1 - index : 0 };
  });
  const best = Math.max(1, ...fits.map(({ reach }) => reach));
  const enough = best === log.length ? best : RIVAL * best;
  return { guesses: fits.filter(({ reach }) => reach >= enough).map(({ guess }) => guess), reach: best };
}
var raised = (guess, load) => load > guess.taken ? { ...guess, taken: load } : guess;
function isPassed({ measure, taken, refused }) {
  if (measure.by === "bucket" && "depth" in measure && taken >= MINUTE)
    return true;
  return taken >= refused * (isWhole(measure) ? 1 : 1 + NOISE);
}
var standing = (guesses) => guesses.every(isPassed) ? guesses : guesses.filter((guess) => !isPassed(guess));
function ceiling(guess, request, probe) {
  const { measure, taken, refused } = guess;
  const cost = costOf(measure, request);
  if (isPassed(guess))
    return Math.max(taken * GROWTH, taken + cost);
  if (probe)
    return Math.max(refused, taken * GROWTH);
  if (isWhole(measure))
    return Math.ceil((Math.max(taken, refused / GROWTH - 1) + refused - 1) / 2);
  const close = taken >= refused * (1 - 1.5 * NOISE);
  return Math.max(cost, close ? Math.min(taken, refused * (1 - NOISE)) : (taken + refused) / 2);
}

// src/admission/learnt/pace.ts
var PAUSE_SECONDS = [0.5, 1, 2, 4, 8, 10, 10, 10, 10, 10, 15, 20, 30];
var DOUBT_MS = 12000;
var PROBE_SECONDS = [8, 8, 8, 25, 50];
var DOUBTED_PROBES = 2;
var STEADY_PROBE_SECONDS = 100;
var PROBE_AFTER = { usual: 20, eager: 5 };
var STEADY_PROBES = 7;
var STEADY_AFTER = 25;
var LONGEST_PROBE_MS = 5 * MINUTE;
var RISEN = { sure: 10, unsure: 2 };
var LONG_STREAK = 10;
var pauseMs = ({ streak }) => 1000 * (PAUSE_SECONDS[streak - 1] ?? 30);
function isProbeDue({ sent, failedProbes, refusedAt, unsure }, guesses, now) {
  const eager = unsure || guesses.every(({ measure }) => measure.by === "running");
  if (sent >= PROBE_AFTER[eager ? "eager" : "usual"] * 2 ** failedProbes)
    return true;
  const waited = now - refusedAt >= 1000 * (PROBE_SECONDS[failedProbes] ?? STEADY_PROBE_SECONDS);
  const isRare = sent >= STEADY_AFTER || sent === 0 || now - refusedAt >= LONGEST_PROBE_MS;
  return waited && (failedProbes < STEADY_PROBES || isRare);
}
function isOverdue(pace, log, { at, model }) {
  const stillMs = at - (log.findLast((sent) => sent.model === model)?.at ?? 0);
  return pace.unsure && stillMs > Math.max(4 * pauseMs(pace), pace.sent > 0 ? DOUBT_MS : 0);
}
function verdictOf(guesses, pace, log, request) {
  const paused = pace.sent === 0 && request.at < pace.refusedAt + pauseMs(pace);
  const loads = standing(guesses).filter(({ measure }) => !paused || measure.by === "running").map((guess) => ({ guess, load: loadOf(guess.measure, request, log).most }));
  const within = loads.filter(({ guess, load }) => load <= ceiling(guess, request, false));
  if (within.length > 0)
    return within.some(({ guess, load }) => load <= guess.taken) ? "safe" : "trial";
  if (paused)
    return "wait";
  if (guesses.length === 0 || pace.probed > 0 || isOverdue(pace, log, request))
    return "trial";
  const beyond = loads.filter(({ guess, load }) => load > ceiling(guess, request, true));
  const fits = beyond.length < loads.length && beyond.every(({ guess }) => guess.measure.by !== "bucket");
  return (fits || pace.failedProbes < DOUBTED_PROBES) && isProbeDue(pace, standing(guesses), request.at) ? "probe" : "wait";
}
function judge(pace, log, request) {
  const { at: now, model } = request;
  if (now < pace.statedUntil || now < pace.triedAt + pace.settleMs)
    return "wait";
  const checking = pace.check.strikes > 0;
  if (checking && now < pace.refusedAt + JITTER_MS)
    return "wait";
  const verdicts = Object.values(checking ? {} : pace.guesses).map((guesses) => verdictOf(guesses, pace, log, request));
  const verdict = ["wait", "probe", "trial"].find((worst) => verdicts.includes(worst)) ?? "safe";
  const since = Math.max(pace.refusedAt, now - 8 * pace.settleMs);
  const recent = log.filter((sent) => sent.at > since && sent.model === model && !sent.refused);
  const unsettled = recent.filter(({ at }) => now < at + pace.settleMs).length;
  return unsettled > (verdict === "safe" ? recent.length - unsettled : 0) ? "wait" : verdict;
}
var allows = (pace, log, request) => judge(pace, log, request) !== "wait";
function afterSending(pace, log, request) {
  const verdict = judge(pace, log, request);
  const raise = (guess) => raised(guess, loadOf(guess.measure, request, log).least);
  return {
    ...pace,
    guesses: Object.fromEntries(Object.entries(pace.guesses).map(([cause, guesses]) => [cause, guesses.map(raise)])),
    sent: pace.sent + 1,
    probed: pace.probed + Number(pace.probed > 0 || verdict === "probe"),
    triedAt: verdict === "safe" ? pace.triedAt : request.at
  };
}
var hasRisen = ({ probed, unsure, streak }) => probed >= RISEN[unsure || streak >= LONG_STREAK ? "unsure" : "sure"];
function afterRefusal(pace, log, refusal, now) {
  const { cause, sentAt, waitMs = 0 } = refusal;
  const { model } = log.at(-1);
  const shared = log.some((sent) => sent.model !== model);
  const measures = suspects(refusal).flatMap((measure) => shared ? [measure, { ...measure, account: true }] : measure);
  const { guesses, reach } = fit(measures, log, model, cause);
  const unsure = reach < Math.min(log.length, LOG_LENGTH / 2);
  const before = keysOf(pace?.guesses[cause]);
  const lasting = prefer(guesses, ({ measure }) => log.length < LOG_LENGTH || before.has(keyOf(measure)));
  const waited = { ...log.at(-1), at: now + Math.max(0, waitMs - 1000) };
  const likely = prefer(lasting, ({ measure, taken }) => measure.by !== "window" || waitMs === 0 || loadOf(measure, waited, log).most > taken);
  const sinceFirst = log.slice(log.findIndex((sent) => sent.refused)).filter((sent) => sent.model === model);
  const replaced = !unsure && sinceFirst.filter((sent) => !sent.refused).length >= 2;
  const simplest = prefer(likely, ({ measure }) => replaced && measure.by === "running");
  const foresaw = keysOf(pace?.guesses[cause]?.filter(isPassed));
  const best = prefer(simplest, ({ measure }) => measure.by === "running" && replaced && foresaw.has(keyOf(measure)));
  const sameBurst = pace !== undefined && sentAt <= pace.refusedAt;
  const taken = Math.max(0, (pace?.sent ?? 0) - 1);
  const surprising = !pace || unsure && reach < pace.reach + pace.sent;
  const mayBeChance = cause === "rate" && waitMs === 0 && refusal.most === undefined && !refusesMost(log, model);
  const check = sameBurst ? pace.check : afterStrike(pace?.check ?? NO_CHECK, taken, surprising);
  const repeated = !sameBurst && !pace?.check.strikes;
  return {
    guesses: { ...pace?.guesses, [cause]: best.map((guess) => told(guess, refusal)) },
    unsure,
    reach,
    check: mayBeChance ? check : { ...check, strikes: 0 },
    refusedAt: now,
    settleMs: Math.min(1.5 * (now - sentAt), 2000) + JITTER_MS,
    streak: Math.max(1, Math.min(PAUSE_SECONDS.length, (pace?.streak ?? 0) + Number(repeated) - taken)),
    statedUntil: cause === "rate" || guesses.length === 0 ? now + waitMs : 0,
    failedProbes: pace && refusal.full ? pace.failedProbes + Math.sign(pace.probed) : 0,
    sent: 0,
    probed: 0,
    triedAt: 0
  };
}
function suspects({ cause, unit, perMinute }) {
  if (cause === "concurrency")
    return [{ by: "running" }];
  if (!unit)
    return [{ by: "running" }, ...rateMeasures()];
  return rateMeasures().filter((measure) => "unit" in measure && measure.unit === unit && (!perMinute || !("ms" in measure) || measure.ms === MINUTE));
}
function told(guess, { most, cause, unit }) {
  const counted = cause === "concurrency" || unit === "requests";
  if (!counted || most === undefined || most < guess.taken || most >= guess.refused)
    return guess;
  return {
    ...guess,
    taken: most,
    refused: guess.measure.by === "bucket" ? Math.min(guess.refused, most * 1.05) : most + 1
  };
}
var keyOf = (measure) => JSON.stringify(measure);
var keysOf = (guesses = []) => new Set(guesses.map(({ measure }) => keyOf(measure)));
var prefer = (guesses, test) => guesses.some(test) ? guesses.filter(test) : guesses;

// src/admission/learnt/account.ts
var KEEP_MS = { refusal: 24 * 60 * MINUTE, use: 10 * MINUTE };
var EVEN_RPM = 30;
var knownOf = ({ models }, model) => Object.hasOwn(models, model) && models[model] || {};
function withKnown(account, model, known) {
  return { ...account, models: { ...account.models, [model]: { ...knownOf(account, model), ...known } } };
}
var isRunningOut = ({ until }, now) => until < now + KEEP_MS.use / 2;
var inUse = (account, now) => ({
  ...account,
  until: Math.max(account.until, now + KEEP_MS.use)
});
function sending(account, request) {
  const { pace } = knownOf(account, request.model);
  const paced = pace ? withKnown(account, request.model, { pace: afterSending(pace, account.log, request) }) : account;
  return { ...paced, log: withSent(account.log, request) };
}
function hearing(account, id, readings, now) {
  const request = find2(account.log, id);
  if (!request)
    return account;
  const gauges = { ...knownOf(account, request.model).gauges };
  for (const reading of readings)
    gauges[reading.name] = afterReading(gauges[reading.name], reading, request, now);
  return { ...withKnown(account, request.model, { gauges }), log: withChange(account.log, id, { heard: true }) };
}
function refusing(account, id, refusal, blind, now) {
  const request = find2(account.log, id);
  if (!request)
    return inUse(account, now);
  const { pace, gauges = {} } = knownOf(account, request.model);
  const spent = (gauge) => isSpent(gauge, request) && roomAt(gauge, [], { ...request, at: now }) > now;
  if (blind && refusal.cause === "rate" && Object.values(gauges).some(spent))
    return { ...account, log: withRefusal(account.log, request, "explained"), until: now + KEEP_MS.refusal };
  const risen = pace !== undefined && hasRisen(pace);
  const isOutdated = (sent) => risen && sent.model === request.model && sent.refused !== undefined;
  const current = account.log.map((sent) => isOutdated(sent) ? { ...sent, refused: "explained" } : sent);
  const log = withRefusal(current, request, refusal.cause);
  const learnt = withKnown(account, request.model, { pace: afterRefusal(risen ? undefined : pace, log, refusal, now) });
  return { ...learnt, log, until: now + KEEP_MS.refusal };
}
function isWithin(told, log, request) {
  return Object.entries(told).every(([scope, { concurrency, rpm, tpm } = {}]) => {
    const under = (measure, most = Infinity) => loadOf({ ...measure, account: scope === "account" }, request, log).most <= Math.max(most, costOf(measure, request));
    const perSecond = Math.max(1, Math.floor((rpm ?? 0) / 60));
    return (!rpm || rpm < EVEN_RPM || under({ by: "window", unit: "requests", ms: perSecond * MINUTE / rpm }, perSecond)) && under({ by: "running" }, concurrency) && under({ by: "window", unit: "requests", ms: MINUTE }, rpm) && under({ by: "window", unit: "tokens", ms: MINUTE }, tpm);
  });
}
function opensAt(account, told, request) {
  const { log } = account;
  const { pace, gauges = {} } = knownOf(account, request.model);
  const isOpen = (at) => isWithin(told, log, { ...request, at }) && (!pace || allows(pace, log, { ...request, at }));
  let early = Math.max(request.at, ...Object.values(gauges).map((gauge) => roomAt(gauge, log, request)));
  if (isOpen(early))
    return early;
  let late = early + LONGEST_WAIT_MS;
  if (!isOpen(late))
    return Infinity;
  while (late - early > 2) {
    const middle = Math.floor((early + late) / 2);
    if (isOpen(middle))
      late = middle;
    else
      early = middle;
  }
  return late;
}

// src/admission/learnt/accounts.ts
var MOST = 50;

class Accounts {
  store;
  clock;
  #table;
  #private = new Map;
  constructor(store, clock) {
    this.store = store;
    this.clock = clock;
    this.#table = store.table("limits", MOST);
  }
  shared(key) {
    const account = this.#table.get(key);
    return account && this.#isCurrent(account) && this.clock.now() < account.until ? account : undefined;
  }
  allShared() {
    return this.#table.values().flatMap(({ key }) => this.shared(key) ?? []);
  }
  of(model) {
    const key = accountOf(model);
    const own = this.#private.get(key);
    const blank = { key, providerID: model.providerID, log: [], models: {}, answeredAt: 0, until: 0 };
    return this.shared(key) ?? (own && this.#isCurrent(own) ? own : blank);
  }
  change(model, change) {
    const key = accountOf(model);
    if (!this.shared(key)) {
      const changed = change(this.of(model));
      if (changed.until <= this.clock.now()) {
        renew(this.#private, key, changed, MOST);
        return;
      }
    }
    this.store.transaction(() => {
      const [account, own] = [this.of(model), this.#private.get(key)];
      const log = own && own !== account && this.#isCurrent(own) ? withSent(account.log, ...own.log) : account.log;
      this.#private.delete(key);
      this.#table.put(key, change({ ...account, log }));
    });
  }
  changeShared(key, change) {
    this.store.transaction(() => {
      const account = this.shared(key);
      if (account)
        this.#table.put(key, change(account));
    });
  }
  forget(matches) {
    this.#private.clear();
    return this.store.transaction(() => this.allShared().flatMap((account) => {
      const named = (id) => nameOf({ providerID: account.providerID, id });
      const kept = Object.entries(account.models).filter(([id]) => !matches(named(id)));
      const log = account.log.filter(({ model }) => !matches(named(model)));
      if (kept.length > 0)
        this.#table.put(account.key, { ...account, log, models: Object.fromEntries(kept) });
      else
        this.#table.remove(account.key);
      return Object.keys(account.models).map(named).filter(matches);
    }));
  }
  #isCurrent({ log }) {
    return (log.at(-1)?.at ?? 0) <= this.clock.now() + 1000;
  }
}

// src/admission/learnt/source.ts
function entryOf(id, { key, server, model, tokens }, running, at) {
  const count = (same) => running.filter(same).length + 1;
  return {
    id,
    model,
    at,
    tokens,
    running: [count((other) => other.key === key), count((other) => other.server === server)]
  };
}
var runningIn = (tickets) => tickets.filter(holdsSlot).map(({ pool }) => pool);
var answersFor = oncePer((_) => new Map);
function opening(account, pool, entry) {
  const [answers, question] = [answersFor(account), JSON.stringify([pool, entry.running])];
  const known = answers.get(question);
  if (known !== undefined && known > entry.at && known < Infinity)
    return known;
  const at = opensAt(account, pool.told, entry);
  answers.set(question, at);
  return at;
}
function sourceOf(accounts, tickets) {
  return {
    limits: () => [],
    admits({ sessionID, pool }, all, now) {
      const account = accounts.shared(pool.server);
      return !account || opening(account, pool, entryOf(sessionID, pool, runningIn(all), now)) <= now;
    },
    granted({ to: { sessionID, pool } }) {
      const entry = entryOf(sessionID, pool, runningIn(tickets()), accounts.clock.now());
      accounts.changeShared(pool.server, (account) => sending(account, entry));
    }
  };
}

// src/admission/learnt/stated.ts
var TOKENS = /\bTPM\b|tokens? (?:per|a|rate)\b|too many tokens|token_count/i;
var REQUESTS = /\bRP[MS]\b|requests? (?:per|a)\b|call rate/i;
var PER_MINUTE = /\b[RT]PM\b|(?:per|a)[ -]min/i;
var NUMBER = /(?:concurrency|reached|\blimit|RPM)(?: is| of)?:? (\d[\d,]{0,11})\b|\b(\d[\d,]{0,11}) (?:\w{1,10} )?(?:requests|tokens)\b/i;
function statedLimit(text, concurrency) {
  const [, after, before] = NUMBER.exec(text) ?? [];
  const most = Number((after ?? before)?.replaceAll(",", "")) || undefined;
  if (concurrency)
    return { most };
  const [tokens, requests] = [TOKENS.test(text), REQUESTS.test(text)];
  if (tokens === requests)
    return {};
  const perMinute = PER_MINUTE.test(text);
  return { unit: tokens ? "tokens" : "requests", perMinute, most: perMinute ? most : undefined };
}

// src/admission/learnt/describe.ts
function rate(count, unit, ms = MINUTE) {
  const rounded = unit === "tokens" ? Number(count.toPrecision(3)) : Math.max(1, Math.round(count));
  const period = { 1000: "a second", [MINUTE]: "a minute" }[ms] ?? `in ${duration(ms)}`;
  return `${rounded.toLocaleString("en")} ${rounded === 1 ? unit.slice(0, -1) : unit} ${period}`;
}
var atOnce = (count, from) => ({ text: `${count} at once`, from, atOnce: count });
function ofLimit({ concurrency, rpm, tpm } = {}) {
  const rates = [rpm && rate(rpm, "requests"), tpm && rate(tpm, "tokens")];
  return [
    ...concurrency ? [atOnce(concurrency, "limits")] : [],
    ...rates.flatMap((text) => text ? { text, from: "limits" } : [])
  ];
}
function ofGauge({ unit, limit, perMs, fixed }) {
  const perMinute = Math.abs(perMs * MINUTE / limit - 1) < 0.2 ? limit : perMs * MINUTE;
  return { text: fixed ? `${limit.toLocaleString("en")} ${unit} a window` : rate(perMinute, unit), from: "headers" };
}
function ofGuess({ measure, taken, refused }) {
  const most = taken || refused - 1;
  if (measure.by === "running")
    return atOnce(most, "refusals");
  const text = measure.by === "window" ? rate(most, measure.unit, measure.ms) : rate(taken || refused / 2, measure.unit);
  return { text: `about ${text}`, from: "refusals" };
}
function describe({ pace, gauges = {} }, told) {
  const [emptiest] = Object.values(gauges).sort((a, b) => a.remaining / a.limit - b.remaining / b.limit);
  const guessed = Object.values(pace?.guesses ?? {}).flatMap((guesses) => standing(guesses).slice(0, 1).map(ofGuess));
  const all = [...ofLimit(told.model), ...ofLimit(told.account), ...emptiest ? [ofGauge(emptiest)] : [], ...guessed];
  return all.filter(({ text }, index) => all.findIndex((other) => other.text === text) === index);
}

// src/admission/learnt/view.ts
function linesOf(account, tickets) {
  const own = tickets.filter(({ pool }) => pool.server === account.key);
  return [...new Set([...Object.keys(account.models), ...own.map(({ pool }) => pool.model)])].flatMap((id) => {
    const line = own.filter(({ pool }) => pool.model === id);
    const limits = describe(knownOf(account, id), line[0]?.pool.told ?? {});
    const waiting = inLine(line).map(({ sessionID }) => sessionID);
    const words = [...limits.map(({ text }) => text), ...waiting.length > 0 ? [`${waiting.length} waiting`] : []];
    if (words.length === 0)
      return [];
    const name = nameOf({ providerID: account.providerID, id });
    return { name, limits, active: line.filter(holdsSlot).length, waiting, text: `${name}: ${words.join(", ")}` };
  });
}
function placeOf2(id, pool, account, tickets, now) {
  const line = tickets.filter((ticket) => ticket.pool.key === pool.key);
  const [active, waiting] = [line.filter(holdsSlot).length, inLine(line)];
  const atOnce = describe(knownOf(account, pool.model), pool.told).find((found) => found.atOnce)?.atOnce;
  const first = waiting[0]?.pool ?? pool;
  const firstMs = Math.min(opening(account, first, entryOf(id, first, [], now)) - now, LONGEST_WAIT_MS);
  const ahead = waiting.findIndex(({ sessionID }) => sessionID === id) - (atOnce ?? 0);
  return {
    is: "queued",
    provider: true,
    active,
    limit: atOnce ?? active,
    expectedMs: Math.max(firstMs, ahead * gapMs(account, pool.model, now)),
    advancedAt: account.answeredAt
  };
}
function gapMs({ log }, model, now) {
  const taken = log.filter((sent) => sent.model === model && !sent.refused && now - sent.at < 3 * MINUTE);
  const spanMs = (taken.at(-1)?.at ?? 0) - (taken[0]?.at ?? 0);
  return spanMs < MINUTE / 2 ? 0 : spanMs / taken.length;
}

// src/admission/learnt/providers.ts
var FULL_MS = MINUTE + 15000;
var OVERHEAD_TOKENS = 8000;
var LEAST_PROMPT = 1000;

class Providers {
  store;
  clock;
  accounts;
  #slots;
  #outgoing = new Set;
  #scales = new Map;
  constructor(store, clock) {
    this.store = store;
    this.clock = clock;
    this.accounts = new Accounts(store, clock);
    const source = sourceOf(this.accounts, () => this.#slots.tickets());
    this.#slots = new Slots(store, clock, source, "requests");
  }
  isLimited(claim) {
    const { model, account } = toldOf(claim);
    return claim.paced && Boolean(model ?? account ?? this.accounts.shared(accountOf(claim.model)));
  }
  hasRoom(claim) {
    if (!claim.paced)
      return true;
    const [pool, tickets] = [this.#poolOf(claim), this.#slots.tickets()];
    const ahead = inLine(tickets).some(({ pool: other }) => other.key === pool.key && other.priority >= pool.priority);
    const entry = this.#entryOf("", pool, this.accounts.shared(pool.server) && runningIn(tickets));
    return !ahead && opening(this.accounts.of(claim.model), pool, entry) <= entry.at;
  }
  acquire(claim) {
    const [{ sessionID: id, model }, now] = [claim, this.clock.now()];
    if (!claim.paced)
      return void this.leave(id);
    const pool = this.#poolOf(claim);
    if (!this.isLimited(claim) && this.hasRoom(claim)) {
      this.leave(id);
      this.accounts.change(model, (account) => sending(account, this.#entryOf(id, pool)));
      return this.#permit(claim, pool, false);
    }
    if (isRunningOut(this.accounts.of(model), now))
      this.accounts.change(model, (account) => inUse(account, now));
    this.#adopt(model);
    if (this.#slots.ticket(id)?.pool.key !== pool.key)
      this.leave(id);
    if (!this.#slots.take(id, pool))
      return placeOf2(id, pool, this.accounts.of(model), this.#slots.tickets(), now);
    if (now - (find2(this.accounts.of(model).log, id)?.at ?? now) > JITTER_MS)
      this.#changeLog(model, (log) => withSent(withChange(log, id, { at: now })));
    return this.#permit(claim, pool, true);
  }
  isQueued(id) {
    return this.#slots.isQueued(id);
  }
  leave(id) {
    const ticket = this.#slots.ticket(id);
    if (ticket?.state === "promised")
      this.accounts.changeShared(ticket.pool.server, (account) => {
        const given = find2(account.log, id);
        return { ...account, log: account.log.filter((sent) => sent !== given) };
      });
    if (ticket)
      this.#slots.free(id);
  }
  tick() {
    this.#slots.tick();
  }
  lines() {
    return this.accounts.allShared().flatMap((account) => linesOf(account, this.#slots.tickets()));
  }
  #poolOf(claim) {
    const { parentID, model } = claim;
    const server = accountOf(model);
    const counts = this.isLimited(claim) || knownOf(this.accounts.of(model), model.id).gauges !== undefined;
    return {
      key: `${server}/${model.id}`,
      server,
      limit: 0,
      priority: parentID ? 0 : 1,
      model: model.id,
      tokens: counts ? this.#sizeOf(claim) : OVERHEAD_TOKENS,
      told: toldOf(claim)
    };
  }
  #sizeOf(claim) {
    const estimate = claim.tokens();
    const scale = this.#scales.get(nameOf(claim.model)) ?? 1;
    return Math.round(estimate < LEAST_PROMPT ? estimate + OVERHEAD_TOKENS : estimate * scale);
  }
  #calibrate({ claim, ticketed }, tokens) {
    const estimate = ticketed && tokens >= LEAST_PROMPT ? claim.tokens() : 0;
    if (estimate < LEAST_PROMPT)
      return;
    const [name, seen] = [nameOf(claim.model), Math.min(2, tokens / estimate)];
    renew(this.#scales, name, 0.75 * (this.#scales.get(name) ?? seen) + 0.25 * seen, 100);
  }
  #entryOf(id, pool, running = [...this.#outgoing].map((outgoing) => outgoing.pool)) {
    return entryOf(id, pool, running, this.clock.now());
  }
  #changeLog(model, change) {
    this.accounts.change(model, (account) => ({ ...account, log: change(account.log) }));
  }
  #adopt(model) {
    for (const outgoing of this.#outgoing) {
      if (outgoing.ticketed || outgoing.pool.server !== accountOf(model))
        continue;
      outgoing.ticketed = true;
      this.#slots.adopt(outgoing.id, outgoing.pool);
      this.#changeLog(model, (log) => withChange(log, outgoing.id, { tokens: this.#sizeOf(outgoing.claim) }));
    }
  }
  #permit(claim, pool, ticketed) {
    const blind = knownOf(this.accounts.of(claim.model), pool.model).gauges === undefined;
    const outgoing = { id: claim.sessionID, claim, pool, sentAt: this.clock.now(), blind, ticketed };
    this.#outgoing.add(outgoing);
    return {
      is: "permit",
      content() {},
      headers: (headers) => this.#heard(outgoing, headers),
      refused: (failure) => isLimit(failure) && this.#refused(outgoing, failure),
      release: (usage) => this.#released(outgoing, usage)
    };
  }
  #heard({ id, claim }, headers) {
    const now = this.clock.now();
    const readings = readingsOf(headers, now);
    if (readings.length > 0)
      this.accounts.change(claim.model, (account) => hearing(account, id, readings, now));
  }
  #refused(outgoing, { detail, text, waitMs }) {
    const { id, claim, sentAt, blind } = outgoing;
    const [{ model }, now] = [claim, this.clock.now()];
    const cause = detail === "concurrency" ? "concurrency" : "rate";
    const full = cause === "concurrency" || this.#takesOthers(outgoing);
    if (!full && !knownOf(this.accounts.of(model), model.id).pace) {
      this.#changeLog(model, (log) => withChange(log, id, { refused: "explained" }));
      return false;
    }
    const refusal = { ...statedLimit(text, cause === "concurrency"), cause, sentAt, waitMs, full };
    this.store.transaction(() => {
      this.#adopt(model);
      this.accounts.change(model, (account) => refusing(account, id, refusal, blind, now));
    });
    if (full && this.#outgoing.delete(outgoing))
      this.#slots.yield(id, "queued");
    return full;
  }
  #released(outgoing, usage) {
    if (!this.#outgoing.delete(outgoing))
      return;
    const { id, claim, pool } = outgoing;
    const [now, tokens] = [this.clock.now(), (usage?.prompt ?? 0) + (usage?.output ?? 0)];
    this.#calibrate(outgoing, tokens);
    const ended = (account) => {
      const log = find2(account.log, id)?.refused ? account.log : withEnd(account.log, id, now);
      const answeredAt = usage ? now : account.answeredAt;
      return { ...account, log: tokens < LEAST_PROMPT ? log : withChange(log, id, { tokens }), answeredAt };
    };
    this.accounts.change(claim.model, ended);
    if (this.#slots.ticket(id)?.pool.key === pool.key)
      this.#slots.free(id);
  }
  #takesOthers({ id, claim: { model }, sentAt }) {
    const account = this.accounts.of(model);
    const busy = this.#slots.tickets().filter(({ state }) => state === "busy");
    const ids = [...busy.map(({ sessionID }) => sessionID), ...[...this.#outgoing].map((other) => other.id)];
    const running = ids.map((other) => find2(account.log, other));
    const hasLine = this.accounts.shared(account.key) !== undefined && Object.hasOwn(account.models, model.id);
    const recent = hasLine ? account.log.filter(({ at }) => this.clock.now() - at < FULL_MS) : [];
    const own = find2(account.log, id);
    return [...running, ...recent].some((sent) => sent && sent !== own && !sent.refused && sent.at <= sentAt);
  }
}
function toldOf({ model, options: { limits } }) {
  const of = (key) => Object.hasOwn(limits, key) ? limits[key] : undefined;
  return { model: of(nameOf(model).toLowerCase()), account: of(model.providerID.toLowerCase()) };
}
var isLimit = ({ kind, detail, scope, waitMs = 0 }) => detail === "concurrency" || kind === "rate_limit" && detail !== "forced" && scope !== "request" && waitMs <= FULL_MS;

// src/admission/local/discovery.ts
var MODELS = 200;
var FRESH_MS = 1e4;
var UNKNOWN_MS = 5 * 60000;

class Discovery {
  clock;
  fetch;
  listener;
  #reports;
  #asked = new Map;
  #unknown = new Map;
  constructor(store, clock, fetch2, listener) {
    this.clock = clock;
    this.fetch = fetch2;
    this.listener = listener;
    this.#reports = store.table("server-reports", MODELS);
  }
  report(server, name) {
    return this.#reports.get(`${server}/${name}`);
  }
  async learn(model) {
    const nextAt = Math.max(this.#asked.get(keyOf2(model))?.nextAt ?? 0, this.#unknown.get(serverOf(model)) ?? 0);
    if (this.clock.uptime() >= nextAt)
      this.ask(model);
    await this.#asked.get(keyOf2(model))?.first;
  }
  ask(model) {
    const asked = this.#asked.get(keyOf2(model)) ?? { nextAt: 0 };
    asked.nextAt = this.clock.uptime() + FRESH_MS;
    renew(this.#asked, keyOf2(model), asked, MODELS);
    const answer = this.#ask(model, asked).catch(() => {
      return;
    });
    asked.first ??= answer;
    asked.latest = answer;
    return answer;
  }
  latest(model) {
    return this.#asked.get(keyOf2(model))?.latest;
  }
  async #ask(model, asked) {
    const key = keyOf2(model);
    const stored = this.#reports.get(key);
    const before = asked.kind ? stored : stored && { ...stored, kind: undefined, slots: undefined };
    const answer = await askServer(model, this.fetch, { before, quiet: () => this.listener.isQuiet(model) });
    if (!answer)
      return;
    if (answer === "unknown") {
      asked.nextAt = 0;
      if (!asked.kind)
        renew(this.#unknown, serverOf(model), this.clock.uptime() + UNKNOWN_MS, MODELS);
      asked.kind = undefined;
      if (stored)
        this.#reports.remove(key);
      return;
    }
    asked.kind = answer.kind;
    const { loaded, ...report } = answer;
    if (JSON.stringify(report) !== JSON.stringify(stored))
      this.#reports.put(key, report);
    if (loaded)
      this.listener.heard(serverOf(model), loaded);
    return answer;
  }
}
var keyOf2 = (model) => `${serverOf(model)}/${model.apiID}`;

// src/admission/local/lending.ts
var SAMPLES = 16;
var FEW = 4;
var WORTHWHILE = 3;
var QUICK_MS = 200;
var MARGIN = 1.25;
var SLACK_TOKENS = 16;
var EVEN_ODDS = 0.5;
var MOSTLY_CACHED = 3;
var rebuildMs = (cache) => cache.msPerToken * Math.max(1, cache.prompt - cache.shared);
var isShort = ({ prompt, shared }) => prompt < 2 * shared;

class Lending {
  servers;
  #recent = new Map;
  constructor(servers) {
    this.servers = servers;
  }
  paused(cache, now) {
    this.#note(cache.server, "pauses", now - cache.idleSince);
  }
  answered(server, before, timing, now) {
    const { firstContentMs, usage } = timing;
    const prompt = usage.prompt || before?.prompt || 1;
    const cached = usage.cached ?? 0;
    if (before?.server !== server) {
      this.#note(server, "firsts", firstContentMs);
      const msPerToken = firstContentMs / Math.max(1, prompt - cached);
      return { server, requests: 1, msPerToken, shared: cached, prompt, idleSince: now };
    }
    const after = { ...before, requests: before.requests + 1, prompt, idleSince: now };
    const fresh = prompt - (cached || before.prompt);
    const rate = fresh > 0 ? firstContentMs / fresh : Infinity;
    if (timing.afterLoan) {
      const warm = this.#stayedWarm(before, cached, firstContentMs);
      if (!warm)
        after.shared ||= cached;
      this.servers.cameBack(server, warm, isShort({ ...before, shared: after.shared }));
    } else if (!cached && before.requests === 1 && rate < Infinity && rate > MOSTLY_CACHED * before.msPerToken)
      return { ...after, msPerToken: rate, shared: before.prompt - rebuildMs(before) / rate };
    return { ...after, msPerToken: Math.min(before.msPerToken, rate) };
  }
  loan(cache) {
    const { pauses = [] } = this.#recent.get(cache.server) ?? {};
    const kept = this.servers.keepsCaches(cache.server, isShort(cache));
    const oddsOfLoss = 1 - (kept ?? EVEN_ODDS);
    const cost = rebuildMs(cache) * oddsOfLoss;
    const usual = Math.max(0, ...pauses.filter((pause) => pause < WORTHWHILE * cost));
    const alwaysLong = pauses.length >= FEW && Math.min(...pauses) >= Math.max(WORTHWHILE * cost, QUICK_MS);
    const untested = this.servers.isUntested(cache.server);
    const lendMs = alwaysLong ? 0 : Math.max(cost, usual * MARGIN, QUICK_MS * (untested ? 1 : oddsOfLoss));
    return { lendMs, trial: untested && cache.requests === 1 };
  }
  #stayedWarm(before, cached, firstContentMs) {
    const own = before.shared ? before.prompt - before.shared : 0;
    if (cached)
      return before.prompt - cached < Math.max(SLACK_TOKENS, own / 5);
    const firsts = before.requests === 1 ? this.#recent.get(before.server)?.firsts ?? [] : [];
    const quickest = Math.min(...firsts);
    return firstContentMs < (rebuildMs(before) > MOSTLY_CACHED * quickest ? quickest : rebuildMs(before)) / 2;
  }
  #note(server, list, ms) {
    const recent = this.#recent.get(server) ?? { pauses: [], firsts: [] };
    this.#recent.set(server, { ...recent, [list]: [...recent[list], ms].slice(-SAMPLES) });
  }
}

// src/admission/local/pools.ts
var UNLIMITED = 1e9;
var DEFAULT_LIMIT = 2;
var AUTO_LIMIT = 32;
var MAIN = "main";
var isAskable = (model, options) => options.cap !== "off" && isPrivate(model, options);
function poolOf(model, options, isSubagent, heard) {
  const { caps, cap } = options;
  const server = serverOf(model);
  const report = isAskable(model, options) ? heard : undefined;
  const where = { server, ...report?.id !== undefined && { model: report.id, holds: report.holds ?? 0 } };
  if (!isSubagent)
    return where.model === undefined ? undefined : { ...where, key: MAIN, limit: UNLIMITED };
  const own = [nameOf(model), model.providerID].map((key) => key.toLowerCase()).find((key) => Object.hasOwn(caps, key));
  if (own)
    return { ...where, key: `caps:${own}`, limit: caps[own] ?? 1 };
  if (!isLocal(model, options))
    return;
  if (typeof cap === "number")
    return { ...where, key: "local", limit: cap };
  if (!isAskable(model, options))
    return { server, key: cap === "off" ? "local" : `auto:${server}`, limit: UNLIMITED };
  const id = report ? report.id : isOllama(model) ? model.apiID : undefined;
  const reported = { name: model.apiID, most: cap === "auto" ? AUTO_LIMIT : DEFAULT_LIMIT };
  const guess = id === undefined ? { key: `auto:${server}`, limit: 2 } : { key: `auto:${server}/${id}`, limit: 1 };
  const pool = { ...where, ...guess, model: id, reported };
  return { ...pool, limit: limitOf(pool, report) };
}
function limitOf({ limit, reported }, report) {
  if (!reported || !report)
    return limit;
  return report.batches ? UNLIMITED : Math.min(reported.most, report.slots ?? limit);
}
function competes(pool, other) {
  if (other.key === MAIN)
    return false;
  if (pool.key.startsWith("caps:") || other.key.startsWith("caps:"))
    return pool.key === other.key;
  if (!pool.reported)
    return true;
  return pool.server === other.server && (!pool.model || !other.model || pool.model === other.model);
}

// src/admission/local/limits.ts
var ARRIVAL_MS = 40;

class LocalLimits {
  clock;
  discovery;
  servers;
  swaps;
  constructor(clock, discovery, servers, swaps) {
    this.clock = clock;
    this.discovery = discovery;
    this.servers = servers;
    this.swaps = swaps;
  }
  of(pool) {
    return limitOf(pool, this.reportOn(pool));
  }
  reportOn({ server, reported }) {
    return reported && this.discovery.report(server, reported.name);
  }
  limits({ pool, started }) {
    const now = this.clock.now();
    const lends = (holder) => isDue(holder, now) || this.#joinsTrial(holder, started, now);
    const onServer = (holder) => holder.pool.server === pool.server && holder.pool.key !== MAIN;
    return [
      { most: this.servers.limit(pool.server), counts: onServer, lends },
      { most: this.of(pool), counts: (holder) => competes(pool, holder.pool), lends }
    ];
  }
  admits(waiter, tickets, now) {
    return !this.#wouldTakeWarmSlot(waiter, tickets, now) && this.swaps.admits(waiter, tickets, now);
  }
  keeps(holder, tickets, now) {
    return this.swaps.keeps(holder, tickets, now);
  }
  favoursStarted(tickets) {
    const waiters = [...new Map(tickets.filter((t) => t.state === "queued").map((t) => [t.pool.server, t])).values()];
    return waiters.some((t) => !this.servers.keepsEveryCache(t.pool.server) || this.swaps.isContested(t, tickets));
  }
  granted({ to, lenders }) {
    for (const lender of lenders)
      if (!isDue(lender, this.clock.now()))
        this.servers.tried(lender.pool.server);
    this.swaps.granted(to);
  }
  #wouldTakeWarmSlot({ pool, joinedAt }, tickets, now) {
    const limit = this.of(pool);
    if (!pool.reported || !joinedAt || limit === UNLIMITED || this.servers.keepsEveryCache(pool.server))
      return false;
    const holders = tickets.filter((ticket) => holdsSlot(ticket) && competes(pool, ticket.pool));
    const returning = holders.filter((holder) => holder.state === "busy" ? Math.abs(now - (holder.resumedAt ?? 0)) < ARRIVAL_MS : holder.state === "idle" && !isDue(holder, now) && now - holder.since < QUICK_MS);
    return returning.length > Number(holders.length >= limit);
  }
  #joinsTrial(holder, waiterStarted, now) {
    if (holder.state !== "idle" || !this.servers.isUntested(holder.pool.server))
      return false;
    const loans = this.servers.trials(holder.pool.server);
    const idleMs = now - holder.since;
    if (loans > 0)
      return loans === 1 && waiterStarted && idleMs > QUICK_MS;
    const slow = idleMs > Math.max(QUICK_MS, (holder.lendAt - holder.since) / 2);
    return holder.trial && (slow || this.reportOn(holder.pool) !== undefined);
  }
}

// src/admission/local/servers.ts
var LIMIT_MS = 30 * 60000;
var WARMTH_MS = 24 * 3600000;
var TRIAL_MS = 5 * 60000;

class Servers {
  clock;
  #limits;
  #warmth;
  constructor(store, clock) {
    this.clock = clock;
    this.#limits = store.table("server-limits", 100);
    this.#warmth = store.table("server-warmth", 100);
  }
  limit(server) {
    return this.#fresh(this.#limits.get(server), LIMIT_MS)?.limit ?? Number.POSITIVE_INFINITY;
  }
  lower(server, limit) {
    if (limit < this.limit(server))
      this.#limits.put(server, { limit, at: this.clock.now() });
  }
  lowered() {
    return this.#limits.keys().flatMap((server) => this.limit(server) < Infinity ? { server, limit: this.limit(server) } : []);
  }
  forget() {
    for (const table of [this.#limits, this.#warmth])
      for (const server of table.keys())
        table.remove(server);
  }
  keepsCaches(server, short = false) {
    const { share, shortShare } = this.#known(server);
    return short ? shortShare ?? share : share ?? (shortShare === 1 ? 1 : undefined);
  }
  keepsEveryCache(server) {
    return (this.keepsCaches(server) ?? 0) > 0.9;
  }
  cameBack(server, warm, short = false) {
    const known = this.#known(server);
    const field = short ? "shortShare" : "share";
    const share = known[field];
    const next = Math.round((share === undefined ? Number(warm) : (share + Number(warm)) / 2) * 100) / 100;
    if (next !== share)
      this.#warmth.put(server, { ...known, [field]: next, at: this.clock.now() });
  }
  isUntested(server) {
    return this.keepsCaches(server, true) === undefined;
  }
  trials(server) {
    return this.#known(server).trials;
  }
  tried(server) {
    const known = this.#known(server);
    this.#warmth.put(server, { ...known, trials: known.trials + 1 });
  }
  #known(server) {
    const warmth = this.#warmth.get(server);
    return this.#fresh(warmth, (warmth?.share ?? warmth?.shortShare) === undefined ? TRIAL_MS : WARMTH_MS) ?? {
      trials: 0,
      at: this.clock.now()
    };
  }
  #fresh(value, ms) {
    return value && Math.abs(this.clock.now() - value.at) < ms ? value : undefined;
  }
}

// src/admission/local/swaps.ts
var USUAL_LOAD_MS = 5000;
var LEAST_PATIENCE_MS = 2000;
var BATCH_MS = 1e4;
var GATHER_MS = 300;
var MAIN_MS = 60000;
var PAIRS = 200;

class Swaps {
  store;
  #table;
  constructor(store) {
    this.store = store;
    this.#table = store.table("server-models", 100);
  }
  loaded(server) {
    return this.#memory(server).loaded;
  }
  admits(waiter, tickets, now) {
    const { pool } = waiter;
    if (pool.holds === undefined)
      return true;
    const { loaded } = this.#memory(pool.server);
    const waited = Math.abs(now - (waiter.joinedAt ?? 0));
    if (waited < GATHER_MS && !this.#fits(pool, loaded) && !loaded.includes(pool.model ?? ""))
      return false;
    const peers = peersOf(waiter, tickets);
    const active = peers.filter((peer) => this.#isActive(peer, now));
    const inUse = active.filter((peer) => peer.pool.key !== MAIN || !waiter.started && waited < MAIN_MS);
    const rank = ranking([waiter, ...peers], [...loaded, ...modelsOf(active)], now);
    const own = rank(waiter);
    const ahead = peers.filter((peer) => peer.state === "queued" && peer.pool.model !== pool.model && rank(peer) < own);
    const before = [...inUse, ...ahead];
    return this.#fits(pool, modelsOf(before)) || this.#mayTry(pool, before);
  }
  keeps(holder, tickets, now) {
    if (holder.pool.holds === undefined)
      return true;
    const { loaded } = this.#memory(holder.pool.server);
    const isLoaded = ({ pool }) => loaded.includes(pool.model ?? "");
    const successors = peersOf(holder, tickets).filter((peer) => peer.pool.key !== MAIN && this.#isActive(peer, now) && (isSending(peer) || !isLoaded(holder)));
    return this.#fits(holder.pool, modelsOf(successors.filter((peer) => isSending(peer) || isLoaded(peer))));
  }
  isContested(ticket, tickets) {
    const waiting = ticket.pool.holds === undefined ? [] : peersOf(ticket, tickets).filter((t) => t.state === "queued");
    return !this.#fits(ticket.pool, modelsOf(waiting));
  }
  granted({ pool }) {
    if (pool.holds !== 0)
      return;
    this.#change(pool.server, ({ loaded, pairs }) => {
      const others = loaded.filter((other) => other !== pool.model);
      return { pairs: { ...verdicts(pool.model, others, "tried"), ...pairs } };
    });
  }
  heard(server, loaded) {
    const together = loaded.slice(0, 10).map((model) => verdicts(model, loaded.slice(0, 10), "fit"));
    this.#change(server, ({ pairs }) => ({ loaded, pairs: Object.assign({}, pairs, ...together) }));
  }
  answered({ server, model = "" }, { before, after, loadMs }) {
    const gone = before.filter((other) => !after?.includes(other));
    const learnt = after && { ...verdicts(model, before, "fit"), ...verdicts(model, gone, "evict") };
    const loaded = [...new Set([model, ...after ?? []])];
    this.#change(server, ({ pairs }) => ({ loaded, loadMs, pairs: { ...pairs, ...learnt } }));
  }
  #isActive(ticket, now) {
    if (ticket.delegating || ticket.state === "queued")
      return false;
    if (isSending(ticket))
      return true;
    const { loadMs = USUAL_LOAD_MS } = this.#memory(ticket.pool.server);
    return "since" in ticket && Math.abs(now - (ticket.since ?? 0)) < Math.max(LEAST_PATIENCE_MS, loadMs);
  }
  #fits({ server, model, holds }, models) {
    const others = new Set(models.filter((other) => other !== model));
    const { pairs } = this.#memory(server);
    return holds ? others.size < holds : [...others].every((other) => pairs[pairOf(model, other)] === "fit");
  }
  #mayTry({ server, holds }, others) {
    const { loaded, pairs } = this.#memory(server);
    if (holds || Object.values(pairs).some((verdict) => verdict !== "fit"))
      return false;
    return others.every(({ state, pool }) => state !== "promised" && loaded.includes(pool.model ?? ""));
  }
  #memory(server) {
    return this.#table.get(server) ?? { loaded: [], pairs: {} };
  }
  #change(server, change) {
    this.store.transaction(() => {
      const before = this.#memory(server);
      const after = { ...before, ...change(before) };
      after.pairs = Object.fromEntries(Object.entries(after.pairs).slice(-PAIRS));
      if (JSON.stringify(after) !== JSON.stringify(before))
        this.#table.put(server, after);
    });
  }
}
function ranking(tickets, loaded, now) {
  const firstJoined = new Map;
  for (const { state, pool, joinedAt = now } of tickets)
    if (state === "queued")
      firstJoined.set(pool.model, Math.min(joinedAt, firstJoined.get(pool.model) ?? joinedAt));
  const parents = modelsOf(tickets.filter(({ delegating }) => delegating));
  return ({ pool: { model = "" }, started, joinedAt = now }) => {
    if (!started && [...firstJoined].some(([other, at]) => other !== model && joinedAt > at + BATCH_MS))
      return 3;
    return loaded.includes(model) ? 0 : parents.includes(model) ? 2 : 1;
  };
}
var isSending = ({ state }) => state === "busy" || state === "promised";
var peersOf = ({ pool, sessionID }, tickets) => tickets.filter((peer) => peer.pool.server === pool.server && peer.pool.model && peer.sessionID !== sessionID);
var modelsOf = (tickets) => [...new Set(tickets.flatMap(({ pool }) => pool.model ?? []))];
var pairOf = (a = "", b = "") => [a, b].sort().join(`
`);
var verdicts = (model, others, verdict) => Object.fromEntries(others.filter((other) => other !== model).map((other) => [pairOf(model, other), verdict]));

// src/admission/local/gate.ts
class Gate {
  store;
  clock;
  servers;
  slots;
  #swaps;
  #discovery;
  #limits;
  #lending;
  #caches = new Map;
  #lent = new Set;
  constructor(store, clock, fetch2) {
    this.store = store;
    this.clock = clock;
    this.servers = new Servers(store, clock);
    this.#swaps = new Swaps(store);
    this.#discovery = new Discovery(store, clock, fetch2, {
      isQuiet: (model) => this.#isQuiet(model),
      heard: (server, loaded) => this.#swaps.heard(server, loaded)
    });
    this.#limits = new LocalLimits(clock, this.#discovery, this.servers, this.#swaps);
    this.#lending = new Lending(this.servers);
    this.slots = new Slots(store, clock, this.#limits);
  }
  async prepare({ parentID, model, options }) {
    const learnt = isAskable(model, options) && this.#discovery.learn(model);
    if (parentID)
      await learnt;
  }
  contextOf(model) {
    return this.#discovery.report(serverOf(model), model.apiID)?.context;
  }
  heardFrom(model) {
    return this.#discovery.latest(model);
  }
  isLimited(claim) {
    return (this.#poolOf(claim)?.limit ?? UNLIMITED) < UNLIMITED;
  }
  hasRoom(claim) {
    const pool = claim.parentID && this.#poolOf(claim);
    return !pool || this.slots.hasRoom(pool);
  }
  reserve(claim, parentWaits) {
    const { sessionID, parentID } = claim;
    if (!parentID)
      return;
    const pool = this.#poolOf(claim);
    const admitted = !pool || this.slots.admit(sessionID, pool, { id: parentID, waits: parentWaits });
    if (parentWaits)
      this.slots.delegate(parentID);
    return admitted ? undefined : this.#place(pool);
  }
  acquire(claim) {
    const { sessionID, parentID } = claim;
    const pool = this.#poolOf(claim);
    if (!pool)
      this.leave(sessionID);
    if (!pool || !parentID)
      return this.#freePermit(claim);
    const cache = this.#caches.get(sessionID);
    const state = this.slots.ticket(sessionID)?.state;
    if (cache && (state === "idle" || state === "away"))
      this.#lending.paused(cache, this.clock.uptime());
    if (state === "away")
      this.#lent.add(sessionID);
    return this.slots.take(sessionID, pool) ? this.#permit(claim, pool) : this.#place(pool);
  }
  leave(sessionID) {
    this.#caches.delete(sessionID);
    this.#lent.delete(sessionID);
    this.slots.free(sessionID);
  }
  lines() {
    const tickets = this.slots.tickets().filter(({ pool }) => pool.key !== MAIN);
    const waiters = inLine(tickets, this.#limits);
    return [...Map.groupBy(tickets, ({ pool }) => pool.key)].map(([key, members]) => ({
      ...this.#emptyLine(key, members.map(({ pool }) => pool)),
      active: members.filter(holdsSlot).length,
      waiting: waiters.filter(({ pool }) => pool.key === key).map(({ sessionID }) => sessionID)
    }));
  }
  emptyLines(models, options) {
    return models.flatMap((model) => {
      const pool = poolOf(model, options, true, this.#discovery.report(serverOf(model), model.apiID));
      return pool ? this.#emptyLine(pool.key, [pool]) : [];
    });
  }
  #emptyLine(key, pools) {
    const server = pools[0]?.server ?? "";
    const told = pools.some((pool) => this.#limits.reportOn(pool));
    return {
      key,
      limit: Math.max(...pools.map((pool) => this.#limits.of(pool))),
      active: 0,
      waiting: [],
      from: key.startsWith("caps:") ? "caps" : key === "local" ? "cap" : told ? "server" : "default",
      server,
      loaded: this.#swaps.loaded(server)
    };
  }
  #poolOf({ parentID, model, options }) {
    return poolOf(model, options, parentID !== undefined, this.#discovery.report(serverOf(model), model.apiID));
  }
  #place(pool) {
    return { is: "queued", active: this.slots.holders((other) => competes(pool, other)), limit: pool.limit };
  }
  #permit(claim, pool) {
    const { clock, servers, slots } = this;
    const { sessionID } = claim;
    const [sentAt, serverLimit, afterLoan] = [clock.uptime(), servers.limit(pool.server), this.#lent.delete(sessionID)];
    const noteLoad = this.#watchLoad(claim);
    let firstContentMs = 0;
    return {
      is: "permit",
      content: () => {
        noteLoad(false);
        const sharing = slots.tickets().filter((ticket) => ticket.state === "busy" && competes(pool, ticket.pool));
        firstContentMs = (clock.uptime() - sentAt) / Math.max(1, sharing.length);
      },
      refused: ({ sharedContext }) => sharedContext && this.store.transaction(() => {
        const running = slots.holders(({ server, key }) => server === pool.server && key !== MAIN);
        const lowered = servers.limit(pool.server) < serverLimit;
        if (!lowered && running < 2)
          return false;
        if (!lowered)
          servers.lower(pool.server, running - 1);
        slots.yield(sessionID);
        return true;
      }),
      release: (usage) => {
        if (usage)
          noteLoad(true);
        const now = clock.uptime();
        const before = this.#caches.get(sessionID);
        const timing = usage && { firstContentMs, usage, afterLoan };
        const cache = timing ? this.#lending.answered(pool.server, before, timing, now) : before;
        if (cache)
          this.#caches.set(sessionID, cache);
        slots.rest(sessionID, cache ? this.#lending.loan(cache) : { lendMs: 0, trial: false });
      }
    };
  }
  #freePermit(claim) {
    const noteLoad = this.#watchLoad(claim);
    const show = () => {
      const pool = this.#poolOf(claim);
      if (pool)
        this.slots.adopt(claim.sessionID, pool);
    };
    show();
    return {
      is: "permit",
      content: () => {
        if (!this.slots.ticket(claim.sessionID))
          show();
        noteLoad(false);
      },
      refused: () => false,
      release: (usage) => {
        if (usage)
          noteLoad(true);
        this.slots.rest(claim.sessionID, { lendMs: 0, trial: false });
      }
    };
  }
  #watchLoad(claim) {
    const sentAt = this.clock.uptime();
    let before;
    let noted = false;
    return async (whole) => {
      const pool = this.#poolOf(claim);
      if (noted || pool?.model === undefined || pool.holds === undefined)
        return;
      before ??= this.#swaps.loaded(pool.server);
      if (before.includes(pool.model))
        return;
      const loadMs = this.clock.uptime() - sentAt;
      const after = (await this.#discovery.ask(claim.model))?.loaded;
      if (noted || !(whole || after?.includes(pool.model)))
        return;
      noted = true;
      this.#swaps.answered(pool, { before, after, loadMs });
    };
  }
  #isQuiet(model) {
    const server = serverOf(model);
    const id = this.#discovery.report(server, model.apiID)?.id ?? model.apiID;
    const sending = this.slots.tickets().filter(({ state }) => state === "busy" || state === "promised");
    return sending.every(({ pool }) => pool.server !== server || (pool.model ?? id) === id);
  }
}

// src/admission/admission.ts
class Admission {
  gate;
  providers;
  plans;
  constructor(store, clock, fetch2) {
    this.gate = new Gate(store, clock, fetch2);
    this.providers = new Providers(store, clock);
    this.plans = new Plans(store, clock);
  }
  prepare(claim) {
    return this.gate.prepare(claim);
  }
  isLimited(claim) {
    return this.gate.isLimited(claim) || this.providers.isLimited(claim);
  }
  hasRoom(claim) {
    return this.gate.hasRoom(claim) && this.providers.hasRoom(claim);
  }
  reserve(claim, parentWaits) {
    return this.gate.reserve(claim, parentWaits);
  }
  acquire(claim) {
    const slot = this.gate.acquire(claim);
    if (slot.is === "queued") {
      this.providers.leave(claim.sessionID);
      return slot;
    }
    const turn = this.providers.acquire(claim);
    if (turn?.is !== "permit")
      return turn ?? slot;
    return {
      ...slot,
      headers: turn.headers,
      refused: (failure) => slot.refused(failure) || turn.refused(failure),
      release(usage) {
        turn.release(usage);
        slot.release(usage);
      }
    };
  }
  isQueued(sessionID) {
    return this.gate.slots.isQueued(sessionID) || this.providers.isQueued(sessionID);
  }
  leave(sessionID) {
    this.gate.leave(sessionID);
    this.providers.leave(sessionID);
  }
  tick() {
    this.gate.slots.tick();
    this.providers.tick();
  }
  lines() {
    return this.gate.lines();
  }
}

// src/state/event-log.ts
var TRIM_EVERY = 200;

class EventLog {
  store;
  table;
  limit;
  older;
  #writer = crypto.randomUUID().slice(0, 8);
  #appended = 0;
  constructor(store, table, limit, older) {
    this.store = store;
    this.table = table;
    this.limit = limit;
    this.older = older;
  }
  append(event, replaces) {
    const { store, table } = this;
    const key = `${sortable(event.at)}:${this.#writer}:${sortable(this.#appended)}`;
    store.transaction(() => {
      const due = this.#appended++ % TRIM_EVERY === 0;
      const surplus = due ? store.backend.scan(table, { skip: this.limit, limit: 2 * TRIM_EVERY }) : [];
      for (const [key] of surplus ?? [])
        store.write({ table, key, value: undefined }, 5 * TRIM_EVERY);
      if (replaces)
        store.write({ table, key: replaces, value: undefined }, 5 * TRIM_EVERY);
      store.write({ table, key, value: event }, 5 * TRIM_EVERY);
    });
    return key;
  }
  newest(count) {
    return this.#read({ limit: count }).reverse().slice(0, count);
  }
  since(time) {
    return this.#read({ from: sortable(time) }).filter(({ at }) => at >= time);
  }
  #read(range) {
    const saved = (this.store.backend.scan(this.table, range) ?? []).map(([, value]) => value).reverse();
    const unsaved = this.store.unsaved(this.table).flatMap(({ value }) => value ?? []);
    return [...this.older?.values() ?? [], ...saved, ...unsaved].sort((a, b) => a.at - b.at);
  }
}
var sortable = (number) => String(Math.max(0, Math.floor(number))).padStart(14, "0");

// src/state/store.ts
var RETRY_MS = 100;

class Store {
  backend;
  clock;
  #caches = new Map;
  #listeners = new Set;
  #version;
  #sharing = "on";
  #transaction;
  #retrying = false;
  #changed = false;
  constructor(backend, clock = systemClock) {
    this.backend = backend;
    this.clock = clock;
  }
  table(name, limit) {
    const cache = this.#cache(name);
    const rows = () => this.#rows(name, cache);
    const write = (key, value) => {
      const before = rows().get(key);
      if (before === undefined && value === undefined)
        return;
      this.#transaction?.undo.push(() => set(rows(), key, before));
      set(rows(), key, value);
      this.write({ table: name, key, value }, 2 * limit);
    };
    return {
      get: (key) => rows().get(key),
      values: () => [...rows().values()],
      keys: () => [...rows().keys()],
      put: (key, value) => this.transaction(() => {
        write(key, value);
        for (const oldest of rows().keys()) {
          if (rows().size <= limit)
            break;
          write(oldest, undefined);
        }
      }),
      remove: (key) => this.transaction(() => write(key, undefined)),
      get revision() {
        return cache.revision;
      }
    };
  }
  write(write, backlog) {
    const cache = this.#cache(write.table);
    this.transaction(() => {
      const before = cache.unsaved.get(write.key);
      this.#transaction?.undo.push(() => set(cache.unsaved, write.key, before));
      set(cache.unsaved, write.key, write);
      bound(cache.unsaved, backlog);
      cache.revision++;
      this.#changed = true;
    });
  }
  unsaved(table) {
    return [...this.#cache(table).unsaved.values()];
  }
  transaction(work) {
    return this.#transaction ? work() : this.#run(work, false).result;
  }
  attempt(work) {
    const ifShared = () => this.#transaction?.locked && this.backend.sharing() === "on" ? work() : undefined;
    if (this.#transaction)
      return ifShared();
    const { result, saved } = this.#run(ifShared, true);
    return saved ? result : undefined;
  }
  refresh() {
    const version = this.backend.version() ?? this.#version;
    const sharing = this.backend.sharing();
    if (sharing !== "on")
      this.#retrySoon();
    if (version === this.#version && sharing === this.#sharing)
      return;
    this.#version = version;
    this.#sharing = sharing;
    for (const cache of this.#caches.values()) {
      cache.stale = true;
      cache.revision++;
    }
    this.#changed = true;
    if (!this.#transaction)
      this.#announce();
  }
  onChange(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
  #run(work, allOrNothing) {
    const transaction = { locked: this.backend.begin(), undo: [] };
    this.#transaction = transaction;
    let [result, saved] = [];
    try {
      this.refresh();
      result = work();
    } finally {
      const caches = [...this.#caches.values()];
      saved = transaction.locked && this.backend.commit(caches.flatMap((cache) => [...cache.unsaved.values()]));
      if (saved)
        for (const cache of caches)
          cache.unsaved.clear();
      else if (allOrNothing)
        for (const undo of transaction.undo.reverse())
          undo();
      if (!saved)
        this.#retrySoon();
      this.#transaction = undefined;
      this.#announce();
    }
    return { result, saved };
  }
  #retrySoon() {
    if (this.#retrying || this.backend.closed)
      return;
    this.#retrying = true;
    this.clock.after(this.backend.sharing() === "off" ? 10 * RETRY_MS : RETRY_MS, () => {
      this.#retrying = false;
      this.transaction(() => {});
    });
  }
  #cache(name) {
    const cache = this.#caches.get(name) ?? { rows: new Map, stale: true, revision: 0, unsaved: new Map };
    this.#caches.set(name, cache);
    return cache;
  }
  #announce() {
    if (!this.#changed)
      return;
    this.#changed = false;
    for (const listener of this.#listeners)
      listener();
  }
  #rows(name, cache) {
    if (!cache.stale)
      return cache.rows;
    cache.stale = false;
    const loaded = this.backend.load(name);
    if (!loaded)
      return cache.rows;
    cache.rows = new Map(loaded);
    for (const { key, value } of cache.unsaved.values())
      set(cache.rows, key, value);
    return cache.rows;
  }
}
function set(map, key, value) {
  map.delete(key);
  if (value !== undefined)
    map.set(key, value);
}

// src/core/cooldown.ts
var MINUTE2 = 60000;
var MAY_PASS = { first: 5000, longest: 5 * MINUTE2 };
var WILL_NOT_PASS = { first: MINUTE2, longest: 30 * MINUTE2 };
var PROBE_EVERY_MS = 30 * MINUTE2;
var REMEMBERED_MS = 10 * MINUTE2;
var isRunning = ({ since, probeAt }, now) => now < probeAt && since <= now + 1000;
var isRemembered = ({ probeAt, until = 0 }, now) => now < Math.max(probeAt, until) + REMEMBERED_MS;
function replaces(fresh, before) {
  if (!before || !isRunning(before, fresh.since))
    return true;
  if (fresh.guessed)
    return before.guessed === true && fresh.failedProbes > before.failedProbes;
  return before.guessed === true || (fresh.until ?? 0) > (before.until ?? 0);
}
function asReason({ kind, text, until, probeAt, guessed, detail }) {
  return { kind, text, until, probeAt, guessed, detail };
}

// src/engine/cooldowns.ts
var PROBE_MS = 15 * 60000;
var SUSPECT_MS = 35 * 60000;

class Cooldowns {
  store;
  clock;
  #table;
  #suspects;
  constructor(store, clock) {
    this.store = store;
    this.clock = clock;
    this.#table = store.table("cooldowns", 500);
    this.#suspects = store.table("suspects", 500);
  }
  get revision() {
    return this.#table.revision;
  }
  reason(model, sessionID) {
    const [firmest] = this.#of(model).filter((cooldown) => this.#bars(cooldown, sessionID)).toSorted((a, b) => Number(!!a.guessed) - Number(!!b.guessed) || b.probeAt - a.probeAt);
    return firmest && asReason(firmest);
  }
  isWell(model) {
    return !this.#of(model).some((cooldown) => this.#needsProbe(cooldown));
  }
  failsForOthers(model, sessionID) {
    return this.#suspectedBy(model).some((id) => id !== sessionID);
  }
  sent(model, sessionID) {
    const cooldowns = this.#of(model);
    const due = cooldowns.filter((cooldown) => this.#needsProbe(cooldown) && !this.#bars(cooldown, sessionID));
    const ids = due.map(({ id }) => id);
    const at = this.clock.now();
    this.#update(model, ids, (cooldown) => ({
      ...cooldown,
      probe: { owner: this.store.backend.owner(), sessionID, at }
    }));
    return { ids: cooldowns.map(({ id }) => id), failedProbes: due[0]?.failedProbes };
  }
  answering(model, known) {
    const ended = this.#of(model).filter(({ guessed, id }) => guessed || known.ids.includes(id));
    this.#update(model, ended.map(({ id }) => id), () => {
      return;
    });
  }
  answered(model) {
    if (this.#suspects.get(keyOf3(model)))
      this.#suspects.remove(keyOf3(model));
  }
  passProbe(model, sessionID) {
    const own = this.#of(model).filter(({ probe }) => probe?.sessionID === sessionID);
    this.#update(model, own.map(({ id }) => id), ({ probe: _, ...cooldown }) => cooldown);
  }
  start(model, wholeProvider, cooldown) {
    const key = wholeProvider ? accountOf(model) : keyOf3(model);
    this.store.transaction(() => {
      if (replaces(cooldown, this.#table.get(key)))
        this.#table.put(key, { ...cooldown, key, id: crypto.randomUUID() });
    });
  }
  suspect(model, sessionID) {
    this.store.transaction(() => {
      const others = this.#suspectedBy(model).filter((id) => id !== sessionID);
      this.#suspects.put(keyOf3(model), { sessionIDs: [...others.slice(-1), sessionID], at: this.clock.now() });
    });
  }
  lift(model) {
    for (const { key } of this.#of(model))
      this.#table.remove(key);
    this.answered(model);
  }
  all() {
    return this.#table.values().filter((cooldown) => this.#bars(cooldown, "")).map((cooldown) => ({ name: nameIn(cooldown.key), since: cooldown.since, ...asReason(cooldown) }));
  }
  liftWhere(matches) {
    for (const table of [this.#table, this.#suspects])
      for (const key of table.keys())
        if (matches(nameIn(key)))
          table.remove(key);
  }
  #update(model, ids, change) {
    if (ids.length === 0)
      return;
    this.store.transaction(() => {
      for (const cooldown of this.#of(model).filter(({ id }) => ids.includes(id))) {
        const changed = change(cooldown);
        if (changed)
          this.#table.put(cooldown.key, changed);
        else
          this.#table.remove(cooldown.key);
      }
    });
  }
  #of(model) {
    return [accountOf(model), keyOf3(model)].flatMap((key) => this.#table.get(key) ?? []);
  }
  #suspectedBy(model) {
    const suspect = this.#suspects.get(keyOf3(model));
    return suspect && Math.abs(this.clock.now() - suspect.at) < SUSPECT_MS ? suspect.sessionIDs : [];
  }
  #needsProbe(cooldown) {
    const now = this.clock.now();
    return isRemembered(cooldown, now) && (cooldown.guessed === true || now < (cooldown.until ?? Infinity));
  }
  #bars(cooldown, sessionID) {
    const { probe } = cooldown;
    const now = this.clock.now();
    if (isRunning(cooldown, now))
      return true;
    if (!probe || probe.sessionID === sessionID || Math.abs(now - probe.at) > PROBE_MS)
      return false;
    return this.#needsProbe(cooldown) && this.store.backend.alive(probe.owner);
  }
}
var keyOf3 = (model) => `${accountOf(model)}/${model.id}`;
var nameIn = (key) => key.replace(/@[\da-f]{16}(?=\/|$)/, "");

// src/engine/ledger.ts
class Ledger {
  store;
  clock;
  #days;
  #seen = new Set;
  constructor(store, clock) {
    this.store = store;
    this.clock = clock;
    this.#days = store.table("spend", 31);
  }
  get today() {
    return this.#days.get(this.#day()) ?? 0;
  }
  add(id, usd) {
    if (!(usd > 0) || this.#seen.has(id))
      return false;
    this.#seen.add(id);
    bound(this.#seen, 1000);
    this.store.transaction(() => this.#days.put(this.#day(), this.today + usd));
    return true;
  }
  #day() {
    return new Date(this.clock.now()).toDateString();
  }
}

// src/core/session.ts
var isUnderway = (session) => session?.turn !== undefined && session.turn.phase.is !== "starting";

// src/engine/sessions.ts
var MAX_SESSIONS = 1000;

class Sessions {
  #known = new Map;
  #endings = new Map;
  #choices;
  #moved;
  constructor(store) {
    this.#choices = store.table("choices", MAX_SESSIONS);
    this.#moved = store.table("moved", MAX_SESSIONS);
  }
  get(id) {
    return id === undefined ? undefined : this.#known.get(id);
  }
  in(directory) {
    return [...this.#known.values()].filter((tracked) => tracked.directory === directory);
  }
  savedSelection(id) {
    return this.#choices.get(id);
  }
  hasMoved(id) {
    return this.#moved.get(id) ?? this.#choices.get(id) !== undefined;
  }
  keep(tracked) {
    this.#known.delete(tracked.session.id);
    this.#known.set(tracked.session.id, tracked);
    for (const [id, old] of this.#known) {
      if (this.#known.size <= MAX_SESSIONS)
        break;
      if (!isUnderway(old.session) && old !== tracked)
        this.#known.delete(id);
    }
  }
  save({ id, chosen, placed, standIn }) {
    if ((standIn || this.#choices.get(id)) && !this.#moved.get(id))
      this.#moved.put(id, true);
    if (standIn)
      this.#choices.put(id, { chosen, placed, standIn });
    else if (this.#choices.get(id))
      this.#choices.remove(id);
  }
  forget(id) {
    this.#known.delete(id);
    if (this.#moved.get(id))
      this.#moved.remove(id);
    if (this.#choices.get(id))
      this.#choices.remove(id);
  }
  noteEnding(id, at) {
    renew(this.#endings, id, at, MAX_SESSIONS);
  }
  lastEnding(id) {
    return this.#endings.get(id);
  }
}

// src/engine/spans.ts
var LIMIT2 = 30000;
var NOTICEABLE_MS = 2000;

class Spans {
  store;
  clock;
  #log;
  #latest = oncePer((_) => ({}));
  constructor(store, clock) {
    this.store = store;
    this.clock = clock;
    this.#log = new EventLog(store, "spans", LIMIT2);
  }
  since(time) {
    return this.#log.since(time);
  }
  observe(tracked, event, before) {
    this.#standIn(tracked, event);
    this.#wait(tracked, before);
    this.#line(tracked);
    const phase = tracked.session.turn?.phase;
    if (phase?.is === "stopped" && before.turn?.phase.is !== "stopped")
      this.#close(this.#open(tracked, "stop", tracked.session.chosen, { text: phase.stop.message }));
  }
  spent(tracked, usd) {
    const draft = this.#latest(tracked)["stand-in"];
    if (!draft)
      return;
    draft.span.usd += usd;
    this.#save(draft);
  }
  #standIn(tracked, event) {
    const { standIn, turn } = tracked.session;
    const draft = this.#current(tracked, "stand-in");
    const isOwn = "model" in event && nameOf(event.model) === draft?.span.model;
    const pauses = turn?.phase.is === "waiting" && turn.phase.wait.until - this.clock.now() > NOTICEABLE_MS;
    const leaves = !turn || turn.phase.is === "stopped" || pauses || event.is === "sent" && !isOwn;
    if (draft && leaves)
      this.#close(draft, draft.key !== undefined);
    else if (draft && isOwn && (event.is === "answered" || event.is === "content" && !draft.key)) {
      Object.assign(draft.span, { end: this.clock.now(), steps: draft.span.steps + Number(event.is === "answered") });
      this.#save(draft);
    }
    if (event.is === "sent" && !isOwn && standIn && sameModel(standIn.model, event.model))
      this.#open(tracked, "stand-in", standIn.model, { cause: standIn.cause, ...why(standIn.reason) });
  }
  #wait(tracked, before) {
    const { turn } = tracked.session;
    const [now, last] = [this.clock.now(), before.turn?.phase];
    let draft = this.#current(tracked, "wait");
    if (draft && last?.is === "waiting")
      draft.span.end = now;
    if (turn?.phase.is === "waiting") {
      const { to, reason, until } = turn.phase.wait;
      draft ??= this.#open(tracked, "wait", to);
      Object.assign(draft.span, { model: nameOf(to), ...why(reason) });
      const isNew = last?.is !== "waiting" || Math.abs(last.wait.until - until) > NOTICEABLE_MS;
      if (isNew && until - draft.span.start >= NOTICEABLE_MS)
        this.#save(draft, until);
    } else if (draft && (turn?.step.troubleSince === undefined || turn.phase.is === "stopped" || turn.phase.is === "queued")) {
      draft.open = false;
      if (draft.key || draft.span.end - draft.span.start >= NOTICEABLE_MS)
        this.#save(draft);
    }
  }
  #line(tracked) {
    const { turn } = tracked.session;
    const draft = this.#current(tracked, "line");
    if (!draft && turn?.phase.is === "queued")
      this.#open(tracked, "line", turn.phase.model, { reason: "full" });
    if (draft && turn?.step.queuedSince === undefined)
      this.#close(draft, this.clock.now() - draft.span.start >= NOTICEABLE_MS);
  }
  #current(tracked, kind) {
    const draft = this.#latest(tracked)[kind];
    return draft?.open ? draft : undefined;
  }
  #open(tracked, kind, model, more = {}) {
    const { session, directory } = tracked;
    const now = this.clock.now();
    const who = { sessionID: session.id, subagent: session.parentID !== undefined, directory };
    const models = { chosen: nameOf(session.chosen), model: nameOf(model) };
    const draft = { open: true, span: { kind, start: now, end: now, ...who, ...models, steps: 0, usd: 0, ...more } };
    this.#latest(tracked)[kind] = draft;
    return draft;
  }
  #close(draft, worthLogging = true) {
    draft.open = false;
    draft.span.end = this.clock.now();
    if (worthLogging)
      this.#save(draft);
  }
  #save(draft, at = draft.span.end) {
    const owner = draft.open ? this.store.backend.owner() : undefined;
    draft.key = this.#log.append({ ...draft.span, owner, at }, draft.key);
  }
}
var why = (reason) => ({ reason: reason?.kind, text: reason?.text });

// src/engine/waiters.ts
var POLL_MS = 25;

class Waiters {
  clock;
  poll;
  #waiting = new Map;
  #stopPolling;
  #checking = false;
  constructor(clock, poll) {
    this.clock = clock;
    this.poll = poll;
  }
  until(waiter) {
    if (waiter.ready())
      return Promise.resolve();
    return new Promise((resolve) => {
      const done = () => {
        cancel?.();
        this.#waiting.delete(done);
        this.#pollIfNeeded();
        resolve();
      };
      const cancel = waiter.ms === undefined ? undefined : this.clock.after(waiter.ms, done);
      this.#waiting.set(done, waiter);
      this.#pollIfNeeded();
    });
  }
  notify() {
    if (this.#checking || this.#waiting.size === 0)
      return;
    this.#checking = true;
    queueMicrotask(() => {
      this.#checking = false;
      for (const [done, { ready }] of this.#waiting)
        if (holds(ready))
          done();
    });
  }
  #pollIfNeeded() {
    if (!this.#waiting.values().some(({ inLine }) => inLine)) {
      this.#stopPolling?.();
      this.#stopPolling = undefined;
      return;
    }
    this.#stopPolling ??= this.clock.after(POLL_MS, () => {
      this.#stopPolling = undefined;
      this.#pollIfNeeded();
      try {
        this.poll();
        this.notify();
      } catch {
        for (const done of this.#waiting.keys())
          done();
      }
    });
  }
}
function holds(ready) {
  try {
    return ready();
  } catch {
    return true;
  }
}

// src/engine/machine.ts
class Machine {
  clock;
  random;
  store;
  cooldowns;
  admission;
  sessions;
  ledger;
  waiters;
  log;
  spans;
  counts = { rerouted: 0, denied: 0 };
  problems = [];
  constructor(backend, clock, random, fetch2) {
    this.clock = clock;
    this.random = random;
    this.store = new Store(backend, clock);
    this.cooldowns = new Cooldowns(this.store, clock);
    this.admission = new Admission(this.store, clock, fetch2);
    this.sessions = new Sessions(this.store);
    this.ledger = new Ledger(this.store, clock);
    this.log = new EventLog(this.store, "events", 1000, this.store.table("decisions", 200));
    this.spans = new Spans(this.store, clock);
    this.waiters = new Waiters(clock, () => {
      this.store.refresh();
      this.admission.tick();
    });
    this.store.onChange(() => this.waiters.notify());
  }
  static open() {
    const file = new StateFile(stateDirectory(), (problem) => machine.problems.push(problem));
    const machine = new Machine(file, systemClock, Math.random, (url, init) => fetch(url, init));
    return machine;
  }
  watch(listener) {
    const stops = [this.store.onChange(listener), this.store.backend.watch(listener)];
    return () => {
      for (const stop of stops)
        stop();
    };
  }
  close() {
    this.store.backend.close();
  }
}

// src/cli/machine.ts
function withMachine(work) {
  const problems = [];
  const file = new StateFile(stateDirectory(), (problem) => problems.push(problem));
  if (!existsSync3(join4(stateDirectory(), "state.db")))
    file.close();
  try {
    const machine = new Machine(file, systemClock, Math.random, fetch);
    machine.store.refresh();
    const result = work(machine);
    if (problems.length > 0 || !file.closed && file.sharing() !== "on")
      throw new Stop(`${problems[0] ?? "The state file is locked or its disk is full."}
Run "opencode-spillover doctor".`);
    return result;
  } finally {
    file.close();
  }
}

// src/cli/doctor.ts
var INIT = 'Run "opencode-spillover init".';
var SERVER_PATIENCE_MS = 3000;
var STATE_FAULTS = {
  unwritable: ["cannot be written", "Correct its permissions, or set XDG_STATE_HOME to another place."],
  locked: ["is locked by another program", "Close the program that holds it."],
  newer: ["was written by a newer release", "Update the plugin, or close OpenCode and delete the folder."],
  damaged: ["is damaged", "Start OpenCode, which replaces it, or delete the folder."]
};
async function doctor({ flags }) {
  const directory = process.cwd();
  const host = await identify();
  const generation = host?.generation ?? "v2";
  const config = readConfig(generation, sourcesOf(generation, directory));
  const read = readOptions(config.effective?.options);
  const condition = inspect(stateDirectory());
  const { options, saved } = condition === "sound" ? withMachine(({ store }) => {
    const { options, saved } = new Settings(store, read.options);
    return { options, saved };
  }) : { options: read.options, saved: [] };
  const findings = [...checkHost(host), ...checkConfig(config, generation, directory)];
  if (config.effective)
    findings.push(...checkOptions(config.effective, read, options, saved));
  if (host && (generation === "v2" || config.broken.length === 0))
    findings.push(...await survey(host, directory).then((found) => checkSurvey(options, found), failedSurvey));
  findings.push(...checkPlugins(config.plugins.filter((entry) => !isOurs(entry)).map(({ spec }) => spec)), checkState(condition));
  const count = (level) => findings.filter((finding) => finding.level === level).length;
  const [problems, warnings] = [count("problem"), count("warning")];
  if (flags.json)
    printJson({ problems, warnings, findings, options });
  else
    console.log([...findings.map(describe2), "", `${plural(problems, "problem")}, ${plural(warnings, "warning")}.`].join(`
`));
  return problems > 0 ? 1 : 0;
}
function checkConfig({ broken, effective, ours, removal }, generation, directory) {
  const { ok, warning, problem } = about("Config");
  const at = ({ source, line }) => placeOf(source.path, line);
  const findings = broken.map((file) => problem(`${at(file)}: ${file.fault}.`, "Mend that line: OpenCode cannot read the file."));
  if (!effective) {
    const [ignored] = ours;
    if (removal)
      findings.push(problem(`"${removal.spec}" at ${at(removal)} switches the plugin off.`, "Take it out."));
    else if (ignored)
      findings.push(problem(`V1 does not read the entry at ${at(ignored)}.`, INIT));
    else if (broken.length === 0)
      findings.push(problem("No config names the plugin.", INIT));
    return findings;
  }
  const spec = printable(effective.spec.replace(/(?<=:\/\/)[^/]*:[^/]*@/, ""));
  findings.push(effective.directory && !existsSync4(`${effective.directory}/package.json`) ? problem(`${at(effective)} names ${spec}, which holds no package.`, 'Run "opencode-spillover init --plugin SPEC".') : ok(`${at(effective)} loads ${spec}`));
  for (const entry of ours.filter((other) => other !== effective)) {
    const lost = Object.keys(entry.options ?? {}).filter((key) => !Object.hasOwn(effective.options ?? {}, key));
    if (lost.length > 0)
      findings.push(warning(`${printable(lost.join(", "))} at ${at(entry)} does not apply here: options are not merged.`, `Repeat at ${at(effective)} what should hold.`));
  }
  if (generation === "v1" && !readConfig("v2", tuiSourcesOf(directory)).effective)
    findings.push(warning("No tui.json names the plugin, so V1 shows none of its panels.", INIT));
  return findings;
}
function checkOptions(entry, read, options, saved) {
  const { ok, warning, problem } = about("Options");
  const place = placeOf(entry.source.path, entry.line);
  return [
    ...read.problems.map((text) => problem(text, `Correct the options at ${place}.`)),
    ...read.problems.length > 0 ? [] : [ok("All were understood")],
    ...saved.map((key) => ok(`${key} is ${redact(JSON.stringify(options[key]))}, as saved in the UI`)),
    ...options.enabled ? [] : [warning("Failover is switched off.", `Take "enabled" out of the options at ${place}.`)]
  ];
}
async function checkSurvey(options, found) {
  const failed = found.failedPlugins.filter(({ spec }) => isOurs({ spec, directory: spec })).map(({ error }) => about("Config").problem(`OpenCode did not load an entry of the plugin: ${redact(error)}`, "Name the plugin in one way only. OpenCode's log has the cause of a failed install."));
  const patient = (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(SERVER_PATIENCE_MS) });
  const servers = serversToAsk(options, found).map(async ({ model, needed }) => checkServer(model, needed, await askServer(model, patient, { quiet: () => false })));
  return [...failed, ...checkModels(options, found), ...checkPrivacy(options, found), ...await Promise.all(servers)];
}
function failedSurvey(error) {
  if (!(error instanceof Stop))
    throw error;
  return [about("Models").problem(error.message, 'Run "opencode models" here, and mend what it reports.')];
}
function checkState(condition) {
  const { ok, problem } = about("State");
  const place = placeOf(`${stateDirectory()}/state.db`);
  if (condition === "sound" || condition === "absent")
    return ok(condition === "sound" ? place : `${place} is not made yet`);
  const [text, mend] = STATE_FAULTS[condition];
  return problem(`${place} ${text}.`, mend);
}
function describe2(finding) {
  const mark = { ok: paint("green", "✓"), warning: paint("yellow", "!"), problem: paint("red", "✗") }[finding.level];
  const mend = finding.level === "ok" ? "" : `
${" ".repeat(12)}${paint("dim", wrap(`→ ${finding.mend}`, 12))}`;
  return `${mark} ${finding.topic.padEnd(10)}${wrap(finding.text, 12)}${mend}`;
}

// src/cli/report.ts
import { basename } from "node:path";

// src/core/explain.ts
var LABELS = {
  rate_limit: "rate limit",
  overloaded: "overloaded",
  stall: "stalled",
  model_unavailable: "model unavailable",
  quota: "quota used up",
  auth: "auth failed",
  unreachable: "unreachable",
  context_overflow: "request too large",
  content_policy: "refused",
  bad_request: "request rejected",
  missing: "not available in OpenCode",
  unavailable: "in unavailable_models",
  local_only: "not allowed by local_only",
  budget: "daily budget spent",
  unfit: "does not fit",
  full: "no free slot",
  loading: "loading",
  reserved: "the rest of its plan is kept for main sessions"
};
var label = (reason) => reason.kind === "unfit" && reason.text || LABELS[reason.kind];
function explainReason(reason, now) {
  if (now === undefined)
    return label(reason);
  if (!reason.guessed && reason.until !== undefined && reason.until > now)
    return `${label(reason)} · back in ${duration(reason.until - now)}`;
  if (reason.probeAt === undefined)
    return label(reason);
  return `${label(reason)} · ${reason.probeAt > now ? `next try in ${duration(reason.probeAt - now)}` : "being tried again"}`;
}

// src/views/report.ts
function report({ spans, store, clock }, since) {
  const rows = spans.since(since).map(({ owner, at: _, ...span }) => {
    if (!owner)
      return Object.assign(span, { state: "over" });
    return store.backend.alive(owner) ? { ...span, end: clock.now(), state: "ongoing" } : { ...span, state: "cut short" };
  }).sort((a, b) => a.start - b.start);
  const { "stand-in": moved = [], wait = [], line = [], stop = [] } = Object.groupBy(rows, ({ kind }) => kind);
  return {
    since,
    rows,
    totals: { "stand-in": totalOf(moved), wait: totalOf(wait), line: totalOf(line), stop: totalOf(stop) },
    standIns: [...Map.groupBy(moved, ({ model }) => model)].map(([model, its]) => ({ model, ...totalOf(its) })).sort((a, b) => b.usd - a.usd)
  };
}
function totalOf(rows) {
  const sum = (amount) => rows.reduce((total, row) => total + amount(row), 0);
  return {
    count: rows.length,
    ms: sum(({ start, end }) => Math.max(0, end - start)),
    steps: sum(({ steps }) => steps),
    usd: sum(({ usd }) => usd)
  };
}

// src/cli/report.ts
function report2({ flags }) {
  const since = sinceOf(flags.since ?? "24h", Date.now());
  const view = withMachine((machine) => report(machine, since));
  if (flags.json)
    printJson(view);
  else
    console.log(describe3(view).join(`
`));
  return 0;
}
function sinceOf(typed, now) {
  const text = typed.trim().replace(/ ago$/i, "");
  const read = /^[\d._]*$/.test(text) ? undefined : readSetting("max_wait_ms", text);
  if (read && "value" in read)
    return Math.max(0, now - read.value);
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text) ?? [];
  if (hours) {
    const time = new Date(now);
    if (time.setHours(Number(hours), Number(minutes), 0, 0) > now)
      time.setDate(time.getDate() - 1);
    return time.getTime();
  }
  const date = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text.length === 10 ? `${text}T00:00` : text) : Number.NaN;
  if (date <= now)
    return date;
  throw new WrongCall(`--since: expected a time in the past, such as 8h, 7d, 22:00 or 2027-01-31, got "${printable(typed, 60)}".`);
}
function describe3({ since, rows, totals, standIns }) {
  const from = `${dayOf(since)} ${clockTime(since)}`;
  if (rows.length === 0)
    return [`Nothing moved or waited since ${from}.`];
  const cleaned = new Map;
  const clean = (text) => cleaned.get(text) ?? cleaned.set(text, printable(text, 600)).get(text);
  const cells = rows.map((row) => [
    clockTime(row.start),
    row.kind === "stop" ? "" : duration(row.end - row.start) + (row.state === "over" ? "" : "+"),
    row.kind === "stand-in" ? String(row.steps) : "",
    row.kind === "stand-in" ? dollars(row.usd) : "",
    clean(story(row))
  ]);
  const [header = "", ...lines] = table([["Start", "Length", "Steps", "Cost", "What"], ...cells], [1, 2, 3]);
  const days = rows.map(({ start }) => new Date(start).setHours(0, 0, 0, 0));
  const dated = lines.map((line, index) => days[index] === days[index - 1] ? line : `${paint("bold", dayOf(rows[index]?.start ?? 0))}
${line}`);
  const { wait, line, stop } = totals;
  const sums = [
    ...[...standIns, ...standIns.length > 1 ? [{ ...totals["stand-in"], model: "all stand-ins" }] : []].map(({ model, count, ms, steps, usd }) => [
      `On ${printable(model)}`,
      plural(count, "time"),
      duration(ms),
      plural(steps, "step"),
      dollars(usd)
    ]),
    ...wait.count ? [["Waiting", plural(wait.count, "time"), duration(wait.ms)]] : [],
    ...line.count ? [["In line", plural(line.count, "time"), duration(line.ms)]] : [],
    ...stop.count ? [["Stopped", plural(stop.count, "turn")]] : []
  ];
  return [paint("dim", header), ...dated, "", paint("bold", `Since ${from}`), ...table(sums, [1, 2, 3, 4])];
}
function story({ kind, model, chosen, reason, text, subagent, directory, state }) {
  const why = reason ? label({ kind: reason, text }) : "moved";
  const what = {
    "stand-in": () => `${model} for ${chosen}: ${why}`,
    wait: () => `Waited for ${model}: ${why}`,
    line: () => `In line for ${model}`,
    stop: () => `Stopped: ${printable(text ?? "")}`
  }[kind]();
  const notes = `${basename(directory)}${subagent ? ", subagent" : ""}${state === "over" ? "" : `, ${state}`}`;
  return `${what} (${notes})`;
}

// src/engine/reset.ts
function resetMachine({ store, cooldowns, admission }, wanted) {
  const matches = (name) => !wanted || [wanted, wanted.split("/")[0]].includes(name.toLowerCase()) || name.toLowerCase().split("/")[0] === wanted;
  return store.transaction(() => {
    const cooling = cooldowns.all().map(({ name }) => name);
    const limited = admission.providers.lines().map(({ name }) => name);
    const servers = wanted ? [] : admission.gate.servers.lowered().map(({ server }) => server);
    const learnt = admission.providers.accounts.forget(matches);
    cooldowns.liftWhere(matches);
    if (!wanted)
      admission.gate.servers.forget();
    return {
      lifted: [...new Set(cooling.filter(matches))],
      forgotten: [...servers, ...learnt],
      others: [...cooling, ...limited]
    };
  });
}

// src/cli/reset.ts
function reset({ argument, flags }) {
  const wanted = argument?.replace(/#.*|\s+/g, "").replace(/\/$/, "").toLowerCase();
  if (wanted === "")
    throw new WrongCall("Name a provider or a model, or nothing to reset everything.");
  const { lifted, forgotten, others } = withMachine((machine) => resetMachine(machine, wanted));
  const list = (names) => printable(names.join(", "), 2000);
  if (flags.json)
    printJson({ lifted, forgotten });
  else if (lifted.length + forgotten.length === 0)
    console.log(wanted ? `Nothing to reset for ${printable(wanted)}.${didYouMean(nearest(wanted, others.map((name) => printable(name))))}` : "Nothing to reset.");
  else {
    if (lifted.length > 0)
      console.log(`No longer cooling: ${list(lifted)}`);
    if (forgotten.length > 0)
      console.log(`Limits forgotten: ${list(forgotten)}`);
  }
  return 0;
}

// src/views/limits.ts
var SOURCES = {
  cap: "set by cap",
  caps: "set by caps",
  server: "from the server",
  default: "by default",
  limits: "set by limits",
  headers: "from its headers",
  refusals: "learnt"
};
function localRow({ key, limit, from, active, waiting, loaded }) {
  const name = from === "cap" ? "All local models" : key.replace(/^\w+:/, "");
  return { name, limit: `${limit} at once`, from: SOURCES[from], active, waiting, loaded, cloud: false };
}
function providerRow({ name, limits, active, waiting }) {
  const from = [...new Set(limits.map(({ from }) => SOURCES[from]))].join(", ");
  const limit = limits.map(({ text }) => text).join(", ") || "full for now";
  return { name, limit, from, active, waiting, loaded: [], cloud: true };
}
function machineLimits({ gate, providers }) {
  const inUse = gate.lines();
  const idle = { from: SOURCES.refusals, active: 0, waiting: [], loaded: [], cloud: false };
  const lowered = gate.servers.lowered().filter(({ server }) => !inUse.some((line) => line.server === server));
  return [
    ...inUse.filter(({ limit }) => limit < UNLIMITED).map(localRow),
    ...lowered.map(({ server, limit }) => ({ name: server, limit: `${limit} at once`, ...idle })),
    ...providers.lines().map(providerRow)
  ];
}

// src/views/status.ts
function machineStatus({ cooldowns, admission, ledger }, options) {
  return {
    cooling: cooldowns.all().sort((a, b) => a.name.localeCompare(b.name)),
    limits: machineLimits(admission),
    plans: admission.plans.all(),
    spentTodayUsd: ledger.today,
    dailyBudgetUsd: options.daily_budget_usd ?? null
  };
}

// src/cli/status.ts
function status({ flags }) {
  const { options, problems } = readOptions(readConfig("v2", sourcesOf("v2", process.cwd())).effective?.options);
  const view = withMachine((machine) => machineStatus(machine, options));
  if (flags.json)
    printJson({ ...view, problems });
  else
    console.log(describe4(view, problems, Date.now()).join(`
`));
  return 0;
}
function describe4(view, problems, now) {
  const { cooling, limits, plans, spentTodayUsd, dailyBudgetUsd } = view;
  const section = (title, rows) => rows.length === 0 ? [] : [paint("bold", title), ...table(rows.map((row) => row.map((cell) => printable(cell, 400)))), ""];
  const cools = cooling.map(({ name, ...reason }) => {
    const at = (reason.guessed ? undefined : reason.until) ?? reason.probeAt ?? 0;
    const words = reason.text ? `: ${reason.text}` : "";
    return [name, `${explainReason(reason, now)}${at > now ? ` (${when(at, now)})` : ""}${words}`];
  });
  const lines = limits.map(({ name, limit, from, active, waiting, loaded }) => {
    const use = active + waiting.length > 0 ? [`${active} running, ${waiting.length} waiting`] : [];
    return [name, [from ? `${limit} (${from})` : limit, ...use, ...loaded.map((id) => `${id} loaded`)].join(" · ")];
  });
  const budget = dailyBudgetUsd === null ? "" : ` of ${dollars(dailyBudgetUsd)}`;
  return [
    ...cooling.length > 0 ? section("Cooling", cools) : ["Nothing is cooling.", ""],
    ...section("Limits", lines),
    ...section("Plans", plans.map((plan) => [plan.name, explainPlan(plan, now)])),
    ...section("Problems in the options", problems.map((problem) => [problem])),
    `Spent on stand-ins today: ${dollars(spentTodayUsd)}${budget}`
  ];
}

// src/cli/commands.ts
var COMMANDS = { doctor, status, report: report2, reset };
var run = async (command, call) => COMMANDS[command](call);
export {
  run
};
