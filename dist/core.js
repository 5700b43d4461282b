import { createRequire } from "node:module";
var __require = /* @__PURE__ */ createRequire(import.meta.url);

// src/core/decision.ts
var stay = (why) => ({ type: "stay", why });
var isStop = (decision) => decision.type === "deny" || decision.type === "give-up";
var untilNextProbe = (rows, now) => Math.min(...rows.map(({ reason }) => (reason?.probeAt ?? 0) - now).filter((ms) => ms > 0));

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
var sameRef = (a, b) => sameModel(a, b) && a?.variant === b?.variant;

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

// src/core/session.ts
var currentOf = (selection) => selection.standIn?.model ?? selection.chosen;
var isUnderway = (session) => session?.turn !== undefined && session.turn.phase.is !== "starting";
var NEW_STEP = { failed: {} };
var NEW_TURN = {
  phase: { is: "starting" },
  step: NEW_STEP,
  asked: { compacting: false, mayReturn: false },
  admitted: false,
  produced: false,
  rejected: {}
};
var NEW_TALLY = { attempts: [], totalAttempts: 0, failureCounts: {}, switches: [] };
var newSession = (id, selection) => ({
  id,
  ...selection,
  inheritsLocalOnly: false,
  answered: false,
  setbacks: {},
  tally: NEW_TALLY
});

// src/core/change.ts
var KEPT_SWITCHES = 20;
var only = (session, ...effects) => ({ session, effects });
var withTurn = (session, changes) => session.turn ? { ...session, turn: { ...session.turn, ...changes } } : session;
var withStep = (session, changes) => session.turn ? withTurn(session, { step: { ...session.turn.step, ...changes } }) : session;
function moveOf(candidates, to, from = currentOf(candidates.session)) {
  const { session, turn } = candidates;
  const reason = candidates.obstacle(from) ?? turn.step.failed[nameOf(from)]?.reason ?? candidates.obstacle(session.chosen);
  const gone = reason?.kind === "unavailable" || reason?.kind === "missing";
  const cause = sameModel(to, session.chosen) ? "recovery" : gone ? "unavailable" : "fallback";
  return { type: "move", from, to, cause, reason };
}
function recordMove(session, move) {
  const { to, cause } = move;
  if (sameModel(to, currentOf(session)))
    return only(session);
  const [before, earlier] = [session.standIn, session.turn?.unannounced];
  const { from, reason } = earlier && earlier.cause !== "recovery" ? earlier : move;
  const unannounced = sameModel(earlier?.from, to) ? undefined : { ...move, from, reason };
  const rerouted = cause === "reroute" || before?.cause === "reroute";
  const standIn = sameModel(to, session.chosen) ? undefined : { model: to, cause: rerouted ? "reroute" : cause, reason: before?.reason ?? move.reason };
  const effects = rerouted ? [{ do: "retitle", routedTo: standIn?.model }] : [];
  return { session: withTurn({ ...session, standIn }, { unannounced }), effects };
}
function announceMove(session, at) {
  const move = session.turn?.unannounced;
  if (!move)
    return only(session);
  const entry = { from: nameOf(move.from), to: nameOf(move.to), reason: move.cause, at };
  const tally = { ...session.tally, switches: [...session.tally.switches, entry].slice(-KEPT_SWITCHES) };
  return only(withTurn({ ...session, tally }, { unannounced: undefined }), { do: "record", action: move });
}

// src/core/ask.ts
var NOTICE_MS = 5000;
var LIMITS = ["rate_limit", "quota", "budget"];
function timeToAnswer({ turn, options, facts }) {
  const { question } = turn.step;
  const allowed = question?.seen ? options.max_wait_ms : Math.min(NOTICE_MS, options.max_wait_ms);
  if (!question)
    return facts.hasWindow ? allowed : 0;
  return question.refused ? 0 : question.since + allowed - facts.uptime;
}
function mayAsk(candidates) {
  const { session, enabled } = candidates;
  return !session.parentID && enabled && !!session.turn && !session.turn.suspended && timeToAnswer(candidates) > 0;
}
function ask(candidates, blocked) {
  if (!mayAsk(candidates))
    return;
  const [first] = blocked.map(({ model, reason }) => ({ model, reason, resetsAt: reason.guessed ? undefined : reason.until })).filter(({ reason, resetsAt }) => resetsAt !== undefined || LIMITS.includes(reason.kind)).sort((a, b) => (a.resetsAt ?? Number.MAX_VALUE) - (b.resetsAt ?? Number.MAX_VALUE));
  const until = candidates.facts.now + timeToAnswer(candidates);
  if (!first)
    return;
  const question = { ...first, seen: candidates.turn.step.question?.seen };
  return { type: "wait", to: currentOf(candidates.session), until, reason: question.reason, question };
}
function applyAnswer({ session, turn }, answer) {
  const asked = turn.phase.is === "waiting" ? turn.phase.wait.question : undefined;
  const { question } = turn.step;
  if (!asked || !question)
    return session;
  switch (answer.choice) {
    case "seen":
      return withStep(session, { question: { ...question, seen: true } });
    case "stop":
      return withStep(session, { question: { ...question, refused: true } });
    case "wait":
      return asked.resetsAt ? withStep(session, { question: undefined, agreedWaitUntil: asked.resetsAt }) : session;
    case "model": {
      const chosen = nameOf(session.chosen);
      const picks = { ...session.picks, [chosen]: [...session.picks?.[chosen] ?? [], formatRef(answer.model)] };
      return withStep({ ...session, picks }, { question: undefined });
    }
  }
}

// src/core/cooldown.ts
var MINUTE = 60000;
var MAY_PASS = { first: 5000, longest: 5 * MINUTE };
var WILL_NOT_PASS = { first: MINUTE, longest: 30 * MINUTE };
var PROBE_EVERY_MS = 30 * MINUTE;
var PER_PROBE = 12;
var REMEMBERED_MS = 10 * MINUTE;
var mayPass = ({ kind }) => kind !== "quota" && kind !== "auth" && kind !== "model_unavailable";
var statedWaitOf = ({ heals, waitMs }) => heals ? waitMs : undefined;
function reasonOf({ kind, text, detail }) {
  return { kind, text, ...(detail === "offline" || detail === "busy") && { detail } };
}
function statedCooldown(failure, waitMs, now, cooldownMs = 0) {
  const probeAt = now + Math.min(waitMs, Math.max(PROBE_EVERY_MS, cooldownMs));
  return { ...reasonOf(failure), since: now, until: now + waitMs, probeAt, failedProbes: 0 };
}
function guessedCooldown(failure, growth, now, cooldownMs) {
  const { failedProbes, probeMs } = growth;
  const usual = mayPass(failure) ? MAY_PASS : WILL_NOT_PASS;
  const first = cooldownMs ?? usual.first;
  const doubled = failedProbes > 0 ? Math.max(first, 500) * 2 ** Math.min(failedProbes, 30) : first;
  const ms = Math.max(first, Math.min(doubled, usual.longest), Math.min(PER_PROBE * probeMs, PROBE_EVERY_MS));
  const until = failure.heals ? now + ms : undefined;
  return { ...reasonOf(failure), guessed: true, since: now, until, probeAt: now + ms, failedProbes };
}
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

// src/support/duration.ts
function duration(ms) {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  const [d, h, m, s] = [seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60].map(Math.floor);
  const [large, small] = d ? [`${d}d`, h && `${h}h`] : h ? [`${h}h`, m && `${m}m`] : m ? [`${m}m`, s && `${s}s`] : [`${s}s`];
  return small ? `${large} ${small}` : large;
}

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
function explainModel(ref, reason, now) {
  const words = reason.text && reason.kind !== "unfit" ? ` (${reason.text})` : "";
  return `${nameOf(ref)}: ${explainReason(reason, now)}${words}`;
}
function explain(decision, now) {
  if (decision.type === "wait")
    return `Waiting for ${nameOf(decision.to)}: ${explainReason(decision.reason, now)}`;
  if (decision.type !== "move")
    return decision.message;
  const { cause, from, to, reason } = decision;
  if (cause === "recovery")
    return `Recovered to ${nameOf(to)}
It is answering again.`;
  const words = reason?.kind === "bad_request" && reason.text ? ` (${reason.text})` : "";
  const why = reason ? `
${nameOf(from)}: ${explainReason(reason, now)}${words}` : "";
  return `${cause === "reroute" ? "Rerouted" : "Switched"} to ${nameOf(to)}${why}`;
}
var denial = (active, limit) => `Local-model subagent cap reached (${active}/${limit} active). No cloud model available; wait for a local subagent to finish, then retry.`;
var TAG2 = /\s*\[routed to ([^\]]*)\]/;
var splitTitle = (title) => ({
  title: title.replace(TAG2, ""),
  routedTo: TAG2.exec(title)?.[1]
});
var tagTitle = (title, to) => `${splitTitle(title).title}${to ? ` [routed to ${nameOf(to)}]` : ""}`;
function reroutedNote(child) {
  if (child?.standIn?.cause !== "reroute")
    return;
  return `This subagent was routed to ${nameOf(child.standIn.model)}, because ${nameOf(child.chosen)} had no free slot.`;
}

// src/core/pick.ts
var PATIENCE_MS = 1e4;
var HOST_RETRIES = { tries: 11, ms: 1e5 };
var STAND_IN_EVERY = { offline: 3, stepsLimited: 12 };
var CLOCK_SLACK_MS = 50;
var use = (to) => ({ type: "use", to });
function pick(candidates) {
  const { session } = candidates;
  if (session.tryChosen && !candidates.ban(session.chosen))
    return use(session.chosen);
  if (!candidates.failoverActive)
    return withoutChain(candidates);
  if (mayReturn(candidates) || isChosenDue(candidates))
    return use(session.chosen);
  const kept = keep(candidates, startingModel(candidates));
  if (kept)
    return kept;
  const rows = candidates.list().map((ref) => rowOf(candidates, ref));
  const untried = rows.find(({ obstacle, failed }) => !obstacle && !failed);
  return untried ? use(untried.ref) : withNoCandidate(candidates, rows);
}
function patienceFor({ options, session, troubleMs }, ref) {
  const patience = options.patience_ms ?? PATIENCE_MS;
  return (sameModel(ref, session.chosen) ? patience : Math.min(patience, PATIENCE_MS)) - troubleMs;
}
function waitLeft({ options, turn, facts, troubleMs }) {
  const { agreedWaitUntil } = turn.step;
  return options.max_wait_ms - (agreedWaitUntil ? facts.now - agreedWaitUntil : troubleMs);
}
function mayEndForStall(candidates) {
  if (candidates.options.stay_on.includes("stall") || !candidates.failoverActive)
    return false;
  return candidates.hasAttemptsLeft && candidates.list().some((ref) => candidates.isAlternative(ref));
}
function keepsCompactionModel(candidates, ref) {
  const { session, turn } = candidates;
  if (sameModel(ref, session.placed) || candidates.isUnavailable(ref))
    return false;
  if (turn.unannounced && candidates.chain().some((other) => sameModel(other, ref)))
    return false;
  return !candidates.failoverActive || !(turn.step.failed[nameOf(ref)] || candidates.cooldown(ref));
}
var rowOf = (candidates, ref, fit = true) => ({
  ref,
  obstacle: candidates.obstacle(ref, { fit }),
  failed: candidates.turn.step.failed[nameOf(ref)]
});
function mayReturn(candidates) {
  const { session, turn, options } = candidates;
  if (!session.standIn || session.standIn.cause === "reroute" || options.recover_original_model !== true)
    return false;
  if (!turn.asked.mayReturn || turn.asked.compacting || Object.keys(turn.step.failed).length > 0)
    return false;
  return !candidates.obstacle(session.chosen) && candidates.hasRoom(session.chosen);
}
function isChosenDue(candidates) {
  const { session, turn } = candidates;
  const [name, last] = Object.entries(turn.step.failed).at(-1) ?? [];
  if (!last?.slow || name === nameOf(session.chosen) || waitLeft(candidates) <= 0)
    return false;
  const continuesCutReply = last.rounds === 0 && last.reason.kind === "unreachable" && !last.reason.detail;
  if (continuesCutReply || last.reason.kind === "loading")
    return false;
  const row = rowOf(candidates, session.chosen);
  const reasons = [row.obstacle ?? [], row.failed?.reason ?? []].flat();
  const mayBeBack = reasons.every((reason) => mayPass(reason) && reason.kind !== "stall");
  return mayBeBack && untilWorthTrying(candidates, row) === 0 && candidates.hasRoom(session.chosen);
}
function startingModel(candidates) {
  const { turn, standIn, chosen } = candidates.session;
  if (turn || !standIn)
    return currentOf(candidates.session);
  const stays = candidates.options.recover_original_model === false && standIn.cause !== "reroute";
  return stays && !candidates.obstacle(standIn.model) ? standIn.model : chosen;
}
function keep(candidates, ref) {
  const row = rowOf(candidates, ref, candidates.turn.unannounced !== undefined);
  const { obstacle, failed } = row;
  if (failed && failed.rounds > 0)
    return;
  if (!obstacle)
    return at(candidates, row, pauseLeft(candidates, failed));
  const ms = untilReset(candidates, obstacle);
  return obstacle.probeAt !== undefined && ms <= patienceFor(candidates, ref) + CLOCK_SLACK_MS ? at(candidates, row, ms) : undefined;
}
function withoutChain(candidates) {
  const { session, turn } = candidates;
  const current = session.turn ? currentOf(session) : session.chosen;
  const ref = candidates.ban(current, { fit: false }) ? session.chosen : current;
  const row = rowOf(candidates, ref, false);
  if (candidates.isUnavailable(ref))
    return giveUp(candidates, [row]);
  if (!candidates.enabled || turn.suspended)
    return use(ref);
  const ms = untilReset(candidates, row.obstacle);
  if (ms <= waitLeft(candidates))
    return at(candidates, row, ms);
  if (turn.step.question?.refused)
    return giveUp(candidates, [row]);
  const limited = row.failed && (Number.isFinite(ms) || row.failed.reason.guessed);
  return limited && ask(candidates, blocked([row])) || at(candidates, row, pauseLeft(candidates, row.failed));
}
function withNoCandidate(candidates, rows) {
  const left = waitLeft(candidates);
  const [soonest] = rows.map((row) => ({ row, ms: untilWorthTrying(candidates, row) })).filter(({ row, ms }) => ms === 0 && !row.failed || left > 0 && ms <= left).sort((a, b) => a.ms - b.ms);
  if (soonest)
    return at(candidates, soonest.row, soonest.ms);
  return ask(candidates, blocked(rows)) ?? giveUp(candidates, rows);
}
function untilWorthTrying(candidates, { ref, obstacle, failed }) {
  if (obstacle && !obstacle.guessed)
    return untilReset(candidates, obstacle);
  if (obstacle && obstacle.until === undefined && !sameModel(ref, candidates.session.chosen))
    return Infinity;
  if (!failed)
    return 0;
  if (failed.retryAt === undefined || isHopeless(candidates, failed))
    return Infinity;
  return yieldsToChosen(candidates, ref) ? Infinity : pauseLeft(candidates, failed);
}
function isHopeless({ troubleMs }, { reason, tries }) {
  if (reason.detail || !reason.guessed)
    return false;
  return tries >= HOST_RETRIES.tries && troubleMs >= HOST_RETRIES.ms;
}
function yieldsToChosen(candidates, ref) {
  const { session, turn } = candidates;
  const names = Object.keys(turn.step.failed);
  const [chosen, own] = [turn.step.failed[nameOf(session.chosen)], turn.step.failed[nameOf(ref)]];
  if (!chosen || chosen === own)
    return false;
  const offline = chosen.reason.detail === "offline" && own?.reason.detail === "offline";
  if (!offline && turn.asked.mayReturn)
    return false;
  if (untilWorthTrying(candidates, rowOf(candidates, session.chosen)) > PATIENCE_MS)
    return false;
  const triedSince = names.indexOf(nameOf(ref)) > names.indexOf(nameOf(session.chosen));
  return triedSince || chosen.rounds % STAND_IN_EVERY[turn.asked.mayReturn ? "offline" : "stepsLimited"] > 0;
}
var untilReset = ({ facts }, reason) => reason?.until === undefined || reason.guessed ? Infinity : Math.max(1, reason.until - facts.now);
var pauseLeft = ({ facts }, failed) => Math.max(0, (failed?.retryAt ?? 0) - facts.uptime);
function at({ facts }, { ref, obstacle, failed }, ms) {
  const known = obstacle && !obstacle.guessed ? obstacle : failed?.reason;
  if (ms === 0 || !known)
    return use(ref);
  const until = facts.now + ms;
  return { type: "wait", to: ref, until, reason: known === obstacle ? known : { ...known, until, probeAt: until } };
}
var blocked = (rows) => rows.flatMap(({ ref, obstacle, failed }) => {
  const reason = obstacle ?? failed?.reason;
  return reason ? { model: ref, reason } : [];
});
function giveUp({ facts }, rows) {
  const lines = blocked(rows).map(({ model, reason }) => explainModel(model, reason, facts.now));
  return { type: "give-up", message: ["No model can take this turn.", ...lines].join(`
`) };
}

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

