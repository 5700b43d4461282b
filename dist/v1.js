import {
  stay,
  isStop,
  once,
  nameOf,
  sameModel,
  isUnderway,
  explain,
  systemClock,
  renew,
  TAG,
  shared,
  attach,
  Refusal,
  guard,
  Bridge,
  readError,
  stallTimer,
  watch,
  CHECK,
  CHECK_OVER,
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
  eventStream,
  canAnswer,
  cannedReply,
  unknownFinish,
  plainError,
  overflowError,
  lastMessageText,
  mayMend,
  mendBody,
  callIDs,
  summarize
} from "./core.js";

// src/broadcast.ts
var COMMAND_EVENT = "tui.command.execute";
var PREFIX = "spillover:";
var envelope = (message) => ({ type: COMMAND_EVENT, properties: { command: PREFIX + JSON.stringify(message) } });
var messageIn = (command) => command.startsWith(PREFIX) ? JSON.parse(command.slice(PREFIX.length)) : undefined;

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

// src/hosts/v1/host.ts
var refOf = ({ providerID, modelID, variant }) => toRef({ providerID, id: modelID, variant });
var fromRef = ({ providerID, id, variant }) => ({ providerID, modelID: id, variant });
async function data(call) {
  const result = await call;
  if (result.error)
    throw new Error(JSON.stringify(result.error));
  return result.data;
}
function createHost(client, outlet, plugins) {
  const session = (id) => data(client.session.get({ path: { id } }));
  return {
    ...outlet,
    async models() {
      const { providers } = await data(client.config.providers());
      return modelsOf(providers);
    },
    async describe(id) {
      const { parentID, agent, model } = await session(id);
      return { parentID, agent, model: model && toRef(model) };
    },
    async history(id) {
      const all = await data(client.session.messages({ path: { id } }));
      const content = all.slice(Math.max(0, all.findLastIndex(({ info }) => info.summary === true && info.finish)));
      const used = content.findLast(({ info }) => info.summary !== true && info.tokens?.input)?.info.tokens;
      return { content, tokens: tokensUsed(used) };
    },
    async retitle(id, change) {
      await data(client.session.update({ path: { id }, body: { title: change((await session(id)).title) } }));
    },
    plugins: async () => plugins()
  };
}

// src/hosts/v1/broadcast.ts
class Broadcast {
  client;
  directory;
  methods;
  constructor(client, directory, methods) {
    this.client = client;
    this.directory = directory;
    this.methods = methods;
  }
  emit(name, payload) {
    return this.#send({ is: "event", directory: this.directory, name, data: payload });
  }
  async serve(command) {
    const call = messageIn(command);
    if (call?.is !== "call")
      return;
    const answer = async () => this.methods[call.method]?.(call.input);
    const result = await answer().then((output) => ({ output }), () => ({ error: `${call.method} failed` }));
    await this.#send({ is: "answer", id: call.id, ...result });
  }
  #send(message) {
    return data(this.client.tui.publish({ body: envelope(message) }));
  }
}

// src/hosts/v1/fetch.ts
function intercept(handler) {
  const slot = shared("v1-fetch");
  slot.value ??= install();
  const wrap = slot.value;
  wrap.handlers.add(handler);
  return () => {
    wrap.handlers.delete(handler);
    if (wrap.handlers.size > 0 || globalThis.fetch !== wrap.wrapper)
      return;
    globalThis.fetch = wrap.inner;
    slot.value = undefined;
  };
}
function install() {
  const inner = globalThis.fetch;
  const handlers = new Set;
  const intercepting = (input, init) => {
    const request = input instanceof Request ? input : undefined;
    const given = init?.headers ?? request?.headers;
    const read = readable(given);
    const tag = read?.get(TAG);
    if (!read || !tag)
      return inner(input, init);
    if (![...read.values()].some((value) => value.includes(TAG)))
      read.delete(TAG);
    const headers = given instanceof Headers ? read : Object.fromEntries(read);
    const own = init?.signal ?? request?.signal;
    const call = {
      url: request?.url ?? String(input),
      headers: read,
      body: () => new Response(init?.body ?? request?.clone().body, { headers: read }),
      signal: own,
      send: (signal, body) => inner(request?.clone() ?? input, {
        ...init,
        ...body && { body },
        headers,
        signal: own ? AbortSignal.any([own, signal]) : signal
      })
    };
    for (const handler of handlers) {
      const response = handler(tag, call);
      if (response)
        return response;
    }
    return inner(input, { ...init, headers });
  };
  const wrapper = Object.assign(intercepting, inner);
  globalThis.fetch = wrapper;
  return { handlers, inner, wrapper };
}
function readable(headers) {
  try {
    return headers && new Headers(headers);
  } catch {
    return;
  }
}

