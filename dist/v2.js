import {
  nameOf,
  sameModel,
  sameRef,
  bound,
  renew,
  currentOf,
  newSession,
  isStop,
  untilNextProbe,
  explain,
  reroutedNote,
  point,
  once,
  withoutKey,
  isLocal,
  snapshot,
  CONTROL_TOOL,
  findSession,
  control,
  retry,
  classify,
  systemClock,
  SETTINGS,
  mayEndForStall,
  CLOUD_STALL_MS,
  TAG,
  shared,
  attach,
  preparing,
  Refusal,
  guard,
  toRef,
  tokensUsed,
  windowOf,
  mustMoveAside,
  standInAside,
  refusalOfAside,
  mayRunBeside,
  sdkParts,
  canAnswer,
  cannedReply,
  plainError,
  textOf,
  lastMessageText,
  Reply,
  readError,
  watch,
  summarize
} from "./core.js";

// src/hosts/v2/host.ts
var NOWHERE = "data:,";
var placeOn = (ctx, sessionID) => (model) => ctx.session.switchModel({ sessionID, model: toRef(model) });
async function runningCompaction(ctx, sessionID) {
  const history = await ctx.session.context({ sessionID });
  return history.filter((message) => message.type === "compaction").find(({ status }) => status === "running");
}
function createHost(ctx, outlet) {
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
    describe: (sessionID) => describe(ctx, sessionID),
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
function toModel(info) {
  const { baseURL, apiKey } = info.settings ?? {};
  const price = info.cost.find((cost) => !cost.tier) ?? info.cost[0];
  return {
    providerID: info.providerID,
    id: info.id,
    apiID: info.modelID,
    name: info.name,
    baseURL: typeof baseURL === "string" ? baseURL : undefined,
    apiKey: typeof apiKey === "string" ? apiKey : undefined,
    tools: info.capabilities.tools,
    inputs: info.capabilities.input,
    context: windowOf(info.limit),
    output: info.limit.output,
    price: price && { input: price.input, output: price.output },
    variants: info.variants.map((variant) => variant.id),
    deprecated: info.status === "deprecated"
  };
}

// src/hosts/v2/asides.ts
class Asides {
  ctx;
  router;
  #prompts = new Map;
  #refusals = new WeakMap;
  constructor(ctx, router) {
    this.ctx = ctx;
    this.router = router;
  }
  async title(e) {
    const prompt = textOf([e.system, e.messages]);
    if (mustMoveAside(this.router.project, e.sessionID, e.model)) {
      e.result = await this.#fromStandIn(e.sessionID, e.model, prompt);
      return;
    }
    this.#prompts.set(e.sessionID, prompt);
    bound(this.#prompts, 100);
  }
  httpRequest(e) {
    const refusal = e.kind === "generate" && refusalOfAside(this.router.project, e.sessionID, toRef(e.model));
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
    const { evidence, response } = await readError(e.response, systemClock);
    e.response = response;
    if (!mustMoveAside(this.router.project, e.sessionID, e.model, evidence))
      return;
    const title = await this.#fromStandIn(e.sessionID, e.model, prompt);
    e.response = title && cannedReply(e.request.url, title) || response;
  }
  async #fromStandIn(sessionID, failing, prompt) {
    const ref = await standInAside(this.router.project, sessionID, failing);
    const model = ref && { providerID: ref.providerID, id: ref.id };
    const reply = model && await this.ctx.generate.text({ model, prompt }).catch(() => {
      return;
    });
    return reply?.text.trim().split(`
`)[0] ?? "";
  }
}

// src/hosts/v2/background.ts
var GIVEN_UP = "The summary is left until it is needed";

class BackgroundSummaries {
  ctx;
  router;
  #sessions = new Set;
  constructor(ctx, router) {
    this.ctx = ctx;
    this.router = router;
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
    if (!mayRunBeside(this.router.project, sessionID, model))
      throw new Refusal(GIVEN_UP);
  }
  httpResponse({ sessionID, response }) {
    const session = this.router.machine.sessions.get(sessionID);
    if (response.ok || !session || !this.router.project.choice(session).protects)
      return;
    response.body?.cancel().catch(() => {});
    throw new Refusal(GIVEN_UP);
  }
  ownsFailure({ sessionID, model }) {
    const flight = this.router.flight(sessionID);
    return this.#sessions.has(sessionID) && flight !== undefined && !sameModel(flight.model, model);
  }
}

// src/hosts/v2/lingering.ts
var slot = shared("v2-lingering");
function linger({ location }) {
  slot.value ??= new WeakMap;
  if (!slot.value.has(location))
    slot.value.set(location, new WeakSet);
}
var lingers = ({ location }) => slot.value?.has(location) ?? false;
var mustEndStep = ({ location }, turn) => turn !== undefined && !turn.compacting && slot.value?.get(location)?.has(turn) === false;
var noteEndedStep = ({ location }, turn) => void slot.value?.get(location)?.add(turn);

// src/hosts/v2/step.ts
var slot2 = shared("v2-steps");
function stepOf(router, sessionID) {
  slot2.value ??= new WeakMap;
  const turn = router.machine.sessions.get(sessionID)?.turn;
  const step = (turn && slot2.value.get(turn)) ?? {};
  if (turn)
    slot2.value.set(turn, step);
  return step;
}

// src/hosts/v2/spend.ts
async function bookSpend(ctx, router, sessionID) {
  const session = router.machine.sessions.get(sessionID);
  if (!session?.turn || !(session.standIn || session.billed))
    return;
  const step = stepOf(router, sessionID);
  const { cost } = await ctx.session.get({ sessionID });
  router.spent(sessionID, `${sessionID}:${cost}`, cost - (step.cost ?? cost));
  step.cost = cost;
}

// src/hosts/v2/events.ts
async function endTurn(ctx, router, sessionID, at) {
  const booking = guard(router, "booking spend", bookSpend)(ctx, router, sessionID);
  await router.ended(sessionID, at, async (chosen) => {
    const placed = router.machine.sessions.get(sessionID)?.placed;
    const { model } = await ctx.session.get({ sessionID });
    if (sameModel(model, placed))
      await placeOn(ctx, sessionID)(chosen);
  });
  await booking;
}
async function listen(ctx, router, signal) {
  const { machine, project } = router;
  const mine = (sessionID) => (machine.sessions.get(sessionID)?.directory ?? project.directory) === project.directory;
  const ended = ({ data, created }) => mine(data.sessionID) && endTurn(ctx, router, data.sessionID, created);
  const changed = ({ location, created }) => (location?.directory ?? project.directory) === project.directory && project.modelsChanged(created);
  const handlers = {
    "session.execution.succeeded": ended,
    "session.execution.failed": ({ data: { sessionID }, created }) => mine(sessionID) && !goesOn(router, sessionID) && endTurn(ctx, router, sessionID, created),
    "session.execution.interrupted": ended,
    "session.deleted": ({ data }) => mine(data.sessionID) && router.deleted(data.sessionID),
    "session.model.selected": ({ data }) => mine(data.sessionID) && selected(ctx, router, data),
    "model.updated": changed,
    "provider.updated": changed,
    "credential.updated": changed,
    "credential.switched": changed,
    "plugin.updated": changed,
    "location.shutdown": ({ location }) => location?.directory === project.directory && location.workspaceID === ctx.location.workspaceID && linger(ctx)
  };
  const byType = handlers;
  const handle = guard(router, "an event", (event) => byType[event.type]?.(event));
  for (const { id, turn } of machine.sessions.in(project.directory)) {
    const wait = async () => {
      await ctx.session.wait({ sessionID: id }).catch(() => {});
      if (!signal.aborted && machine.sessions.get(id)?.turn === turn)
        await endTurn(ctx, router, id, Date.now());
    };
    if (turn?.underway)
      guard(router, "a reload", wait)();
  }
  const wanted = { signal, types: Object.keys(handlers) };
  for await (const event of ctx.event.subscribe(wanted))
    handle(event);
}
function goesOn(router, sessionID) {
  const step = stepOf(router, sessionID);
  const { resumed = false } = step;
  step.resumed = false;
  return resumed;
}
async function selected(ctx, router, told) {
  const { sessionID } = told;
  const session = router.machine.sessions.get(sessionID);
  await session?.placing;
  if (!session?.turn?.underway || sameRef(toRef(told.model), session.placed))
    return;
  const { placed } = session;
  const { model } = await ctx.session.get({ sessionID });
  if (model && session.placed === placed)
    router.selected(sessionID, toRef(model));
}

// src/hosts/v2/reasoning.ts
function dropForeignReasoning(messages) {
  const foreign = (part) => "type" in part && part.type === "reasoning" && !("providerMetadata" in part);
  for (let index = messages.length - 1;index >= 0; index--) {
    const message = messages[index];
    if (message?.role !== "assistant" || !message.content.some(foreign))
      continue;
    const content = message.content.filter((part) => !foreign(part));
    if (content.length === 0)
      messages.splice(index, 1);
    else
      messages[index] = Object.assign(Object.create(Object.getPrototypeOf(message)), message, { content });
  }
}

// src/hosts/v2/requests.ts
var TAKEN = "opencode-spillover is handling this failure";
var EXPIRED = 401;
var LIKE_OVERFLOW = /^$|token|context|length|too.(long|large)|exceeds/i;
var taken = ({ kind }) => plainError(TAKEN, { "x-should-retry": String(kind !== "generate") });

class Requests {
  ctx;
  router;
  asides;
  constructor(ctx, router, asides) {
    this.ctx = ctx;
    this.router = router;
    this.asides = asides;
  }
  context(e) {
    const session = this.router.machine.sessions.get(e.sessionID);
    if (!session)
      return;
    if (session.standIn || this.router.project.choice(session).protects)
      dropForeignReasoning(e.messages);
    stepOf(this.router, e.sessionID).history = [e.system, e.tools, e.messages];
  }
  async modelRequest(e) {
    if (!this.isOurs(e))
      return;
    const step = stepOf(this.router, e.sessionID);
    step.held = false;
    if (this.#isCanned(e) || await this.#mayLeave(e))
      return;
    if (e.kind === "generate")
      throw new Refusal(TAKEN);
    e.baseURL = NOWHERE;
    step.held = true;
  }
  async httpRequest(e) {
    if (!this.isOurs(e))
      return this.asides.httpRequest(e);
    const step = stepOf(this.router, e.sessionID);
    const { request } = e;
    const leaves = await this.leaves(e);
    step.skipped = leaves ? undefined : request.url;
    if (!leaves)
      e.request = new Request(NOWHERE);
    else
      Object.assign(this.router.flight(e.sessionID) ?? {}, { watched: true });
    if (e.kind === "compaction")
      step.instruction = canAnswer(request.url) ? await lastMessageText(request.clone()) : undefined;
  }
  async httpResponse(e) {
    if (!this.isOurs(e))
      return this.asides.httpResponse(e);
    const step = stepOf(this.router, e.sessionID);
    if (step.skipped) {
      e.response = step.canned !== undefined && cannedReply(step.skipped, step.canned) || taken(e);
      step.canned = undefined;
      return;
    }
    const flight = this.router.flight(e.sessionID);
    if (!flight?.open)
      return;
    if (!e.response.ok) {
      const { evidence, response } = await readError(e.response, systemClock);
      e.response = response;
      if (response.status === EXPIRED && e.kind !== "generate")
        return;
      const hidden = e.kind === "generate" || response.status < 500 && LIKE_OVERFLOW.test(evidence.body ?? "");
      if (flight.fail(evidence).type !== "stay" && hidden)
        e.response = taken(e);
      return;
    }
    const failed = async (evidence, broken) => {
      if (broken)
        return "pass";
      return flight.fail(evidence).type === "stay" ? "pass" : new Error(TAKEN);
    };
    const fault = (error) => this.router.project.journal.fault("a stream", error);
    e.response = watch(e.response, {
      attempt: flight,
      clock: systemClock,
      failed: guard(this.router, "a stream", failed),
      fault
    });
  }
  socketHandshake(e) {
    if (this.#isCanned(e))
      e.url = NOWHERE;
  }
  socketSend(e) {
    const flight = this.isOurs(e) ? this.router.flight(e.sessionID) : undefined;
    if (!flight)
      return;
    flight.watched = true;
    stepOf(this.router, e.sessionID).socket = new Reply(flight, () => {});
  }
  socketReceive(e) {
    const flight = this.isOurs(e) ? this.router.flight(e.sessionID) : undefined;
    const reply = stepOf(this.router, e.sessionID).socket;
    if (!flight?.open || !reply)
      return;
    const evidence = reply.event(e.frame);
    if (reply.whole)
      flight.end(true);
    if (!evidence || /previous_response_not_found|websocket_connection_limit/.test(e.frame))
      return;
    if (flight.fail(evidence).type !== "stay")
      e.frame = JSON.stringify({ type: "error", status: 400, error: { type: "spillover", message: TAKEN } });
  }
  isOurs({ kind, sessionID }) {
    return kind === "generate" ? stepOf(this.router, sessionID).summarizing === true : kind !== "title";
  }
  async leaves(e) {
    const step = stepOf(this.router, e.sessionID);
    const held = step.held || step.canned !== undefined && e.kind !== "generate";
    step.held = false;
    const resent = e.kind === "compaction" && this.router.flight(e.sessionID)?.watched !== false;
    return !held && (!resent || await this.#mayLeave(e));
  }
  #isCanned({ kind, sessionID }) {
    return kind === "primary" && stepOf(this.router, sessionID).canned !== undefined;
  }
  async #mayLeave({ sessionID, agent, model, kind }) {
    const { router } = this;
    const history = kind === "primary" ? stepOf(router, sessionID).history : undefined;
    await bookSpend(this.ctx, router, sessionID);
    const outcome = await router.request({
      sessionID,
      agent,
      model: toRef(model),
      compaction: kind !== "primary",
      history
    });
    if (outcome.type === "flight" || outcome.type === "stay")
      return true;
    if (isStop(outcome))
      throw new Refusal(outcome.message);
    if (mustEndStep(this.ctx, router.machine.sessions.get(sessionID)?.turn))
      return false;
    return (await router.follow(sessionID, outcome, placeOn(this.ctx, sessionID))).type === "stay";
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
async function retry2(ctx, router, timeouts, e) {
  if (e.error.status === EXPIRED && e.decision.retry && e.attempt === FIRST_ATTEMPT)
    return;
  const { sessionID } = e;
  const { turn, placed } = router.machine.sessions.get(sessionID) ?? {};
  const first = router.failed(sessionID, evidenceOf(e.error));
  if (turn && first.type !== "stay" && !isStop(first) && mustEndStep(ctx, turn)) {
    noteEndedStep(ctx, turn);
    router.postpone(sessionID, first);
    answer(e, first);
    return renewStep(ctx, router, sessionID);
  }
  const decision = first.type === "stay" ? first : await router.follow(sessionID, first, placeOn(ctx, sessionID));
  await guard(router, "setting timeouts", () => timeouts.suit(sessionID))();
  if (decision.type === "stay")
    return;
  if (turn?.compacting && !isStop(decision))
    return retryCompaction(ctx, router, e, decision, placed);
  answer(e, decision);
  if (e.attempt >= LAST_ATTEMPT && !isStop(decision))
    await renewStep(ctx, router, sessionID);
}
function answer(e, decision) {
  e.decision = { retry: true, delay: 0 };
  word(e, explain(decision));
}
var word = ({ error }, text) => void Object.assign(error, { type: "provider.error", message: text.replaceAll(`
`, " · ") });
async function renewStep(ctx, router, sessionID) {
  await ctx.session.synthetic({ sessionID, text: "Continue.", resume: false });
  stepOf(router, sessionID).canned = "";
}
async function retryCompaction(ctx, router, e, decision, from) {
  const { sessionID } = e;
  const step = stepOf(router, sessionID);
  const prompt = step.instruction;
  step.summarizing = true;
  const ask = async () => (await ctx.session.generate({ sessionID, prompt: prompt ?? "" })).text;
  const summary = prompt ? await summarize(router, sessionID, placeOn(ctx, sessionID), ask) : undefined;
  step.summarizing = false;
  if (typeof summary === "string") {
    step.canned = summary;
    const session = router.machine.sessions.get(sessionID);
    if (session?.turn && from && lingers(ctx))
      await point(router.project, session, from, placeOn(ctx, sessionID), false);
    return answer(e, decision);
  }
  if (summary && isStop(summary))
    return answer(e, summary);
  if (decision.type !== "move")
    return answer(e, decision);
  e.decision = { retry: false };
  word(e, `Compaction failed on ${nameOf(e.model)}
${explain(decision)}`);
  await runAgain(ctx, router, sessionID, nameOf(decision.to));
}
async function runAgain(ctx, router, sessionID, standIn) {
  const session = router.machine.sessions.get(sessionID);
  const step = stepOf(router, sessionID);
  if (!session?.turn || session.parentID || step.ranOn?.includes(standIn))
    return;
  step.ranOn = [...step.ranOn ?? [], standIn];
  if ((await runningCompaction(ctx, sessionID))?.reason === "manual")
    return void await ctx.session.compact({ sessionID });
  await ctx.session.synthetic({ sessionID, text: "Continue." });
  step.resumed = true;
}

// src/routing/chain-view.ts
async function chainView(project, subject) {
  const choice = await choiceFor(project, subject);
  const reasons = choice.chain().map((model) => ({ model, reason: choice.obstacle(model) }));
  const { turn, standIn } = choice.session;
  const keeps = turn || standIn && !choice.options.recover_original_model;
  const inUse = keeps ? currentOf(choice.session) : reasons.find(({ reason }) => !reason)?.model;
  const rows = reasons.map(({ model, reason }) => {
    if (reason)
      return { model, reason, state: reason.probeAt === undefined ? "skipped" : "cooling" };
    return { model, state: sameModel(model, inUse) ? "in use" : "ready" };
  });
  const routed = choice.options.fallback_models !== project.options.fallback_models;
  return { enabled: choice.enabled, rows: rows.filter(({ model }) => model.id !== ""), routed };
}
async function modelsView(project, subject) {
  const choice = await choiceFor(project, subject);
  const { chosen } = choice.session;
  const family = (id) => id.replace(/^.*\//, "").replace(/[^a-z0-9]/gi, "").toLowerCase();
  const models = project.catalog.models.map((model) => ({
    model: nameOf(model),
    name: model.name,
    local: isLocal(model, choice.options),
    tools: model.tools,
    price: model.price,
    twin: model.providerID !== chosen.providerID && family(model.id) === family(chosen.id)
  }));
  const auto = choice.targets(["auto"]).find((ref) => !choice.obstacle(ref));
  return {
    models: models.sort((a, b) => Number(b.twin) - Number(a.twin)),
    chosen: nameOf(chosen),
    auto: auto && nameOf(auto)
  };
}
async function checkChain(project, { only, ...subject }, ping) {
  const choice = await choiceFor(project, subject);
  const { clock, health } = project.machine;
  const check = async (ref) => {
    const obstacle = choice.obstacle(ref, { fit: false });
    const model = project.catalog.get(ref);
    if (!model || obstacle && obstacle.probeAt === undefined)
      return { model: ref, reason: obstacle ?? { kind: "missing" } };
    const start = clock.uptime();
    const evidence = await ping(ref);
    if (evidence) {
      const { kind, text } = classify(evidence, ref.providerID, choice.options, clock.now());
      return { model: ref, reason: { kind, text: withoutKey(text, model) } };
    }
    health.lift(model);
    return { model: ref, ms: clock.uptime() - start };
  };
  return Promise.all(choice.chain().filter((ref) => only ? sameModel(ref, only) : ref.id !== "").map(check));
}
async function choiceFor(project, { sessionID, model, agent }) {
  await project.ready();
  const known = sessionID ? await findSession(project, sessionID) : undefined;
  if (known && (known.turn || known.parentID || !model || sameModel(model, known.chosen)))
    return project.choice(known);
  const source = known ?? project.handover;
  const chosen = source && sameModel(source.standIn?.model, model) ? source.chosen : model ?? { providerID: "", id: "" };
  const session = known ?? { ...newSession("", project.directory, { chosen, placed: chosen }), agent };
  return project.choice({
    ...session,
    chosen,
    standIn: sameModel(chosen, session.chosen) ? session.standIn : undefined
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
var model = { ...object, properties: { providerID: text, id: text, variant: text }, required: ["providerID", "id"] };
var subject = { sessionID: text, agent: text, model };
var RPC = {
  id: "spillover",
  methods: {
    snapshot: method(),
    chain: method(subject),
    models: method(subject),
    check: method({ ...subject, only: model }),
    control: method({ sessionID: text, action: { enum: ["enable", "disable", "retry"] } }, ["sessionID", "action"]),
    save: method({ key: text, value: {} }, ["key", "value"]),
    leave: method({ sessionID: text })
  },
  events: { changed: event, notice: event, reloaded: event }
};
var plain = (value) => JSON.parse(JSON.stringify(value));

// src/hosts/v2/ping.ts
var CHECK_MS = 20000;
var CHECK_OVER = "The chain check is over";
var UNHEEDED = {
  content() {},
  usage() {},
  end() {},
  stallMs: 0,
  mayEndForStall: () => false,
  needsContent: false
};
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
      Object.assign(e, { system: [{ type: "text", text: "Be brief." }], tools: {}, messages: e.messages.slice(-1) });
    }),
    on("http.request", leaving),
    on("experimental.ws.send", leaving),
    on("http.response", async (e) => {
      const end = async (evidence) => {
        failed(evidence);
        return new Error(CHECK_OVER);
      };
      if (!e.response.ok)
        throw await end((await readError(e.response, systemClock)).evidence);
      e.response = watch(e.response, { attempt: UNHEEDED, clock: systemClock, failed: end, fault() {} });
    }),
    on("experimental.ws.receive", (e) => {
      const evidence = socket.event(e.frame);
      if (evidence)
        failed(evidence);
    })
  ]);
}
async function ping(ctx, model) {
  const { id: sessionID } = await ctx.session.create({ title: "Chain check", model });
  const outcome = Promise.withResolvers();
  const hooks = await singleRequestHooks(ctx, sessionID, outcome.resolve);
  const cancel = systemClock.after(CHECK_MS, () => outcome.resolve({ error: "No answer in 20 s", hint: "stall" }));
  ctx.session.generate({ sessionID, prompt: "Reply with the word OK." }).then(() => outcome.resolve(undefined), (error) => outcome.resolve({ error })).then(() => Promise.allSettled(hooks.map((hook) => hook.dispose())));
  const evidence = await outcome.promise;
  cancel();
  await ctx.session.remove({ sessionID }).catch(() => {});
  return evidence;
}

// src/hosts/v2/rpc.ts
var COALESCE_MS = 40;

class Bridge {
  #emit;
  #publish;
  #cancel;
  #cancelExpiry;
  #last = "";
  #stops = [];
  notify(notice) {
    if (notice.topic !== "gate")
      this.#emit?.("notice", plain(notice)).catch(() => {});
  }
  changed() {
    if (this.#stops.length === 0 || this.#cancel)
      return;
    this.#cancel = systemClock.after(COALESCE_MS, () => {
      this.#cancel = undefined;
      this.#publish?.();
    });
  }
  async register(ctx, router, noteClient) {
    const { project, machine } = router;
    this.#publish = guard(router, "a snapshot", async () => {
      machine.store.refresh();
      const text = JSON.stringify(this.#take(router));
      if (text === this.#last)
        return;
      this.#last = text;
      await this.#emit?.("changed", JSON.parse(text));
    });
    const methods = {
      snapshot: async () => {
        this.#listen(router);
        await project.ready();
        this.#last = "";
        return this.#take(router);
      },
      chain: (subject) => chainView(project, subject),
      models: (subject) => modelsView(project, subject),
      check: async (subject) => ({ rows: await checkChain(project, subject, (model) => ping(ctx, model)) }),
      async control({ sessionID, action }) {
        await (action === "retry" ? retry(project, sessionID) : control(project, sessionID, action));
        return {};
      },
      save: async ({ key, value }) => ({
        problem: SETTINGS.includes(key) ? project.settings.save(key, value) : `expected one of ${SETTINGS.join(", ")}`
      }),
      async leave({ sessionID }) {
        const session = machine.sessions.get(sessionID);
        project.handover = session && { chosen: session.chosen, placed: session.placed, standIn: session.standIn };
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
    this.#emit = events.emit;
    if (project.watched)
      this.#emit("reloaded", {}).catch(() => {});
  }
  dispose() {
    this.#cancel?.();
    this.#cancelExpiry?.();
    for (const stop of this.#stops.splice(0))
      stop();
  }
  #take({ project }) {
    const taken = snapshot(project);
    const soonest = untilNextProbe(Object.values(taken.sessions), systemClock.now());
    this.#cancelExpiry?.();
    this.#cancelExpiry = Number.isFinite(soonest) ? systemClock.after(soonest, () => this.changed()) : undefined;
    return taken;
  }
  #listen({ project, machine }) {
    project.watched = true;
    if (this.#stops.length > 0)
      return;
    const changed = () => this.changed();
    this.#stops = [machine.store.onChange(changed), machine.store.backend.watch(changed)];
  }
}

// src/hosts/v2/sdk.ts
var SDK_ADDRESS = "https://ai-sdk.local";
var slot3 = shared("v2-sdk-calls");
function wrapLanguage(e) {
  const language = e.language ?? e.sdk.languageModel(e.model.modelID ?? e.model.id);
  const doStream = language.doStream.bind(language);
  language.doStream = ({ headers: { [TAG]: tag = "", ...headers } = {}, ...options }) => {
    const send = () => doStream({ ...options, headers });
    return slot3.value?.get(tag)?.(options.prompt, send) ?? send();
  };
  e.language = language;
}

class SdkCalls {
  router;
  requests;
  constructor(router, requests) {
    this.router = router;
    this.requests = requests;
  }
  tag(e) {
    if (e.baseURL !== SDK_ADDRESS || !this.requests.isOurs(e))
      return;
    const tag = `${e.kind}:${e.sessionID}`;
    slot3.value ??= new Map;
    renew(slot3.value, tag, (prompt, send) => this.#call(e, prompt, send), 1000);
    e.headers[TAG] = tag;
  }
  async #call(e, prompt, send) {
    const { router } = this;
    const step = stepOf(router, e.sessionID);
    if (e.kind === "compaction")
      step.instruction = textOf(prompt.at(-1));
    const leaves = await guard(router, "a call", () => this.requests.leaves(e))();
    if (leaves === false) {
      const { canned } = step;
      step.canned = undefined;
      if (canned === undefined)
        throw new Error(TAKEN);
      return { stream: streamOf(sdkParts(canned)) };
    }
    const flight = router.flight(e.sessionID);
    let unseen = false;
    const result = await Promise.resolve(send()).finally(() => {
      unseen = flight?.watched === false;
      if (flight)
        flight.watched = true;
    });
    return flight && unseen ? { ...result, stream: this.#watched(result.stream, flight) } : result;
  }
  #watched(stream, flight) {
    const reply = new Reply(flight, () => {});
    let failed = false;
    const moves = guard(this.router, "a stream", (part) => {
      failed ||= part.type === "error";
      const evidence = failed || !flight.open ? undefined : reply.event(JSON.stringify(part));
      if (reply.whole)
        flight.end(true);
      return evidence !== undefined && flight.fail(evidence).type !== "stay";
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

// src/hosts/v2/timeouts.ts
var HOST_DEFAULTS = { headerTimeout: 300000, chunkTimeout: 900000 };

class Timeouts {
  ctx;
  router;
  #settings = new Map;
  #sockets = new Map;
  #reloading;
  constructor(ctx, router) {
    this.ctx = ctx;
    this.router = router;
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
    const { project } = this.router;
    const providerID = this.#providerOf(sessionID);
    if (!providerID)
      return;
    const settings = await this.#wanted(providerID);
    if (JSON.stringify(settings) !== JSON.stringify(this.#settings.get(providerID) ?? {})) {
      this.#settings.set(providerID, settings);
      this.#reloading = this.ctx.provider.reload().catch((error) => project.journal.fault("setting timeouts", error));
    }
    if (project.options.stall_ms !== undefined)
      await this.#reloading;
  }
  async resume(sessionID) {
    const inForce = this.#settings.get(this.#providerOf(sessionID) ?? "") ?? {};
    if (Object.keys(inForce).length === 0)
      await this.suit(sessionID);
  }
  #providerOf(sessionID) {
    const { machine, project } = this.router;
    const session = machine.sessions.get(sessionID);
    return session && project.catalog.get(currentOf(session))?.providerID;
  }
  async #wanted(providerID) {
    const { machine, project } = this.router;
    const socket = this.#sockets.get(providerID) ?? await this.#usesSocket(providerID);
    const limit = project.options.stall_ms ?? (socket ? CLOUD_STALL_MS : 0);
    if (limit === 0)
      return {};
    const stuck = (session) => session.turn !== undefined && currentOf(session).providerID === providerID && !mayEndForStall(project.choice(session));
    const shorten = !machine.sessions.in(project.directory).some(stuck);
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
  const host = createHost(ctx, {
    log: (line) => console.error(line),
    notify: (notice) => bridge.notify(notice),
    changed: () => bridge.changed()
  });
  const listening = new AbortController;
  const hear = once(() => {
    listen(ctx, router, listening.signal).catch((error) => {
      if (!listening.signal.aborted)
        router.project.journal.fault("the event stream", error);
    });
  });
  let called = false;
  const models = async () => {
    if (!called)
      return;
    hear();
    const list = await host.models();
    return listening.signal.aborted ? undefined : list;
  };
  const { router, lead, detach } = attach(ctx.location.directory, { ...host, models }, ctx.options, lingers(ctx));
  const noteClient = () => {
    called = true;
    lead();
  };
  const prepare = preparing(router);
  const timeouts = new Timeouts(ctx, router);
  const resumeTimeouts = guard(router, "setting timeouts", (sessionID) => timeouts.resume(sessionID));
  const asides = new Asides(ctx, router);
  const background = new BackgroundSummaries(ctx, router);
  const requests = new Requests(ctx, router, asides);
  const calls = new SdkCalls(router, requests);
  const on = (name, hook) => {
    const guarded = guard(router, name, hook);
    return ctx.session.hook(name, async (e) => {
      called ||= name === "context" || name === "compaction" || "kind" in e && e.kind === "generate";
      await guarded(e);
    });
  };
  const prompt = async ({ sessionID, prompt: content }) => {
    const at = Date.now();
    noteClient();
    await router.machine.sessions.get(sessionID)?.placing;
    const description = await host.describe(sessionID);
    const decision = await router.prompt({ sessionID, description, content, clientFollows: true, at }, placeOn(ctx, sessionID));
    if (decision.type === "deny")
      throw new Refusal(decision.message);
    await timeouts.suit(sessionID);
  };
  await Promise.all([
    on("prompt", prompt),
    on("context", (e) => requests.context(e)),
    on("compaction", (e) => background.compaction(e)),
    on("model.request", (e) => {
      if (background.owns(e))
        return;
      calls.tag(e);
      return requests.modelRequest(e).then(prepare);
    }),
    on("http.request", (e) => (background.owns(e) ? background : requests).httpRequest(e)),
    on("http.response", (e) => (background.owns(e) ? background : requests).httpResponse(e)),
    on("experimental.ws.handshake", (e) => requests.socketHandshake(e)),
    on("experimental.ws.send", (e) => requests.socketSend(e)),
    on("experimental.ws.receive", (e) => requests.socketReceive(e)),
    on("retry", (e) => background.ownsFailure(e) || retry2(ctx, router, timeouts, e)),
    on("title", (e) => asides.title(e)),
    on("experimental.idle", (e) => endTurn(ctx, router, e.sessionID, Date.now())),
    ctx.aisdk.hook("language", guard(router, "language", wrapLanguage)),
    ctx.tool.hook("execute.before", guard(router, "execute.before", ({ tool, sessionID, input }) => {
      if (tool !== "subagent")
        return;
      const { background, model } = input;
      return void router.launching(sessionID, { waits: !background, model });
    })),
    ctx.tool.hook("execute.after", guard(router, "execute.after", async (e) => {
      await resumeTimeouts(e.sessionID);
      if (e.tool !== "subagent" || e.status !== "completed")
        return;
      const text = reroutedNote(router.machine.sessions.get(e.result.metadata?.sessionID));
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
        content: await control(router.project, sessionID, input.action)
      })
    })),
    timeouts.install(),
    bridge.register(ctx, router, noteClient)
  ]);
  const sessions = router.machine.sessions.in(ctx.location.directory);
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
