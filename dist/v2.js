import {
  isStop,
  once,
  nameOf,
  sameModel,
  sameRef,
  currentOf,
  isUnderway,
  explain,
  RPC,
  plain,
  systemClock,
  follows,
  bound,
  renew,
  TAG,
  shared,
  attach,
  Refusal,
  unlessDeleted,
  guard,
  Bridge,
  readError,
  Reply,
  watch,
  CHECK,
  CHECK_OVER,
  UNHEEDED,
  watchCheck,
  checkOutcome,
  CONTROL_TOOL,
  control,
  toRef,
  tokensUsed,
  windowOf,
  headerValues,
  vendorOf,
  needsStandIn,
  standInFor,
  refusalOf,
  mayRunBeside,
  sdkParts,
  canAnswer,
  cannedReply,
  plainError,
  overflowError,
  overflowText,
  textOf,
  lastMessageText,
  mayMend,
  mendBody,
  callIDs,
  summarize
} from "./core.js";

// src/hosts/v2/handover.ts
var HANDOVER_MS = 60000;
var slot = shared("v2-handovers");
function handOver(directory, from) {
  slot.value ??= new Map;
  if (from)
    slot.value.set(directory, { from, at: performance.now() });
  else
    slot.value.delete(directory);
}
function handoverOf(directory, model) {
  const handover = slot.value?.get(directory);
  const holds = handover && performance.now() - handover.at < HANDOVER_MS;
  return holds && sameModel(handover.from.standIn?.model, model) ? handover.from : undefined;
}