// src/hosts/v1/outlet.ts
import { isMainThread } from "node:worker_threads";
var TOAST_MS = 5000;
var calledWith = (...words) => process.argv.some((word) => words.includes(word));
var sharesScreen = () => !isMainThread || calledWith("--mini", "--interactive", "-i");
function createOutlet(client, bridge) {
  const toLog = (message) => void client.app.log({ body: { service: "spillover", level: "warn", message } }).catch(() => {});
  const log = sharesScreen() ? toLog : (line) => console.error(line);
  return {
    log,
    report: calledWith("run") ? log : toLog,
    hasWindow: () => bridge.watched,
    changed: () => bridge.changed(),
    notify(notice) {
      if (bridge.watched)
        return bridge.notify(notice);
      const body = { title: "Spillover", message: notice.message, variant: notice.variant, duration: TOAST_MS };
      client.tui.showToast({ body }).catch(() => {});
    }
  };
}

// src/hosts/v1/ping.ts
import { once as once2 } from "node:events";
class Pings {
  client;
  #open = new Map;
  constructor(client) {
    this.client = client;
  }
  owns(sessionID) {
    return this.#open.has(sessionID ?? "");
  }
  async ping(ref) {
    const { session } = this.client;
    const { id } = await data(session.create({ body: { title: CHECK.title } }));
    const { promise, resolve } = checkOutcome();
    this.#open.set(id, resolve);
    const { variant, ...model } = fromRef(ref);
    const body = { agent: "title", model, variant, parts: [{ type: "text", text: CHECK.prompt }] };
    const prompted = data(session.prompt({ path: { id }, body })).then(({ info: { error } }) => resolve(error && { error: error.data?.message ?? error.name }), (error) => resolve({ error }));
    const evidence = await promise;
    await session.abort({ path: { id } });
    await prompted;
    await session.delete({ path: { id } });
    this.#open.delete(id);
    return evidence;
  }
  respond(tag, call) {
    const settle = this.#open.get(tag);
    return settle && sendOnce(call, settle);
  }
}
async function sendOnce({ url, send, signal }, settle) {
  try {
    const response = await watchCheck(url, await send(new AbortController().signal), settle);
    await response.arrayBuffer();
    settle(undefined);
  } catch (error) {
    settle({ error, hint: "unreachable" });
  }
  if (signal && !signal.aborted)
    await once2(signal, "abort");
  throw signal?.reason ?? new Error(CHECK_OVER);
}

// src/hosts/v1/turns.ts
import { setTimeout as sleep } from "node:timers/promises";

// src/hosts/v1/history.ts
var dropped = new Map;
var holdsAnswer = (history = []) => history.some(({ info }) => info.role === "assistant" && info.finish && info.finish !== "unknown" && !info.error);
function dropCutReplies(sessionID, history, afterFailure) {
  const ids = dropped.get(sessionID) ?? new Set;
  const isCut = ({ info, parts }) => info.role === "assistant" && info.finish === "unknown" && !parts.some((part) => part.type === "tool");
  const whole = history.findLastIndex((message) => message.parts.some((part) => !part.ignored) && !isCut(message));
  if (afterFailure)
    for (const { info } of history.slice(whole + 1).filter(isCut))
      ids.add(info.id);
  if (ids.size === 0)
    return;
  renew(dropped, sessionID, ids, 1000);
  for (let index = history.length - 1;index >= 0; index--)
    if (ids.has(history[index]?.info.id ?? ""))
      history.splice(index, 1);
}