// src/support/redact.ts
var MAX_READ = 4096;
var MIN_SECRET = 8;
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
function hiding(secrets = []) {
  const forms = secrets.map((secret) => secret.trim().replace(/^(?:bearer|basic|token) +/i, "")).filter((secret) => secret.length >= MIN_SECRET).flatMap((secret) => [
    secret,
    JSON.stringify(secret).slice(1, -1),
    secret.replaceAll("/", "\\/"),
    encodeURIComponent(secret)
  ]).sort((a, b) => b.length - a.length);
  return (text) => forms.reduce((rest, form) => rest.replaceAll(form, HIDDEN), text);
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

// src/failure/patterns.ts
import { createContext, Script } from "node:vm";
var BUDGET_MS = 50;
var TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\(\?|((?:[*+?]|\{\d+,\d*\})\??)/gs;
var COUNTED_STEP = "(?:[^\\s\\S]{2}|[^\\s\\S])*";
var sandbox;
var slow = new Set;
function matchesAny(patterns, lines) {
  return lines.length > 0 && patterns.some((pattern) => !slow.has(pattern) && matches(pattern, lines));
}
function slowPatterns() {
  return [...slow];
}
function matches(source, lines) {
  sandbox ??= { context: createContext({}), script: new Script("lines.some((line) => pattern.test(line))") };
  const spent = stopwatch();
  try {
    const counted = source.replace(TOKEN, (token, quantifier) => quantifier ? token + COUNTED_STEP : token);
    Object.assign(sandbox.context, { pattern: new RegExp(counted, "i"), lines });
    return sandbox.script.runInContext(sandbox.context, { timeout: 2 * BUDGET_MS }) === true;
  } catch {
    return false;
  } finally {
    if (spent() > BUDGET_MS)
      slow.add(source);
  }
}
function stopwatch() {
  const start = performance.now();
  const usage = process.cpuUsage();
  return () => Math.min(performance.now() - start, process.cpuUsage(usage).user / 1000);
}

// src/failure/rules.ts
var REQUEST_PART = [
  /\b(?:messages?|roles?|prompt|contents?|images?|audio|video|pdf|mime|media|tools?|function (?:call|resp|decl)\w*)\b/,
  /\b(?:param(?:eter)?s?|fields?|schema|propert(?:y|ies)|arguments?|json|format|value|header|tokens|stream mode)\b/,
  /\b(?:thinking|reasoning|effort|signature|temperature|top [pk]|penalty|cache control|prefill|logprobs|stop)\b/,
  /\b(?:instructions?|documents?|files?|attachments?|turns?|conversation|history|items?|blocks?|grammar|beta flag)\b/,
  /\b(?:multimodal|vision|modalit\w{1,3}|caching|verbosity|service tier|web search|structured outputs?|text)\b/,
  /参数|字段|格式|消息|图片|图像|文件|内容|工具|思考/
];
var ACCOUNT = /\byour (?:account|organi[sz]ation|workspace|plan|subscription|trial|balance|wallet)\b/;
var BANS = [
  /(?:account|organi[sz]ation|workspace|consumer).{0,50}(?:disabled|suspended|deactivated|banned|been restricted)/,
  /(?:account|resource|project|user|key|access) (?:has been|is|was) (?:\w{1,12} )?(?:b?locked|suspended|terminated)/,
  /(?:deactivated|suspended|banned) (?:account|workspace|user)|service has been disabled|access terminated/,
  /(?:账[户号]|用户).{0,16}(?:封禁|禁用|锁定|冻结|停用)/
];
var OTHER_SIZE = /max(?:imum)? (?:(?:output|completion|new) )?tokens(?! allowed)|\b(?:output|budget|images?|files?|tools?|name|schema|deadline|cache)\b|\b(?:today|daily|month\w{0,2}|plan|account|free|usage)\b/;
var isNot = (...statuses) => (report) => !statuses.includes(report.status ?? 0);
var param = (report) => report.fields.findLast(({ key }) => /^(?:param|loc)$/.test(key))?.value ?? "";
var namesPart = (report) => {
  const subject = report.prose.split(ACCOUNT, 1)[0] ?? "";
  return /^(?!model$)[a-z]/.test(param(report)) || REQUEST_PART.some((part) => part.test(subject));
};
var isVague = ({ status = 0 }) => status <= 500 && !BY_STATUS[status];
var isAboutRequest = (report) => isVague(report) && namesPart(report);
var isAboutOther = (report) => isVague(report) && !namesPart(report);
var RULES = [
  {
    kind: "context_overflow",
    account: true,
    says: [
      /request too large.{0,240}(?:per min|\b[io]?tpm\b|limit \d{1,9}, requested)/,
      /prompt tokens limit exceeded|tokens limit reached/
    ]
  },
  {
    kind: "rate_limit",
    detail: "concurrency",
    when: (report) => !/per (?:min|day)|\b[rt]p[md]\b/.test(report.prose),
    says: [
      /concurren(?:t|cy).{0,30}(?:limit|exceed|reached)|(?:max|high|many|exceed|limit|reduce).{0,30}concurren(?:t|cy)/,
      /(?:many|max\w{0,4}) (?:parallel|simultaneous|active) (?:req|conn)|in flight requests|^(?:1302|1041)$|并发/m
    ]
  },
  { kind: "context_overflow", sharedContext: true, says: [/context size has been exceeded|space in the kv cache/] },
  {
    kind: "content_policy",
    when: (report) => isNot(401, 402)(report) && !BANS.some((ban) => ban.test(report.words)),
    says: [
      /content (?:management |moderation )?(?:filter|polic)|responsible ai policy|prohibited content|cyber policy/,
      /(?:violat|flagged|blocked|rejected|refused).{0,60}(?:usage (?:polic|guideline)|safety|moderation|guardrail)/,
      /(?:input|prompt|content|request|message|output|response) (?:was|has been|is|got) flagged|moderation block/,
      /(?:inappropriate|unsafe|sensitive|harmful) (?:content|words?|information)|(?:new|is) sensitive/,
      /data inspection failed|content (?:exists risk|blocked)|considered high risk|infringement|censorship/,
      /safety (?:check|filter|system|reasons)|safeguards|prompt injection|^(?:safety|recitation|refusal)$/m,
      /(?:prompt|content|input|output).{0,40}\b(?:is|was|been) blocked|prompt blocked|\bmoderated\b|\bnsfw\b/,
      /(?:against|breach\w{0,3}|contrary to).{0,30}(?:(?:use|usage|content) (?:polic|guideline)|terms of)/,
      /敏感|违规|不安全|内容审[核查]|不合规|策略阻止/
    ]
  },
  {
    kind: "bad_request",
    when: isNot(429),
    says: [
      /(?:\bnot?\b|cannot).{0,30}(?:supports?|accepts?|handle) (?:\w{1,9} ){0,2}(?:image|vision|audio|video|pdf|file|multimodal)/,
      /no (?:endpoints?|providers?).{0,40}(?:parameters|tool choice)|blocks must (?:be non|contain)/
    ]
  },
  {
    kind: "model_unavailable",
    says: [
      /not support (?:tools|(?:tool|function) (?:use|call)|streaming|chat)|no endpoints (?:found|available)/,
      /(?:\btools?|tool (?:use|calling)|function call(?:ing|s)?) (?:is|are) (?:not (?:supported|enabled)|unsupported)/,
      /enable auto tool choice|requires --jinja|unsupported param: tools|invalid value for model\b/,
      /(?:extra usage|usage credits) (?:is |are )?required|(?:long|1m) context.{0,40}not (?:yet )?available/,
      /organi[sz]ation must be verified|(?:plan|tier|subscription) (?:only supports|supports only)/
    ]
  },
  {
    kind: "model_unavailable",
    when: (report) => isVague(report) && param(report) === "model",
    says: [/invalid (?!request error)|unsupported|should be|one of|\bnot\b/]
  },
  { kind: "overloaded", says: [/high demand|peak load|(?:tier|server|model) capacity (?:exceeded|exhausted)/] },
  { kind: "quota", empty: true, says: [/more credits, or fewer|can only afford|more credits are required|预扣费/] },
  {
    kind: "overloaded",
    says: [
      /model (?:produced|generated|returned) (?:an )?invalid|bad response body/,
      /ended its reply with|malformed function call|failed to call a function|tool use failed/
    ]
  },
  {
    kind: "context_overflow",
    when: isNot(429),
    says: [
      /context (?:length|window|size|limit) (?:is |was )?(?:exceed|full|reached|(?:of )?only)|context.{0,6}overflow/,
      /(?:exceed|(?:longer|larger|greater|more) than|too (?:large|long) for).{0,60}context(?! deadline| cancel)/,
      /(?:prompt|input|conversation|context|messages?|text) (?:is |are |was )?too (?:long|large)/,
      /(?:input|prompt|message) (?:token|length)(?!.{0,20}per ).{0,50}(?:exceed|should be|too long)/,
      /max(?:imum)? (?:context|(?:prompt|model|sequence) len)|reduce the length|too many (?:input|total text)/,
      /exceeded (?:model token|max(?:imum)? (?:message )?token)|prompt exceeds|number of tokens.{0,60}exceed/,
      /(?:request|payload|entity|body) (?:is )?too (?:large|big)|(?:body|payload|request|message) size.{0,16} exceeds/,
      /inputs tokens \+ max new tokens|tokens to keep|n keep.{0,20}n ctx|tokens must be at least 1, got -/,
      /\b(?:total|input|prompt)(?:.{0,12} tokens\)?)? (?:is too large|exceed)(?!.{0,60}(?:per |rate|quota))/,
      /(?:only|up to|at most) [\d,.]{1,9}[km]? (?:tokens? )?(?:of )?context|exceeds? (?:the )?max(?:imum)? message token/,
      /(?:对话|内容|文本|消息).{0,6}[太过]长|token.{0,8}超[过出].{0,6}模型|上下文.{0,12}(?:超|过长)|超.{0,12}(?:上下文|最大长度)|(?:输入|prompt) ?(?:过长|超长)/
    ]
  },
  {
    kind: "bad_request",
    when: isNot(401, 402, 403, 429),
    says: [
      /template error|jinja|chat template|roles? must alternate|(?:system|first|last) message must/,
      /tool (?:use|result|call)s?\b.{0,80}(?:without|corresponding|must (?:be|have)|not found)|\bno tool (?:out|call)/,
      /(?:unsupported|unknown|unrecognized|missing required) (?:request )?(?:param|field|variant|propert|value)/,
      /(?:invalid|illegal) (?:schema|value|type|image|base64|message|role|tool|content)(?!.{0,12}\bmodel\b)/,
      /extra inputs are not|field required|input should be|deserialize the json body|unmarshal.{0,60}request/,
      /(?:thinking|thought|reasoning|encrypted) (?:block|signature|content).{0,80}(?:missing|must|not|valid|required)/,
      /(?:max (?:\w{1,10} )?tokens|temperature|top [pk]).{0,50}(?:must|should|too large|invalid|exceed|not support)/,
      /(?:download|fetch|decod|process|load)(?:e|ing)? (?:the )?(?:image|multimodal)|while downloading|image exceeds/,
      /parse (?:tool call arguments|messages|grammar)|convert request failed|fetch content/,
      /no user query|parameters? (?:is|are) illegal|assistant (?:\w{1,8} )?prefill/,
      /(?:item|previous response) with id.{0,100}not found|\b(?:messages|tools|input|contents)(?:\.\d|\[\d)/,
      /\b(?:param(?:eter)?|images?|thinking|effort|format|role)\b.{0,40}not (?:allowed|supported)|request is not supp/
    ]
  },
  { kind: "quota", empty: true, says: [/quota exceeded for metric.{0,160}limit: 0\b/] },
  {
    kind: "quota",
    says: [/per day|\b[rt]pd\b|free (?:usage|tier|quota|allocat).{0,40}(?:limit error|exhaust|exceed)|free tier only/]
  },
  {
    kind: "rate_limit",
    says: [/per (?:min|sec)|\b(?:[rt]pm|qp[sm])\b|#token limit|rate quota/, /temporarily limiting requests/]
  },
  { kind: "quota", says: [/credentials for model|all (?:credentials|accounts|keys).{0,80}(?:exhausted|cooling)/] },
  {
    kind: "quota",
    account: true,
    empty: true,
    says: [
      /(?:insufficient|not enough|out of|\bno|negative|depleted) (?:\w{1,12} ){0,3}(?:balance|credits?|funds)\b/,
      /\b(?:balance|credits?|funds)\b.{0,24}(?:too low|insufficient|not enough|exhausted|depleted|used up|run out)/,
      /\b(?:balance|wallet) is (?:empty|zero|negative|\$? ?(?:-|0(?:\.0{1,9})?(?!\.?\d)))|included credits/,
      /all available credits|run out of tokens|credits error|(?:positive|any) (?:balance|credits)/,
      /arrear|overdue|past due|unpaid|good standing|(?:no|valid) (?:payment method|credit card)/,
      /billing (?:hard limit|not active|error|(?:is |has been )?(?:disabled|not enabled)|to be enabled)/,
      /(?:exceeded|over|insufficient) (?:\w{1,8} )?budget|budget (?:has been |limit )?(?:exceeded|reached|exhausted)/,
      /(?:spend(?:ing)?|credit|key) (?:limit|cap)|(?:out of|draw from(?: your)?) extra usage/,
      /(?:user|token) quota (?:is )?(?:not enough|exhausted)|insufficient user quota/,
      /^insufficient quota$[\s\S]{0,200}exceeded your current quota/m,
      /(?:subscription|plan|package|trial) (?:has |is )?(?:expired|ended|inactive)|no active subscription/,
      /(?:余额|积分|额度)(?:不足|已?[用耗][尽完])|欠费|请充值|(?:套餐|订阅)已[到过]期/
    ]
  },
  {
    kind: "quota",
    account: true,
    empty: true,
    when: (report) => !/rate.?limit|too many requests/.test(report.prose),
    says: [/(?:buy|add|purchase) more credits|add a (?:payment method|credit card)|recharge/]
  },
  {
    kind: "quota",
    account: true,
    says: [
      /usage limits? (?:has been |was )?(?:reached|exceeded)|(?:reached|hit|exceeded) your.{0,40}usage (?:limit|quota)/,
      /(?:weekly|monthly|\d[ -]hour)(?:\/\w{1,8})? (?:usage |session |rate )?limit|hit your (?:session )?limit|subscription limit|使用上限/
    ]
  },
  {
    kind: "quota",
    says: [
      /quota.{0,40}(?:exceed|exhaust|reached|used up|reset)/,
      /(?:exceed|exhaust|reached|insufficient|out of|\bno\b).{0,40}(?:quota|allowance)/,
      /daily.{0,30}(?:limit|allocation)|(?:usage|inference) limit|limit exhausted|payment required|配额|额度|限额/,
      /(?:hit|reached) your (?!rate|request)[\w. ]{1,24} limit.{0,12}resets/,
      /used up your|monthly request|usage not included|free (?:period|promotion|trial).{0,20}(?:ended|over|expired)/
    ]
  },
  {
    kind: "model_unavailable",
    says: [
      /\bmodels?\b.{0,120}(?:not (?:be )?found|not exist|no longer(?! accept| support\b)|deprecated|retired)/,
      /\bmodel\b.{0,60} (?:is|was|been) (?:\w{1,12} )?(?:disabled|deactivated|blocked|restricted|sunset|removed)/,
      /end of life|decommissioned|(?:private|limited) preview|waitlist|provider not provided|not supported model/,
      /\bmodel:?(?: \S{1,80}){0,2} (?:is |was )?(?:not (?:supported|available|enabled|allowed|accessible)|unsupported)/,
      /(?:unknown|unsupported|invalid|no such|unavailable|not a \w{1,5}|not find(?: the)?) model\b(?! output| resp)/,
      /model(?: identifier| id| name)?(?: \S{1,80})? is (?:invalid|unavailable)|supported (?:api )?model name/,
      /(?:(?:no|have) access|permission|entitle|not allowed|not authorized).{0,40}\bmodel\b|model access/,
      /model.{0,40}requires? (?:\w{1,12} ){0,2}(?:subscription|plan|upgrade)|(?:plan|tier) does not (?:yet )?include/,
      /unable to access.{0,20}model|use case details|operation is unsupported/,
      /(?:deployment|provider|endpoint).{0,40}not (?:found|exist)|on demand throughput|no router for|no models? loaded/,
      /(?:only|not) supported in (?:the )?v1|(?:api|operation) (?:is |does )?not (?:support|work).{0,30}model/,
      /模型.{0,40}(?:不存在|不支持.{0,16}协议|已下线|未开通|未配置)|(?:无权|不支持).{0,8}模型|无可用渠道|no available channel/
    ]
  },
  {
    kind: "auth",
    account: true,
    says: [
      /(?:invalid|incorrect|missing|expired|revoked|wrong|\bno) (?:\w{1,12} )?(?:api ?key|(?:access|bearer) token|credentials)/,
      /api ?key.{0,50}(?:invalid|not valid|expired|revoked|missing|leaked|not found|disabled)/,
      /(?:access|auth|security|refresh|authentication) token.{0,50}(?:invalid|expired|revoked|missing|already been)/,
      /(?:invalid|bad|expired|no auth) (?:authentication|credentials|grant)|token (?:has |is )?expired|expired token/,
      ...BANS,
      /(?:sign|log)(?:g?ing)? ?in (?:again|fail)|token refresh failed|(?:refresh|renew).{0,20}(?:token|login|session)|^authentication failed\.?$|is only authorized|authorization header/m,
      /(?:location|country|territory).{0,30}not supported|unsupported countr/,
      /无效的?(?:令牌|密钥)|(?:令牌|密钥).{0,6}(?:无效|过期|不正确)|身份验证失败/
    ]
  },
  {
    kind: "overloaded",
    detail: "loading",
    when: (report) => !/(?:error|failed|while) loading/.test(report.prose),
    says: [
      /loading (?:the )?model|model(?: \S{1,80})? (?:is )?(?:currently |still )?(?:loading|being loaded|not ready|starting|warming)/
    ]
  },
  {
    kind: "overloaded",
    says: [
      /overload|(?:at|over|no|out of|insufficient) capacity|capacity (?:exceeded|constraint)/,
      /(?:high|heavy) (?:load|traffic)|under maintenance|degraded (?:function|service)|is degraded/,
      /(?:service|server|upstream|provider|endpoint|temporarily|currently) (?:is )?unavailable|\bbusy\b/,
      /loading model|model (?:is )?(?:currently |still )?unloaded|queue (?:is full|exceeded)/,
      /(?:failed|unable) to load (?:the )?model|out of memory|more system memory|invalid input batch/,
      /(?:cuda|rocm|metal|compute|gpu) error|device lost|model reloaded|model is being/,
      /(?:runner|engine|model|process|worker).{0,30}(?:crashed|terminated|unexpectedly stopped|is dead)|\bexited\b/,
      /\bno (?:healthy|available) \w|\bno (?:deployments|instances|providers?|slots?|auth) (?:are |is )?available/,
      /负载|繁忙|过载|访问量过大/
    ]
  },
  {
    kind: "rate_limit",
    says: [
      /rate ?limit|too many (?:\w{1,12} )?(?:requests|tokens|connections)|throttl|resource (?:has been )?exhausted/,
      /slow down|too (?:quickly|frequent)|high frequency|request limit|频率|频繁|限流|速率/
    ]
  },
  { kind: "unreachable", says: [/connect(?:ion)? (?:timeout|timed out)|\be(?:socket)?timedout\b/] },
  {
    kind: "stall",
    when: isNot(504, 524),
    says: [/timed out|\bstalled|\btime ?out\b(?! must| should)|deadline exceeded|超时/]
  },
  {
    kind: "unreachable",
    says: [
      /\be(?:conn(?:refused|reset|aborted)|notfound|(?:host|net)(?:unreach|down|reset)|pipe)\b|eai again/,
      /connection (?:was |has been )?(?:refused|reset|closed|lost|error|failed|aborted|terminated)|connect error/,
      /(?:unable to|cannot|could not|failed to) connect|getaddrinfo|typo in the url|no such host|unreachable/,
      /fetch failed|failed to fetch|network (?:error|failure)|transport (?:failed|error)|error sending request/,
      /socket (?:hang up|closed|disconnected|error)|(?:open|err) socket|(?:side|peer) closed|^terminated$|broken pipe/m,
      /stream (?:was )?(?:ended|closed|disconnected|interrupted|failed|terminated|read error)|premature|unexpected eof/,
      /incomplete (?:chunked|stream)|empty (?:response|reply|stream)|no (?:choices|response)\b|not get a response/,
      /(?:decoding|reading|process successful) (?:the )?response|without sending|websocket connection|(?:网络|连接)(?:错误|异常)/,
      /certificate|\b(?:tls|ssl)\b.{0,30}(?:error|fail|handshake|version)/
    ]
  },
  {
    kind: "overloaded",
    when: isNot(401, 402, 403, 404, 429),
    says: [
      /(?:try(?:ing)? again|retry),?(?: \w{1,10}){0,2} (?:later|soon|shortly|(?:in|after) (?:\d|a ))|稍后.{0,2}试/
    ]
  },
  {
    kind: "bad_request",
    interrupt: true,
    when: (report) => !report.answered && !report.status,
    says: [/\babort(?:ed| error)|cancell?ed/]
  },
  {
    kind: "context_overflow",
    when: (report) => isVague(report) && !OTHER_SIZE.test(report.prose),
    says: [
      /(?:tokens?|context|prompt|content length)\b.{0,80}(?:exceed|too long|more than|less than|not fit|over the)/,
      /(?:exceed|over the|more than).{0,50}(?:\btokens\b|token limit|request body)/,
      /\d tokens.{0,60}context (?:size|length|window)|context (?:size|length|window) (?:is|of) (?:only )?\d/
    ]
  },
  {
    kind: "bad_request",
    when: isAboutRequest,
    says: [
      /(?:invalid|malformed|illegal)(?!.{0,24}(?:response|upstream))/,
      /unsupported|not (?:support|allow)|\bmust\b|required|\bexpected\b|should be|too (?:large|many|long)/,
      /cannot (?:have|be|contain)|unrecognized|unexpected \w{0,8} ?role|duplicate|at most|不支持|不能|必须|无效|非法/
    ]
  },
  {
    kind: "bad_request",
    when: (report) => isVague(report) && !/\b(?:api|endpoint|protocol|account|plan|region)\b/.test(report.prose),
    says: [/not (?:supported|enabled) (?:with|on|for|by) (?:this |the )?model|model.{0,40} (?:not|only) supports? \w/]
  },
  {
    kind: "quota",
    when: isAboutOther,
    says: [
      /\b(?:billing|payment|credits?|balance|subscri\w{2,5}|membership|your plan|top up|purchase)\b|套餐|订阅|付费/
    ]
  },
  {
    kind: "model_unavailable",
    when: (report) => isAboutOther(report) && report.status !== 500,
    says: [
      /\bmodels?\b.{0,120}(?:\bnot?\b|cannot|\bonly\b|require|unknown|invalid)/,
      /(?:\bnot?\b|cannot|unable to|different|other|available|valid|disallowed) .{0,40}\bmodels?\b/,
      /\b(?:disabled|unavailable|inactive|offline|paused|removed|retired|sunset\w{0,4}|discontinued|deprecated)\b/,
      /no longer|(?:has|have) ended|shut down|not (?:\w{1,9} )?(?:available|activated?|running|deployed|served|open)\b/,
      /(?:endpoint|route|channel|api version|gpt|claude|gemini|glm|kimi|qwen|grok).{0,40}(?:not (?:supp|found)|unsupp)/,
      /(?:模型|渠道|分组|服务).{0,40}(?:不|未|无|禁|停|关闭)|下[线架]|不可用|未开[通放]|请启用/
    ]
  },
  {
    kind: "auth",
    when: isAboutOther,
    says: [
      /\b(?:account|organi[sz]ation|credentials?|api key|licen[sc]e|terms|verif(?:y|ication)|region|precondition)\b/,
      /unauthori[sz]ed|authenticat|forbidden|(?:access|permission) denied|(?:operation|client) not allowed/,
      /\b(?:tenant|oauth|sso|login|access tokens?|expired|entitle\w{1,5}|eligible|administrator|(?:allow|white) ?list)/,
      /账[户号]|实名|令牌|密钥|[鉴无]权|权限|认证/
    ]
  },
  {
    kind: "overloaded",
    when: (report) => isAboutOther(report) && report.status === 400 && !BLAMES_REQUEST.test(report.prose),
    says: [/internal (?:server |service )?error(?!\.algo)|something went wrong|(?:内部|系统|服务器?)(?:错误|异常)/]
  },
  {
    kind: "unreachable",
    when: (report) => !report.status,
    says: [
      /\b(?:connection|socket|network|dns|proxy|http response|zlib)\b/,
      /(?:before finishing|not finish) its reply|did not start within|session has stopped|is not installed|not reach/
    ]
  }
];
var BLAMES_REQUEST = /invalid (?:request|argument|input|param)|bad request|validation (?:error|exception)|参数.{0,6}(?:错误|有误|非法|无效)/;
var BLAMES_SERVER = /(?:internal|server|upstream|provider|reason:) (?:returned )?error|^api error$|bad gateway|error.{0,16} processing/m;
var NO_CONNECTION = [
  /\be(?:connrefused|notfound|(?:host|net)(?:unreach|down))\b|eai again|connection (?:was )?refused|connect etimedout/,
  /(?:unable to|cannot|could not|failed to) (?:connect|open socket|resolve)|connect(?:ion)? time(?:out|d out)/,
  /getaddrinfo|typo in the url|no such host|(?:network|host) (?:is )?(?:unreachable|down)|\bdns\b/
];
var UNDER_LOAD = /overload|capacity|(?:high|heavy|peak) (?:load|traffic|demand)|\bbusy\b|queue|request limit|负载|繁忙|过载|访问量/;
var RELAYED = /error from provider|provider returned|upstream|litellm\.|上游/;
var ONE_MODEL = [
  /(?:for|on|per|to|access) (?:this |the |that )?model|(?:free|paid|premium|other|switch) model|^model |模型/m,
  /(?:this|selected|requested) model (?:requires|needs|is)|paid balance/,
  /opus|sonnet|for (?:gpt|gemini|glm|qwen|grok|claude \w{1,8}-\d)|for this request/
];
var ONE_RIGHT = /\b(?:models?(?! studio)|plans?|tier|scopes?|permissions?|feature|beta|context)\b|access to\b/;
var BY_STATUS = {
  401: { kind: "auth", account: true },
  402: { kind: "quota", empty: true },
  403: { kind: "auth" },
  404: { kind: "model_unavailable" },
  405: { kind: "model_unavailable" },
  407: { kind: "unreachable" },
  408: { kind: "stall" },
  410: { kind: "model_unavailable" },
  413: { kind: "context_overflow" },
  424: { kind: "overloaded" },
  426: { kind: "auth" },
  429: { kind: "rate_limit" },
  498: { kind: "overloaded" },
  499: { kind: "overloaded" }
};

// src/failure/recognise.ts
var SERVER_FAULT = { kind: "overloaded" };
var REQUEST_FAULT = { kind: "bad_request" };
function recognise(evidence, report, statuses) {
  if (evidence.observed)
    return { kind: evidence.observed };
  const verdict = byWords(report) ?? byStatus(evidence, report, statuses);
  if (verdict?.kind === "rate_limit" && planIsSpent(report))
    return { kind: "quota", account: true };
  if (!verdict?.account || verdict.kind === "context_overflow")
    return verdict;
  return isNarrow(verdict, report) || isRelayed(report) ? { kind: verdict.kind, empty: verdict.empty } : verdict;
}
function detailOf(verdict, report, statuses) {
  const { status, quoted, words } = report;
  if (!verdict)
    return [status ?? 500, quoted].some((code) => isRemoved(code, statuses)) ? undefined : "rejected";
  const { kind, detail, interrupt } = verdict;
  if (detail || interrupt)
    return detail;
  if (kind === "bad_request")
    return "rejected";
  if (kind === "unreachable")
    return !status && !report.answered && NO_CONNECTION.some((mark) => mark.test(words)) ? "offline" : undefined;
  const loaded = kind === "overloaded" && (status === 429 || status === 529 || UNDER_LOAD.test(words));
  return loaded || kind === "rate_limit" ? "busy" : undefined;
}
function isRemoved(status, statuses) {
  return status !== undefined && DEFAULT_STATUSES.includes(status) && !statuses.includes(status);
}
function isNarrow(verdict, report) {
  return ONE_MODEL.some((mark) => mark.test(report.words)) || verdict.kind === "auth" && ONE_RIGHT.test(report.prose);
}
function byWords(report) {
  return RULES.find((rules) => rules.says.some((rule) => rule.test(report.words)) && (rules.when?.(report) ?? true));
}
function byStatus(evidence, report, statuses) {
  const { status, quoted, words } = report;
  const telling = status === 400 || status === 500 || status === 502 ? quoted ?? status : status;
  const serverSide = (code) => code === undefined || code === 500 || code === 502;
  if (serverSide(status) && (telling === 400 || telling === 422))
    return REQUEST_FAULT;
  if (serverSide(telling) && BLAMES_REQUEST.test(words))
    return REQUEST_FAULT;
  if (isRemoved(status, statuses) || isRemoved(telling, statuses))
    return;
  if (telling !== undefined && telling >= 500)
    return SERVER_FAULT;
  const verdict = BY_STATUS[telling ?? 0] ?? (evidence.hint && { kind: evidence.hint });
  if (verdict || status !== undefined || isRemoved(500, statuses))
    return verdict;
  return evidence.status === 200 && report.answered || BLAMES_SERVER.test(words) ? SERVER_FAULT : undefined;
}
function planIsSpent(report) {
  return report.headers.some(({ key, value }) => /^anthropicratelimitunified\d+[hd]status$/.test(key) && value === "rejected" || /^xcodex(?:primary|secondary)usedpercent$/.test(key) && Number(value) >= 100);
}
function isRelayed(report) {
  if ((report.status ?? 0) >= 502)
    return true;
  if (RELAYED.test(report.words) || report.fields.some((field) => field.key === "providername"))
    return true;
  return report.providerID.startsWith("opencode") && report.codes.some((code) => /^[a-z]+(?:_[a-z]+)+$/.test(code));
}

// src/failure/failure.ts
var MAX_BODY = 64 * 1024;

// src/failure/scan.ts
var MAX_FIELDS = 512;
var MAX_NESTING = 5;
var OBJECT_START = /(?:\[\s{0,8})?\{\s{0,64}(\\{0,7})["'][\w@$. -]{1,64}\\{0,7}["']\s{0,8}:/;
var MESSAGE_KEY = /(?<!^ui)(?:message|msg)$|^(?:errors?|details?|errordescription|title|raw|cause|(?:response)?body)$/;
var ECHO_KEYS = new Set([
  ...["input", "flaggedinput", "prompt", "messages", "contents", "instructions", "tools", "ctx"],
  ...["request", "requestbody", "payload", "failedgeneration", "content", "text", "delta", "output", "arguments"]
]);
var ECHO_MARKS = [
  /input_value=|raw=|last read:|parse input at pos \d{1,9}:|json parsing failed: text:/,
  /(?:received )?messages ?[=:] ?[`[]|(?:prompt|request body|payload|failed_generation) ?[=:] ?["'`[{]/,
  /while executing \w{1,30} at line/
];
var ECHO_TAIL = new RegExp(`\\b(?:${ECHO_MARKS.map((mark) => mark.source).join("|")})`, "i");
var ECHO_QUOTE = /\b((?:value|got|received|input|content|text|string|found):? ?)(["'`])[^"'`\s]*\s(?:(?!\2).)*\2?/gis;
var ESCAPED = { n: `
`, r: "\r", t: "\t", b: " ", f: " " };
function scan(text) {
  const fields = [];
  readProse(isMarkup(text) ? headline(text) : text.replace(/^(?:event: ?[\w.]*\s?)?data:/gm, ""), fields, 0);
  return fields;
}
function isMessage(field) {
  return field.key === "message";
}
function keyOf(name) {
  return name.slice(0, 80).toLowerCase().replace(/[-_]/g, "");
}
function readProse(text, fields, nesting) {
  let rest = text;
  while (rest && fields.length < MAX_FIELDS) {
    const start = OBJECT_START.exec(rest);
    const prose = rest.slice(0, start?.index);
    const echo = rest.slice(0, prose.length + 1).search(ECHO_TAIL);
    const words = (echo < 0 ? prose : prose.slice(0, echo)).replace(ECHO_QUOTE, "$1$2…$2").trim();
    if (/\p{L}|\d/u.test(words))
      fields.push({ key: "message", value: words });
    if (echo >= 0)
      readVerdict(rest.slice(echo), fields);
    if (!start || echo >= 0 || nesting >= MAX_NESTING)
      return;
    rest = rest.slice(start.index);
    if (start[1]) {
      readProse(unescaped(rest), fields, nesting + 1);
      return;
    }
    rest = rest.slice(readObject(rest, fields, nesting));
  }
}
function readVerdict(tail, fields) {
  if (!/^while executing/i.test(tail))
    return;
  fields.push({ key: "message", value: `Template error: ${/\nError: (.{1,300})/.exec(tail)?.[1] ?? "unknown"}` });
}
function readObject(text, fields, nesting) {
  const token = /[{}[\]"']|[\w.+-]+/g;
  const colon = /\s{0,16}:/y;
  const parents = [];
  let key = "message";
  for (let found = token.exec(text);found && fields.length < MAX_FIELDS; found = token.exec(text)) {
    const mark = found[0];
    const echoed = parents.at(-1)?.echoed === true || ECHO_KEYS.has(key);
    if (mark === "{" || mark === "[") {
      if (!echoed && key.endsWith("exception"))
        fields.push({ key: "type", value: key.replace(/exception$/, "") });
      parents.push({ key, echoed });
      continue;
    }
    if (mark === "}" || mark === "]") {
      key = parents.pop()?.key ?? "";
      if (parents.length === 0)
        return token.lastIndex;
      continue;
    }
    const quoted = mark === '"' || mark === "'";
    const end = quoted ? closingQuote(text, found.index) : token.lastIndex;
    const value = quoted ? text.slice(found.index + 1, end) : mark;
    colon.lastIndex = token.lastIndex = quoted ? end + 1 : end;
    if (colon.test(text))
      key = keyOf(value);
    else if (echoed || !quoted && !/\d/.test(value))
      continue;
    else if (quoted && isProse(key, value))
      readProse(inner(unescaped(value)), fields, nesting + 1);
    else if (key !== "message")
      fields.push({ key, value: value.slice(0, 200) });
  }
  return text.length;
}
function isProse(key, value) {
  return MESSAGE_KEY.test(key) || key === "param" && value.includes(" ");
}
function closingQuote(text, open) {
  let at = open + 1;
  while (at < text.length && text[at] !== text[open])
    at += text[at] === "\\" ? 2 : 1;
  return at;
}
function unescaped(text) {
  return text.replace(/\\(?:u([\da-f]{4})|(.))/gis, (_, hex, char) => hex ? String.fromCharCode(Number.parseInt(hex, 16)) : ESCAPED[char] ?? char);
}
function inner(message) {
  const page = message.search(/<(?:!doctype html|html)\b/i);
  return page < 0 ? message : message.slice(0, page) + headline(message.slice(page));
}
function isMarkup(text) {
  return /^\s*<(?:[!?]|[a-z][a-z\d]*[\s>])/i.test(text);
}
function headline(page) {
  const heads = [...page.matchAll(/<(?:title|h1|code|message)\b[^<>]{0,200}>([^<]{1,300})/gi)].map((head) => head[1]);
  if (heads.length > 0)
    return [...new Set(heads.slice(0, 3))].join(": ");
  return page.slice(0, 2048).split(/<(?:script|style)/i, 1)[0]?.replace(/<[^<>]*>?/g, " ") ?? "";
}

// src/failure/report.ts
var MAX_CAUSES = 24;
var MAX_MESSAGES = 12;
var MAX_MESSAGE = 2048;
var MAX_PROSE = 6144;
var CODE_KEY = /^(?:err(?:or)?)?(?:code|type|status|statuscode|name)$|^(?:finish|block)?reason$|^quotaid$/;
var STATUS_KEY = /^(?:http|error)?(?:status|code|statuscode)$/;
var ERROR_STATUS = /^[45]\d\d$/;
var STATUS_LABEL = /\b(?:status|code|http(?:\/[\d.]{1,3})?|error|returned|failed)[ :=(]{1,3}|^|(?<!\w)[[<]/.source;
var PLACE = /[\w.,/#$=[-]|\w:|(?:line|column|pos|position|index|char|offset|message|item|of|than|limit:?|port) /.source;
var COUNT = /[\w%/]|[.,-]\d| (?:tokens|bytes|char|items|messages|tools)/.source;
var NAMED_STATUS = new RegExp(`(?:${STATUS_LABEL})([45]\\d\\d)(?!${COUNT})`, "gm");
var BARE_STATUS = new RegExp(`(?<!${PLACE})(429|503|529)(?!${COUNT})`);
var THROWN_TEXT = ["message", "responseBody", "body"];
var THROWN_FIELDS = ["name", "code", "type", "status", "statusCode", "retryAfterMs"];
var THROWN_CAUSES = ["cause", "error", "errors", "lastError", "reason", "data", "response"];
function read(evidence, providerID) {
  const hide = hiding(evidence.secrets);
  const body = shorten(hide(evidence.body ?? ""));
  const headers = headerFields(evidence.headers);
  const fields = [...scan(body), ...thrownFields(evidence.error, hide)];
  for (const field of fields)
    field.value = hide(field.value);
  const messages = distinct(fields.filter(isMessage));
  const codes = distinct([
    ...fields.filter((field) => CODE_KEY.test(field.key)),
    ...headers.filter((header) => header.key === "xamznerrortype")
  ]);
  const prose = plain2(messages.join(`
`).slice(0, MAX_PROSE));
  const words = `${plain2(codes.join(`
`))}
${prose}`;
  const quoted = quotedStatuses(fields, words);
  const own = evidence.status !== undefined && evidence.status >= 300 ? evidence.status : undefined;
  const status = own ?? quoted[0] ?? bareStatus(words);
  const answered = body !== "";
  return { providerID, status, quoted: quoted.at(-1), answered, headers, fields, messages, codes, words, prose };
}
function shorten(body) {
  if (body.length <= MAX_BODY)
    return body;
  const ends = (text, size) => text.length > 2 * size ? `${text.slice(0, size)} … ${text.slice(-size)}` : text;
  const shorter = (_, value) => typeof value === "string" ? ends(value, MAX_MESSAGE / 4) : Array.isArray(value) ? value.slice(0, 3) : value;
  try {
    return JSON.stringify(JSON.parse(body), shorter).slice(0, MAX_BODY);
  } catch {
    return ends(body, MAX_MESSAGE / 4);
  }
}
function distinct(fields) {
  return [...new Set(fields.map((field) => field.value.slice(0, MAX_MESSAGE)))].slice(0, MAX_MESSAGES);
}
function headerFields(headers) {
  if (typeof headers !== "object" || headers === null)
    return [];
  return Object.entries(headers).slice(0, 200).map(([name, value]) => ({ key: keyOf(name), value: String(value).slice(0, 200) }));
}
function thrownFields(error, hide) {
  const fields = [];
  const chain = new Set([error]);
  let unread = MAX_BODY;
  const readText = (text) => {
    if (typeof text !== "string")
      return;
    fields.push(...scan(hide(text).slice(0, unread)));
    unread = Math.max(0, unread - text.length);
  };
  for (const link of chain) {
    readText(link);
    if (typeof link !== "object" || link === null)
      continue;
    for (const name of THROWN_TEXT)
      readText(property(link, name));
    for (const name of THROWN_FIELDS) {
      const value = property(link, name);
      const own = typeof value === "number" || typeof value === "string" && !value.startsWith("provider.");
      if (own)
        fields.push({ key: keyOf(name), value: hide(String(value)).slice(0, 200) });
    }
    fields.push(...headerFields(property(link, "responseHeaders")).filter((header) => /retry|reset|remaining/.test(header.key)));
    const causes = Array.isArray(link) ? link.slice(0, MAX_CAUSES) : THROWN_CAUSES.map((name) => property(link, name));
    for (const cause of causes)
      if (chain.size < MAX_CAUSES)
        chain.add(cause);
  }
  return fields;
}
function property(owner, name) {
  try {
    return Reflect.get(owner, name);
  } catch {
    return;
  }
}
function plain2(text) {
  return text.replace(/(?:Received|Available) Model Group[^=\n]{0,12}=.*|(?<=litellm\.)APIConnectionError/g, " litellm. ").replace(/The model returned the following errors?/g, " ").replace(/https?:\/\/[^\s#"')]*/g, " ").replace(/\b(?:request|trace|correlation|ray)[ _-]?id["':= ]{1,4}[\w:-]+|\b(?:req|toolu|call|msg|org)[_-]\w{6,}/gi, " ").replace(/\b(function|tool|property|field|variant|named?|path|file):? (["'`])[^"'`\n]{1,120}\2/gi, "$1 x").replace(/\b((?:function|tool) name):? [a-z\d]{1,40}_\w{1,80}/gi, "$1 x").replace(/([a-z])(?=[A-Z])|([A-Z])(?=[A-Z][a-z]{2})/g, "$1$2 ").toLowerCase().replace(/\bcan(?:['’]t| not)\b/g, "cannot").replace(/n['’]t\b/g, " not").replace(/["'`‘’“”]/g, "").replace(/(?<=[a-z])-(?=[a-z])|_/g, " ").replace(/[^\S\n]+/g, " ");
}
function quotedStatuses(fields, words) {
  const inFields = fields.filter((field) => STATUS_KEY.test(field.key) && ERROR_STATUS.test(field.value));
  const inProse = [...words.matchAll(NAMED_STATUS)].map((match) => match[1]);
  return [...inFields.map((field) => field.value), ...inProse].map(Number);
}
function bareStatus(words) {
  const found = BARE_STATUS.exec(words);
  return found ? Number(found[1]) : undefined;
}

// src/failure/wait.ts
var DAY_MS = 24 * 3600000;
var MAX_WAIT_MS = 45 * DAY_MS;
var UNIT = "(?:ms|milliseconds?|s|sec(?:ond)?s?|m|min(?:ute)?s?|h|hrs?|hours?|d|days?|w|weeks?)(?![a-z])";
var DURATION = `(?:\\d{1,10}(?:\\.\\d{1,12})? ?${UNIT}(?:,? and |,? )?){1,4}`;
var TIME = /(\d\d:\d\d(?::\d\d)?)(?:\.\d{1,9})?/.source;
var ZONE = /(?:UTC|GMT)?(Z|[+-]\d\d?(?::?\d\d)?)?/.source;
var INSTANT = `(\\d{4}-\\d\\d-\\d\\d)(?:(?:T| at |,? )${TIME})? ?${ZONE}`;
var RETURN = "(?:again|retry|resets?|refresh(?:es|ed)?|renews?|resumes?|available|regain access)";
var ONLY_DURATION = new RegExp(`^${DURATION}$`, "i");
var ONLY_INSTANT = new RegExp(`^${INSTANT}$`, "i");
var PROSE_DURATION = new RegExp(`\\b(?:${RETURN}(?: \\w{1,10}){0,2}[ -](?:in|after)|wait(?: for)?):? (?:about |at least |~)?(${DURATION})`, "i");
var PROSE_INSTANT = new RegExp(`(?:\\b(?:${RETURN}(?: \\w{1,10}){0,2} (?:at|on|after)|until):? |将[在于] ?)${INSTANT}`, "i");
var DAY = /(?:([a-z]{3,9} \d\d?|\d\d-\d\d)(?:,| at)? )?/.source;
var CLOCK = /(\d\d?)(?::(\d\d)(?::(\d\d))?)? ?([ap]m)? \(?((?:UTC|GMT)(?![+-])|[a-z]{2,12}\/[\w/+-]{2,40})/.source;
var PROSE_CLOCK = new RegExp(`\\b${RETURN}(?: daily)?(?: at| on| after)? ${DAY}${CLOCK}`, "i");
var CHINESE_DURATION = /(\d{1,6}) ?(秒|分钟|小时)钟?之?后/;
var CHINESE_UNITS = { 秒: 1000, 分钟: 60000, 小时: 3600000 };
var WAIT_KEY = /^(?:retry(?:after|delay|in)|(?:quota)?resets?(?:at|in|after|delay|time|timestamp)?)(?:ms|seconds)?$/;
var RESET_KEY = /ratelimit.*reset|^xcodex.*reset/;
function statedWait(report, limited, now) {
  const all = [...report.headers, ...report.fields];
  const waits = (fields) => fields.map((field) => fieldWait(field, now));
  const prose = report.messages.map((message) => proseWait(message, report, now));
  return longest(waits(all.filter((field) => /^(?:xms)?retryafterms$/.test(field.key)))) ?? longest(waits(report.headers.filter((field) => field.key === "retryafter"))) ?? longest([...waits(report.fields.filter((field) => WAIT_KEY.test(field.key))), ...prose]) ?? (limited ? longest(waits(all.filter((field) => RESET_KEY.test(field.key) && isSpent(field.key, all)))) : undefined) ?? longest(waits(report.headers.filter((field) => limited && field.key.endsWith("retryafter"))));
}
function longest(waits) {
  const believable = waits.filter((wait) => wait > 0 && wait <= MAX_WAIT_MS);
  return believable.length > 0 ? Math.ceil(Math.max(...believable)) : undefined;
}
function isSpent(reset, all) {
  const sibling = (name) => {
    const key = reset.replace(/reset(?:at|afterseconds)?/, name);
    return all.find((field) => field.key === key)?.value;
  };
  if (reset.includes("overage"))
    return false;
  const remaining = sibling("remaining");
  if (reset === "xratelimitreset" && remaining === undefined)
    return true;
  return remaining === "0" || sibling("status") === "rejected" || Number(sibling("usedpercent")) >= 100;
}
function fieldWait(field, now) {
  const value = field.value.trim();
  if (/^\d+(?:\.\d+)?$/.test(value))
    return numberWait(Number(value), field.key.endsWith("ms"), now);
  if (ONLY_DURATION.test(value))
    return parseDuration(value) ?? Number.NaN;
  if (value.endsWith(" GMT"))
    return Date.parse(value) - now;
  return instant(ONLY_INSTANT.exec(value), "Z") - now;
}
function numberWait(value, inMs, now) {
  if (value >= 1000000000000)
    return value - now;
  if (inMs)
    return value;
  return value >= 1e9 ? value * 1000 - now : value * 1000;
}
function proseWait(message, report, now) {
  const duration = PROSE_DURATION.exec(message)?.[1];
  if (duration)
    return parseDuration(duration) ?? Number.NaN;
  const [, count, unit = ""] = CHINESE_DURATION.exec(message) ?? [];
  if (count)
    return Number(count) * (CHINESE_UNITS[unit] ?? Number.NaN);
  const found = PROSE_INSTANT.exec(message);
  if (found)
    return instant(found, inChina(message, report) ? "+08:00" : "Z") - now;
  return nextOnClock(PROSE_CLOCK.exec(message), now) - now;
}
function nextOnClock(found, now) {
  if (!found)
    return Number.NaN;
  const [, day, hour, minute = 0, second = 0, half, zone = "UTC"] = found;
  const hours = half ? Number(hour) % 12 + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const time = ((hours * 60 + Number(minute)) * 60 + Number(second)) * 1000;
  const offset = zoneOffset(zone, now);
  const local = now + offset;
  const midnight = (ahead) => day ? Date.parse(`${day.replace("-", "/")}/${new Date(local).getUTCFullYear() + ahead} UTC`) : (Math.floor(local / DAY_MS) + ahead) * DAY_MS;
  const shown = midnight(midnight(0) + time > local ? 0 : 1) + time;
  return shown - zoneOffset(zone, shown - offset);
}
function zoneOffset(timeZone, at) {
  try {
    return offsetOf(new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format(at));
  } catch {
    return Number.NaN;
  }
}
function inChina(message, report) {
  if (/\b(?:UTC|GMT)\b/.test(message))
    return false;
  if (/^(?:zai|z-ai|zhipu|bigmodel)/.test(report.providerID))
    return true;
  return /\p{Script=Han}/u.test(message) || /limit will reset at|^13\d\d$/m.test(report.words);
}
function instant(found, assumed) {
  if (!found)
    return Number.NaN;
  const [, date, time = "00:00", zone = assumed] = found;
  return Date.parse(`${date}T${time}Z`) - offsetOf(zone);
}
function offsetOf(zone) {
  const [, sign, hours = "0", minutes = "0"] = /([+-])(\d\d?):?(\d\d)?$/.exec(zone) ?? [];
  return (Number(hours) * 60 + Number(minutes)) * (sign === "-" ? -60000 : 60000);
}

// src/failure/classify.ts
var REQUEST_FAULTS = ["context_overflow", "content_policy", "bad_request"];
function classify(evidence, providerID, policy, now) {
  try {
    return decide(evidence, read(evidence, providerID), policy, now);
  } catch {
    return {
      kind: "bad_request",
      moves: false,
      scope: "request",
      heals: true,
      sharedContext: false,
      text: "Unreadable error"
    };
  }
}
function decide(evidence, report, policy, now) {
  const verdict = recognise(evidence, report, policy.retry_on_errors);
  const stays = policy.stay_on.includes(verdict?.kind ?? "bad_request");
  const own = verdict ? reach(verdict) : STAY;
  const forced = !stays && userMoves(evidence, report, policy);
  const kind = verdict?.kind ?? (forced ? "overloaded" : "bad_request");
  const waitMs = statedWait(report, kind === "rate_limit" || kind === "quota", now);
  return {
    kind,
    detail: stays ? undefined : forced ? "forced" : detailOf(verdict, report, policy.retry_on_errors),
    ...stays ? { ...STAY, stays } : forced && own.scope === "request" ? MOVE : own,
    ...waitMs === undefined ? {} : { waitMs },
    heals: kind !== "auth" && kind !== "model_unavailable" && !(verdict?.empty && waitMs === undefined),
    sharedContext: verdict?.sharedContext === true,
    text: describe(report, kind)
  };
}
var STAY = { moves: false, scope: "request" };
var MOVE = { moves: true, scope: "model" };
function reach(verdict) {
  if (REQUEST_FAULTS.includes(verdict.kind))
    return { moves: verdict.account === true, scope: "request" };
  return verdict.account ? { moves: true, scope: "provider" } : MOVE;
}
function userMoves(evidence, report, policy) {
  const added = policy.retry_on_errors.filter((status) => !DEFAULT_STATUSES.includes(status));
  if (added.some((status) => status === report.status || status === evidence.status))
    return true;
  return matchesAny(policy.retry_on_patterns, [...report.messages, ...report.codes]);
}
function describe(report, kind) {
  const readable = report.messages.filter((message) => !/\0|\ufffd{2}/.test(message));
  const fresh = readable.filter((message, at) => !readable.slice(0, at).some((earlier) => message.includes(earlier)));
  const parts = fresh.map((message, at) => at < fresh.length - 1 ? message.replace(/[ :.-]{1,4}$/, "") : message);
  const status = report.status === undefined ? [] : [`HTTP ${report.status}`];
  const codes = report.codes.filter((code) => !/^(?:error|\d{3})$/i.test(code));
  return redact(parts.join(": ")) || redact([...status, ...codes].join(" ")) || kind.replace("_", " ");
}

// src/engine/decide.ts
function decide2(project, tracked, asked) {
  if (!tracked.run?.outdated || tracked.session.turn?.phase.is === "stopped") {
    project.dispatch(tracked, { is: "choosing", asked });
    return decisionOf(tracked);
  }
  project.dispatch(tracked, { is: "starting-over" });
  return prepareAgain(project, tracked);
}
function decisionOf({ session }) {
  const phase = session.turn?.phase;
  switch (phase?.is) {
    case "waiting":
      return phase.wait;
    case "switching":
      return phase.move;
    case "stopped":
      return phase.stop;
    case "left-to-host":
      return stay(phase.why);
    default:
      return;
  }
}
function prepareAgain({ machine }, { session }) {
  const last = Object.values(session.turn?.step.failed ?? {}).at(-1);
  return { type: "wait", to: currentOf(session), until: machine.clock.now(), reason: last?.reason ?? { kind: "full" } };
}

// src/core/fit.ts
var CHARACTERS_PER_TOKEN = 4;
var TOKENS_PER_FILE = 1500;
var HOST_PROMPT_TOKENS = 7000;
var BOOKKEEPING = new Set([
  ...["id", "sessionID", "messageID", "callID", "parentID", "modelID", "providerID"],
  ...["metadata", "providerMetadata", "native", "snapshot", "summary", "path", "time", "tokens"]
]);
function measure(history) {
  const needs = { tokens: 0, inputs: new Set };
  const visit = (value, depth) => {
    if (typeof value === "string")
      needs.tokens += value.length / CHARACTERS_PER_TOKEN;
    if (typeof value !== "object" || value === null || depth > 12 || ArrayBuffer.isView(value))
      return;
    const input = inputOf(value);
    if (input) {
      needs.inputs.add(input);
      needs.tokens += TOKENS_PER_FILE;
      return;
    }
    if (Array.isArray(value))
      for (const item of value)
        visit(item, depth + 1);
    else
      for (const key in value)
        if (!BOOKKEEPING.has(key))
          visit(value[key], depth + 1);
  };
  visit(history, 0);
  return needs;
}
function inputOf(part) {
  const type = part.mime ?? part.mediaType ?? (typeof part.uri === "string" && part.uri.slice(0, 40).split("data:")[1]);
  if (typeof type !== "string")
    return;
  return /^(image|audio|video)\/|^application\/(pdf)/.exec(type)?.slice(1).join("");
}
function misfit(model, needs, chosen, served) {
  if (!model.tools)
    return "cannot call tools";
  const missing = [...needs.inputs].find((input) => !model.inputs.includes(input) && (chosen?.inputs.includes(input) ?? true));
  if (missing)
    return `cannot read ${missing} input`;
  if (outgrows(needs.tokens, model, model.context))
    return "context window too small";
  const whole = needs.reported ? needs.tokens : needs.tokens + HOST_PROMPT_TOKENS;
  return outgrows(whole, model, served) ? `its server gives it a context of only ${served} tokens` : undefined;
}
var isTooSmallForHost = (model, context) => outgrows(HOST_PROMPT_TOKENS, model, context);
var outgrows = (tokens, { output }, context = 0) => context > 0 && tokens + Math.min(output || 4096, 32000, context / 4) > context;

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
var patternProblems = (options) => slowPatterns().filter((pattern) => options.retry_on_patterns.includes(pattern)).map((pattern) => `retry_on_patterns: "${printable(pattern)}" backtracks too much, and is no longer used.`);

// src/engine/attempt.ts
var CLOUD_STALL_MS = 300000;
function readFailure(project, model, evidence) {
  const secrets = [model.apiKey ?? [], model.headers ?? []].flat();
  return classify({ ...evidence, secrets }, model.providerID, project.options, project.machine.clock.now());
}

class Attempt {
  project;
  tracked;
  run;
  model;
  permit;
  type = "attempt";
  #known;
  #sentAt;
  #open = true;
  #started = false;
  #hasContent = false;
  #watched = false;
  #decision;
  #failure;
  #usage = {};
  constructor(project, tracked, run, model, permit) {
    this.project = project;
    this.tracked = tracked;
    this.run = run;
    this.model = model;
    this.permit = permit;
    const { cooldowns, clock } = project.machine;
    this.#known = cooldowns.sent(model, tracked.session.id);
    this.#sentAt = clock.uptime();
    project.dispatch(tracked, { is: "sent", model, failedProbes: this.#known.failedProbes });
    tracked.billed = tracked.session.standIn !== undefined;
  }
  get open() {
    return this.#open;
  }
  get watched() {
    return this.#watched;
  }
  get decision() {
    return this.#decision;
  }
  get failure() {
    return this.#failure;
  }
  get overflow() {
    const { kind, moves, sharedContext, text } = this.#failure ?? {};
    const { session } = this.tracked;
    if (kind !== "context_overflow" || moves || sharedContext || this.#decision?.type !== "stay")
      return;
    return this.project.candidates(session).enabled && !session.turn?.asked.compacting ? text : undefined;
  }
  get stallMs() {
    const { options } = this.project;
    return options.stall_ms ?? (isLocal(this.model, options) ? 0 : CLOUD_STALL_MS);
  }
  get needsContent() {
    const { turn } = this.tracked.session;
    return !turn?.produced || turn.asked.compacting;
  }
  mayEndForStall() {
    this.project.machine.store.refresh();
    return mayEndForStall(this.project.candidates(this.tracked.session));
  }
  watch() {
    this.#watched = true;
  }
  started() {
    if (this.#started)
      return;
    this.#started = true;
    this.permit.content();
    this.project.machine.cooldowns.answering(this.model, this.#known);
  }
  headers(headers) {
    const { journal, machine } = this.project;
    this.permit.headers?.(headers);
    const nearlyUsed = machine.admission.plans.read(this.model, headers);
    if (nearlyUsed)
      journal.planNearlyUsed(this.tracked.session, this.model, nearlyUsed);
  }
  content() {
    if (this.#hasContent)
      return;
    this.#hasContent = true;
    this.started();
    this.#checkContext().catch((error) => this.project.journal.fault("checking the context", error));
    if (this.#isCurrent)
      this.project.dispatch(this.tracked, { is: "content", model: this.model });
  }
  usage({ prompt, cached, output }) {
    const before = this.#usage;
    this.#usage = { prompt: prompt ?? before.prompt, cached: cached ?? before.cached, output: output ?? before.output };
  }
  end(whole) {
    if (!this.open)
      return;
    if (whole)
      this.content();
    this.#open = false;
    this.permit.release(whole ? this.#usage : undefined);
    if (!whole)
      return;
    const { prompt = 0, output = 0 } = this.#usage;
    const { tracked } = this;
    tracked.reportedTokens = tracked.session.turn?.asked.compacting ? 0 : prompt + output || tracked.reportedTokens;
  }
  endIfUnseen() {
    if (!this.#watched)
      this.end(true);
  }
  fail(evidence) {
    this.#decision ??= this.#isCurrent ? this.#decide(evidence) : stay("the turn has ended");
    this.end(false);
    return this.#decision;
  }
  mended() {
    this.project.machine.cooldowns.lift(this.model);
    this.#decision = undefined;
    this.#failure = undefined;
    this.content();
  }
  close() {
    const { project, tracked, model } = this;
    this.end(!this.#watched);
    project.machine.cooldowns.passProbe(model, tracked.session.id);
    if (this.#decision || !this.#hasContent)
      return;
    project.machine.cooldowns.answered(model);
    project.dispatch(tracked, { is: "answered", model });
  }
  get #isCurrent() {
    return !this.run.ending.signal.aborted;
  }
  async #checkContext() {
    const { gate } = this.project.machine.admission;
    await gate.heardFrom(this.model);
    this.project.journal.problems(contextProblems(this.model, gate.contextOf(this.model)));
  }
  #decide(evidence) {
    const { project, tracked, model } = this;
    const { store, clock, cooldowns } = project.machine;
    store.refresh();
    const failure = readFailure(project, model, evidence);
    this.#failure = failure;
    if (evidence.headers)
      this.headers(evidence.headers);
    const full = this.permit.refused(failure);
    if (full)
      project.journal.trace(tracked.session, `${nameOf(model)} is full (${failure.text})`, "gate");
    else
      project.dispatch(tracked, { is: "failed", model, failure, tookMs: clock.uptime() - this.#sentAt });
    cooldowns.passProbe(model, tracked.session.id);
    if (full)
      return prepareAgain(project, tracked);
    const phase = tracked.session.turn?.phase;
    if (phase?.is === "left-to-host")
      return stay(phase.why);
    return decide2(project, tracked, model) ?? prepareAgain(project, tracked);
  }
}

// src/engine/check.ts
async function checkModel(project, candidates, ref, ping) {
  const { clock, cooldowns, sessions } = project.machine;
  const ban = candidates.ban(ref, { fit: false });
  const model = project.catalog.get(ref);
  if (!model || ban)
    return { model: ref, reason: ban ?? { kind: "missing" } };
  const start = clock.uptime();
  const evidence = await ping(ref);
  if (evidence) {
    const { kind, text } = readFailure(project, model, evidence);
    return { model: ref, reason: { kind, text } };
  }
  cooldowns.lift(model);
  const tracked = sessions.get(candidates.session.id);
  if (tracked)
    project.dispatch(tracked, { is: "checked", model });
  return { model: ref, ms: clock.uptime() - start };
}

// src/options/read.ts
import { safeParse } from "valibot";

// src/options/schema.ts
import * as v from "valibot";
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
var DURATION2 = /^(\d+(\.\d+)? ?(ms|[smhd]|(millisecond|sec|second|min|minute|hr|hour|day)s?) ?){1,4}$/i;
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
  fromText: (text) => DURATION2.test(text) ? parseDuration(text) : number2(text),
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
  const { values, lost } = readObject2(input ?? {}, FIELDS, "", report);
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
function readObject2(input, fields, path, report) {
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
  const { values } = readObject2(raw, LIMIT_FIELDS, `${path}.`, report);
  return Object.keys(values).length > 0 ? values : undefined;
}
function readRoute(raw, path, report, outer) {
  const { values, lost } = readObject2(raw, ROUTE_FIELDS, path, report);
  if (lost.size === 0)
    return [values];
  if (["*", "agent", "model"].some((key) => lost.has(key)) || !(values.agent || values.model)) {
    outer.add("routes");
    return [];
  }
  report(`${path.slice(0, -1)} could not be read in full, ${CLOSED} where it matches.`);
  return [{ ...values, local_only: true }];
}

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

// src/engine/save.ts
function saveSetting(project, key, input) {
  if (!SETTINGS.includes(key))
    return `expected one of ${SETTINGS.join(", ")}`;
  const forbidden = newCloudTarget(project, key, input);
  return forbidden ? `local_only does not allow ${forbidden}` : project.settings.save(key, input);
}
function newCloudTarget({ options, catalog }, key, input) {
  if (!options.local_only || input === null || key !== "fallback_models" && key !== "reroute_model")
    return;
  const read = readSetting(key, input);
  const added = "value" in read ? read.value.filter((name) => !options[key].includes(name)) : [];
  return added.find((name) => {
    const model = catalog.get(catalog.resolve(name));
    return !model || !isPrivate(model, options);
  });
}

// src/rpc.ts
var object = { type: "object" };
var event = { schema: object };
var method = (properties = {}, required = []) => ({
  input: { ...object, properties, required },
  output: object
});
var text = { type: "string" };
var model2 = { ...object, properties: { providerID: text, id: text, variant: text }, required: ["providerID", "id"] };
var subject = { sessionID: text, agent: text, model: model2 };
var RPC = {
  id: "spillover",
  methods: {
    snapshot: method(),
    chain: method(subject),
    models: method(subject),
    check: method({ ...subject, only: model2 }),
    control: method({ sessionID: text, action: { enum: ["enable", "disable", "retry"] } }, ["sessionID", "action"]),
    answer: method({ sessionID: text, choice: { enum: ["seen", "wait", "model", "stop"] }, model: model2 }, [
      "sessionID",
      "choice"
    ]),
    save: method({ key: text, value: {} }, ["key", "value"]),
    leave: method({ sessionID: text })
  },
  events: { changed: event, notice: event, reloaded: event }
};
var plain = (value) => JSON.parse(JSON.stringify(value));

// src/support/clock.ts
var systemClock = {
  now: () => Date.now(),
  uptime: () => performance.now(),
  after(ms, run) {
    const timer = setTimeout(run, Math.min(Math.max(0, ms), 2 ** 31 - 1)).unref();
    return () => clearTimeout(timer);
  }
};
var follows = (clock, time, other) => time !== undefined && time > other && time <= clock.now();

// src/engine/lookup.ts
async function lookUp(project, id, model, given) {
  const { sessions } = project.machine;
  await sessions.get(id)?.switching;
  const tracked = sessions.get(id) ?? await create(project, id, model, given ?? await project.host.describe(id));
  tracked.directory = project.directory;
  sessions.keep(tracked);
  const parent = sessions.get(tracked.session.parentID)?.session;
  const inheritsLocalOnly = parent && project.candidates(parent).options.local_only;
  project.dispatch(tracked, { is: "described", agent: given?.agent, inheritsLocalOnly });
  return tracked;
}
async function findSession(project, sessionID) {
  await project.ready();
  const known = project.machine.sessions.get(sessionID);
  if (known)
    return known;
  const description = await project.host.describe(sessionID);
  return description.model && lookUp(project, sessionID, description.model, description);
}
async function create(project, id, model, description) {
  const { sessions } = project.machine;
  const { parentID, agent } = description;
  if (parentID && !sessions.get(parentID)) {
    const above = await project.host.describe(parentID);
    await lookUp(project, parentID, above.model ?? model, above);
  }
  const selection = sessions.savedSelection(id) ?? inherit(project, model, description);
  const session = { ...newSession(id, selection), parentID, agent };
  return sessions.get(id) ?? { session, directory: project.directory, reportedTokens: 0 };
}
function inherit(project, model, { parentID, inherits, copyOf }) {
  const parent = project.machine.sessions.get(parentID);
  const named = parent?.run?.launches.some((launch) => launch.model?.split("#")[0] === nameOf(model));
  const source = parentID ? inherits && !named && parent?.session : copyOf;
  const standIn = source && sameModel(source.standIn?.model, model) ? source.standIn : undefined;
  if (!source || !standIn)
    return { chosen: model, placed: model };
  return { chosen: source.chosen, placed: model, standIn: parent && standIn.cause !== "reroute" ? standIn : undefined };
}

// src/views/chain.ts
function modelInUse(candidates) {
  if (candidates.session.turn)
    return currentOf(candidates.session);
  const picked = pick(candidates);
  return picked.type === "use" ? picked.to : undefined;
}
function chainView(candidates) {
  const inUse = modelInUse(candidates);
  const rows = candidates.chain().map((model) => {
    const used = sameModel(model, inUse);
    const reason = used && !candidates.failoverActive ? candidates.ban(model) : candidates.obstacle(model);
    if (reason)
      return { model, reason, state: reason.probeAt === undefined ? "skipped" : "cooling" };
    return { model, state: used ? "in use" : "ready" };
  });
  const routed = candidates.options.fallback_models !== candidates.facts.options.fallback_models;
  return { enabled: candidates.enabled, rows: rows.filter(({ model }) => model.id !== ""), routed };
}
function modelsView(candidates) {
  const { chosen } = candidates.session;
  const family = (id) => id.replace(/^.*\//, "").replace(/[^a-z0-9]/gi, "").toLowerCase();
  const { options, facts } = candidates;
  const allowed = facts.catalog.models.filter((model) => !options.local_only || isPrivate(model, options));
  const models = allowed.map((model) => ({
    model: nameOf(model),
    name: model.name,
    local: isLocal(model, options),
    tools: model.tools,
    price: model.price,
    usable: !candidates.obstacle(model),
    twin: model.providerID !== chosen.providerID && family(model.id) === family(chosen.id)
  }));
  const auto = candidates.targets(["auto"]).find((ref) => !candidates.obstacle(ref));
  return {
    models: models.sort((a, b) => Number(b.twin) - Number(a.twin)),
    localOnly: options.local_only,
    chosen: nameOf(chosen),
    auto: auto && nameOf(auto)
  };
}
async function candidatesOf(project, subject, copyOf) {
  const { sessionID, model, agent } = subject;
  await project.ready();
  const known = sessionID ? (await findSession(project, sessionID))?.session : undefined;
  if (known && (known.turn || known.parentID || !model || sameModel(model, known.chosen)))
    return project.candidates(known);
  const source = known ?? copyOf;
  const chosen = source && sameModel(source.standIn?.model, model) ? source.chosen : model ?? { providerID: "", id: "" };
  const session = known ?? { ...newSession("", { chosen, placed: chosen }), agent };
  return project.candidates({
    ...session,
    chosen,
    standIn: sameModel(chosen, session.chosen) ? session.standIn : undefined
  });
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
function limitRows({ machine: { admission }, catalog, options }) {
  const place = ({ key, from, server }) => from === "cap" || from === "caps" ? key : server;
  const inUse = admission.lines();
  const idle = new Map(admission.gate.emptyLines(catalog.models, options).map((line) => [place(line), line]));
  for (const line of inUse)
    idle.delete(place(line));
  const servers = [...idle].map(([name, line]) => ({
    ...line,
    key: line.key.startsWith("auto:") ? `auto:${name}` : line.key
  }));
  const local = [...inUse, ...servers].filter(({ limit }) => limit < UNLIMITED);
  return [...local.map(localRow), ...admission.providers.lines().map(providerRow)];
}

// src/views/session.ts
var isWorthShowing = ({ turn, standIn, parentID }) => turn?.phase.is === "waiting" || turn?.phase.is === "queued" || !!standIn && (!!turn || !parentID);
function sessionView(candidates, limits) {
  const { chosen, standIn, turn } = candidates.session;
  const inUse = modelInUse(candidates) ?? standIn?.model;
  const past = standIn?.reason && { kind: standIn.reason.kind };
  return {
    chosen,
    standIn: sameModel(inUse, chosen) ? undefined : inUse,
    reason: candidates.obstacle(chosen) ?? past,
    returns: returnOf(candidates),
    waiting: turn?.phase.is === "waiting" ? turn.phase.wait : undefined,
    inLine: placeInLine(candidates, limits)
  };
}
function returnOf(candidates) {
  const { session, turn, options } = candidates;
  if (session.standIn?.cause === "reroute")
    return;
  if (options.recover_original_model === false)
    return "never";
  const inMidTurn = options.recover_original_model === true && (!session.turn || turn.asked.mayReturn);
  const obstacle = candidates.obstacle(session.chosen);
  if (obstacle)
    return obstacle.probeAt === undefined ? undefined : inMidTurn ? "when-back" : "prompt-when-back";
  if (!inMidTurn)
    return "next-prompt";
  return candidates.hasRoom(session.chosen) ? "next-step" : "when-room";
}
function placeInLine({ session, turn, options }, limits) {
  const line = limits.find(({ waiting }) => waiting.includes(session.id));
  if (!line || turn.phase.is !== "queued")
    return;
  const mayReroute = !line.cloud && !options.local_only && options.reroute_model.length === 0;
  return { model: turn.phase.model, place: line.waiting.indexOf(session.id) + 1, limit: line.limit, mayReroute };
}

// src/views/snapshot.ts
var RECENT = 200;
var RECENT_OVERFLOW = 30;
var RECENT_MOVES = 5;
var isOverflow = (entry) => entry.type === "deny" || entry.type === "move" && entry.cause === "reroute";
function gateCounts({ machine, options }) {
  const lines = machine.admission.lines();
  const capped = lines.filter(({ key, active }) => active > 0 && !key.startsWith("caps:"));
  const found = capped.filter(({ from }) => from !== "cap").reduce((sum, { limit }) => sum + limit, 0);
  const { cap = "auto" } = options;
  return {
    active: capped.reduce((sum, { active }) => sum + active, 0),
    cap: cap === "auto" && found > 0 && found < UNLIMITED ? found : cap,
    queued: lines.reduce((sum, { waiting }) => sum + waiting.length, 0),
    ...machine.counts
  };
}
function isGated({ catalog, options, settings }) {
  if (Object.keys(options.caps).length > 0 || settings.saved.some((key) => key !== "fallback_models"))
    return true;
  const counts = typeof options.cap === "number" ? isLocal : isPrivate;
  return catalog.models.some((model) => counts(model, options));
}
function snapshot(project) {
  const { machine, options } = project;
  const limits = limitRows(project);
  const views = machine.sessions.in(project.directory).filter(({ session }) => isWorthShowing(session)).map(({ session }) => [session.id, sessionView(project.candidates(session), limits)]);
  const log = machine.log.newest(RECENT);
  const { cap, reroute_model, extra_cloud_providers, debug, fallback_models, local_only, daily_budget_usd } = options;
  return {
    gate: gateCounts(project),
    gated: isGated(project),
    limits,
    plans: machine.admission.plans.all(),
    sessions: Object.fromEntries(views),
    overflow: log.filter(isOverflow).slice(0, RECENT_OVERFLOW),
    moves: log.filter((entry) => !isOverflow(entry)).slice(0, RECENT_MOVES),
    settings: { cap, reroute_model, extra_cloud_providers, debug, fallback_models, local_only, daily_budget_usd },
    saved: project.settings.saved,
    spentToday: machine.ledger.today,
    problems: project.problems
  };
}

// src/options/routes.ts
var matcherOf = oncePer((patterns) => globs()(patterns, { bash: true, nocase: true, dot: true }));
var matches2 = (patterns, text) => !patterns || text !== undefined && matcherOf(patterns)(text);
function applyRoutes(options, agent, chosen) {
  const route = options.routes.find((route) => matches2(route.agent, agent) && matches2(route.model, nameOf(chosen)));
  if (!route)
    return options;
  return {
    ...options,
    fallback_models: route.fallback_models ?? options.fallback_models,
    reroute_model: route.reroute_model ?? options.reroute_model,
    local_only: options.local_only || route.local_only === true
  };
}

// src/core/candidates.ts
var NO_LOGIN = "public";

class Candidates {
  session;
  facts;
  options;
  turn;
  constructor(session, facts) {
    this.session = session;
    this.facts = facts;
    const routed = applyRoutes(facts.options, session.agent, session.chosen);
    this.options = session.inheritsLocalOnly ? { ...routed, local_only: true } : routed;
    this.turn = session.turn ?? NEW_TURN;
  }
  get enabled() {
    return this.session.override ?? this.options.enabled;
  }
  get inactive() {
    if (!this.enabled)
      return "disabled";
    if (this.turn.suspended)
      return this.turn.suspended;
    const { catalog, outdated } = this.facts;
    const hasChain = this.#fallbacks.some((name) => outdated || catalog.get(this.#resolve(name)));
    return hasChain || this.session.standIn?.cause === "reroute" ? undefined : "no fallback_models";
  }
  get failoverActive() {
    return this.inactive === undefined;
  }
  get windowAttempts() {
    const window = this.options.attempts_window_ms;
    return this.session.tally.attempts.filter((at) => window === 0 || this.facts.now - at < window);
  }
  get hasAttemptsLeft() {
    return this.windowAttempts.length < (this.options.max_attempts ?? Infinity);
  }
  get troubleMs() {
    return this.facts.uptime - (this.turn.step.troubleSince ?? this.facts.uptime);
  }
  chain() {
    return distinct2([this.session.chosen, ...this.#fallbacks.map((name) => this.#resolve(name))]);
  }
  list() {
    const { chosen, standIn } = this.session;
    if (standIn?.cause !== "reroute")
      return this.chain();
    const first = [this.hasRoom(chosen) ? chosen : [], this.rerouteTarget() ?? []].flat();
    return distinct2([...first, ...this.chain().slice(1), chosen, standIn.model]);
  }
  *targets(names = this.options.reroute_model) {
    for (const name of names) {
      if (name !== "auto")
        yield this.#resolve(name);
      else
        for (const model of this.#cheapest())
          yield this.#resolve(nameOf(model));
    }
  }
  rerouteTarget() {
    return this.targets().find((ref) => !sameModel(ref, this.session.chosen) && this.isAlternative(ref) && this.hasRoom(ref));
  }
  isAlternative(ref) {
    return !sameModel(ref, currentOf(this.session)) && !this.obstacle(ref);
  }
  hasRoom(ref) {
    const model = this.facts.catalog.get(ref);
    return !model || this.facts.hasRoom(model);
  }
  obstacle(ref, { fit = true } = {}) {
    return this.#barrier(ref, fit) ?? this.#reserve(ref);
  }
  ban(ref, { fit = true } = {}) {
    const { options, facts } = this;
    if (this.isUnavailable(ref))
      return { kind: "unavailable" };
    const model = facts.catalog.get(ref);
    if (!model)
      return { kind: "missing" };
    if (sameModel(ref, this.session.chosen))
      return;
    if (options.local_only && !isPrivate(model, options))
      return { kind: "local_only" };
    const chosen = facts.catalog.get(this.session.chosen);
    const text = fit ? misfit(model, facts.needs(), chosen, facts.servedContext(model)) : undefined;
    if (text)
      return { kind: "unfit", text };
    const budget = options.daily_budget_usd ?? Infinity;
    if (!priceOf(model) || facts.spentToday < budget)
      return;
    return { kind: "budget", until: budget > 0 ? new Date(facts.now).setHours(24, 0, 0, 0) : undefined };
  }
  cooldown(ref) {
    const model = this.facts.catalog.get(ref);
    const shared = model && this.facts.cooldown(model);
    const setback = this.session.setbacks[nameOf(ref)];
    if (!setback?.binds || !isRunning(setback.cooldown, this.facts.now))
      return shared;
    return shared && (!shared.guessed || (shared.probeAt ?? 0) >= setback.cooldown.probeAt) ? shared : asReason(setback.cooldown);
  }
  isUnavailable(ref) {
    if (!this.enabled && sameModel(ref, this.session.chosen))
      return false;
    return this.options.unavailable_models.some((name) => sameModel(this.facts.catalog.resolve(name), ref));
  }
  get #fallbacks() {
    return [...this.options.fallback_models, ...this.session.picks?.[nameOf(this.session.chosen)] ?? []];
  }
  #barrier(ref, fit = true) {
    return this.ban(ref, { fit }) ?? this.turn.rejected[nameOf(ref)] ?? this.cooldown(ref);
  }
  #reserve(ref) {
    const { reserve_percent: reserve } = this.options;
    if (reserve === undefined || !this.session.parentID || !this.failoverActive)
      return;
    const isLow = (other) => {
      const model = this.facts.catalog.get(other);
      return 100 - ((model && this.facts.plan(model))?.usedPercent ?? -Infinity) <= reserve;
    };
    const serves = (other) => !isLow(other) && !this.#barrier(other) && !this.turn.step.failed[nameOf(other)]?.rounds;
    return isLow(ref) && this.chain().some(serves) ? { kind: "reserved" } : undefined;
  }
  #resolve(name) {
    return this.facts.catalog.resolve(name, this.session.chosen.variant);
  }
  #cheapest() {
    const home = currentOf(this.facts.parent ?? this.session).providerID;
    const rank = (model) => (priceOf(model) ?? 1e6) + (model.providerID === home ? 0 : 1e9);
    const key = JSON.stringify([home, this.options.local_providers, this.options.extra_cloud_providers]);
    return this.facts.catalog.selection(key, (models) => models.filter((model) => model.tools && !model.deprecated && !isLocal(model, this.options)).filter((model) => model.apiKey !== NO_LOGIN || model.providerID === home).sort((a, b) => rank(a) - rank(b)));
  }
}
function distinct2(refs) {
  const seen = new Set;
  return refs.filter((ref) => !seen.has(nameOf(ref)) && seen.add(nameOf(ref)));
}

// src/core/after-failure.ts
var RETRY_PAUSES_MS = [400, 1500];
var SLOW_FAILURE_MS = 5000;
var LONG_PATIENCE_MS = 120000;
var backoff = (times) => times < 1 ? 0 : 1000 * 2 ** Math.min(times - 1, 3);
function afterFailure(candidates, event) {
  const { session, effects } = judge(candidates, event);
  const name = nameOf(event.model);
  const { failureCounts } = session.tally;
  const tally = { ...session.tally, failureCounts: { ...failureCounts, [name]: (failureCounts[name] ?? 0) + 1 } };
  const phase = session.turn?.phase;
  const what = explainModel(event.model, reasonOf(event.failure), candidates.facts.now);
  const text = phase?.is === "left-to-host" ? `${what}; staying: ${phase.why}` : what;
  return only({ ...session, tally }, { do: "trace", text }, ...effects);
}
function judge(candidates, event) {
  const { failure } = event;
  const { session, inactive } = candidates;
  if (!failure.moves && failure.detail !== "rejected")
    return only(leaveToHost(session, "not retryable"));
  const waitMs = failure.scope === "request" ? undefined : statedWaitOf(failure);
  if (waitMs !== undefined && candidates.enabled)
    return afterStatedWait(candidates, event, waitMs);
  if (inactive && failure.kind === "quota" && mayAsk(candidates))
    return only(noteFailure(candidates, event, {}));
  if (inactive)
    return withoutFailover(candidates, event, inactive);
  if (failure.scope === "request" && failure.detail !== "loading")
    return afterRejection(candidates, event);
  const pauseMs = retryPause(candidates, event);
  return pauseMs === undefined ? leave(candidates, event) : only(noteFailure(candidates, event, { pauseMs }));
}
function afterStatedWait(candidates, event, waitMs) {
  const { model, failure } = event;
  const { facts, options, turn, inactive } = candidates;
  const cooldown = statedCooldown(failure, waitMs, facts.now, options.cooldown_ms);
  const cool = { do: "cool", model, wholeProvider: failure.scope === "provider", cooldown };
  if (inactive && (turn.suspended || waitMs > waitLeft(candidates)) && !mayAsk(candidates)) {
    const { session, effects } = withoutFailover(candidates, event, inactive);
    return only(session, cool, ...effects);
  }
  const pauseMs = backoff(triesOf(candidates, model) - 1);
  const stays = inactive || Math.max(waitMs, pauseMs, 1) <= patienceFor(candidates, model);
  if (stays)
    return only(noteFailure(candidates, event, { pauseMs }), cool);
  const session = noteFailure(candidates, event, { pauseMs, leaves: true });
  return only(withSetback(candidates, session, event, { shared: true }).session, cool);
}
function withoutFailover(candidates, { model, failure }, why) {
  const { session, enabled, options, facts } = candidates;
  const suggests = failure.moves && enabled && options.fallback_models.length === 0;
  const told = explainModel(model, { kind: failure.kind }, facts.now);
  return { session: leaveToHost(session, why), effects: suggests ? [{ do: "suggest-chain", failure: told }] : [] };
}
function afterRejection(candidates, event) {
  const { model, failure } = event;
  const { session, turn } = candidates;
  const isChosen = sameModel(model, session.chosen);
  if (failure.detail === "rejected" && isChosen && !session.answered)
    return only(leaveToHost(session, "not retryable, since no model has answered in this session"));
  if (failure.kind === "context_overflow" && !candidates.list().some((ref) => candidates.isAlternative(ref)))
    return only(leaveToHost(session, "no other model can take this request"));
  const rejected = { ...turn.rejected, [nameOf(model)]: reasonOf(failure) };
  return only(withTurn(noteFailure(candidates, event, { leaves: true }), { rejected }));
}
function retryPause(candidates, { model, failure, tookMs }) {
  const { session, turn, options, troubleMs } = candidates;
  if (!sameModel(model, currentOf(session)) || turn.step.failed[nameOf(model)]?.rounds)
    return;
  const tries = triesOf(candidates, model);
  if (failure.detail === "loading") {
    const pauseMs = Math.min(backoff(tries + 1), 4000);
    return troubleMs + pauseMs <= (options.patience_ms ?? LONG_PATIENCE_MS) ? pauseMs : undefined;
  }
  if (!mayPass(failure) || failure.kind === "stall" || failure.detail === "forced" || isProbe(candidates))
    return;
  if (failure.detail === "offline" && candidates.list().some((ref) => isOffline(candidates, ref, model)))
    return;
  const pauseMs = tookMs > SLOW_FAILURE_MS && tries > 0 ? undefined : RETRY_PAUSES_MS[tries];
  return pauseMs !== undefined && troubleMs + pauseMs <= (options.patience_ms ?? PATIENCE_MS) ? pauseMs : undefined;
}
function leave(candidates, event) {
  const { model, failure } = event;
  const rounds = (candidates.turn.step.failed[nameOf(model)]?.rounds ?? 0) + 1;
  const noted = noteFailure(candidates, event, { pauseMs: failure.heals ? backoff(rounds) : undefined, leaves: true });
  const others = candidates.list().filter((ref) => !sameModel(ref, model) && !candidates.ban(ref));
  if (failure.detail === "offline" && others.every((ref) => isOffline(candidates, ref, model))) {
    const setbacks = Object.entries(noted.setbacks).filter(([, { cooldown }]) => cooldown.detail !== "offline");
    const lifts = others.map((ref) => ({ do: "lift", model: ref }));
    return only({ ...noted, setbacks: Object.fromEntries(setbacks) }, ...lifts);
  }
  const loading = failure.detail === "loading";
  const shared = !loading && (!mayPass(failure) || !!failure.detail || candidates.facts.failsForOthers(model));
  const { session, cooldown } = withSetback(candidates, noted, event, { shared });
  const suspect = loading || !mayPass(failure) ? [] : [{ do: "suspect", model }];
  const cool = shared ? [{ do: "cool", model, wholeProvider: failure.scope === "provider", cooldown }] : [];
  return only(session, ...suspect, ...cool);
}
function withSetback(candidates, session, event, { shared }) {
  const { model, failure, tookMs } = event;
  const { facts, options, turn } = candidates;
  const known = session.setbacks[nameOf(model)];
  const before = known && isRemembered(known.cooldown, facts.now) ? known : undefined;
  const isRetry = !!turn.step.failed[nameOf(model)]?.rounds;
  const own = before ? before.cooldown.failedProbes + (isRetry ? 0 : 1) : 0;
  const probed = turn.phase.is === "sending" ? (turn.phase.probe ?? -1) + 1 : 0;
  const growth = { failedProbes: Math.max(own, probed), probeMs: isProbe(candidates) ? tookMs : 0 };
  const stated = statedWaitOf(failure) !== undefined;
  const cooldown = guessedCooldown(stated ? { ...failure, kind: "rate_limit" } : failure, growth, facts.now, options.cooldown_ms);
  const flapping = before !== undefined && (before.flapping || before.answers > 0);
  const binds = !shared || flapping || stated && own > 0;
  const setback = { cooldown: { ...cooldown, kind: failure.kind }, binds, flapping, answers: 0 };
  return { session: { ...session, setbacks: { ...session.setbacks, [nameOf(model)]: setback } }, cooldown };
}
function noteFailure(candidates, { model, failure, tookMs }, { pauseMs, leaves = false }) {
  const { session, turn, facts } = candidates;
  const { [nameOf(model)]: before, ...others } = turn.step.failed;
  const kind = failure.detail === "loading" ? "loading" : failure.kind;
  const reason = { ...reasonOf(failure), kind, guessed: statedWaitOf(failure) === undefined };
  const rounds = (before?.rounds ?? 0) + Number(leaves);
  const retryAt = pauseMs === undefined ? undefined : facts.uptime + pauseMs;
  return withStep(withTurn(session, { phase: { is: "ready" } }), {
    failed: {
      ...others,
      [nameOf(model)]: { reason, tries: (before?.tries ?? 0) + 1, rounds, retryAt, slow: tookMs > SLOW_FAILURE_MS }
    },
    troubleSince: turn.step.troubleSince ?? facts.uptime,
    freshFailure: !isProbe(candidates) && !before?.rounds
  });
}
var leaveToHost = (session, why) => withTurn(session, { phase: { is: "left-to-host", why } });
var triesOf = ({ turn }, model) => turn.step.failed[nameOf(model)]?.tries ?? 0;
var isProbe = ({ turn }) => turn.phase.is === "sending" && turn.phase.probe !== undefined;
function isOffline(candidates, ref, failing) {
  const reason = candidates.turn.step.failed[nameOf(ref)]?.reason ?? candidates.cooldown(ref);
  return !sameModel(ref, failing) && reason?.detail === "offline";
}

// src/core/when-full.ts
var LOOK_AGAIN_MS = 1000;
function whenFull(candidates, line, queuedMs) {
  if (line.provider)
    return inProviderLine(candidates, line, queuedMs);
  const { admitted, asked } = candidates.turn;
  return admitted || asked.compacting ? { type: "keep-place" } : overflow(candidates, line, queuedMs);
}
function overflow(candidates, { active, limit }, queuedMs) {
  const { options, session } = candidates;
  const to = candidates.rerouteTarget();
  const left = (to ? options.reroute_after_ms : options.deny_after_ms ?? Infinity) - queuedMs;
  if (left > 0) {
    const ms = Math.min(left, options.reroute_model.length > 0 ? LOOK_AGAIN_MS : Infinity);
    return { type: "keep-place", lookAgainMs: Number.isFinite(ms) ? ms : undefined };
  }
  if (!to)
    return { type: "deny", message: denial(active, limit) };
  return { type: "move", cause: "reroute", from: currentOf(session), to, reason: { kind: "full" } };
}
function inProviderLine(candidates, line, queuedMs) {
  const { options, session, turn, facts } = candidates;
  const from = currentOf(session);
  const impatient = queuedMs + (line.expectedMs ?? 0) >= (options.patience_ms ?? LONG_PATIENCE_MS);
  const to = impatient && candidates.failoverActive && candidates.list().find((ref) => candidates.isAlternative(ref) && !turn.step.failed[nameOf(ref)] && candidates.hasRoom(ref));
  if (to) {
    const cause = nameOf(to) === nameOf(session.chosen) ? "recovery" : "fallback";
    return { type: "move", cause, from, to, reason: { kind: "full" } };
  }
  const stuckMs = Math.min(queuedMs, facts.now - (line.advancedAt ?? facts.now));
  if (stuckMs <= options.max_wait_ms || line.active > 0)
    return { type: "keep-place", lookAgainMs: LOOK_AGAIN_MS };
  return { type: "give-up", message: `No model can take this turn.
${nameOf(from)}: its provider stays full` };
}

// src/core/choose.ts
var NOTICEABLE_MS = 2000;
function choose(candidates, asked) {
  const { session, turn, facts } = candidates;
  const picked = pick(candidates);
  if (picked.type !== "use")
    return picked.type === "wait" ? wait(candidates, picked) : stop(session, picked);
  const move = moveOf(candidates, picked.to);
  if (turn.step.freshFailure && !sameModel(move.from, move.to))
    return countAttempt(candidates, move);
  const backoffMs = (turn.step.backoffUntil ?? 0) - facts.uptime;
  if (backoffMs > 0 && !session.tryChosen)
    return only(withTurn(session, { phase: backingOff(candidates, move, backoffMs) }));
  const moved = recordMove(session, move);
  if (sameModel(asked, picked.to))
    return { ...moved, session: withTurn(moved.session, { phase: { is: "ready" } }) };
  const told = sameModel(move.from, asked) ? move : moveOf(candidates, picked.to, asked);
  return { ...moved, session: withTurn(moved.session, { phase: { is: "switching", move: told } }) };
}
function queue(candidates, line) {
  const { turn, facts } = candidates;
  const queuedSince = turn.step.queuedSince ?? facts.uptime;
  const session = withStep(candidates.session, { queuedSince });
  const outcome = whenFull(candidates, line, facts.uptime - queuedSince);
  const starting = turn.phase.is === "starting";
  if (outcome.type === "keep-place") {
    const { lookAgainMs } = outcome;
    return only(starting ? session : withTurn(session, { phase: { is: "queued", model: currentOf(session), lookAgainMs } }));
  }
  if (outcome.type !== "move")
    return stop(session, outcome);
  const moved = recordMove(withStep(session, { queuedSince: undefined }), outcome);
  const phase = starting ? turn.phase : { is: "switching", move: outcome };
  return { ...moved, session: withTurn(moved.session, { phase, admitted: true }) };
}
function countAttempt(candidates, move) {
  const { session, options, facts, windowAttempts } = candidates;
  if (!candidates.hasAttemptsLeft) {
    const why = "max_attempts reached";
    const text = `${nameOf(move.from)}: staying: ${why}`;
    return only(withTurn(session, { phase: { is: "left-to-host", why }, suspended: why }), { do: "trace", text });
  }
  const tally = {
    ...session.tally,
    attempts: [...windowAttempts, facts.now],
    totalAttempts: session.tally.totalAttempts + 1
  };
  const backoff = Math.min(options.backoff_max_ms, options.backoff_ms * 2 ** Math.min(windowAttempts.length, 50));
  const backoffUntil = facts.uptime + backoff * (1 + facts.random) / 2;
  const moved = recordMove(withStep({ ...session, tally }, { freshFailure: false, backoffUntil }), move);
  return { ...moved, session: withTurn(moved.session, { phase: { is: "switching", move } }) };
}
function backingOff({ turn, facts }, move, ms) {
  const until = facts.now + ms;
  const { kind, text } = turn.unannounced?.reason ?? move.reason ?? { kind: "overloaded" };
  return {
    is: "waiting",
    wait: { type: "wait", to: move.to, until, reason: { kind, text, guessed: true, probeAt: until } }
  };
}
function wait(candidates, wait) {
  const { turn, facts } = candidates;
  const { session, effects } = recordMove(candidates.session, moveOf(candidates, wait.to));
  const name = wait.reason.guessed ? "retries" : `${nameOf(wait.to)} ${wait.reason.until}`;
  const tells = !wait.question && wait.until - facts.now > NOTICEABLE_MS && turn.step.toldWait !== name;
  const waiting = withStep(withTurn(session, { phase: { is: "waiting", wait } }), {
    troubleSince: turn.step.troubleSince ?? facts.uptime,
    queuedSince: undefined,
    question: wait.question ? turn.step.question ?? { since: facts.uptime } : turn.step.question,
    toldWait: tells ? name : turn.step.toldWait,
    freshFailure: turn.step.freshFailure && sameModel(wait.to, currentOf(candidates.session))
  });
  return { session: waiting, effects: tells ? [...effects, { do: "record", action: wait }] : effects };
}
var stop = (session, stop) => only(withTurn(session, { phase: { is: "stopped", stop } }), { do: "record", action: stop });

// src/core/next.ts
var STEADY_ANSWERS = 5;
function next(session, event, facts) {
  const candidates = new Candidates(session, facts);
  switch (event.is) {
    case "described":
      return only({
        ...session,
        agent: event.agent ?? session.agent,
        inheritsLocalOnly: session.inheritsLocalOnly || event.inheritsLocalOnly === true,
        picks: facts.parent?.picks ?? session.picks,
        answered: session.answered || event.answered === true
      });
    case "host-has":
      return hostHas(candidates, event.model, event.clientFollows);
    case "prompted":
    case "resumed":
      return isUnderway(session) && candidates.turn.phase.is !== "stopped" ? only(promptedInMidTurn(candidates)) : begin(new Candidates({ ...session, turn: undefined }, facts), event.is === "prompted");
    case "admitted":
      return only(withTurn(session, { admitted: true }));
    case "requested":
      return only(candidates.turn.phase.is === "stopped" ? session : withTurn(session, { phase: { is: "ready" }, asked: event.asked }));
    case "choosing":
      return candidates.turn.phase.is === "stopped" ? only(session) : choose(candidates, event.asked);
    case "queued":
      return queue(candidates, event.line);
    case "sent":
      return sent(candidates, event.model, event.failedProbes);
    case "content":
      return content(candidates, event.model);
    case "answered":
      return answered(candidates, event.model);
    case "checked": {
      const { [nameOf(event.model)]: _, ...setbacks } = session.setbacks;
      return only({ ...session, setbacks });
    }
    case "failed":
      return afterFailure(candidates, event);
    case "user-answered":
      return only(applyAnswer(candidates, event.answer));
    case "starting-over":
      return startOver(candidates);
    case "switched":
      return only({ ...session, placed: event.model });
    case "switch-failed":
      return only(leftWhereItIs(session));
    case "ended":
      return only({ ...session, turn: undefined });
    case "enable":
    case "disable":
      return only({ ...session, override: event.is === "enable" });
    case "reset": {
      const lifts = [...candidates.chain(), currentOf(session)].map((model) => ({ do: "lift", model }));
      return only({ ...session, override: undefined, tally: NEW_TALLY, setbacks: {} }, ...lifts);
    }
    case "retry":
      return only({ ...session, tryChosen: true });
  }
}
function hostHas({ session, facts }, model, clientFollows) {
  const { placed, chosen } = session;
  const ours = !sameModel(placed, chosen);
  const parents = sameModel(facts.parent?.standIn?.model, model) && sameModel(facts.parent?.chosen, chosen);
  if (ours && sameModel(model, placed) || parents)
    return only({ ...session, placed: model });
  const same = { ...session, placed: model, chosen: model };
  if (sameModel(model, chosen) && !(ours && clientFollows))
    return only(same);
  const picked = { ...same, standIn: undefined, tryChosen: true, tally: { ...session.tally, attempts: [] } };
  const afresh = withTurn(picked, { step: NEW_STEP, suspended: undefined, unannounced: undefined });
  return only(afresh, { do: "trace", text: `the user picked ${formatRef(model)}` });
}
function begin(candidates, prompted) {
  const { session } = candidates;
  const picked = pick(candidates);
  const tries = picked.type !== "use" && prompted && mayTryChosen(candidates);
  const to = "to" in picked && !tries ? picked.to : session.chosen;
  return recordMove({ ...session, turn: NEW_TURN, tryChosen: tries || session.tryChosen }, moveOf(candidates, to));
}
function promptedInMidTurn(candidates) {
  const { session, turn } = candidates;
  const endsWait = turn.phase.is === "waiting" && mayTryChosen(candidates);
  return withTurn(endsWait ? { ...session, tryChosen: true } : session, {
    rejected: {},
    step: endsWait ? NEW_STEP : turn.step
  });
}
var mayTryChosen = (candidates) => !candidates.session.parentID && !candidates.ban(candidates.session.chosen);
function sent({ session, turn, facts }, model, failedProbes) {
  const setback = session.setbacks[nameOf(model)];
  const ended = setback?.binds && !isRunning(setback.cooldown, facts.now) && isRemembered(setback.cooldown, facts.now);
  const isRetry = nameOf(model) in turn.step.failed;
  const probe = isRetry ? undefined : failedProbes ?? (ended ? setback.cooldown.failedProbes : undefined);
  const tryChosen = session.tryChosen && !sameModel(model, session.chosen);
  const sending = withTurn({ ...session, tryChosen }, { phase: { is: "sending", model, probe }, admitted: true });
  const left = withStep(sending, { queuedSince: undefined, freshFailure: false });
  const isNews = !isRetry && sameModel(model, turn.unannounced?.to) && turn.unannounced?.cause !== "recovery";
  return isNews ? announceMove(left, facts.now) : only(left);
}
function content({ session, turn, facts }, model) {
  const phase = turn.phase.is === "waiting" ? { is: "sending", model } : turn.phase;
  const produced = withTurn(session, { phase, produced: turn.produced || !turn.asked.compacting });
  const change = sameModel(model, turn.unannounced?.to) ? announceMove(produced, facts.now) : only(produced);
  const recovered = sameModel(model, session.chosen) && !session.setbacks[nameOf(model)]?.flapping;
  return recovered ? only(change.session, ...change.effects, { do: "tell-recovered" }) : change;
}
function answered({ session }, model) {
  const { [nameOf(model)]: setback, ...setbacks } = session.setbacks;
  const answers = (setback?.answers ?? 0) + 1;
  const kept = setback && answers < STEADY_ANSWERS && { [nameOf(model)]: { ...setback, binds: false, answers } };
  return only(withTurn({ ...session, setbacks: { ...setbacks, ...kept }, answered: true }, { phase: { is: "ready" }, step: NEW_STEP }));
}
function startOver(candidates) {
  const { session, facts } = candidates;
  const to = facts.catalog.get(session.chosen) ? session.chosen : currentOf(session);
  const moved = recordMove({ ...session, setbacks: {} }, moveOf(candidates, to));
  return {
    ...moved,
    session: withStep(withTurn(moved.session, { phase: { is: "ready" } }), { failed: {}, freshFailure: false })
  };
}
function leftWhereItIs(session) {
  const { placed, chosen } = session;
  const why = "the host could not switch models";
  const standIn = sameModel(placed, chosen) ? undefined : { cause: "fallback", model: placed };
  const phase = isUnderway(session) ? { is: "left-to-host", why } : NEW_TURN.phase;
  return withTurn({ ...session, standIn }, { phase, step: NEW_STEP, suspended: why, unannounced: undefined });
}

// src/engine/effects.ts
function runEffect({ machine, journal, host, catalog }, tracked, effect) {
  const { cooldowns } = machine;
  const { session } = tracked;
  if (effect.do === "record")
    journal.record(session, effect.action);
  if (effect.do === "tell-recovered")
    journal.recovered(session);
  if (effect.do === "suggest-chain")
    journal.suggestChain(session, effect.failure);
  if (effect.do === "trace")
    journal.trace(session, effect.text);
  if (effect.do === "cool")
    cooldowns.start(effect.model, effect.wholeProvider, effect.cooldown);
  if (effect.do === "suspect")
    cooldowns.suspect(effect.model, session.id);
  if (effect.do === "lift")
    for (const model of [catalog.get(effect.model) ?? []].flat())
      cooldowns.lift(model);
  if (effect.do === "retitle")
    tracked.titling = Promise.resolve(tracked.titling).then(() => host.retitle(session.id, (title) => tagTitle(title, effect.routedTo))).catch((error) => journal.fault("retitling", error));
}

// src/engine/inventory.ts
class Inventory {
  catalog = new Catalog([]);
  plugins = [];
  readFrom;
  #loading;
  #loads = 0;
  expire() {
    this.#loading = undefined;
  }
  async load(host, expected) {
    if (expected && this.readFrom && !this.catalog.get(expected))
      this.expire();
    this.#loading ??= this.#read(host);
    await this.#loading.catch((error) => {
      this.expire();
      throw error;
    });
  }
  async #read(host) {
    const load = ++this.#loads;
    const [models, plugins] = await Promise.all([host.models(), host.plugins()]);
    if (!models)
      return this.expire();
    if (load < this.#loads && this.readFrom === host)
      return this.#loading;
    Object.assign(this, { catalog: new Catalog(models), plugins, readFrom: host });
  }
}

// src/admission/learnt/measures.ts
var MINUTE2 = 60000;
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
      return { least: MINUTE2 * Math.max(perMs, (sum - size) / age), most: MINUTE2 * Math.max(perMs, sum / age) };
    if (earlier.refused)
      continue;
    sum += size;
    perMs = Math.max(perMs, "ms" in bucket ? sum / (age + bucket.ms) : (sum - bucket.depth) / age);
  }
  return { least: MINUTE2 * perMs, most: MINUTE2 * perMs };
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
    const periodMs = numberIn(sibling("renewalperiod")) * 1000 || MINUTE2;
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

// src/engine/journal.ts
var NO_CHAIN = "Name models to stand in, under fallback_models or with /fallback, and such a turn will go on.";
var oneLine = (text) => printable(text.replaceAll(`
`, "; "), 2000);

class Journal {
  machine;
  options;
  outlet;
  #announced = new Map;
  #said = new Set;
  #burst = new Set;
  constructor(machine, options, outlet) {
    this.machine = machine;
    this.options = options;
    this.outlet = outlet;
  }
  trace(session, text, topic = "failover") {
    if (!this.options().debug)
      return;
    const prefix = topic === "gate" ? "[gate]" : "[model-fallback]";
    this.outlet().log(`${prefix} session ${session.id}: ${oneLine(text)}`);
  }
  record(session, decision) {
    const { clock, log, counts } = this.machine;
    const at = clock.now();
    const text = explain(decision, at);
    const rerouted = decision.type === "move" && decision.cause === "reroute";
    const topic = rerouted || decision.type === "deny" ? "gate" : "failover";
    this.trace(session, text, topic);
    if (!this.options().debug && decision.type !== "give-up")
      this.#report(session, text);
    if (rerouted)
      counts.rerouted++;
    if (decision.type === "deny")
      counts.denied++;
    log.append({ ...decision, sessionID: session.id, at });
    if (topic === "gate")
      this.oncePerBurst(session, decision.type, text);
    else if (decision.type === "move")
      this.#moved(session, decision, text);
    else if (decision.type === "wait")
      this.#toast("failover", text, session);
  }
  recovered(session) {
    const { chosen } = session;
    if (!this.#announced.delete(nameOf(chosen)))
      return;
    this.#toast("failover", explain({ type: "move", cause: "recovery", from: chosen, to: chosen }), session);
  }
  oncePerBurst(session, what, text) {
    if (this.#burst.has(what))
      return;
    this.#burst.add(what);
    this.#toast("gate", text, session);
  }
  burstEnded() {
    this.#burst.clear();
  }
  providerFull(session, model) {
    const text = `${nameOf(model)} is at its provider's limit, so requests wait their turn`;
    this.trace(session, text);
    if (this.#isNew(text))
      this.#toast("gate", text, session);
  }
  planNearlyUsed(session, { providerID }, plan) {
    this.#toast("failover", `${providerID}: ${explainPlan(plan, this.machine.clock.now())}`, session);
  }
  suggestChain(session, failure) {
    if (this.#isNew(NO_CHAIN))
      this.#toast("failover", `${failure}
${NO_CHAIN}`, session);
  }
  problems(problems) {
    this.logProblems(problems);
    const fresh = problems.filter((problem) => this.#isNew(problem));
    if (fresh.length === 0)
      return;
    this.outlet().notify({ topic: "problem", message: fresh.join(`
`), variant: "error" });
  }
  logProblems(problems) {
    for (const line of problems.map((problem) => `[spillover] ${problem}`))
      if (this.#isNew(line))
        this.outlet().log(line);
  }
  fault(where, error) {
    this.logProblems([`fault in ${where}, carrying on without it: ${redact(String(error))}`]);
  }
  #report({ parentID }, text) {
    this.outlet().report?.(`[spillover] ${parentID ? "Subagent: " : ""}${oneLine(text)}`);
  }
  #moved(session, { from, to, cause, reason }, text) {
    if (cause === "recovery")
      return;
    if (reason?.kind === "full")
      return void (this.#isNew(text) && this.#toast("failover", text, session));
    const told = this.#announced.get(nameOf(session.chosen)) ?? new Set;
    this.#announced.set(nameOf(session.chosen), told);
    if (told.has(nameOf(to)))
      return;
    told.delete(nameOf(from));
    told.add(nameOf(to));
    this.#toast("failover", text, session);
  }
  #toast(topic, message, session) {
    if (!this.options().notify)
      return;
    const variant = topic === "gate" ? "info" : "warning";
    this.outlet().notify({ topic, message, variant, sessionID: session.id });
  }
  #isNew(text) {
    if (this.#said.has(text) || this.#said.size >= 500)
      return false;
    this.#said.add(text);
    return true;
  }
}

// src/engine/project.ts
class Project {
  machine;
  directory;
  journal;
  inventory = new Inventory;
  host;
  settings;
  #optionProblems = [];
  #checked;
  constructor(machine, directory) {
    this.machine = machine;
    this.directory = directory;
    this.journal = new Journal(machine, () => this.options, () => this.host);
  }
  configure(host, input) {
    const { options, problems } = readOptions(input);
    this.host = host;
    this.settings = new Settings(this.machine.store, options);
    this.#optionProblems = problems;
    this.inventory.expire();
  }
  get options() {
    return this.settings.options;
  }
  get catalog() {
    return this.inventory.catalog;
  }
  async ready(expected) {
    await this.inventory.load(this.host, expected);
    this.machine.store.refresh();
    this.journal.problems(this.problems);
  }
  get problems() {
    const { options, machine } = this;
    return [...this.#optionProblems, ...this.#hostProblems(), ...patternProblems(options), ...machine.problems];
  }
  candidates(session, needs) {
    return new Candidates(session, this.#facts(session, needs));
  }
  dispatch(tracked, event) {
    const before = tracked.session;
    const { session, effects } = next(before, event, this.#facts(before));
    tracked.session = session;
    for (const effect of effects)
      runEffect(this, tracked, effect);
    this.machine.spans.observe(tracked, event, before);
    this.machine.waiters.notify();
    this.host.changed();
  }
  claim(session, model) {
    const tokens = () => this.#needs(session).tokens;
    const { options } = this;
    const paced = session.override ?? options.enabled;
    return { sessionID: session.id, parentID: session.parentID, model, options, paced, tokens };
  }
  #facts(session, needs) {
    const { clock, random, cooldowns, admission, sessions, ledger } = this.machine;
    return {
      now: clock.now(),
      uptime: clock.uptime(),
      random: random(),
      options: this.options,
      catalog: this.catalog,
      outdated: sessions.get(session.id)?.run?.outdated === true,
      parent: sessions.get(session.parentID)?.session,
      spentToday: ledger.today,
      hasWindow: this.host.hasWindow?.() ?? false,
      needs: () => needs ?? this.#needs(session),
      cooldown: (model) => cooldowns.reason(model, session.id),
      failsForOthers: (model) => cooldowns.failsForOthers(model, session.id),
      plan: (model) => admission.plans.of(model),
      hasRoom: (model) => admission.hasRoom(this.claim(session, model)),
      servedContext: (model) => admission.gate.contextOf(model)
    };
  }
  #needs({ id, turn }) {
    const { run, reportedTokens = 0 } = this.machine.sessions.get(id) ?? {};
    const needs = run?.needs ?? measure(run?.history);
    if (run)
      run.needs = needs;
    const share = turn?.asked.compacting ? 0.5 : 1;
    return { ...needs, tokens: Math.max(needs.tokens, reportedTokens) * share, reported: reportedTokens > needs.tokens };
  }
  #hostProblems() {
    const { options } = this;
    const { catalog, plugins, readFrom } = this.inventory;
    if (readFrom !== this.host)
      return [];
    if (this.#checked?.catalog !== catalog || this.#checked.options !== options) {
      const unknown = catalog.models.length > 0 ? modelProblems(options, catalog) : [];
      this.#checked = { catalog, options, problems: [...unknown, ...predecessorProblems(plugins)] };
    }
    return this.#checked.problems;
  }
}

// src/engine/prompt.ts
async function beginTurn(project, tracked, run, prompt) {
  askStandIns(project, tracked);
  if (!isUnderway(tracked.session))
    await loadHistory(project, tracked, run, prompt);
  if (run.ending.signal.aborted)
    return;
  project.dispatch(tracked, { is: "prompted" });
  const { session } = tracked;
  if (isUnderway(session))
    return;
  const picked = pick(project.candidates(session));
  if ("message" in picked && !project.catalog.get(currentOf(session)))
    project.journal.problems([picked.message]);
  if (session.parentID && picked.type === "use")
    await reserveSlot(project, tracked, run);
}
function askStandIns(project, { session }) {
  for (const ref of project.candidates(session).chain().slice(1)) {
    const model = project.catalog.get(ref);
    if (model)
      project.machine.admission.gate.prepare(project.claim(session, model));
  }
}
async function loadHistory(project, tracked, run, prompt) {
  const { session } = tracked;
  const candidates = project.candidates(session);
  const mayReroute = session.parentID && candidates.options.reroute_model.length > 0;
  if (!mayReroute && !session.standIn && !candidates.obstacle(session.chosen))
    return;
  const { content, tokens } = await project.host.history(session.id);
  run.history = [content, prompt];
  run.needs = undefined;
  tracked.reportedTokens = tokens;
}
async function reserveSlot(project, tracked, run) {
  const { admission, sessions } = project.machine;
  const claimsOn = (refs) => refs.flatMap((ref) => project.catalog.get(ref) ?? []).map((model) => project.claim(tracked.session, model));
  const { reroute_model } = project.candidates(tracked.session).options;
  const targets = reroute_model.map((name) => project.catalog.resolve(name));
  await Promise.all(claimsOn([currentOf(tracked.session), ...targets]).map((claim) => admission.prepare(claim)));
  if (run.ending.signal.aborted)
    return;
  const parentWaits = sessions.get(tracked.session.parentID)?.run?.launches.some(({ waits }) => waits) ?? false;
  const reserve = () => claimsOn([currentOf(tracked.session)]).map((claim) => admission.reserve(claim, parentWaits))[0];
  const line = reserve();
  project.dispatch(tracked, line ? { is: "queued", line } : { is: "admitted" });
  if (line && tracked.session.turn?.admitted)
    reserve();
}

// src/engine/switching.ts
async function switchHostModel(project, tracked, ref, switchModel, always = false) {
  const { sessions } = project.machine;
  const standsIn = !sameModel(ref, tracked.session.chosen);
  if (standsIn)
    sessions.save({ ...tracked.session, placed: ref });
  const switches = always || !sameRef(tracked.session.placed, ref);
  if (tracked.run)
    tracked.run.steered ||= standsIn || switches;
  if (switches) {
    const switching = switchModel(ref).then(() => {
      project.dispatch(tracked, { is: "switched", model: ref });
      return true;
    }, (error) => void project.journal.fault("switching models", error));
    tracked.switching = switching;
    const switched = await switching;
    if (tracked.switching === switching)
      tracked.switching = undefined;
    if (!switched)
      return false;
  }
  if (!standsIn)
    sessions.save(tracked.session);
  return true;
}

// src/engine/wait.ts
var LOOK_AGAIN_MS2 = 1000;
async function waitUntilSendable(project, tracked, run, request, model) {
  const { admission, clock } = project.machine;
  const { id } = tracked.session;
  const claim = () => project.claim(tracked.session, model);
  let queued = false;
  await admission.prepare(claim());
  while (!run.ending.signal.aborted) {
    const own = request.compaction && !run.outdated && keepsCompactionModel(project.candidates(tracked.session), model);
    const decision = own ? decisionOf(tracked) : decide2(project, tracked, request.model);
    if (decision?.type === "wait" && !run.outdated) {
      const left = decision.until - clock.now();
      if (left > 2 * LOOK_AGAIN_MS2)
        admission.leave(id);
      await sleep(project, tracked, run, Math.min(left, LOOK_AGAIN_MS2));
      continue;
    }
    if (decision)
      return decision;
    if (clock.now() > (request.expiresAt ?? Infinity))
      return prepareAgain(project, tracked);
    const place = admission.acquire(claim());
    if (place.is === "permit")
      return new Attempt(project, tracked, run, model, place);
    if (!queued)
      announceLine(project, tracked, model, place);
    queued = true;
    project.dispatch(tracked, { is: "queued", line: place });
    const phase = tracked.session.turn?.phase;
    if (phase?.is !== "queued") {
      admission.leave(id);
      const target = phase?.is === "switching" && project.catalog.get(phase.move.to);
      if (target)
        admission.reserve(project.claim(tracked.session, target), false);
      return decisionOf(tracked) ?? stay();
    }
    await sleep(project, tracked, run, phase.lookAgainMs);
  }
  return stay("the turn has ended");
}
async function sleep(project, tracked, run, ms) {
  const { waiters, cooldowns, admission, store } = project.machine;
  const [session, options, revision] = [tracked.session, project.options, cooldowns.revision];
  const inLine = session.turn?.phase.is === "queued";
  const changed = () => tracked.session !== session || project.options !== options || cooldowns.revision !== revision;
  const ready = () => run.ending.signal.aborted || run.outdated === true || changed() || inLine && !admission.isQueued(session.id);
  await waiters.until({ ready, ms, inLine });
  store.refresh();
}
function announceLine({ journal }, { session }, model, place) {
  if (place.provider)
    return void journal.providerFull(session, model);
  journal.trace(session, `queued for a slot on ${nameOf(model)}`, "gate");
  journal.oncePerBurst(session, "queue", `Subagents are queued for a slot on ${nameOf(model)}`);
}

// src/engine/engine.ts
class Engine {
  machine;
  directory;
  project;
  constructor(machine, directory) {
    this.machine = machine;
    this.directory = directory;
    this.project = new Project(machine, directory);
  }
  configure(host, options) {
    this.project.configure(host, options);
    this.modelsChanged();
  }
  modelsChanged() {
    this.project.inventory.expire();
    for (const { run } of this.machine.sessions.in(this.directory))
      if (run)
        run.outdated = true;
    this.machine.waiters.notify();
  }
  async prompt({ sessionID, description, content, clientFollows, at }, switchModel) {
    const { project } = this;
    if (!description.model)
      return;
    await project.ready(description.model);
    const tracked = await lookUp(project, sessionID, description.model, description);
    const run = runOf(tracked, at);
    run.steered &&= isUnderway(tracked.session);
    project.dispatch(tracked, { is: "host-has", model: description.model, clientFollows });
    await beginTurn(project, tracked, run, content);
    const decision = decisionOf(tracked);
    if (decision?.type !== "deny")
      return void await this.applyDecision(sessionID, stay(), switchModel);
    this.#close(tracked);
    return decision;
  }
  async request(request) {
    const { project, machine } = this;
    const { sessionID, compaction, history, answered, mayReturn = true } = request;
    const at = machine.clock.now();
    const before = machine.sessions.get(sessionID)?.run;
    if (before)
      before.outdated = false;
    await project.ready(request.model);
    const held = await this.#modelHeldByHost(request);
    const tracked = await lookUp(project, sessionID, held ?? request.model);
    if (follows(machine.clock, machine.sessions.lastEnding(sessionID), at))
      return stay("the turn has ended");
    const run = runOf(tracked, at);
    run.attempt?.close();
    if (history && history !== run.history)
      Object.assign(run, { history, needs: undefined });
    Object.assign(run, { attempt: undefined, held: undefined, launches: [] });
    project.dispatch(tracked, { is: "described", agent: compaction ? undefined : request.agent, answered });
    if (held && !run.steered)
      project.dispatch(tracked, { is: "host-has", model: held, clientFollows: false });
    if (!tracked.session.turn)
      project.dispatch(tracked, { is: "resumed" });
    project.dispatch(tracked, { is: "requested", asked: { compacting: compaction, mayReturn } });
    const model = project.catalog.get(request.model);
    if (!model)
      return stay("the model is not in the host's catalog");
    const outcome = await waitUntilSendable(project, tracked, run, request, model);
    if (outcome.type === "attempt")
      run.attempt = outcome;
    else
      run.held = outcome;
    return outcome;
  }
  failed(sessionID, evidence) {
    const run = this.machine.sessions.get(sessionID)?.run;
    const decision = run?.held ?? run?.attempt?.fail(evidence) ?? stay();
    if (run && !isStop(decision))
      Object.assign(run, { held: undefined, attempt: undefined });
    return decision;
  }
  unusable(sessionID, model, evidence) {
    const { project } = this;
    const tracked = this.machine.sessions.get(sessionID);
    if (!tracked?.run || !sameModel(model, currentOf(tracked.session)))
      return stay();
    tracked.run.attempt?.close();
    tracked.run.attempt = undefined;
    project.dispatch(tracked, { is: "failed", model, failure: readFailure(project, model, evidence), tookMs: 0 });
    return decisionOf(tracked) ?? decide2(project, tracked, model) ?? stay();
  }
  async applyDecision(sessionID, decision, switchModel) {
    const tracked = this.machine.sessions.get(sessionID);
    const run = tracked?.run;
    if (!tracked || !run)
      return stay();
    if (isStop(decision))
      return decision;
    const to = currentOf(tracked.session);
    const switched = await switchHostModel(this.project, tracked, to, switchModel, decision.type !== "stay");
    if (run.ending.signal.aborted)
      return stay();
    if (switched)
      return decision;
    this.project.dispatch(tracked, { is: "switch-failed" });
    run.held = undefined;
    return stay("the host could not switch models");
  }
  async switchHost(sessionID, ref, switchModel) {
    const tracked = this.machine.sessions.get(sessionID);
    if (tracked?.run)
      await switchHostModel(this.project, tracked, ref, switchModel);
  }
  selected(sessionID, model) {
    const tracked = this.machine.sessions.get(sessionID);
    if (!tracked || !isUnderway(tracked.session) || tracked.switching)
      return;
    this.project.dispatch(tracked, { is: "host-has", model, clientFollows: true });
  }
  launching(sessionID, launch) {
    const run = this.machine.sessions.get(sessionID)?.run;
    run?.launches.push(launch);
    run?.attempt?.endIfUnseen();
  }
  spent(sessionID, stepID, usd) {
    const { sessions, ledger, spans } = this.machine;
    const tracked = sessions.get(sessionID);
    if (tracked?.billed && ledger.add(stepID, usd))
      spans.spent(tracked, usd);
  }
  async control(sessionID, action) {
    const tracked = await findSession(this.project, sessionID);
    if (tracked && action !== "status")
      this.project.dispatch(tracked, { is: action });
  }
  answer(sessionID, answer) {
    const tracked = this.machine.sessions.get(sessionID);
    if (tracked)
      this.project.dispatch(tracked, { is: "user-answered", answer });
  }
  async ended(sessionID, at, restore) {
    this.machine.sessions.noteEnding(sessionID, at);
    const tracked = this.machine.sessions.get(sessionID);
    if (!tracked?.run || follows(this.machine.clock, tracked.run.touchedAt, at))
      return;
    this.#close(tracked);
    if (!restore || tracked.session.parentID)
      return;
    if (tracked.switching)
      await tracked.switching;
    const { placed, chosen } = tracked.session;
    if (tracked.run || sameModel(placed, chosen) || !this.project.catalog.get(chosen))
      return;
    await switchHostModel(this.project, tracked, chosen, restore);
  }
  deleted(sessionID) {
    const tracked = this.machine.sessions.get(sessionID);
    this.machine.sessions.noteEnding(sessionID, this.machine.clock.now());
    if (tracked)
      this.#close(tracked);
    this.machine.sessions.forget(sessionID);
  }
  release() {
    for (const tracked of this.machine.sessions.in(this.directory))
      this.#close(tracked);
  }
  fault(where, error) {
    this.project.journal.fault(where, error);
  }
  session(sessionID) {
    return this.machine.sessions.get(sessionID)?.session;
  }
  sessions() {
    return this.machine.sessions.in(this.directory).map(({ session }) => session);
  }
  belongsElsewhere(sessionID) {
    return (this.machine.sessions.get(sessionID)?.directory ?? this.directory) !== this.directory;
  }
  model(ref) {
    return this.project.catalog.get(ref);
  }
  turnSignal(sessionID) {
    return this.machine.sessions.get(sessionID)?.run?.ending.signal;
  }
  attempt(sessionID) {
    return this.machine.sessions.get(sessionID)?.run?.attempt;
  }
  lastDecision(sessionID) {
    const run = this.machine.sessions.get(sessionID)?.run;
    return run?.held ?? run?.attempt?.decision;
  }
  switched(sessionID) {
    return this.machine.sessions.get(sessionID)?.switching;
  }
  isBilled(sessionID) {
    const tracked = this.machine.sessions.get(sessionID);
    return tracked?.run !== undefined && Boolean(tracked.billed || tracked.session.standIn);
  }
  failoverActive(sessionID) {
    const session = this.session(sessionID);
    return session !== undefined && this.project.candidates(session).failoverActive;
  }
  hasMoved(sessionID) {
    return this.machine.sessions.hasMoved(sessionID);
  }
  mayEndForStall(session) {
    return mayEndForStall(this.project.candidates(session));
  }
  noteFor(childID) {
    return reroutedNote(this.session(childID));
  }
  async #modelHeldByHost({ sessionID, model, compaction }) {
    if (!compaction)
      return model;
    await this.switched(sessionID);
    return this.session(sessionID)?.turn ? undefined : (await this.project.host.describe(sessionID)).model;
  }
  #close(tracked) {
    const { run, session } = tracked;
    if (!run)
      return;
    const { admission } = this.machine;
    run.attempt?.close();
    run.ending.abort();
    tracked.run = undefined;
    admission.leave(session.id);
    this.project.dispatch(tracked, { is: "ended" });
    if (session.parentID && admission.lines().every(({ active }) => active === 0))
      this.project.journal.burstEnded();
  }
}
function runOf(tracked, at) {
  tracked.run ??= { ending: new AbortController, touchedAt: at, launches: [] };
  tracked.run.touchedAt = at;
  return tracked.run;
}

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

// src/state/leases.ts
import { mkdirSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { connect } from "#sqlite";

// src/state/connection.ts
var isBusy = (error) => error instanceof Error && /is locked/.test(error.message);

// src/state/leases.ts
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
var find = (log, id) => log.findLast((sent) => sent.id === id);
function withChange(log, id, change) {
  const own = find(log, id);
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
var LONGEST_WAIT_MS = 2 * MINUTE2;
var MEMORY = 0.8;
function refilled({ limit, fullAt, perMs, fixed }, level, from, to) {
  if (fixed)
    return from < fullAt && to >= fullAt ? limit : level;
  return Math.min(limit, level + perMs * Math.max(0, to - from));
}
var priceOf2 = ({ unit, limit, fell, tokens }, request) => unit === "requests" ? 1 : Math.min(limit, 1.05 * request.tokens * fell / Math.max(1, tokens));
function afterReading(gauge, reading, request, now) {
  const { unit, limit, remaining, resetMs } = reading;
  const perMs = remaining < limit && resetMs > 0 ? (limit - remaining) / resetMs : limit / MINUTE2;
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
  const refillAt = gauge.fixed ? at < gauge.fullAt ? gauge.fullAt : at + MINUTE2 : at + short / gauge.perMs + JITTER_MS;
  return refillAt - request.at > LONGEST_WAIT_MS ? request.at : Math.max(request.at, Math.ceil(refillAt));
}
var isSpent2 = (gauge, request) => gauge.remaining < Math.max(priceOf2(gauge, request), gauge.unit === "tokens" ? request.tokens : 1);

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
  if (measure.by === "bucket" && "depth" in measure && taken >= MINUTE2)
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
var LONGEST_PROBE_MS = 5 * MINUTE2;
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
function judge2(pace, log, request) {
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
var allows = (pace, log, request) => judge2(pace, log, request) !== "wait";
function afterSending(pace, log, request) {
  const verdict = judge2(pace, log, request);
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
  const lasting = prefer(guesses, ({ measure }) => log.length < LOG_LENGTH || before.has(keyOf2(measure)));
  const waited = { ...log.at(-1), at: now + Math.max(0, waitMs - 1000) };
  const likely = prefer(lasting, ({ measure, taken }) => measure.by !== "window" || waitMs === 0 || loadOf(measure, waited, log).most > taken);
  const sinceFirst = log.slice(log.findIndex((sent) => sent.refused)).filter((sent) => sent.model === model);
  const replaced = !unsure && sinceFirst.filter((sent) => !sent.refused).length >= 2;
  const simplest = prefer(likely, ({ measure }) => replaced && measure.by === "running");
  const foresaw = keysOf(pace?.guesses[cause]?.filter(isPassed));
  const best = prefer(simplest, ({ measure }) => measure.by === "running" && replaced && foresaw.has(keyOf2(measure)));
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
  return rateMeasures().filter((measure) => "unit" in measure && measure.unit === unit && (!perMinute || !("ms" in measure) || measure.ms === MINUTE2));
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
var keyOf2 = (measure) => JSON.stringify(measure);
var keysOf = (guesses = []) => new Set(guesses.map(({ measure }) => keyOf2(measure)));
var prefer = (guesses, test) => guesses.some(test) ? guesses.filter(test) : guesses;

// src/admission/learnt/account.ts
var KEEP_MS = { refusal: 24 * 60 * MINUTE2, use: 10 * MINUTE2 };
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
  const request = find(account.log, id);
  if (!request)
    return account;
  const gauges = { ...knownOf(account, request.model).gauges };
  for (const reading of readings)
    gauges[reading.name] = afterReading(gauges[reading.name], reading, request, now);
  return { ...withKnown(account, request.model, { gauges }), log: withChange(account.log, id, { heard: true }) };
}
function refusing(account, id, refusal, blind, now) {
  const request = find(account.log, id);
  if (!request)
    return inUse(account, now);
  const { pace, gauges = {} } = knownOf(account, request.model);
  const spent = (gauge) => isSpent2(gauge, request) && roomAt(gauge, [], { ...request, at: now }) > now;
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
    return (!rpm || rpm < EVEN_RPM || under({ by: "window", unit: "requests", ms: perSecond * MINUTE2 / rpm }, perSecond)) && under({ by: "running" }, concurrency) && under({ by: "window", unit: "requests", ms: MINUTE2 }, rpm) && under({ by: "window", unit: "tokens", ms: MINUTE2 }, tpm);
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
function rate2(count, unit, ms = MINUTE2) {
  const rounded = unit === "tokens" ? Number(count.toPrecision(3)) : Math.max(1, Math.round(count));
  const period = { 1000: "a second", [MINUTE2]: "a minute" }[ms] ?? `in ${duration(ms)}`;
  return `${rounded.toLocaleString("en")} ${rounded === 1 ? unit.slice(0, -1) : unit} ${period}`;
}
var atOnce = (count, from) => ({ text: `${count} at once`, from, atOnce: count });
function ofLimit({ concurrency, rpm, tpm } = {}) {
  const rates = [rpm && rate2(rpm, "requests"), tpm && rate2(tpm, "tokens")];
  return [
    ...concurrency ? [atOnce(concurrency, "limits")] : [],
    ...rates.flatMap((text) => text ? { text, from: "limits" } : [])
  ];
}
function ofGauge({ unit, limit, perMs, fixed }) {
  const perMinute = Math.abs(perMs * MINUTE2 / limit - 1) < 0.2 ? limit : perMs * MINUTE2;
  return { text: fixed ? `${limit.toLocaleString("en")} ${unit} a window` : rate2(perMinute, unit), from: "headers" };
}
function ofGuess({ measure, taken, refused }) {
  const most = taken || refused - 1;
  if (measure.by === "running")
    return atOnce(most, "refusals");
  const text = measure.by === "window" ? rate2(most, measure.unit, measure.ms) : rate2(taken || refused / 2, measure.unit);
  return { text: `about ${text}`, from: "refusals" };
}
function describe2({ pace, gauges = {} }, told) {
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
    const limits = describe2(knownOf(account, id), line[0]?.pool.told ?? {});
    const waiting = inLine(line).map(({ sessionID }) => sessionID);
    const words = [...limits.map(({ text }) => text), ...waiting.length > 0 ? [`${waiting.length} waiting`] : []];
    if (words.length === 0)
      return [];
    const name = nameOf({ providerID: account.providerID, id });
    return { name, limits, active: line.filter(holdsSlot).length, waiting, text: `${name}: ${words.join(", ")}` };
  });
}
function placeOf(id, pool, account, tickets, now) {
  const line = tickets.filter((ticket) => ticket.pool.key === pool.key);
  const [active, waiting] = [line.filter(holdsSlot).length, inLine(line)];
  const atOnce = describe2(knownOf(account, pool.model), pool.told).find((found) => found.atOnce)?.atOnce;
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
  const taken = log.filter((sent) => sent.model === model && !sent.refused && now - sent.at < 3 * MINUTE2);
  const spanMs = (taken.at(-1)?.at ?? 0) - (taken[0]?.at ?? 0);
  return spanMs < MINUTE2 / 2 ? 0 : spanMs / taken.length;
}

// src/admission/learnt/providers.ts
var FULL_MS = MINUTE2 + 15000;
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
      return placeOf(id, pool, this.accounts.of(model), this.#slots.tickets(), now);
    if (now - (find(this.accounts.of(model).log, id)?.at ?? now) > JITTER_MS)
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
        const given = find(account.log, id);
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
      const log = find(account.log, id)?.refused ? account.log : withEnd(account.log, id, now);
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
    const running = ids.map((other) => find(account.log, other));
    const hasLine = this.accounts.shared(account.key) !== undefined && Object.hasOwn(account.models, model.id);
    const recent = hasLine ? account.log.filter(({ at }) => this.clock.now() - at < FULL_MS) : [];
    const own = find(account.log, id);
    return [...running, ...recent].some((sent) => sent && sent !== own && !sent.refused && sent.at <= sentAt);
  }
}
function toldOf({ model, options: { limits } }) {
  const of = (key) => Object.hasOwn(limits, key) ? limits[key] : undefined;
  return { model: of(nameOf(model).toLowerCase()), account: of(model.providerID.toLowerCase()) };
}
var isLimit = ({ kind, detail, scope, waitMs = 0 }) => detail === "concurrency" || kind === "rate_limit" && detail !== "forced" && scope !== "request" && waitMs <= FULL_MS;

// src/admission/local/server-kinds.ts
import * as v2 from "valibot";
var PATIENCE_MS2 = 450;
var count2 = v2.pipe(v2.number(), v2.integer(), v2.minValue(1));
var maybe = (schema) => v2.fallback(v2.optional(schema), undefined);
var names = maybe(v2.array(v2.string()));
var PROPS = v2.object({ total_slots: maybe(count2), role: maybe(v2.string()), max_instances: maybe(count2) });
var LISTED = v2.object({
  id: v2.string(),
  owned_by: maybe(v2.string()),
  aliases: names,
  status: maybe(v2.object({ value: v2.string(), args: names })),
  meta: maybe(v2.object({ llamaswap: v2.object({ aliases: names }) }))
});
async function llamaSwap(question) {
  const process2 = v2.object({ model: v2.string(), state: maybe(v2.string()), cmd: maybe(v2.string()) });
  const running = (await question.get("/running", v2.object({ running: v2.array(process2) })))?.running;
  if (!running)
    return;
  const id = find2(await listed(question, "/v1/models"), question.name)?.id ?? question.name;
  const ready = running.filter(({ state = "ready" }) => state === "ready");
  const own = ready.find(({ model }) => model === id);
  const stated = /vllm|sglang/i.test(own?.cmd ?? "") ? 10 : parallelIn(own?.cmd);
  const asked = async () => own && question.quiet() ? await slotsOf(question, id) ?? 2 : undefined;
  return { id, slots: stated ?? question.before?.slots ?? await asked(), loaded: ready.map(({ model }) => model) };
}
async function ollama({ get, name, before }) {
  const process2 = v2.object({ name: maybe(v2.string()), model: maybe(v2.string()), context_length: maybe(count2) });
  const models = (await get("/api/ps", v2.object({ models: v2.array(process2) })))?.models;
  if (!models)
    return;
  const idOf = (text = "") => text.toLowerCase().replace(/:latest$/, "");
  const loaded = models.map((entry) => idOf(entry.model ?? entry.name));
  const context = models[loaded.indexOf(idOf(name))]?.context_length ?? before?.context;
  return { id: idOf(name), slots: 1, context, loaded };
}
async function lmStudio({ get, name }) {
  const instance = v2.object({ id: maybe(v2.string()), config: v2.object({ parallel: maybe(count2) }) });
  const entry = v2.object({ key: maybe(v2.string()), loaded_instances: v2.array(instance) });
  const models = (await get("/api/v1/models", v2.object({ models: v2.array(entry) })))?.models;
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
  const own = find2(models, question.name);
  const loaded = models.filter(({ status }) => status?.value === "loaded").map(({ id }) => id);
  const id = own?.id ?? question.name;
  const asked = async () => loaded.includes(id) ? slotsOf(question, id) : question.before?.slots;
  const slots = parallelIn(own?.status?.args?.join(" ")) ?? await asked();
  return { id, slots, loaded, holds: props.max_instances ?? Number.MAX_SAFE_INTEGER };
}
var KINDS2 = { "llama-swap": llamaSwap, "LM Studio": lmStudio, "llama.cpp": llamaCpp, Ollama: ollama, vLLM: vllm };
async function askServer(model, fetch2, known) {
  const base = urlOf(model);
  if (!base)
    return "unknown";
  const root = base.origin + base.pathname.replace(/(\/api)?(\/v\d+)?\/*$/, "");
  const headers = model.apiKey ? { authorization: `Bearer ${model.apiKey}` } : {};
  const init = { signal: AbortSignal.timeout(PATIENCE_MS2), headers, redirect: "error" };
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
    get: async (path, schema) => v2.parse(maybe(schema), (await request(path)).body),
    status: async (path) => (await request(path)).status
  };
  const kinds = known.before?.kind ? [known.before.kind] : Object.keys(KINDS2);
  const answers = kinds.map((kind) => ({ kind, answer: KINDS2[kind](question) }));
  for (const { kind, answer } of answers) {
    const report = await answer;
    if (report)
      return { kind, ...report };
  }
  const statuses = (await Promise.all(replies.values())).map(({ status = 503 }) => status);
  return statuses.includes(503) ? undefined : "unknown";
}
var listed = async ({ get }, path) => (await get(path, v2.object({ data: v2.array(LISTED) })))?.data ?? [];
var find2 = (models, name) => models.find(({ aliases, meta }) => (aliases ?? meta?.llamaswap.aliases)?.includes(name)) ?? models.find(({ id }) => id === name);
var parallelIn = (command = "") => Number(/(?:^|\s)(?:-np|--parallel)[\s=]+(\d+)/.exec(command)?.[1]) || undefined;
var slotsOf = async ({ get }, model) => (await get(`/props?${new URLSearchParams({ model, autoload: "false" })}`, PROPS))?.total_slots;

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
    const nextAt = Math.max(this.#asked.get(keyOf3(model))?.nextAt ?? 0, this.#unknown.get(serverOf(model)) ?? 0);
    if (this.clock.uptime() >= nextAt)
      this.ask(model);
    await this.#asked.get(keyOf3(model))?.first;
  }
  ask(model) {
    const asked = this.#asked.get(keyOf3(model)) ?? { nextAt: 0 };
    asked.nextAt = this.clock.uptime() + FRESH_MS;
    renew(this.#asked, keyOf3(model), asked, MODELS);
    const answer = this.#ask(model, asked).catch(() => {
      return;
    });
    asked.first ??= answer;
    asked.latest = answer;
    return answer;
  }
  latest(model) {
    return this.#asked.get(keyOf3(model))?.latest;
  }
  async #ask(model, asked) {
    const key = keyOf3(model);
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
var keyOf3 = (model) => `${serverOf(model)}/${model.apiID}`;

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
  watch as watch2,
  writeFileSync
} from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join as join2 } from "node:path";
import { connect as connect2 } from "#sqlite";
var FORMAT = 1;
var BUSY_MS = 500;
var PATIENCE_MS3 = 5000;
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
        return watch2(`${this.#path}-wal`, { persistent: false }, listener).on("error", () => {});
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
      this.#trouble ??= { lastingAt: now + PATIENCE_MS3 };
      return void this.#open?.db.exec("PRAGMA busy_timeout = 0");
    }
    this.#drop();
    const damaged = error instanceof SyntaxError || /malformed|not a database|no such (table|column)/i.test(error.message);
    if (damaged && this.#repairs++ < 3 && this.#setAside()) {
      this.#trouble ??= { lastingAt: now + PATIENCE_MS3 };
      return void this.#tell(`The state file was damaged. It was set aside as ${this.#path}.damaged and replaced.`);
    }
    const mayPass = /is full|is locked|I\/O error|ENOSPC|EDQUOT/.test(error.message);
    this.#trouble ??= { lastingAt: mayPass ? now + PATIENCE_MS3 : now };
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
    if (this.#suspects.get(keyOf4(model)))
      this.#suspects.remove(keyOf4(model));
  }
  passProbe(model, sessionID) {
    const own = this.#of(model).filter(({ probe }) => probe?.sessionID === sessionID);
    this.#update(model, own.map(({ id }) => id), ({ probe: _, ...cooldown }) => cooldown);
  }
  start(model, wholeProvider, cooldown) {
    const key = wholeProvider ? accountOf(model) : keyOf4(model);
    this.store.transaction(() => {
      if (replaces(cooldown, this.#table.get(key)))
        this.#table.put(key, { ...cooldown, key, id: crypto.randomUUID() });
    });
  }
  suspect(model, sessionID) {
    this.store.transaction(() => {
      const others = this.#suspectedBy(model).filter((id) => id !== sessionID);
      this.#suspects.put(keyOf4(model), { sessionIDs: [...others.slice(-1), sessionID], at: this.clock.now() });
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
    return [accountOf(model), keyOf4(model)].flatMap((key) => this.#table.get(key) ?? []);
  }
  #suspectedBy(model) {
    const suspect = this.#suspects.get(keyOf4(model));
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
var keyOf4 = (model) => `${accountOf(model)}/${model.id}`;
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
var NOTICEABLE_MS2 = 2000;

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
    const pauses = turn?.phase.is === "waiting" && turn.phase.wait.until - this.clock.now() > NOTICEABLE_MS2;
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
      const isNew = last?.is !== "waiting" || Math.abs(last.wait.until - until) > NOTICEABLE_MS2;
      if (isNew && until - draft.span.start >= NOTICEABLE_MS2)
        this.#save(draft, until);
    } else if (draft && (turn?.step.troubleSince === undefined || turn.phase.is === "stopped" || turn.phase.is === "queued")) {
      draft.open = false;
      if (draft.key || draft.span.end - draft.span.start >= NOTICEABLE_MS2)
        this.#save(draft);
    }
  }
  #line(tracked) {
    const { turn } = tracked.session;
    const draft = this.#current(tracked, "line");
    if (!draft && turn?.phase.is === "queued")
      this.#open(tracked, "line", turn.phase.model, { reason: "full" });
    if (draft && turn?.step.queuedSince === undefined)
      this.#close(draft, this.clock.now() - draft.span.start >= NOTICEABLE_MS2);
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

// src/hosts/runtime.ts
var BUILD = "6c57bef9";
var GRACE_MS2 = 2000;
var TAG = `x-opencode-spillover-${BUILD}`;
function shared(name) {
  const slots = globalThis;
  const key = Symbol.for(`opencode-spillover/${BUILD}/${name}`);
  slots[key] ??= {};
  return slots[key];
}
function attach(directory, host, options, yields = false) {
  const slot = shared("runtime");
  slot.value ??= { machine: Machine.open(), projects: new Map };
  const { machine, projects } = slot.value;
  const entry = projects.get(directory) ?? { engine: new Engine(machine, directory), instances: [] };
  projects.set(directory, entry);
  const { engine } = entry;
  const { project } = engine;
  const remove = guard(engine, "cleanup", () => {
    if (entry.instances.length > 0 || projects.get(directory) !== entry)
      return;
    projects.delete(directory);
    engine.release();
    if (projects.size > 0)
      return;
    slot.value = undefined;
    machine.close();
  });
  const instance = {
    engine,
    lead() {
      if (project.host !== host)
        engine.configure(host, options);
    },
    detach() {
      entry.instances = entry.instances.filter((other) => other !== instance);
      if (project.host === host)
        entry.instances.at(-1)?.lead();
      systemClock.after(GRACE_MS2, remove);
    }
  };
  if (!yields || entry.instances.length === 0)
    instance.lead();
  entry.instances.push(instance);
  project.journal.logProblems(project.problems);
  return instance;
}

class Refusal extends Error {
}
var isDeleted = (error) => /NotFoundError/.test(String(error));
function unlessDeleted(error) {
  if (!isDeleted(error))
    throw error;
}
function guard(engine, where, hook) {
  return async (...args) => {
    try {
      return await hook(...args);
    } catch (error) {
      if (error instanceof Refusal)
        throw new Error(error.message);
      if (!isDeleted(error))
        engine.fault(where, error);
      return;
    }
  };
}

// src/hosts/bridge.ts
var COALESCE_MS = 40;
var watched = shared("watched");

class Bridge {
  #emit;
  #publish;
  #cancel;
  #cancelExpiry;
  #stopWatching;
  #last = "";
  connect(engine, emit) {
    this.#emit = emit;
    this.#publish = guard(engine, "a snapshot", async () => {
      engine.project.machine.store.refresh();
      const text = JSON.stringify(this.#take(engine));
      if (text === this.#last)
        return;
      this.#last = text;
      await emit("changed", JSON.parse(text));
    });
    if (watched.value?.has(engine))
      emit("reloaded", {}).catch(() => {});
  }
  get watched() {
    return this.#stopWatching !== undefined;
  }
  notify(notice) {
    if (notice.topic !== "gate")
      this.#emit?.("notice", plain(notice)).catch(() => {});
  }
  changed() {
    if (!this.#stopWatching || this.#cancel)
      return;
    this.#cancel = systemClock.after(COALESCE_MS, () => {
      this.#cancel = undefined;
      this.#publish?.();
    });
  }
  methods(engine, { ping, copyOf }) {
    const { project } = engine;
    const about = (subject) => candidatesOf(project, subject, copyOf?.(subject.model));
    return {
      snapshot: async () => {
        this.#watch(engine);
        await project.ready();
        this.#last = "";
        return this.#take(engine);
      },
      chain: async (subject) => chainView(await about(subject)),
      models: async (subject) => modelsView(await about(subject)),
      async check({ only, ...subject }) {
        const candidates = await about(subject);
        const refs = candidates.chain().filter((ref) => only ? sameModel(ref, only) : ref.id !== "");
        return { rows: await Promise.all(refs.map((ref) => checkModel(project, candidates, ref, ping))) };
      },
      async control({ sessionID, action }) {
        await engine.control(sessionID, action);
        return {};
      },
      async answer({ sessionID, ...answer }) {
        engine.answer(sessionID, answer);
        return {};
      },
      save: async ({ key, value }) => ({ problem: saveSetting(project, key, value) })
    };
  }
  dispose() {
    this.#cancel?.();
    this.#cancelExpiry?.();
    this.#stopWatching?.();
    this.#stopWatching = undefined;
  }
  #take({ project }) {
    const taken = snapshot(project);
    const soonest = untilNextProbe(Object.values(taken.sessions), systemClock.now());
    this.#cancelExpiry?.();
    this.#cancelExpiry = Number.isFinite(soonest) ? systemClock.after(soonest, () => this.changed()) : undefined;
    return taken;
  }
  #watch(engine) {
    watched.value ??= new WeakSet;
    watched.value.add(engine);
    this.#stopWatching ??= engine.project.machine.watch(() => this.changed());
  }
}

// src/wire/refusal.ts
var MAX_ERROR = 8 * 2 ** 20;
var SHORT_WAIT_MS = 2000;
var LONG_WAIT_MS = 1e4;
async function readError(response, clock) {
  const { status, statusText } = response;
  const reader = response.body?.getReader();
  const read = () => Promise.resolve(reader?.read()).then((chunk) => chunk?.value, () => {
    return;
  });
  const late = Promise.withResolvers();
  const cancel = clock.after(status === 429 || status >= 500 ? SHORT_WAIT_MS : LONG_WAIT_MS, () => late.resolve(undefined));
  const chunks = [];
  let next = read();
  for (let size = 0;size < MAX_ERROR; next = read()) {
    const chunk = await Promise.race([late.promise, next]);
    if (!chunk)
      break;
    chunks.push(chunk);
    size += chunk.length;
  }
  cancel();
  const start = Buffer.concat(chunks);
  const headers = new Headers(response.headers);
  for (const name of ["content-length", "content-encoding"])
    headers.delete(name);
  const stop = () => void reader?.cancel().catch(() => {});
  const rest = async (controller) => {
    const chunk = await next;
    if (!chunk)
      return controller.close();
    controller.enqueue(chunk);
    next = read();
  };
  const respond = (body) => new Response(reader ? body : null, { status, statusText, headers });
  return {
    evidence: { status, headers: Object.fromEntries(headers), body: start.toString() },
    whole: () => respond(new ReadableStream({ start: (controller) => controller.enqueue(start), pull: rest, cancel: stop })),
    cut() {
      stop();
      return respond(start);
    }
  };
}

// src/wire/aws-events.ts
import { crc32 } from "node:zlib";
var AWS_EVENTS = "application/vnd.amazon.eventstream";
var STRING = 7;
var PRELUDE = 12;
var CHECKSUM = 4;
var MAX_FRAME = 25 * 2 ** 20;
var number4 = (value, bytes) => {
  const buffer = Buffer.alloc(bytes);
  buffer.writeUIntBE(value, 0, bytes);
  return buffer;
};
var sized = (text, bytes) => [number4(text.length, bytes), Buffer.from(text)];
var checked = (...parts) => Buffer.concat([...parts, number4(crc32(Buffer.concat(parts)), CHECKSUM)]);
function awsFrame(kind, type, payload) {
  const fields = Object.entries({ ":message-type": kind, [`:${kind}-type`]: type });
  const headers = Buffer.concat(fields.flatMap(([name, value]) => [...sized(name, 1), number4(STRING, 1), ...sized(value, 2)]));
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = checked(number4(PRELUDE + headers.length + body.length + CHECKSUM, 4), number4(headers.length, 4));
  return checked(prelude, headers, body);
}
function frameReader(reader) {
  let unread = Buffer.alloc(0);
  return {
    cancel: () => reader.cancel(),
    async read() {
      for (;; ) {
        const length = unread.length < PRELUDE ? PRELUDE + CHECKSUM : unread.readUInt32BE();
        if (length < PRELUDE + CHECKSUM || length > MAX_FRAME)
          throw new Error("The reply was not an event stream");
        if (unread.length >= length) {
          const value = unread.subarray(0, length);
          unread = unread.subarray(length);
          return { value };
        }
        const chunks = [unread];
        for (let size = unread.length;size < length; ) {
          const { value } = await reader.read();
          if (!value && size > 0)
            throw new Error("The reply was cut short");
          if (!value)
            return {};
          chunks.push(value);
          size += value.length;
        }
        unread = Buffer.concat(chunks);
      }
    }
  };
}
function eventOfFrame({ buffer, byteOffset, length }) {
  const frame = Buffer.from(buffer, byteOffset, length);
  const headers = frame.subarray(PRELUDE, PRELUDE + frame.readUInt32BE(4));
  const payload = frame.toString("utf8", PRELUDE + headers.length, length - CHECKSUM);
  const header = (name) => {
    const at = headers.indexOf(name);
    const start = at + name.length + 3;
    return at < 0 ? undefined : headers.toString("utf8", start, start + headers.readUInt16BE(start - 2));
  };
  if (header(":message-type") === "event")
    return `{"type":${JSON.stringify(`aws.${header(":event-type")}`)},"payload":${payload}}`;
  const type = header(":exception-type") ?? header(":error-code");
  return JSON.stringify({ error: { type, message: header(":error-message") ?? payload } });
}

// src/wire/reply.ts
import { createParser } from "eventsource-parser";

// src/wire/codex.ts
function headersOfFrame(frame) {
  if (frame.length > 8192 || !frame.includes('"codex.rate_limits"'))
    return;
  try {
    const { type, rate_limits: windows } = JSON.parse(frame);
    if (type !== "codex.rate_limits")
      return;
    const entries = ["primary", "secondary"].flatMap((rank) => Object.entries(windows[rank] ?? {}).map(([key, value]) => [
      `x-codex-${rank}-${key.replace("_", "-")}`,
      `${value}`
    ]));
    return Object.fromEntries(entries);
  } catch {
    return;
  }
}

// src/wire/protocols.ts
var fields = (value) => typeof value === "object" && value !== null ? value : {};
var list2 = (value) => Array.isArray(value) ? value.map(fields) : [];
var first = (value) => fields(Array.isArray(value) ? value[0] : undefined);
var filled = (value) => typeof value === "object" ? Object.keys(value ?? {}).length > 0 : !!value;
var says = (text) => typeof text === "string" && /\S/.test(text);
var count3 = (value) => typeof value === "number" ? value : undefined;
function tokens(prompt, cached, output) {
  return { prompt: count3(prompt), cached: count3(cached), output: count3(output) };
}
function summed(uncached, read, written, output) {
  const [input, cached] = [count3(uncached), count3(read)];
  return { prompt: input && input + (cached ?? 0) + (count3(written) ?? 0), cached, output: count3(output) };
}

// src/wire/gemini.ts
var SIGNING_GEMINI = /gemini-(?![12]\b)\S*$/i;
var UNSIGNED = "skip_thought_signature_validator";
function kindOf(parts) {
  if (parts.some((part) => part.functionCall || part.executableCode))
    return "call";
  if (parts.some((part) => !part.thought && (says(part.text) || part.inlineData)))
    return "text";
  return parts.some((part) => part.thought) ? "thinking" : "alive";
}
var signCalls = {
  to: SIGNING_GEMINI,
  mend(body) {
    for (const { parts } of list2(fields(body.request ?? body).contents)) {
      const call = list2(parts).find((part) => part.functionCall);
      if (call)
        call.thoughtSignature ??= UNSIGNED;
    }
  }
};
var gemini = {
  path: /:streamGenerateContent$/,
  recognises: (event) => ["candidates", "promptFeedback"].some((key) => key in fields(event.response ?? event)),
  read(event) {
    const { candidates, promptFeedback, usageMetadata } = fields(event.response ?? event);
    const { blockReason } = fields(promptFeedback);
    if (blockReason)
      return { is: "error", words: `The prompt was blocked by a content filter (${blockReason})` };
    const { content, finishReason, continuationToken } = first(candidates);
    const usage = fields(usageMetadata);
    return {
      is: kindOf(list2(fields(content).parts)),
      reason: finishReason ?? (continuationToken && "CONTINUATION"),
      usage: tokens(usage.promptTokenCount, usage.cachedContentTokenCount, usage.candidatesTokenCount)
    };
  },
  answer: (text) => [{ candidates: [{ content: { role: "model", parts: [{ text }] }, finishReason: "STOP" }] }],
  repairs: [signCalls]
};

// src/wire/chat.ts
var chunk = (content, finish_reason) => ({
  ...{ id: "0", created: 0, model: "" },
  choices: [{ index: 0, delta: { role: "assistant", content }, finish_reason }]
});
function kindOf2({ role, content, ...delta }) {
  if (filled(delta.tool_calls) || filled(delta.function_call))
    return "call";
  const texts = [content, delta.refusal, ...list2(content).map((part) => part.text)];
  if (texts.some(says) || filled(delta.images) || filled(delta.audio))
    return "text";
  const others = Object.keys(delta).filter((key) => filled(delta[key]));
  if (others.some((key) => /reasoning|thinking/.test(key)) || list2(content).some((part) => part.thinking))
    return "thinking";
  return content || others.length > 0 ? "alive" : undefined;
}
var replies = (body) => list2(body.messages).filter((message) => message.role === "assistant");
var WANTS_REASONING = /kimi|moonshot|deepseek|\bmimo\b/i;
var NO_REASONING = ".";
var addReasoning = {
  to: WANTS_REASONING,
  unless: /groq|cerebras|mistral/i,
  mend(body) {
    for (const message of replies(body))
      if (!message.reasoning && !filled(message.reasoning_details))
        message.reasoning_content ||= NO_REASONING;
  }
};
var signCalls2 = {
  to: SIGNING_GEMINI,
  unless: /openrouter|copilot/i,
  mend(body) {
    for (const [call] of replies(body).map((message) => list2(message.tool_calls)))
      if (call)
        call.extra_content ??= { google: { thought_signature: UNSIGNED } };
  }
};
var chat = {
  path: /\/chat\/completions$|\/mistralai\/.*:streamRawPredict$/,
  recognises: (event) => !!event.choices,
  read(event) {
    const choice = first(event.choices);
    if (filled(choice.error))
      return { is: "error" };
    const usage = fields(event.usage);
    const cached = fields(usage.prompt_tokens_details).cached_tokens ?? fields(event.timings).cache_n;
    const reason = choice.finish_reason;
    return {
      is: kindOf2(fields(choice.delta ?? choice.message)) ?? (reason || event.usage ? "alive" : "silence"),
      reason,
      usage: event.usage ? tokens(usage.prompt_tokens, cached, usage.completion_tokens) : undefined
    };
  },
  answer: (text) => [chunk(text, null), chunk("", "stop")],
  repairs: [addReasoning, signCalls2]
};

// src/wire/anthropic.ts
function kindOf3({ type, text }) {
  if (/thinking|signature/.test(String(type)))
    return "thinking";
  if (/tool_use$|^compaction/.test(String(type)))
    return "call";
  return says(text) ? "text" : "alive";
}
var addThinking = {
  to: WANTS_REASONING,
  unless: /claude/i,
  mend(body) {
    if (fields(body.thinking).type === "disabled")
      return;
    for (const message of list2(body.messages)) {
      const blocks = list2(message.content);
      if (blocks.some(({ type }) => type === "tool_use") && !blocks.some((block) => kindOf3(block) === "thinking"))
        message.content = [{ type: "thinking", thinking: NO_REASONING, signature: "" }, ...blocks];
    }
  }
};
var anthropic = {
  path: /\/messages$|:streamRawPredict$/,
  recognises: (_, type) => /^(message|content_block)_/.test(type),
  read(event, type) {
    if (type.startsWith("content_block_"))
      return { is: kindOf3(fields(event.content_block ?? event.delta)) };
    const usage = fields(event.usage ?? fields(event.message).usage);
    const { cache_read_input_tokens: read, cache_creation_input_tokens: written } = usage;
    return {
      is: "alive",
      reason: fields(event.delta).stop_reason,
      last: type === "message_stop",
      usage: summed(usage.input_tokens, read, written, usage.output_tokens)
    };
  },
  answer: (text) => [
    { type: "message_start", message: { id: "msg_0", role: "assistant", content: [], usage: { input_tokens: 0 } } },
    ...text ? [
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
      { type: "content_block_stop", index: 0 }
    ] : [],
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 0 } },
    { type: "message_stop" }
  ],
  repairs: [addThinking]
};

// src/wire/bedrock.ts
var bedrock = {
  path: /\/converse-stream$/,
  recognises: (_, type) => /^aws\.(message|contentBlock|metadata)/.test(type),
  read(event) {
    const { start, delta, stopReason, usage: used } = fields(event.payload);
    const { toolUse, text, reasoningContent } = fields(start ?? delta);
    const usage = fields(used);
    return {
      is: toolUse ? "call" : says(text) ? "text" : reasoningContent ? "thinking" : "alive",
      reason: stopReason,
      usage: summed(usage.inputTokens, usage.cacheReadInputTokens, usage.cacheWriteInputTokens, usage.outputTokens)
    };
  },
  answer: (text) => [
    { type: "messageStart", role: "assistant" },
    { type: "contentBlockDelta", contentBlockIndex: 0, delta: { text } },
    { type: "contentBlockStop", contentBlockIndex: 0 },
    { type: "messageStop", stopReason: "end_turn" },
    { type: "metadata", usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 } }
  ],
  respond(events) {
    const frames = events.map(fields).map(({ type, ...payload }) => awsFrame("event", String(type), payload));
    return new Response(Buffer.concat(frames), { headers: { "content-type": AWS_EVENTS } });
  }
};

// src/wire/cohere.ts
var cohere = {
  path: /\/v2\/chat$/,
  recognises: (_, type) => /^(message|content|tool-call)-(start|delta|end)$/.test(type),
  read(event, type) {
    const { finish_reason: reason, error, usage, message } = fields(event.delta);
    if (error)
      return { is: "error", words: String(error) };
    const { text, thinking } = fields(fields(message).content);
    const { tokens: used, cached_tokens: cached } = fields(usage);
    return {
      is: type.startsWith("tool-call") ? "call" : says(text) ? "text" : thinking ? "thinking" : "alive",
      reason,
      last: type === "message-end",
      usage: tokens(fields(used).input_tokens, cached, fields(used).output_tokens)
    };
  },
  answer: (text) => [
    { type: "content-start", index: 0, delta: { message: { content: { type: "text", text: "" } } } },
    { type: "content-delta", index: 0, delta: { message: { content: { text } } } },
    { type: "content-end", index: 0 },
    {
      type: "message-end",
      delta: { finish_reason: "COMPLETE", usage: { tokens: { input_tokens: 0, output_tokens: 0 } } }
    }
  ]
};

// src/wire/interactions.ts
function kindOf4({ type, text, content }) {
  if (String(type).startsWith("thought"))
    return "thinking";
  if (String(type).endsWith("_call"))
    return "call";
  const parts = [{ type, text }, ...list2(content)];
  return parts.some((part) => says(part.text) || part.type === "image" || part.type === "audio") ? "text" : "alive";
}
var interactions = {
  path: /\/interactions$/,
  recognises: (event, type) => !!event.event_type && /^(interaction|step)\./.test(type),
  read(event, type) {
    if (type !== "interaction.completed")
      return { is: kindOf4(fields(event.step ?? event.delta)) };
    const { status, usage: used } = fields(event.interaction);
    if (status === "failed" || status === "cancelled")
      return { is: "error" };
    const usage = fields(used);
    return {
      is: "alive",
      reason: status,
      last: true,
      usage: tokens(usage.total_input_tokens, usage.total_cached_tokens, usage.total_output_tokens)
    };
  },
  answer: (text) => [
    { event_type: "step.start", index: 0, step: { type: "model_output", content: [{ type: "text", text }] } },
    { event_type: "step.stop", index: 0 },
    { event_type: "interaction.completed", interaction: { status: "completed" } }
  ]
};

// src/wire/responses.ts
function kindOf5({ type, content }) {
  if (type === "reasoning")
    return "thinking";
  if (type && type !== "message")
    return "call";
  return list2(content).some((part) => says(part.text ?? part.refusal)) ? "text" : "alive";
}
function progressOf(event, type) {
  if (type.startsWith("response.reasoning"))
    return "thinking";
  if (/^response\.(output_text|refusal)\./.test(type))
    return says(event.delta ?? event.text) ? "text" : "alive";
  const kind = kindOf5(fields(event.item));
  return kind === "thinking" && type.endsWith(".done") ? "alive" : kind;
}
var responses = {
  path: /\/responses$/,
  recognises: (_, type) => type.startsWith("response."),
  read(event, type) {
    if (type === "response.failed")
      return { is: "error" };
    if (!/^response\.(completed|incomplete|done)$/.test(type))
      return { is: progressOf(event, type) };
    const response = fields(event.response);
    if (filled(response.error))
      return { is: "error" };
    const output = list2(response.output).map(kindOf5);
    const usage = fields(response.usage);
    return {
      is: output.find((kind) => kind === "call") ?? output.find((kind) => kind === "text") ?? "alive",
      reason: fields(response.incomplete_details).reason ?? (type === "response.incomplete" ? "length" : response.status === "failed" ? "failed" : "stop"),
      last: true,
      usage: tokens(usage.input_tokens, fields(usage.input_tokens_details).cached_tokens, usage.output_tokens)
    };
  },
  answer: (text) => {
    const item = { type: "message", id: "msg_0", role: "assistant" };
    const content = [{ type: "output_text", text, annotations: [] }];
    return [
      ...text ? [
        { type: "response.output_item.added", output_index: 0, item: { ...item, content: [] } },
        { type: "response.output_text.delta", item_id: item.id, output_index: 0, content_index: 0, delta: text },
        { type: "response.output_item.done", output_index: 0, item: { ...item, content } }
      ] : [],
      { type: "response.completed", response: { usage: { input_tokens: 0, output_tokens: 0 } } }
    ];
  }
};

// src/wire/sdk.ts
function kindOf6(event, type) {
  if (type.startsWith("tool-"))
    return "call";
  if (type === "reasoning-start" || type === "reasoning-delta")
    return "thinking";
  return type === "file" || says(event.delta) ? "text" : "alive";
}
var sdk = {
  path: /\/language-model$/,
  recognises: (_, type) => /^(stream-start|response-metadata|(text|reasoning|tool-input)-(start|delta|end)|tool-call|file|finish)$/.test(type),
  read(event, type) {
    if (type !== "finish")
      return { is: kindOf6(event, type) };
    const { unified = event.finishReason, raw } = fields(event.finishReason);
    const { inputTokens, outputTokens } = fields(event.usage);
    const { total: prompt, cacheRead: cached } = fields(inputTokens);
    return {
      is: "alive",
      reason: unified === "other" ? raw : unified,
      last: true,
      usage: tokens(prompt, cached, fields(outputTokens).total)
    };
  },
  answer: (text) => [
    { type: "text-start", id: "0" },
    { type: "text-delta", id: "0", delta: text },
    { type: "text-end", id: "0" },
    { type: "finish", finishReason: { unified: "stop" }, usage: { inputTokens: {}, outputTokens: {} } }
  ]
};

// src/wire/events.ts
var PROTOCOLS = [chat, gemini, responses, anthropic, cohere, sdk, interactions, bedrock];
var protocolAt = (url) => PROTOCOLS.find(({ path }) => path.test(url.split("?")[0] ?? ""));
function readEvent(data) {
  if (data.trim() === "[DONE]")
    return { is: "alive", last: true };
  if (data.trim() === "")
    return { is: "silence" };
  const event = parse3(data);
  const type = [event.type, event.event_type].find((name) => typeof name === "string") ?? "";
  if (type === "error" || isError(event))
    return { is: "error" };
  if (/^(ping|keep.?alive|heartbeat)$/.test(type))
    return { is: "silence" };
  return PROTOCOLS.find((protocol) => protocol.recognises(event, type))?.read(event, type);
}
var isError = (event) => filled(event.error) || event.object === "error" || event.success === false || !!fields(event.base_resp).status_code;
function holdsReply(body) {
  const { choices, candidates, content, output, steps, response, message } = parse3(body);
  return [choices, candidates, content, output, steps, response, fields(message).content].some(filled);
}
function parse3(data) {
  try {
    return fields([JSON.parse(data)].flat()[0]);
  } catch {
    return {};
  }
}

// src/wire/finish.ts
var FINISHES = [
  [/^(stop|stop_sequence|end_turn|completed?)$/i, "stop"],
  [/^(tool.calls?|tool_use|function_call|requires_action)$/i, "call"],
  [/length$|max_\w*tokens|context_window|^incomplete$/i, "limit"],
  [/^(continuation|pause_turn|compaction)$/i, "continued"],
  [/filter|safety|refusal|recitation|blocklist|prohibited|spii|guardrail|sensitive/i, "refusal"],
  [/error|fail|insufficient|malformed|unexpected|missing|too_many|abort|cancel|time.?out|overload|^other$/i, "fault"]
];
var finishOf = (reason) => FINISHES.find(([words]) => words.test(reason))?.[1] ?? "odd";

// src/wire/reply.ts
var EVENTS_START = /^(data|event|id|retry|error)?:/;
var HAS_WORDS = /^\s*[^\s{]|"\w*(msg|message|detail)": ?"/i;

class Reply {
  listener;
  heard;
  url;
  #format;
  #stray = "";
  #known = false;
  #seen = new Set;
  #thinking = false;
  #reason = "";
  #finish;
  #over = false;
  #failure;
  #decoder = new TextDecoder;
  #parser = createParser({
    onEvent: ({ event, data }) => void this.event(data, event),
    onComment: () => this.#keepAlive(),
    onError: ({ field, value = "", line }) => field === "error" ? this.event(value, field) : this.#keep(`${line}
`)
  });
  constructor(listener, heard, url = "") {
    this.listener = listener;
    this.heard = heard;
    this.url = url;
  }
  get whole() {
    return this.#ended && !this.#failure && !this.#lack();
  }
  get doubtful() {
    return this.#ended && !this.#failure && !this.whole;
  }
  get #ended() {
    return this.#over || this.#finish !== undefined;
  }
  read(bytes) {
    const text = this.#decoder.decode(bytes, { stream: true });
    if (this.#format === "events")
      this.#parser.feed(text);
    else
      this.#sniff(text);
    return this.#failure;
  }
  event(data, name) {
    if (this.#failure)
      return this.#failure;
    const headers = headersOfFrame(data);
    if (headers)
      this.listener.headers?.(headers);
    const sign = name === "ping" ? { is: "silence" } : readEvent(data);
    if (name === "error" || sign?.is === "error")
      this.#failure = said(sign?.words ?? data);
    else if (sign?.is === "silence")
      this.#keepAlive();
    else if (sign)
      this.#note(sign);
    else {
      this.heard();
      this.#seen.add("alive");
      if (HAS_WORDS.test(data.slice(0, MAX_BODY)))
        this.#keep(`${data}
`);
    }
    return this.#failure;
  }
  close() {
    if (this.#format === "events")
      this.#parser.feed(`

`);
    if (this.#failure || this.whole)
      return this.#failure;
    if (this.#known)
      return this.#lack();
    const stray = this.#stray.trim();
    if (stray.startsWith("<"))
      return observed("The reply was a web page");
    if (readEvent(stray)?.is === "error")
      return said(stray);
    const foreign = !protocolAt(this.url) && (stray !== "" || this.#seen.has("alive"));
    const tooLongToRead = this.#stray.length >= MAX_BODY && stray.startsWith("{");
    return foreign || tooLongToRead || holdsReply(stray) ? undefined : this.#lack();
  }
  #note({ is, reason, last, usage }) {
    this.heard();
    this.#known = true;
    this.#seen.add(is);
    this.#thinking = is === "thinking";
    if (is === "thinking")
      this.listener.started?.();
    if (is === "text" || is === "call")
      this.listener.content();
    if (usage)
      this.listener.usage(usage);
    if (reason && typeof reason === "string") {
      this.#reason = reason.slice(0, 80);
      this.#finish = finishOf(this.#reason);
    }
    this.#over ||= last === true;
    if (this.#finish === "refusal")
      this.#failure = said(`Stopped by a content filter (${this.#reason})`);
    else if (this.#finish === "fault")
      this.#failure = said(`The provider ended its reply with ${this.#reason}`);
    else if (last)
      this.#failure = this.#lack();
  }
  #lack() {
    const finish = this.#finish;
    if (finish === "continued" || this.#seen.has("call") && this.#ended)
      return;
    const normal = finish === "stop" || finish === "limit";
    const answered = this.#seen.has("text") || this.#seen.has("call");
    if (normal && (answered || !this.listener.needsContent))
      return;
    if (finish === "call" && answered)
      return;
    if (/\S/.test(this.#stray))
      return said(this.#stray);
    if (/context_window/.test(this.#reason))
      return said(this.#reason);
    if (answered)
      return observed(this.#ended ? "The reply ended for no known reason" : "The reply was cut short");
    if (!this.#seen.has("thinking"))
      return observed("The reply was empty");
    return observed(this.#ended ? "The reply had only reasoning" : "The reply was cut short");
  }
  #sniff(text) {
    const head = this.#format ? "" : (this.#stray + text).trimStart();
    if (EVENTS_START.test(head)) {
      this.#format = "events";
      this.#stray = "";
      this.#parser.feed(head);
      return;
    }
    if (head.length > "event:".length)
      this.#format = "other";
    if (!/\S/.test(text) && this.#stray === "")
      return;
    this.#keep(this.#stray === "" ? text.trimStart() : text);
    this.heard();
  }
  #keep(text) {
    if (this.#stray.length < MAX_BODY)
      this.#stray += text.slice(0, MAX_BODY);
  }
  #keepAlive() {
    if (this.#thinking)
      this.heard(true);
  }
}
var said = (body) => ({ status: 200, body });
var observed = (error) => ({ observed: "unreachable", error });

// src/wire/stall.ts
var THINKING_FACTOR = 6;
var MAX_TICK_MS = 1000;
function stallTimer({ attempt, clock, fault }, stalled) {
  const limit = attempt.stallMs;
  const tick = Math.min(MAX_TICK_MS, limit / 10);
  let ticked = { awake: 0, at: clock.uptime() };
  const awake = () => ticked.awake + Math.min(clock.uptime() - ticked.at, 2 * tick);
  let worked = 0;
  let pinged = 0;
  const check = () => {
    const now = awake();
    ticked = { awake: now, at: clock.uptime() };
    const left = Math.min(pinged + limit, worked + THINKING_FACTOR * limit) - now;
    try {
      if (left > 0 || !attempt.mayEndForStall())
        cancel = clock.after(left > 0 ? Math.min(left, tick) : tick, check);
      else
        stalled({ observed: "stall", error: `Silent for ${duration(pinged > worked ? now - worked : limit)}` });
    } catch (error) {
      fault(error);
    }
  };
  let cancel = limit > 0 ? clock.after(tick, check) : () => {};
  return {
    heard(keepAlive) {
      pinged = awake();
      if (!keepAlive)
        worked = pinged;
    },
    stop: () => cancel()
  };
}

// src/wire/watch.ts
var MAX_HELD = 1000;
function watch(response, watcher) {
  const bytes = response.body?.getReader();
  if (!bytes)
    return response;
  const framed = response.headers.get("content-type")?.startsWith(AWS_EVENTS);
  const reader = framed ? frameReader(bytes) : bytes;
  const { attempt } = watcher;
  let stall;
  const timer = stallTimer(watcher, (evidence) => {
    stall = evidence;
    release();
  });
  const release = () => {
    timer.stop();
    reader.cancel().catch(() => {});
  };
  const reply = new Reply(attempt, timer.heard, watcher.url);
  const read = (chunk) => framed ? reply.event(eventOfFrame(chunk)) : reply.read(chunk);
  const safely = (work) => {
    try {
      return work();
    } catch (error) {
      return void watcher.fault(error);
    }
  };
  safely(() => attempt.headers?.(Object.fromEntries(response.headers)));
  let reported = false;
  let cancelled = false;
  let mayAppend = true;
  const held = [];
  const pull = async (controller) => {
    const chunk = await reader.read().catch((error) => ({ error, value: undefined }));
    if (cancelled)
      return;
    const broken = "error" in chunk;
    const { value } = chunk;
    const seen = value ? safely(() => read(value)) : broken || stall ? undefined : safely(() => reply.close());
    const evidence = reply.whole ? undefined : stall ?? (broken ? { error: chunk.error, hint: "unreachable" } : seen);
    if (evidence && !reported) {
      reported = true;
      const ending = await watcher.failed(evidence, broken) ?? "pass";
      if (cancelled)
        return;
      if (ending !== "pass") {
        release();
        if (ending instanceof Error)
          return controller.error(ending);
        if (ending.close && mayAppend)
          controller.enqueue(Buffer.from(ending.close));
        return controller.close();
      }
    }
    if (value && reply.doubtful && held.length < MAX_HELD) {
      held.push(value);
      return pull(controller);
    }
    for (const earlier of held.splice(0))
      controller.enqueue(earlier);
    if (value) {
      mayAppend = !reply.whole && /\n\r?\n$/.test(String.fromCharCode(...value.subarray(-3)));
      return controller.enqueue(value);
    }
    timer.stop();
    safely(() => attempt.end(!reported));
    if (broken && !reply.whole)
      return controller.error(chunk.error);
    if (stall && !reply.whole)
      return controller.error(new Error(`Timed out: ${stall.error}`));
    controller.close();
  };
  const cancel = () => {
    cancelled = true;
    release();
    safely(() => attempt.end(reply.whole));
  };
  const { status, statusText, headers } = response;
  return new Response(new ReadableStream({ pull, cancel }, { highWaterMark: 0 }), { status, statusText, headers });
}

// src/hosts/check.ts
var CHECK = { title: "Chain check", system: "Be brief.", prompt: "Reply with the word OK." };
var CHECK_OVER = "The chain check is over";
var CHECK_MS = 20000;
var UNHEEDED = {
  content() {},
  usage() {},
  end() {},
  stallMs: 0,
  mayEndForStall: () => false,
  needsContent: false
};
async function watchCheck(url, response, failed) {
  const end = async (evidence) => {
    failed(evidence);
    return new Error(CHECK_OVER);
  };
  if (response.ok)
    return watch(response, { url, attempt: UNHEEDED, clock: systemClock, failed: end, fault() {} });
  const { evidence, cut } = await readError(response, systemClock);
  cut();
  throw await end(evidence);
}
function checkOutcome() {
  const outcome = Promise.withResolvers();
  const cancel = systemClock.after(CHECK_MS, () => outcome.resolve({ error: "No answer in 20 s", hint: "stall" }));
  outcome.promise.then(cancel);
  return outcome;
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
function sessionStatus(project, session) {
  const candidates = project.candidates(session);
  const { options } = candidates;
  const cooling = candidates.chain().flatMap((ref) => {
    const reason = candidates.cooldown(ref);
    return reason ? [{ name: nameOf(ref), ...reason }] : [];
  });
  const { spentTodayUsd, dailyBudgetUsd, limits, plans } = machineStatus(project.machine, options);
  return {
    enabled: candidates.enabled,
    defaultEnabled: options.enabled,
    override: session.override ?? null,
    currentModel: nameOf(currentOf(session)),
    originalModel: nameOf(session.chosen),
    attempts: session.tally.totalAttempts,
    windowAttempts: candidates.windowAttempts.length,
    attemptsWindowMs: options.attempts_window_ms,
    maxAttempts: options.max_attempts ?? null,
    fallbackModels: options.fallback_models,
    unavailableModels: options.unavailable_models,
    failureCounts: session.tally.failureCounts,
    cooling: Object.fromEntries(cooling.map(({ name, until, probeAt }) => [name, until ?? probeAt])),
    coolingDetails: Object.fromEntries(cooling.map(({ name, kind, text, until, probeAt }) => [
      name,
      { reason: kind, message: text, returnsAt: until ?? null, nextTryAt: probeAt }
    ])),
    switches: session.tally.switches,
    gate: gateCounts(project),
    spentTodayUsd,
    dailyBudgetUsd,
    limits,
    plans,
    problems: project.problems
  };
}

// src/hosts/tool.ts
var ACTIONS = ["enable", "disable", "status", "reset"];
var CONTROL_TOOL = {
  name: "model_fallback_control",
  description: "Enable, disable, inspect or reset model fallback for this session.",
  args: { action: { type: "string", enum: [...ACTIONS] } }
};
async function control(engine, sessionID, input) {
  const action = ACTIONS.find((known) => known === String(input).trim().toLowerCase());
  if (!action)
    return `Unknown action: ${printable(String(input), 60)}. Use enable, disable, status, or reset.`;
  await engine.control(sessionID, action);
  const session = engine.session(sessionID);
  return session ? JSON.stringify(sessionStatus(engine.project, session), null, 2) : "This session has no model yet.";
}

// src/hosts/translate.ts
var toRef = ({ providerID, id, variant }) => ({
  providerID,
  id,
  ...variant && variant !== "default" ? { variant } : {}
});
var tokensUsed = (tokens) => tokens ? tokens.input + tokens.output + tokens.cache.read + tokens.cache.write : 0;
var windowOf = (limit) => Math.min(limit.input || Infinity, limit.context);
var headerValues = (...sets) => sets.flatMap((headers) => Object.values(headers ?? {})).filter((value) => typeof value === "string");
var vendorOf = ({ providerID, baseURL = "", apiID }) => `${providerID} ${baseURL} ${apiID}`;

// src/engine/side-requests.ts
function needsStandIn(engine, sessionID, ref, evidence) {
  const candidates = candidatesFor(engine, sessionID);
  const model = engine.model(ref);
  if (!candidates || !model)
    return false;
  const failing = evidence ? readFailure(engine.project, model, evidence).moves : !isWell(engine, candidates, ref);
  return candidates.isUnavailable(ref) || candidates.failoverActive && failing;
}
async function standInFor(engine, sessionID, ref) {
  await engine.project.machine.waiters.until({ ready: () => engine.session(sessionID)?.turn?.produced ?? true });
  const candidates = candidatesFor(engine, sessionID);
  return candidates?.chain().find((other) => !sameModel(other, ref) && isWell(engine, candidates, other));
}
function refusalOf(engine, sessionID, ref) {
  engine.project.machine.store.refresh();
  const candidates = candidatesFor(engine, sessionID);
  if (!candidates || !sameModel(ref, candidates.session.chosen))
    return;
  const reason = candidates.failoverActive ? candidates.obstacle(ref) : candidates.ban(ref);
  return reason && reason.kind !== "missing" ? explainModel(ref, reason, candidates.facts.now) : undefined;
}
function mayRunBeside(engine, sessionID, ref) {
  const { project } = engine;
  const [session, model] = [engine.session(sessionID), engine.model(ref)];
  const limited = session && model && project.machine.admission.isLimited(project.claim(session, model));
  return !limited && !needsStandIn(engine, sessionID, ref);
}
function candidatesFor(engine, sessionID) {
  const session = engine.session(sessionID);
  return session && engine.project.candidates({ ...session, turn: undefined }, { tokens: 0, inputs: new Set });
}
function isWell(engine, candidates, ref) {
  const model = engine.model(ref);
  return !!model && !candidates.obstacle(ref) && engine.project.machine.cooldowns.isWell(model);
}

// src/wire/answer.ts
var sdkParts = sdk.answer;
var eventStream = (body) => new Response(body, { headers: { "content-type": "text/event-stream" } });
var frame = (event) => `${"type" in event ? `event: ${event.type}
` : ""}data: ${JSON.stringify(event)}

`;
var canAnswer = (url) => protocolAt(url) !== undefined;
function cannedReply(url, text) {
  const protocol = protocolAt(url);
  const events = protocol?.answer(text);
  return events && (protocol?.respond?.(events) ?? eventStream(events.map(frame).join("")));
}
var unknownFinish = (url) => protocolAt(url) === chat ? frame(chunk("", "unknown")) : "";
var plainError = (message, headers = {}, status = 400) => Response.json({ type: "error", error: { type: "spillover", message }, message }, { status, headers });
var overflowError = (words) => Response.json({
  type: "error",
  error: { code: "context_length_exceeded", message: overflowText(words) },
  message: overflowText(words)
}, { status: 400 });
var overflowText = (words) => `The prompt is too long: ${words.replace(/rate limit|too many requests/gi, "limit")}`;

// src/wire/text.ts
import zlib from "node:zlib";
function textOf(value) {
  if (typeof value === "string")
    return value;
  if (Array.isArray(value))
    return value.map(textOf).filter(Boolean).join(`

`);
  const { text, content, parts } = value ?? {};
  const inner = text ?? content ?? parts;
  return inner ? textOf(inner) : "";
}
async function lastMessageText(sent) {
  const encoding = sent.headers.get("content-encoding");
  const expand = encoding === "zstd" ? zlib.zstdDecompressSync : encoding ? zlib.unzipSync : Buffer.from;
  const parsed = JSON.parse(expand(Buffer.from(await sent.arrayBuffer())).toString());
  const { messages, input, contents, prompt } = parsed.request ?? parsed;
  return textOf((messages ?? input ?? contents ?? prompt)?.at(-1));
}

// src/wire/mend.ts
import { createHash as createHash2 } from "node:crypto";
var mayMend = ({ url, headers }) => !!protocolAt(url)?.repairs && !headers.get("content-encoding") && !headers.get("authorization")?.startsWith("AWS4");
function mendBody({ providerID, url }, text) {
  const body = JSON.parse(text);
  const vendor = `${providerID} ${url.split("?")[0]} ${body.model ?? ""}`.trim();
  const repairs = protocolAt(url)?.repairs?.filter((repair) => applies(repair, vendor)) ?? [];
  for (const repair of repairs)
    repair.mend(body);
  return repairs.length > 0 ? JSON.stringify(body) : text;
}
var MISTRAL = /(?:mi[sx]|minis|magis|devs|codes|pix)tral/i;
var REFUSED_IDS = [
  { to: MISTRAL, refuses: (id) => !/^[a-z\d]{9}$/i.test(id) },
  { to: /^/, unless: /gemini/i, refuses: (id) => id.length > 40 },
  { to: /^/, unless: /kimi|moonshot/i, refuses: (_, uses) => uses > 0 }
];
function callIDs(vendor) {
  const rules = REFUSED_IDS.filter((rule) => applies(rule, vendor));
  const seen = new Map;
  return (id) => {
    const uses = seen.get(id) ?? 0;
    seen.set(id, uses + 1);
    if (!rules.some(({ refuses }) => refuses(id, uses)))
      return id;
    return createHash2("sha256").update(`${uses} ${id}`).digest("base64url").replace(/[-_]/g, "").slice(0, 9);
  };
}
var applies = ({ to, unless }, vendor) => to.test(vendor) && !unless?.test(vendor);

// src/hosts/summary.ts
async function summarize(engine, sessionID, switchModel, ask) {
  for (;; ) {
    const session = engine.session(sessionID);
    if (!session?.turn)
      return stay();
    const before = [engine.attempt(sessionID), engine.lastDecision(sessionID)];
    const outcome = await ask(currentOf(session)).catch((error) => ({ error }));
    if (typeof outcome === "string")
      return outcome.trim() ? outcome : stay();
    if (engine.attempt(sessionID) === before[0] && engine.lastDecision(sessionID) === before[1])
      return stay();
    const decision = engine.failed(sessionID, outcome);
    const next = decision.type === "stay" ? decision : await engine.applyDecision(sessionID, decision, switchModel);
    if (next.type !== "move" && next.type !== "wait")
      return next;
  }
}

export { stay, isStop, once, nameOf, sameModel, sameRef, currentOf, isUnderway, explain, RPC, plain, systemClock, follows, bound, renew, TAG, shared, attach, Refusal, unlessDeleted, guard, Bridge, readError, Reply, stallTimer, watch, CHECK, CHECK_OVER, UNHEEDED, watchCheck, checkOutcome, CONTROL_TOOL, control, toRef, tokensUsed, windowOf, headerValues, vendorOf, needsStandIn, standInFor, refusalOf, mayRunBeside, sdkParts, eventStream, canAnswer, cannedReply, unknownFinish, plainError, overflowError, overflowText, textOf, lastMessageText, mayMend, mendBody, callIDs, summarize };