// src/hosts/v2/model-info.ts
function toModel(info) {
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

// src/hosts/v2/host.ts
var NOWHERE = "data:,";
var switchModelOn = (ctx, sessionID) => (model) => ctx.session.switchModel({ sessionID, model: toRef(model) }).catch(unlessDeleted);
async function runningCompaction(ctx, sessionID) {
  const history = await ctx.session.context({ sessionID });
  return history.filter((message) => message.type === "compaction").find(({ status }) => status === "running");
}
function createHost(ctx, outlet, known) {
  return {
    ...outlet,
    async models() {
      const models = (await ctx.model.list()).data.filter((model) => model.enabled).map(toModel);
      const keyless = Map.groupBy(models.filter((model) => model.apiKey === undefined), (model) => model.providerID);
      const name = async ([provider, its]) => {
        const account = await activeAccount(ctx, provider);
        for (const model of its)
          Object.assign(model, account);
      };
      await Promise.all([...keyless].map(name));
      return models;
    },
    async describe(sessionID) {
      const { forkOf, ...described } = await describe(ctx, sessionID);
      if (described.parentID || known(sessionID))
        return described;
      const handover = handoverOf(ctx.location.directory, described.model);
      if (handover && !forkOf)
        handOver(ctx.location.directory, undefined);
      return { ...described, copyOf: known(forkOf) ?? handover };
    },
    async history(sessionID) {
      const content = await ctx.session.context({ sessionID });
      const last = content.findLast((message) => message.type === "compaction" || "tokens" in message && message.tokens?.input);
      const used = last?.type === "assistant" ? last.tokens : undefined;
      return { content, tokens: tokensUsed(used) };
    },
    async retitle(sessionID, change) {
      const { title = "" } = await ctx.session.get({ sessionID });
      await ctx.session.update({ sessionID, title: change(title) });
    },
    async plugins() {
      const { data } = await ctx.plugin.list();
      return data.flatMap(({ source }) => "target" in source ? source.target : "path" in source ? source.path : []);
    }
  };
}
async function describe(ctx, sessionID) {
  const session = await ctx.session.get({ sessionID });
  const { parentID, fork } = session;
  if (session.agent && session.model && !parentID)
    return { agent: session.agent, model: toRef(session.model), forkOf: fork?.sessionID };
  const { data: agents } = await ctx.agent.list();
  const agent = agents.find(({ id, mode, hidden }) => session.agent ? id === session.agent : mode !== "subagent" && !hidden);
  const model = session.model ?? agent?.model ?? (await ctx.model.default()).data;
  const described = { parentID, agent: session.agent ?? agent?.id, inherits: !agent?.model, forkOf: fork?.sessionID };
  return { ...described, model: model ? toRef(model) : undefined };
}
async function activeAccount(ctx, provider) {
  const connection = await ctx.integration.connection.active(provider);
  if (!connection)
    return {};
  if (connection.type !== "env" && connection.method !== "key")
    return { login: connection.id };
  const credential = await ctx.integration.connection.resolve(connection).catch(() => {
    return;
  });
  return { apiKey: credential?.type === "key" ? credential.key : undefined };
}

// src/hosts/v2/background.ts
var GIVEN_UP = "The summary is left until it is needed";

class BackgroundSummaries {
  ctx;
  engine;
  #sessions = new Set;
  constructor(ctx, engine) {
    this.ctx = ctx;
    this.engine = engine;
  }
  async compaction({ sessionID }) {
    this.#sessions.delete(sessionID);
    if (!await runningCompaction(this.ctx, sessionID))
      this.#sessions.add(sessionID);
    bound(this.#sessions, 1000);
  }
  owns({ kind, sessionID }) {
    return kind === "compaction" && this.#sessions.has(sessionID);
  }
  httpRequest({ sessionID, model }) {
    if (!mayRunBeside(this.engine, sessionID, model))
      throw new Refusal(GIVEN_UP);
  }
  httpResponse({ sessionID, response }) {
    if (response.ok || !this.engine.failoverActive(sessionID))
      return;
    response.body?.cancel().catch(() => {});
    throw new Refusal(GIVEN_UP);
  }
  ownsFailure({ sessionID, model }) {
    const attempt = this.engine.attempt(sessionID);
    return this.#sessions.has(sessionID) && attempt !== undefined && !sameModel(attempt.model, model);
  }
}

// src/hosts/v2/step.ts
var slot2 = shared("v2-steps");
function stepOf(sessionID) {
  slot2.value ??= new Map;
  const step = slot2.value.get(sessionID) ?? {};
  renew(slot2.value, sessionID, step, 1e4);
  return step;
}
var forgetStep = (sessionID) => void slot2.value?.delete(sessionID);
var isAnswered = ({ canned, overflow }) => canned !== undefined || overflow !== undefined;

// src/hosts/v2/lingering.ts
var slot3 = shared("v2-lingering");
function linger({ location }) {
  slot3.value ??= new WeakSet;
  slot3.value.add(location);
}
var lingers = ({ location }) => slot3.value?.has(location) ?? false;
var mustEndStep = (ctx, engine, sessionID) => lingers(ctx) && engine.session(sessionID)?.turn?.asked.compacting === false && stepOf(sessionID).endedIn !== ctx.location;

// src/hosts/v2/login.ts
async function leaveDeadLogins(ctx, engine, sessionID) {
  const tried = new Set;
  for (;; ) {
    const session = engine.session(sessionID);
    const model = session?.turn && engine.model(currentOf(session));
    if (!model?.login || tried.has(model.providerID) || !engine.failoverActive(sessionID))
      return;
    const error = await renewalError(ctx, model.providerID);
    if (error === undefined)
      return;
    tried.add(model.providerID);
    const decision = engine.unusable(sessionID, model, { observed: "auth", error });
    if (decision.type === "stay" || isStop(decision))
      return;
    await engine.applyDecision(sessionID, decision, switchModelOn(ctx, sessionID));
  }
}
async function renewalError(ctx, providerID) {
  const connection = await ctx.integration.connection.active(providerID);
  return connection && ctx.integration.connection.resolve(connection).then(() => {
    return;
  }, (error) => error);
}
async function resumeUnsent(ctx, engine, sessionID, error) {
  const attempt = engine.attempt(sessionID);
  if (error.type !== "unknown" || !attempt?.open || !engine.failoverActive(sessionID))
    return false;
  const first = engine.failed(sessionID, { error: error.message });
  if (first.type !== "move" || engine.session(sessionID)?.parentID)
    return false;
  if ((await engine.applyDecision(sessionID, first, switchModelOn(ctx, sessionID))).type === "stay")
    return false;
  await ctx.session.synthetic({ sessionID, text: "Continue." });
  return true;
}

// src/hosts/v2/spend.ts
async function bookSpend(ctx, engine, sessionID) {
  if (!engine.isBilled(sessionID))
    return;
  const step = stepOf(sessionID);
  const { cost } = await ctx.session.get({ sessionID });
  engine.spent(sessionID, `${sessionID}:${cost}`, cost - (step.cost ?? cost));
  step.cost = cost;
}

// src/hosts/v2/events.ts
async function endTurn(ctx, engine, sessionID, at) {
  const booking = guard(engine, "booking spend", bookSpend)(ctx, engine, sessionID);
  await engine.ended(sessionID, at, async (chosen) => {
    const placed = engine.session(sessionID)?.placed;
    const held = await ctx.session.get({ sessionID }).catch(unlessDeleted);
    if (sameModel(held?.model, placed))
      await switchModelOn(ctx, sessionID)(chosen);
  });
  await booking;
  if (!engine.session(sessionID)?.turn)
    forgetStep(sessionID);
}
async function listen(ctx, engine, models, signal) {
  const { directory } = engine;
  const mine = (sessionID) => !engine.belongsElsewhere(sessionID);
  const ended = ({ data, created }) => mine(data.sessionID) && endTurn(ctx, engine, data.sessionID, created);
  const changed = ({ location, created }) => (location?.directory ?? directory) === directory && models.changed(created);
  const handlers = {
    "session.execution.succeeded": ended,
    "session.execution.failed": async ({ data: { sessionID, error }, created }) => {
      if (!mine(sessionID) || goesOn(sessionID))
        return;
      if (!await guard(engine, "resuming", resumeUnsent)(ctx, engine, sessionID, error))
        await endTurn(ctx, engine, sessionID, created);
    },
    "session.execution.interrupted": ended,
    "session.deleted": ({ data }) => mine(data.sessionID) && engine.deleted(data.sessionID),
    "session.model.selected": ({ data }) => mine(data.sessionID) && selected(ctx, engine, data),
    "model.updated": changed,
    "provider.updated": changed,
    "credential.updated": changed,
    "credential.switched": changed,
    "plugin.updated": changed,
    "location.shutdown": ({ location }) => location?.directory === directory && location.workspaceID === ctx.location.workspaceID && linger(ctx)
  };
  const byType = handlers;
  const handle = guard(engine, "an event", (event) => byType[event.type]?.(event));
  for (const { id } of engine.sessions().filter(isUnderway)) {
    const turn = engine.turnSignal(id);
    const wait = async () => {
      await ctx.session.wait({ sessionID: id }).catch(() => {});
      if (!signal.aborted && !turn?.aborted)
        await endTurn(ctx, engine, id, Date.now());
    };
    guard(engine, "a reload", wait)();
  }
  const wanted = { signal, types: Object.keys(handlers) };
  for await (const event of ctx.event.subscribe(wanted))
    handle(event);
}
function goesOn(sessionID) {
  const step = stepOf(sessionID);
  const { resumed = false } = step;
  step.resumed = false;
  return resumed;
}
async function selected(ctx, engine, told) {
  const { sessionID } = told;
  await engine.switched(sessionID);
  const session = engine.session(sessionID);
  if (!isUnderway(session) || sameRef(toRef(told.model), session?.placed))
    return;
  const { model } = await ctx.session.get({ sessionID });
  if (model && engine.session(sessionID)?.placed === session?.placed)
    engine.selected(sessionID, toRef(model));
}

// src/hosts/v2/mend.ts
var isForeignReasoning = (part) => part.type === "reasoning" && !("providerMetadata" in part);
function mendHistory(engine, { sessionID, model, messages }) {
  const target = engine.model(model);
  if (!target || !engine.hasMoved(sessionID))
    return;
  const idFor = callIDs(vendorOf(target));
  const open = new Map;
  const rename = (part) => {
    if (part.type !== "tool-call" && part.type !== "tool-result" || part.providerExecuted)
      return part;
    const id = part.type === "tool-call" ? idFor(part.id) : open.get(part.id)?.shift() ?? part.id;
    if (part.type === "tool-call")
      open.set(part.id, [...open.get(part.id) ?? [], id]);
    return { ...part, id };
  };
  const mended = messages.flatMap((message) => {
    if (message.role !== "assistant" && message.role !== "tool")
      return message;
    if (message.role === "assistant")
      open.clear();
    const content = message.content.filter((part) => !isForeignReasoning(part)).map(rename);
    return content.length > 0 ? Object.assign(Object.create(Object.getPrototypeOf(message)), message, { content }) : [];
  });
  messages.splice(0, messages.length, ...mended);
}
async function mendRequest(engine, e) {
  const { request } = e;
  const target = { providerID: e.model.providerID, url: request.url, headers: request.headers };
  if (!engine.hasMoved(e.sessionID) || !mayMend(target))
    return;
  const sent = await request.clone().text();
  const body = mendBody(target, sent);
  if (body === sent)
    return;
  const headers = new Headers(request.headers);
  headers.delete("content-length");
  e.request = new Request(request, { body, headers });
}

// src/hosts/v2/models.ts
class Models {
  list;
  engine;
  #seen;
  #readAt;
  constructor(list, engine) {
    this.list = list;
    this.engine = engine;
  }
  async read() {
    this.#readAt = Date.now();
    const models = await this.list();
    const [before, seen] = [this.#seen, models && JSON.stringify(models)];
    this.#seen = seen ?? before;
    if (seen && before && seen !== before && this.engine().sessions().some(isUnderway))
      this.engine().modelsChanged();
    return models;
  }
  async changed(at) {
    if (follows(systemClock, this.#readAt, at))
      return;
    if (this.engine().sessions().some(isUnderway))
      await this.read();
    else
      this.engine().modelsChanged();
  }
}

// src/hosts/v2/outlet.ts
import { appendFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
function toLog(line) {
  const data = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  const entry = `timestamp=${new Date().toISOString()} level=WARN message=${JSON.stringify(line)}
`;
  appendFile(join(data, "opencode", "log", "opencode.log"), entry).catch(() => {});
}
function createOutlet(bridge) {
  function log(line) {
    console.error(line);
    toLog(line);
  }
  return {
    log,
    report: process.env.OPENCODE_PRINT_LOGS === "1" ? log : toLog,
    notify: (notice) => bridge.notify(notice),
    hasWindow: () => bridge.watched,
    changed: () => bridge.changed()
  };
}

// src/hosts/v2/requests.ts
var TAKEN = "opencode-spillover is handling this failure";
var EXPIRED = 401;
var LOGIN_LASTS_MS = 4 * 60000;
var LIKE_OVERFLOW = /^$|token|context|length|too.(long|large)|exceeds/i;
var taken = ({ kind }) => plainError(TAKEN, { "x-should-retry": String(kind !== "generate") });
function refuse(sessionID, kind, message) {
  if (kind !== "primary")
    throw new Refusal(message);
  stepOf(sessionID).refusal = message;
  return false;
}

class Requests {
  ctx;
  engine;
  sideRequests;
  constructor(ctx, engine, sideRequests) {
    this.ctx = ctx;
    this.engine = engine;
    this.sideRequests = sideRequests;
  }
  context(e) {
    const answered = e.messages.some(({ role }) => role === "assistant");
    Object.assign(stepOf(e.sessionID), { history: [e.system, e.tools, e.messages], answered });
  }
  async modelRequest(e) {
    if (!this.isOurs(e))
      return;
    const step = stepOf(e.sessionID);
    Object.assign(step, { held: false, refusal: undefined });
    if (this.#isCanned(e) || await this.#mayLeave(e))
      return;
    if (e.kind === "generate")
      throw new Refusal(TAKEN);
    if (step.refusal === undefined)
      e.baseURL = NOWHERE;
    step.held = true;
  }
  async httpRequest(e) {
    if (!this.isOurs(e))
      return this.sideRequests.httpRequest(e);
    const step = stepOf(e.sessionID);
    const { request } = e;
    const leaves = await this.leaves(e);
    step.skipped = leaves ? undefined : request.url;
    if (!leaves)
      e.request = new Request(NOWHERE);
    else
      this.engine.attempt(e.sessionID)?.watch();
    if (e.kind === "compaction")
      step.instruction = canAnswer(request.url) ? await lastMessageText(request.clone()) : undefined;
  }
  async httpResponse(e) {
    if (!this.isOurs(e))
      return this.sideRequests.httpResponse(e);
    const step = stepOf(e.sessionID);
    if (step.skipped) {
      const canned = step.canned === undefined ? undefined : cannedReply(step.skipped, step.canned);
      const refusal = step.refusal === undefined ? undefined : plainError(step.refusal, {}, 503);
      e.response = step.overflow ? overflowError(step.overflow) : canned ?? refusal ?? taken(e);
      step.canned = undefined;
      step.overflow = undefined;
      return;
    }
    const attempt = this.engine.attempt(e.sessionID);
    if (!attempt?.open)
      return;
    if (!e.response.ok) {
      const { status } = e.response;
      const { evidence, whole, cut } = await readError(e.response, systemClock);
      e.response = whole();
      if (status === EXPIRED && e.kind !== "generate")
        return;
      if (attempt.fail(evidence).type === "stay")
        return;
      const hidden = e.kind === "generate" || status < 500 && LIKE_OVERFLOW.test(evidence.body ?? "");
      e.response = cut();
      if (hidden)
        e.response = taken(e);
      return;
    }
    const failed = async (evidence, broken) => {
      if (broken)
        return "pass";
      return attempt.fail(evidence).type === "stay" && !attempt.overflow ? "pass" : new Error(TAKEN);
    };
    const fault = (error) => this.engine.fault("a stream", error);
    e.response = watch(e.response, {
      url: e.request.url,
      attempt,
      clock: systemClock,
      failed: guard(this.engine, "a stream", failed),
      fault
    });
  }
  socketHandshake(e) {
    if (this.#isCanned(e) || this.isOurs(e) && stepOf(e.sessionID).refusal)
      e.url = NOWHERE;
  }
  socketSend(e) {
    const attempt = this.isOurs(e) ? this.engine.attempt(e.sessionID) : undefined;
    if (!attempt)
      return;
    attempt.watch();
    stepOf(e.sessionID).socket = new Reply(attempt, () => {});
  }
  socketReceive(e) {
    const attempt = this.isOurs(e) ? this.engine.attempt(e.sessionID) : undefined;
    const reply = stepOf(e.sessionID).socket;
    if (!attempt?.open || !reply)
      return;
    const evidence = reply.event(e.frame);
    if (reply.whole)
      attempt.end(true);
    if (!evidence || /previous_response_not_found|websocket_connection_limit/.test(e.frame))
      return;
    if (attempt.fail(evidence).type !== "stay")
      e.frame = JSON.stringify({ type: "error", status: 400, error: { type: "spillover", message: TAKEN } });
  }
  isOurs({ kind, sessionID }) {
    return kind === "generate" ? stepOf(sessionID).summarizing === true : kind !== "title";
  }
  async leaves(e) {
    const step = stepOf(e.sessionID);
    const held = step.held || isAnswered(step) && e.kind !== "generate";
    step.held = false;
    const resent = e.kind !== "primary" && this.engine.attempt(e.sessionID)?.watched !== false;
    return !held && (!resent || e.kind === "compaction" && await this.#mayLeave(e));
  }
  #isCanned({ kind, sessionID }) {
    return kind === "primary" && isAnswered(stepOf(sessionID));
  }
  async #mayLeave({ sessionID, agent, model, kind }) {
    const { engine } = this;
    const { history, answered } = stepOf(sessionID);
    const expiresAt = engine.model(model)?.login ? Date.now() + LOGIN_LASTS_MS : undefined;
    await bookSpend(this.ctx, engine, sessionID);
    const outcome = await engine.request({
      sessionID,
      agent,
      model: toRef(model),
      compaction: kind !== "primary",
      history: kind === "primary" ? history : undefined,
      answered,
      expiresAt
    });
    if (outcome.type === "attempt" || outcome.type === "stay")
      return true;
    if (isStop(outcome))
      return refuse(sessionID, kind, outcome.message);
    if (mustEndStep(this.ctx, engine, sessionID))
      return false;
    return (await engine.applyDecision(sessionID, outcome, switchModelOn(this.ctx, sessionID))).type === "stay";
  }
}

// src/hosts/v2/retry.ts
var FIRST_ATTEMPT = 2;
var LAST_ATTEMPT = 11;
var HINTS = {
  "provider.rate-limit": "rate_limit",
  "provider.quota": "quota",
  "provider.auth": "auth",
  "provider.transport": "unreachable",
  "provider.invalid-output": "unreachable",
  "provider.timeout": "stall",
  "provider.content-filter": "content_policy"
};
var SDK_TIMEOUT = "All fibers interrupted without error";
var evidenceOf = ({ type, message, status, response, retryAfterMs }) => ({
  status,
  body: response?.body,
  headers: retryAfterMs === undefined ? undefined : { "retry-after-ms": String(retryAfterMs) },
  error: message === SDK_TIMEOUT ? "Response headers timed out" : message,
  hint: HINTS[type]
});
async function retry(ctx, engine, timeouts, e) {
  if (e.error.status === EXPIRED && e.decision.retry && e.attempt === FIRST_ATTEMPT)
    return;
  const { sessionID } = e;
  const { refusal } = stepOf(sessionID);
  if (refusal) {
    e.decision = { retry: false };
    return word(e, refusal);
  }
  const { turn, placed } = engine.session(sessionID) ?? {};
  const attempt = engine.attempt(sessionID);
  const first = engine.failed(sessionID, evidenceOf(e.error));
  if (attempt?.overflow && e.attempt < LAST_ATTEMPT) {
    stepOf(sessionID).overflow = attempt.overflow;
    e.decision = { retry: true, delay: 0 };
    return word(e, attempt.overflow);
  }
  if (first.type !== "stay" && !isStop(first) && mustEndStep(ctx, engine, sessionID)) {
    stepOf(sessionID).endedIn = ctx.location;
    answer(e, first);
    return renewStep(ctx, sessionID);
  }
  const decision = first.type === "stay" ? first : await engine.applyDecision(sessionID, first, switchModelOn(ctx, sessionID));
  await guard(engine, "setting timeouts", () => timeouts.suit(sessionID))();
  if (decision.type === "stay")
    return;
  const sameAgain = decision.type === "wait" && decision.reason.guessed && sameModel(decision.to, e.model) && !lingers(ctx) && e.attempt < LAST_ATTEMPT - 1;
  if (turn?.asked.compacting && !isStop(decision) && !sameAgain)
    return retryCompaction(ctx, engine, e, decision, placed);
  answer(e, decision);
  if (e.attempt >= LAST_ATTEMPT && !isStop(decision) && !turn?.asked.compacting)
    await renewStep(ctx, sessionID);
}
function answer(e, decision) {
  e.decision = { retry: true, delay: 0 };
  word(e, explain(decision));
}
var word = ({ error }, text) => void Object.assign(error, { type: "provider.error", message: text.replaceAll(`
`, " · ") });
async function renewStep(ctx, sessionID) {
  await ctx.session.synthetic({ sessionID, text: "Continue.", resume: false });
  stepOf(sessionID).canned = "";
}
async function retryCompaction(ctx, engine, e, decision, from) {
  const { sessionID } = e;
  const step = stepOf(sessionID);
  const prompt = step.instruction;
  step.summarizing = true;
  const ask = async () => (await ctx.session.generate({ sessionID, prompt: prompt ?? "" })).text;
  const summary = prompt ? await summarize(engine, sessionID, switchModelOn(ctx, sessionID), ask) : undefined;
  step.summarizing = false;
  if (typeof summary === "string") {
    step.canned = summary;
    if (from && lingers(ctx))
      await engine.switchHost(sessionID, from, switchModelOn(ctx, sessionID));
    return answer(e, decision);
  }
  if (summary && isStop(summary))
    return answer(e, summary);
  if (decision.type !== "move")
    return answer(e, decision);
  e.decision = { retry: false };
  word(e, `Compaction failed on ${nameOf(e.model)}
${explain(decision)}`);
  await runAgain(ctx, engine, sessionID, nameOf(decision.to));
}
async function runAgain(ctx, engine, sessionID, standIn) {
  const session = engine.session(sessionID);
  const step = stepOf(sessionID);
  if (!session?.turn || session.parentID || step.ranOn?.includes(standIn))
    return;
  step.ranOn = [...step.ranOn ?? [], standIn];
  if ((await runningCompaction(ctx, sessionID))?.reason === "manual")
    return void await ctx.session.compact({ sessionID });
  await ctx.session.synthetic({ sessionID, text: "Continue." });
  step.resumed = true;
}

// src/hosts/v2/ping.ts
function singleRequestHooks(ctx, sessionID, failed) {
  const on = (name, hook) => ctx.session.hook(name, async (e) => void (e.sessionID === sessionID && await hook(e)));
  const socket = new Reply(UNHEEDED, () => {});
  let sent = false;
  const leaving = () => {
    if (sent)
      failed({ error: "The server did not respond", hint: "unreachable" });
    if (sent)
      throw new Error(CHECK_OVER);
    sent = true;
  };
  return Promise.all([
    on("generate", (e) => {
      Object.assign(e, { system: [{ type: "text", text: CHECK.system }], tools: {}, messages: e.messages.slice(-1) });
    }),
    on("http.request", leaving),
    on("experimental.ws.send", leaving),
    on("http.response", async (e) => {
      e.response = await watchCheck(e.request.url, e.response, failed);
    }),
    on("experimental.ws.receive", (e) => {
      const evidence = socket.event(e.frame);
      if (evidence)
        failed(evidence);
    })
  ]);
}
async function ping(ctx, model) {
  const { id: sessionID } = await ctx.session.create({ title: CHECK.title, model });
  const outcome = checkOutcome();
  const hooks = await singleRequestHooks(ctx, sessionID, outcome.resolve);
  ctx.session.generate({ sessionID, prompt: CHECK.prompt }).then(() => outcome.resolve(undefined), (error) => outcome.resolve({ error })).then(() => Promise.allSettled(hooks.map((hook) => hook.dispose())));
  const evidence = await outcome.promise;
  await ctx.session.remove({ sessionID }).catch(() => {});
  return evidence;
}

// src/hosts/v2/rpc.ts
async function serveWindows(ctx, engine, bridge, noteClient) {
  const { directory } = engine;
  const methods = {
    ...bridge.methods(engine, { ping: (model) => ping(ctx, model), copyOf: (model) => handoverOf(directory, model) }),
    async leave({ sessionID }) {
      handOver(directory, engine.session(sessionID));
      return {};
    }
  };
  const handlers = Object.entries(methods).map(([name, method]) => [
    name,
    async (input) => {
      noteClient();
      return plain(await method(input));
    }
  ]);
  const { events } = await ctx.rpc.register(RPC, Object.fromEntries(handlers));
  bridge.connect(engine, events.emit);
}

// src/hosts/v2/sdk.ts
var SDK_ADDRESS = "https://ai-sdk.local";
var slot4 = shared("v2-sdk-calls");
function wrapLanguage(e) {
  const language = e.language ?? e.sdk.languageModel(e.model.modelID ?? e.model.id);
  const doStream = language.doStream.bind(language);
  language.doStream = ({ headers: { [TAG]: tag = "", ...headers } = {}, ...options }) => {
    const send = () => doStream({ ...options, headers });
    return slot4.value?.get(tag)?.(options.prompt, send) ?? send();
  };
  e.language = language;
}

class SdkCalls {
  engine;
  requests;
  constructor(engine, requests) {
    this.engine = engine;
    this.requests = requests;
  }
  tag(e) {
    if (e.baseURL !== SDK_ADDRESS || !this.requests.isOurs(e))
      return;
    const tag = `${e.kind}:${e.sessionID}`;
    slot4.value ??= new Map;
    renew(slot4.value, tag, (prompt, send) => this.#call(e, prompt, send), 1000);
    e.headers[TAG] = tag;
  }
  async #call(e, prompt, send) {
    const { engine } = this;
    const step = stepOf(e.sessionID);
    if (e.kind === "compaction")
      step.instruction = textOf(prompt.at(-1));
    const leaves = await guard(engine, "a call", () => this.requests.leaves(e))();
    if (leaves === false) {
      const { canned, overflow } = step;
      Object.assign(step, { canned: undefined, overflow: undefined });
      if (overflow)
        throw new Error(overflowText(overflow));
      if (canned === undefined)
        throw new Error(step.refusal ?? TAKEN);
      return { stream: streamOf(sdkParts(canned)) };
    }
    const attempt = engine.attempt(e.sessionID);
    let unseen = false;
    const result = await Promise.resolve(send()).finally(() => {
      unseen = attempt?.watched === false;
      attempt?.watch();
    });
    return attempt && unseen ? { ...result, stream: this.#watched(result.stream, attempt) } : result;
  }
  #watched(stream, attempt) {
    const reply = new Reply(attempt, () => {});
    let failed = false;
    const moves = guard(this.engine, "a stream", (part) => {
      failed ||= part.type === "error";
      const evidence = failed || !attempt.open ? undefined : reply.event(JSON.stringify(part));
      if (reply.whole)
        attempt.end(true);
      return evidence !== undefined && attempt.fail(evidence).type !== "stay";
    });
    const reader = stream.getReader();
    const pull = async (controller) => {
      const { value } = await reader.read();
      if (!value)
        return controller.close();
      controller.enqueue(await moves(value) ? { type: "error", error: new Error(TAKEN) } : value);
    };
    return new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) }, { highWaterMark: 0 });
  }
}
var streamOf = (parts) => new ReadableStream({
  start(controller) {
    for (const part of parts)
      controller.enqueue(part);
    controller.close();
  }
});

// src/hosts/v2/side-requests.ts
class SideRequests {
  ctx;
  engine;
  #prompts = new Map;
  #refusals = new WeakMap;
  constructor(ctx, engine) {
    this.ctx = ctx;
    this.engine = engine;
  }
  async title(e) {
    const prompt = textOf([e.system, e.messages]);
    if (needsStandIn(this.engine, e.sessionID, e.model)) {
      e.result = await this.#fromStandIn(e.sessionID, e.model, prompt);
      return;
    }
    this.#prompts.set(e.sessionID, prompt);
    bound(this.#prompts, 100);
  }
  httpRequest(e) {
    const refusal = e.kind === "generate" && refusalOf(this.engine, e.sessionID, toRef(e.model));
    if (!refusal)
      return;
    e.request = new Request(NOWHERE);
    this.#refusals.set(e.request, refusal);
  }
  async httpResponse(e) {
    const refusal = this.#refusals.get(e.request);
    if (refusal)
      e.response = plainError(refusal, { "x-should-retry": "false" });
    if (e.kind !== "title")
      return;
    const prompt = this.#prompts.get(e.sessionID);
    this.#prompts.delete(e.sessionID);
    if (e.response.ok || !prompt)
      return;
    const { evidence, cut } = await readError(e.response, systemClock);
    e.response = cut();
    if (!needsStandIn(this.engine, e.sessionID, e.model, evidence))
      return;
    const title = await this.#fromStandIn(e.sessionID, e.model, prompt);
    e.response = title && cannedReply(e.request.url, title) || e.response;
  }
  async #fromStandIn(sessionID, failing, prompt) {
    const ref = await standInFor(this.engine, sessionID, failing);
    const model = ref && { providerID: ref.providerID, id: ref.id };
    const reply = model && await this.ctx.generate.text({ model, prompt }).catch(() => {
      return;
    });
    return reply?.text.trim().split(`
`)[0] ?? "";
  }
}

// src/hosts/v2/timeouts.ts
var HOST_DEFAULTS = { headerTimeout: 300000, chunkTimeout: 900000 };

class Timeouts {
  ctx;
  engine;
  #settings = new Map;
  #sockets = new Map;
  #reloading;
  constructor(ctx, engine) {
    this.ctx = ctx;
    this.engine = engine;
  }
  async install() {
    await this.ctx.provider.transform((editor) => {
      for (const [provider, settings] of this.#settings)
        editor.update(provider, (draft) => {
          draft.settings = { ...settings, ...draft.settings };
        });
    });
  }
  async suit(sessionID) {
    const providerID = this.#providerOf(sessionID);
    if (!providerID)
      return;
    const settings = await this.#wanted(providerID);
    if (JSON.stringify(settings) !== JSON.stringify(this.#settings.get(providerID) ?? {})) {
      this.#settings.set(providerID, settings);
      this.#reloading = this.ctx.provider.reload().catch((error) => this.engine.fault("setting timeouts", error));
    }
    await this.#reloading;
  }
  async resume(sessionID) {
    const inForce = this.#settings.get(this.#providerOf(sessionID) ?? "") ?? {};
    if (Object.keys(inForce).length === 0)
      await this.suit(sessionID);
  }
  #providerOf(sessionID) {
    const session = this.engine.session(sessionID);
    return session && this.engine.model(currentOf(session))?.providerID;
  }
  async #wanted(providerID) {
    const limit = this.engine.project.options.stall_ms;
    if (!limit)
      return {};
    const socket = this.#sockets.get(providerID) ?? await this.#usesSocket(providerID);
    const stuck = (session) => session.turn !== undefined && currentOf(session).providerID === providerID && !this.engine.mayEndForStall(session);
    const shorten = !this.engine.sessions().some(stuck);
    const headers = limit > HOST_DEFAULTS.headerTimeout || shorten && limit < HOST_DEFAULTS.headerTimeout;
    const chunks = limit > HOST_DEFAULTS.chunkTimeout || shorten && socket;
    return { ...headers && { headerTimeout: limit }, ...chunks && { chunkTimeout: limit } };
  }
  async #usesSocket(providerID) {
    const provider = await this.ctx.provider.get({ providerID }).catch(() => {
      return;
    });
    const socket = provider?.data.settings?.transport === "websocket";
    if (provider)
      this.#sockets.set(providerID, socket);
    return socket;
  }
}

// src/hosts/v2.ts
async function setup(ctx) {
  const bridge = new Bridge;
  const outlet = createOutlet(bridge);
  const host = createHost(ctx, outlet, (sessionID) => engine.session(sessionID));
  const listening = new AbortController;
  const hear = once(() => {
    listen(ctx, engine, models, listening.signal).catch((error) => {
      if (!listening.signal.aborted)
        engine.fault("the event stream", error);
    });
  });
  let called = false;
  const listModels = async () => {
    if (!called)
      return;
    hear();
    const list = await host.models();
    return listening.signal.aborted ? undefined : list;
  };
  const models = new Models(listModels, () => engine);
  const { engine, lead, detach } = attach(ctx.location.directory, { ...host, models: () => models.read() }, ctx.options, lingers(ctx));
  const noteClient = () => {
    called = true;
    lead();
  };
  const timeouts = new Timeouts(ctx, engine);
  const resumeTimeouts = guard(engine, "setting timeouts", (sessionID) => timeouts.resume(sessionID));
  const checkLogin = guard(engine, "renewing a login", (sessionID) => leaveDeadLogins(ctx, engine, sessionID));
  const sideRequests = new SideRequests(ctx, engine);
  const background = new BackgroundSummaries(ctx, engine);
  const requests = new Requests(ctx, engine, sideRequests);
  const calls = new SdkCalls(engine, requests);
  const on = (name, hook) => {
    const guarded = guard(engine, name, hook);
    return ctx.session.hook(name, async (e) => {
      called ||= name === "context" || name === "compaction" || "kind" in e && e.kind === "generate";
      await guarded(e);
    });
  };
  const prompt = async ({ sessionID, prompt: content }) => {
    const at = Date.now();
    noteClient();
    await engine.switched(sessionID);
    const description = await host.describe(sessionID);
    const denial = await engine.prompt({ sessionID, description, content, clientFollows: true, at }, switchModelOn(ctx, sessionID));
    if (denial)
      throw new Refusal(denial.message);
    await checkLogin(sessionID);
    await timeouts.suit(sessionID);
  };
  await Promise.all([
    on("prompt", prompt),
    ...["context", "compaction", "generate"].map((name) => on(name, (e) => mendHistory(engine, e))),
    on("http.request", (e) => mendRequest(engine, e)),
    on("context", (e) => requests.context(e)),
    on("compaction", (e) => background.compaction(e)),
    on("model.request", (e) => {
      if (background.owns(e))
        return;
      calls.tag(e);
      return requests.modelRequest(e);
    }),
    on("http.request", (e) => (background.owns(e) ? background : requests).httpRequest(e)),
    on("http.response", (e) => (background.owns(e) ? background : requests).httpResponse(e)),
    on("experimental.ws.handshake", (e) => requests.socketHandshake(e)),
    on("experimental.ws.send", (e) => requests.socketSend(e)),
    on("experimental.ws.receive", (e) => requests.socketReceive(e)),
    on("retry", (e) => background.ownsFailure(e) || retry(ctx, engine, timeouts, e)),
    on("retry", (e) => e.decision.retry && checkLogin(e.sessionID)),
    on("title", (e) => sideRequests.title(e)),
    on("experimental.idle", (e) => endTurn(ctx, engine, e.sessionID, Date.now())),
    ctx.aisdk.hook("language", guard(engine, "language", wrapLanguage)),
    ctx.tool.hook("execute.before", guard(engine, "execute.before", ({ tool, sessionID, input }) => {
      if (tool !== "subagent")
        return;
      const { background, model } = input;
      return void engine.launching(sessionID, { waits: !background, model });
    })),
    ctx.tool.hook("execute.after", guard(engine, "execute.after", async (e) => {
      await checkLogin(e.sessionID);
      await resumeTimeouts(e.sessionID);
      if (e.tool !== "subagent" || e.status !== "completed")
        return;
      const text = engine.noteFor(e.result.metadata?.sessionID);
      if (!text)
        return;
      const { content = "" } = e.result;
      const files = typeof content === "string" ? [] : content.filter((part) => part.type !== "text");
      e.result = { ...e.result, content: [{ type: "text", text: `${textOf(content)}
${text}` }, ...files] };
    })),
    ctx.tool.transform((tools) => tools.add({
      name: CONTROL_TOOL.name,
      description: CONTROL_TOOL.description,
      input: { type: "object", properties: CONTROL_TOOL.args, required: ["action"] },
      options: { codemode: false },
      execute: async (input, { sessionID }) => ({
        content: await control(engine, sessionID, input.action)
      })
    })),
    timeouts.install(),
    serveWindows(ctx, engine, bridge, noteClient)
  ]);
  const sessions = engine.sessions();
  if (sessions.length > 0)
    hear();
  for (const { id, turn } of sessions)
    if (turn)
      resumeTimeouts(id);
  return () => {
    listening.abort();
    bridge.dispose();
    detach();
  };
}
export {
  setup
};