// src/hosts/v1/mend.ts
function mendHistory(engine, sessionID, history) {
  const asked = history.findLast(({ info }) => info.role === "user")?.info.model;
  const target = asked && engine.model(refOf(asked));
  if (!target || !engine.hasMoved(sessionID))
    return;
  const idFor = callIDs(vendorOf(target));
  for (const [index, { info, parts }] of history.entries()) {
    const renamed = parts.map((part) => part.callID && !part.metadata?.providerExecuted ? { ...part, callID: idFor(part.callID) } : part);
    history[index] = { info, parts: renamed };
  }
}
function mended(engine, sessionID, providerID, call) {
  const target = { providerID, url: call.url, headers: call.headers };
  if (!engine.hasMoved(sessionID) || !mayMend(target) || call.headers.has("content-length"))
    return call;
  const mend = guard(engine, "mending a request", async () => mendBody(target, await call.body().text()));
  return { ...call, send: async (signal) => call.send(signal, await mend()) };
}

// src/hosts/v1/messages.ts
var UNSEEN = { type: "text", text: "", synthetic: true, ignored: true };

class Messages {
  client;
  engine;
  #storing = new Map;
  constructor(client, engine) {
    this.client = client;
    this.engine = engine;
  }
  switcher(message) {
    return async (ref) => this.#store(message, ref, await this.continuesInPlace() ? message.id : laterID(message.id));
  }
  restore({ sessionID: id, id: messageID }) {
    return async (ref) => {
      const { info } = await data(this.client.session.message({ path: { id, messageID } }));
      if (!sameModel(refOf(info.model), ref))
        await this.#store(info, ref, messageID);
    };
  }
  resume(message) {
    return this.#store(message, refOf(message.model), message.id, false);
  }
  complete(message) {
    const ours = this.#storing.get(message.id);
    if (ours)
      Object.assign(message, ours);
    return ours !== undefined;
  }
  async #store(message, ref, id, noReply = true) {
    const { sessionID, agent } = message;
    const time = id === message.id ? message.time : { created: Date.now() };
    const stored = { ...message, id, time, model: fromRef(ref) };
    const { variant, ...model } = fromRef(this.engine.session(sessionID)?.chosen ?? ref);
    const body = { messageID: id, agent, model, variant, noReply, parts: id === message.id ? [] : [UNSEEN] };
    this.#storing.set(id, stored);
    try {
      await data(this.client.session.prompt({ path: { id: sessionID }, body }));
      if (noReply)
        Object.assign(message, stored);
    } finally {
      if (this.#storing.get(id) === stored)
        this.#storing.delete(id);
    }
  }
  continuesInPlace = once(async () => {
    const { _client } = this.client;
    const health = await data(_client.get({ url: "/global/health" })).catch(() => {
      return;
    });
    const [major, minor, patch = 0] = health?.version?.split(".").map(Number) ?? [];
    return major === 1 && (minor === 19 || minor === 18 && patch >= 21);
  });
}
function laterID(other) {
  const time = BigInt(Date.now()) * 0x1000n + 0xfffn & 0xffffffffffffn;
  return `msg_${time.toString(16).padStart(12, "0")}${other.slice(-14)}`;
}

// src/hosts/v1/repeats.ts
var PAUSES_MS = [0, 0, 1000, 2000, 4000, 8000, 8000, 8000];
var MAX_COMPACTIONS = 2;
var NO_REASON = "The reply ended for no known reason";
var isFruitless = ({ info, parts }) => (info.finish === "unknown" || info.finish === "tool-calls") && !parts.some(({ type }) => type === "tool");

class Repeats {
  #judged = Date.now();
  #model;
  #count = 0;
  #compactions = 0;
  after(last, attempt, endedByUs) {
    if (last?.info.role !== "assistant" || last.info.time.created <= this.#judged)
      return;
    this.#judged = last.info.time.created;
    if (!isFruitless(last)) {
      if (last.info.finish && !last.info.summary)
        this.#count = this.#compactions = 0;
      return;
    }
    const overflow = attempt?.overflow;
    if (overflow)
      return () => this.compact(overflow);
    if (endedByUs)
      return;
    const model = attempt ? nameOf(attempt.model) : this.#model;
    this.#count = model === this.#model ? this.#count + 1 : 1;
    this.#model = model;
    const decision = attempt?.fail({ observed: "unreachable", error: NO_REASON });
    return decision?.type === "stay" ? this.#slow(attempt?.failure) : undefined;
  }
  throwIfEndless() {
    if (this.#count > PAUSES_MS.length + 1)
      throw new Refusal(NO_REASON);
  }
  compact(words) {
    return ++this.#compactions > MAX_COMPACTIONS ? plainError("The request does not fit the model, even after compacting") : overflowError(words);
  }
  #slow(failure) {
    const { heals = true, kind, text = NO_REASON } = failure ?? {};
    const lasting = !heals || kind === "content_policy" || kind === "bad_request";
    const pauseMs = lasting && this.#count > 1 ? undefined : PAUSES_MS[this.#count - 1];
    if (pauseMs === undefined)
      return () => plainError(text, { "retry-after-ms": "0" });
    return (tries) => pauseMs > 0 && tries === 1 ? plainError(text, { "retry-after-ms": String(pauseMs) }, 503) : undefined;
  }
}

// src/hosts/v1/steps.ts
var HOST_TRIES = 6;
var AT_ONCE = { "retry-after-ms": "0" };

class Steps {
  engine;
  messages;
  writers;
  constructor(engine, messages, writers) {
    this.engine = engine;
    this.messages = messages;
    this.writers = writers;
  }
  responder(step) {
    let calls = 0;
    return async (given) => {
      step.seen = true;
      const call = mended(this.engine, step.sessionID, step.model.providerID, given);
      if (calls++ === 0 || step.outcome.type !== "attempt")
        return this.#respond(step, call);
      const response = await call.send(new AbortController().signal);
      if (response.ok)
        step.outcome.mended();
      return response;
    };
  }
  async #respond(step, call) {
    const { outcome } = step;
    const carryOut = guard(this.engine, "a failover", (decision) => this.#carryOut(step, call, decision));
    const aborter = new AbortController;
    if (outcome.type !== "attempt")
      return await carryOut(outcome) ?? call.send(aborter.signal);
    outcome.watch();
    const fail = guard(this.engine, "a failure", (evidence) => {
      const { aborted, reason } = call.signal ?? {};
      if (aborted && reason?.name === "AbortError")
        return stay();
      return outcome.fail(aborted ? { observed: "stall", error: reason } : evidence);
    });
    const watcher = {
      url: call.url,
      attempt: outcome,
      clock: systemClock,
      fault: (error) => this.engine.fault("a stream", error),
      failed: guard(this.engine, "a stream", async (evidence) => this.#endStream(step, call, await fail(evidence) ?? stay(), evidence))
    };
    let stall;
    const timer = guard(this.engine, "a stall", () => stallTimer(watcher, (evidence) => {
      stall = evidence;
      aborter.abort(new Error(`Request timed out: ${evidence.error}`));
    }))();
    const sent = await call.send(aborter.signal).catch((error) => ({ error }));
    (await timer)?.stop();
    if (!(sent instanceof Response)) {
      const response = await carryOut(await fail(stall ?? { error: sent.error, hint: "unreachable" }) ?? stay());
      return response ?? Promise.reject(sent.error);
    }
    if (sent.ok)
      return await guard(this.engine, "a stream", watch)(sent, watcher) ?? sent;
    const { evidence, whole, cut } = await readError(sent, systemClock);
    const decision = await fail(evidence) ?? stay();
    const handsOn = decision.type === "wait" && decision.reason.kind !== "full" && sent.status === 429 && step.tries < HOST_TRIES;
    if (handsOn && !this.engine.failoverActive(step.sessionID))
      return decision.question ? retriedAtOnce(whole()) : whole();
    const ours = outcome.overflow ? step.repeats.compact(outcome.overflow) : await carryOut(decision);
    if (ours)
      cut();
    return ours ?? whole();
  }
  async #carryOut(step, call, first) {
    if (first.type === "stay")
      return;
    if (step.kind === "summary")
      return plainError("The summary is asked of another model");
    const sameAgain = first.type === "wait" && sameModel(first.to, step.model);
    if (sameAgain && step.tries < HOST_TRIES)
      return plainError(explain(first), AT_ONCE, 503);
    if (step.kind === "compaction" && !canAnswer(call.url) && !isStop(first))
      return;
    const switchModel = this.messages.switcher(step.message);
    const decision = await this.engine.applyDecision(step.sessionID, first, switchModel);
    if (isStop(decision))
      return refusal(decision.message);
    if (decision.type === "stay")
      return;
    if (step.kind === "primary")
      return eventStream(endStep(step, call));
    const prompt = await lastMessageText(call.body());
    const ask = (model) => this.writers.write(step.sessionID, "compaction", model, prompt);
    const summary = await summarize(this.engine, step.sessionID, switchModel, ask);
    if (typeof summary === "string")
      return cannedReply(call.url, summary);
    return isStop(summary) ? refusal(summary.message) : undefined;
  }
  async #endStream(step, call, first, evidence) {
    const cut = evidence.observed ? retried(`Connection lost: ${evidence.error}`) : "pass";
    if (step.kind === "summary")
      return first.type === "stay" ? cut : new Error("The summary is asked of another model");
    if (step.outcome.type === "attempt" && step.outcome.overflow)
      return { close: endStep(step, call) };
    if (first.type === "stay")
      return step.kind === "compaction" ? cut : "pass";
    const decision = await this.engine.applyDecision(step.sessionID, first, this.messages.switcher(step.message));
    if (decision.type === "stay")
      return cut;
    if (isStop(decision))
      return retried(decision.message);
    return step.kind === "compaction" ? retried("Connection lost during compaction") : { close: endStep(step, call) };
  }
}
function endStep(step, call) {
  step.endedByUs = true;
  return unknownFinish(call.url);
}
var retriedAtOnce = ({ body, status, headers }) => new Response(body, { status, headers: { ...Object.fromEntries(headers), ...AT_ONCE } });
var retried = (message) => Object.assign(new Error(message), { code: "EPIPE" });
var refusal = (message) => plainError(message, AT_ONCE);

// src/hosts/v1/writers.ts
class Writers {
  client;
  #owners = new Map;
  constructor(client) {
    this.client = client;
  }
  ownerOf(sessionID) {
    return this.#owners.get(sessionID);
  }
  async write(owner, agent, ref, text) {
    if (!text.trim())
      throw new Error("The request could not be read");
    const { session } = this.client;
    const { id } = await data(session.create({ body: { parentID: owner, title: agent } }));
    this.#owners.set(id, owner);
    try {
      const { variant, ...model } = fromRef(ref);
      const body = { agent, model, variant, parts: [{ type: "text", text }] };
      const { info, parts } = await data(session.prompt({ path: { id }, body }));
      if (info.finish !== "stop")
        throw new Error("The reply was not finished");
      return parts.map((part) => part.type === "text" ? part.text : "").join("");
    } finally {
      await session.delete({ path: { id } });
      this.#owners.delete(id);
    }
  }
}

// src/hosts/v1/turns.ts
var OPENING_MS = 250;
var TITLE_MS = 60000;
var SESSIONLESS = "project-copy-name";
var UNSENT = ["UnknownError", "ProviderAuthError"];

class Turns {
  engine;
  #running = new Map;
  #responders = new Map;
  #unskippable = new Set;
  #messages;
  #writers;
  #steps;
  constructor(client, engine) {
    this.engine = engine;
    this.#messages = new Messages(client, engine);
    this.#writers = new Writers(client);
    this.#steps = new Steps(engine, this.#messages, this.#writers);
  }
  async prompt(message, content, inherits) {
    const at = Date.now();
    const { sessionID, agent } = message;
    if (this.#messages.complete(message) || this.#writers.ownerOf(sessionID))
      return;
    const known = this.engine.session(sessionID);
    const { parentID } = known ?? await this.engine.project.host.describe(sessionID);
    const model = refOf(message.model);
    const opening = !known && !parentID && !this.#unskippable.has(model.providerID);
    const switchModel = async (ref) => {
      if (opening && this.engine.model(model))
        this.#of(sessionID).opensAt = at + OPENING_MS;
      else
        message.model = fromRef(ref);
    };
    const description = { parentID, agent, model, inherits };
    const denial = await this.engine.prompt({ sessionID, description, content, clientFollows: false, at }, switchModel);
    if (denial)
      throw new Refusal(denial.message);
    Object.assign(this.#of(sessionID), { message, repeats: new Repeats });
  }
  history(history) {
    const session = this.engine.session(history[0]?.info.sessionID);
    if (history[0])
      mendHistory(this.engine, history[0].info.sessionID, history);
    if (!session?.turn)
      return;
    const last = history.at(-1)?.info;
    if (last && isUnderway(session))
      this.spent(last);
    const running = this.#of(session.id);
    const attempt = this.engine.attempt(session.id);
    running.owed = running.step && running.repeats.after(history.at(-1), attempt, running.step.endedByUs === true);
    const decision = this.engine.lastDecision(session.id);
    dropCutReplies(session.id, history, decision !== undefined && decision.type !== "stay");
    Object.assign(running, { history, tries: 0 });
  }
  async request(request) {
    if (request.agent === SESSIONLESS)
      return;
    const owner = this.#writers.ownerOf(request.sessionID);
    if (request.agent === "title")
      return owner ? undefined : this.#title(request);
    const { agent, model, message, mayReturn } = request;
    const sessionID = owner ?? request.sessionID;
    const kind = owner ? "summary" : agent === "compaction" ? "compaction" : "primary";
    const { history, opensAt = 0 } = this.#running.get(sessionID) ?? {};
    const owed = kind === "primary" ? this.#owedResponse(sessionID) : undefined;
    if (owed)
      return owed;
    const outcome = await this.engine.request({
      sessionID,
      model,
      agent,
      compaction: kind !== "primary",
      history,
      mayReturn,
      answered: holdsAnswer(history)
    });
    if (outcome.type === "move" && opensAt > Date.now())
      await sleep(Math.min(OPENING_MS, opensAt - Date.now()));
    if (!this.engine.session(sessionID)?.turn)
      return;
    const running = this.#of(request.sessionID);
    const { repeats, tries = 0 } = running;
    if (running.step?.seen)
      this.#unskippable.delete(running.step.model.providerID);
    const step = { sessionID, message, model, outcome, kind, repeats, tries: tries + 1 };
    Object.assign(running, { message, step, resuming: false });
    return this.#tag(running, this.#steps.responder(step));
  }
  respond(tag, call) {
    return this.#responders.get(tag)?.(call);
  }
  spent({ sessionID, id, cost = 0, finish }) {
    if (finish)
      this.engine.spent(this.#writers.ownerOf(sessionID) ?? sessionID, id, cost);
  }
  async failed(sessionID = "", error) {
    const running = this.#running.get(sessionID);
    const step = running?.step;
    if (step?.kind !== "primary" || step.seen || running?.resuming || !running || !error || !UNSENT.includes(error.name))
      return;
    const first = this.engine.failed(sessionID, { error: error.data.message });
    if (first.type !== "move")
      return;
    this.#unskippable.add(step.model.providerID);
    if (this.engine.session(sessionID)?.parentID)
      return;
    running.resuming = true;
    try {
      const decision = await this.engine.applyDecision(sessionID, first, this.#messages.switcher(step.message));
      for (let calls = 0;calls < 2 && decision.type === "move" && running.step === step; calls++)
        await this.#messages.resume(step.message);
    } finally {
      if (running.step === step) {
        running.resuming = false;
        await this.ended(sessionID);
      }
    }
  }
  async ended(sessionID) {
    if (this.#running.get(sessionID)?.resuming)
      return;
    const { message } = this.#forget(sessionID);
    await this.engine.ended(sessionID, Date.now(), message && this.#messages.restore(message));
  }
  deleted(sessionID) {
    this.#forget(sessionID);
    this.engine.deleted(sessionID);
  }
  #owedResponse(sessionID) {
    const running = this.#running.get(sessionID);
    running?.repeats.throwIfEndless();
    const response = running?.owed?.((running.tries ?? 0) + 1);
    if (!running || !response)
      return;
    return this.#tag(running, async () => response.clone());
  }
  #tag(running, respond) {
    this.#responders.delete(running.tag ?? "");
    const tag = crypto.randomUUID();
    this.#responders.set(tag, respond);
    Object.assign(running, { tag, tries: (running.tries ?? 0) + 1 });
    return tag;
  }
  #title({ sessionID, model }) {
    if (!needsStandIn(this.engine, sessionID, model))
      return;
    const tag = crypto.randomUUID();
    systemClock.after(TITLE_MS, () => this.#responders.delete(tag));
    this.#responders.set(tag, async (call) => {
      const write = async (ref) => this.#writers.write(sessionID, "title", ref, await lastMessageText(call.body()));
      const standIn = await standInFor(this.engine, sessionID, model);
      const title = standIn && await write(standIn).catch(() => {
        return;
      });
      return title && cannedReply(call.url, title) || plainError("No model can write a title");
    });
    return tag;
  }
  #of(sessionID) {
    const running = this.#running.get(sessionID) ?? { repeats: new Repeats };
    this.#running.set(sessionID, running);
    return running;
  }
  #forget(sessionID) {
    const running = this.#of(sessionID);
    this.#running.delete(sessionID);
    this.#responders.delete(running.tag ?? "");
    return running;
  }
}

// src/hosts/v1.ts
var HOST_TIMEOUT_MS = 300000;
async function server({ client, directory }, options) {
  let config = {};
  const plugins = () => (config.plugin ?? []).map((plugin) => Array.isArray(plugin) ? plugin[0] : plugin);
  const bridge = new Bridge;
  const { engine, detach } = attach(directory, createHost(client, createOutlet(client, bridge), plugins), options);
  const pings = new Pings(client);
  const windows = new Broadcast(client, directory, bridge.methods(engine, { ping: (model) => pings.ping(model) }));
  bridge.connect(engine, (name, data) => windows.emit(name, data));
  const turns = new Turns(client, engine);
  const stopIntercepting = intercept((tag, call) => pings.respond(tag, call) ?? turns.respond(tag, call));
  const limitsSteps = (agent) => Boolean(config.agent?.[agent]?.steps ?? config.agent?.[agent]?.maxSteps);
  const on = (name, hook) => ({
    [name]: guard(engine, name, hook)
  });
  return {
    ...on("dispose", () => {
      stopIntercepting();
      bridge.dispose();
      detach();
      engine.release();
    }),
    ...on("config", (loaded) => {
      config = loaded;
      const limit = engine.project.options.stall_ms ?? 0;
      if (limit <= HOST_TIMEOUT_MS)
        return;
      for (const provider of Object.values(config.provider ?? {}))
        provider.options = { headerTimeout: limit, chunkTimeout: limit, ...provider.options };
    }),
    ...on("chat.message", (_, output) => {
      const message = output.message;
      if (pings.owns(message.sessionID))
        return;
      return turns.prompt(message, output.parts, !config.agent?.[message.agent]?.model);
    }),
    ...on("experimental.chat.messages.transform", (_, { messages }) => turns.history(messages)),
    ...on("experimental.chat.system.transform", ({ sessionID }, { system }) => {
      if (pings.owns(sessionID))
        system.splice(0, Infinity, CHECK.system);
    }),
    ...on("chat.headers", async ({ sessionID, agent, model: { providerID, id }, ...input }, { headers }) => {
      const message = input.message;
      const model = toRef({ providerID, id, variant: message.model.variant });
      const tag = pings.owns(sessionID) ? sessionID : await turns.request({ sessionID, agent, model, message, mayReturn: !limitsSteps(agent) });
      if (tag)
        headers[TAG] = tag;
    }),
    ...on("tool.execute.before", ({ tool, sessionID }, { args }) => {
      if (tool === "task")
        engine.launching(sessionID, { waits: !args?.background });
    }),
    ...on("tool.execute.after", ({ tool }, output) => {
      const note = tool === "task" && engine.noteFor(output.metadata?.sessionId);
      if (note)
        output.output += `
${note}`;
    }),
    ...on("event", ({ event }) => {
      if (event.type === COMMAND_EVENT)
        return windows.serve(event.properties.command);
      if (event.type === "session.error")
        return turns.failed(event.properties.sessionID, event.properties.error);
      if (event.type === "session.deleted")
        turns.deleted(event.properties.info.id);
      if (event.type === "message.updated")
        turns.spent(event.properties.info);
      return event.type === "session.idle" && turns.ended(event.properties.sessionID);
    }),
    tool: {
      [CONTROL_TOOL.name]: {
        description: CONTROL_TOOL.description,
        args: CONTROL_TOOL.args,
        execute: (args, { sessionID }) => control(engine, sessionID, args.action)
      }
    }
  };
}
export {
  server
};
