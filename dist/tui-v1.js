// @bun
// src/tui-v1.tsx
import { insert as _$insert11 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createElement as _$createElement11 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createComponent as _$createComponent10 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createRoot as createRoot3, Show as Show8 } from "opentui:runtime-module:solid-js";

// src/tui/fallback.ts
import { createEffect as createEffect2, createRoot as createRoot2, createSignal as createSignal4, on, onCleanup as onCleanup2 } from "opentui:runtime-module:solid-js";

// src/core/decision.ts
var untilNextProbe = (rows, now) => Math.min(...rows.map(({ reason }) => (reason?.probeAt ?? 0) - now).filter((ms) => ms > 0));

// src/options/ref.ts
function parseRef(text) {
  const [name = "", variant] = text.split("#");
  const [providerID = "", ...id] = name.split("/");
  return { providerID, id: id.join("/"), ...variant ? { variant } : {} };
}
var nameOf = (ref) => `${ref.providerID}/${ref.id}`;
var formatRef = (ref) => ref.variant ? `${nameOf(ref)}#${ref.variant}` : nameOf(ref);
var sameModel = (a, b) => a !== undefined && a.providerID === b?.providerID && a.id === b.id;

// src/tui/link.ts
import { createSignal, onCleanup } from "opentui:runtime-module:solid-js";
function connect(shell, { call, on, onChange }) {
  const [snapshot, setSnapshot] = createSignal();
  let alive = true;
  let latest = 0;
  async function refresh() {
    const asked = ++latest;
    try {
      const answer = await call("snapshot", {});
      if (asked === latest || !snapshot())
        setSnapshot(answer);
    } catch (error) {
      if (asked === latest)
        setSnapshot(undefined);
      throw error;
    }
  }
  on("changed", (next) => {
    latest++;
    setSnapshot(next);
  });
  const reconnect = () => void refresh().catch(() => {});
  on("reloaded", reconnect);
  onChange(reconnect);
  onCleanup(() => {
    alive = false;
  });
  const toast = (toast) => shell.toast({ ...toast, title: "Spillover" });
  return { shell, call, on, toast, snapshot, refresh, alive: () => alive };
}
var subjectOf = ({ shell }) => ({ sessionID: shell.shownSession(), model: shell.shownModel() });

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
  [/(?<![\w*\u2022-])[\w-]*[*\u2022]{3}[\w*\u2022-]*/g, HIDDEN],
  [/\b(?=[\w.\u2026-]{0,24}\d)[\w-]{2,12}(?:\.{3}|\u2026)\w{3,6}\b/g, HIDDEN],
  [/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi, HIDDEN]
];
function printable(text, max = 200) {
  const line = text.slice(0, Math.max(MAX_READ, max * 2)).replace(ESCAPES, "").replace(BREAKS, " ").replace(INVISIBLE, "").replace(/ {2,}/g, " ").trim();
  if (line.length <= max)
    return line;
  if (max < 1)
    return "";
  const head = line.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "");
  return `${head.trimEnd()}\u2026`;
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
    return `${label(reason)} \xB7 back in ${duration(reason.until - now)}`;
  if (reason.probeAt === undefined)
    return label(reason);
  return `${label(reason)} \xB7 ${reason.probeAt > now ? `next try in ${duration(reason.probeAt - now)}` : "being tried again"}`;
}
function explainModel(ref, reason, now) {
  const words = reason.text && reason.kind !== "unfit" ? ` (${reason.text})` : "";
  return `${nameOf(ref)}: ${explainReason(reason, now)}${words}`;
}
var TAG = /\s*\[routed to ([^\]]*)\]/;
var splitTitle = (title) => ({
  title: title.replace(TAG, ""),
  routedTo: TAG.exec(title)?.[1]
});

// src/tui/now.ts
import { createSignal as createSignal2 } from "opentui:runtime-module:solid-js";
var [tick, setTick] = createSignal2(0);
var pending = false;
function now() {
  tick();
  if (!pending) {
    pending = true;
    setTimeout(() => {
      pending = false;
      setTick((count) => count + 1);
    }, 1000).unref();
  }
  return Date.now();
}
var nowFor = ({ until = 0, probeAt = 0 }) => Math.max(until, probeAt) > Date.now() ? now() : Date.now();

// src/tui/text.ts
var DAY_MS = 86400000;
var graphemes = new Intl.Segmenter;
var ordinals = new Intl.PluralRules("en", { type: "ordinal" });
var SUFFIXES = { one: "st", two: "nd", few: "rd" };
var columns = (text) => Bun.stringWidth(text);
function clip(text, width) {
  const line = printable(text, 500);
  if (columns(line) <= width)
    return line;
  let head = "";
  for (const { segment } of graphemes.segment(line)) {
    if (columns(head + segment) >= width)
      break;
    head += segment;
  }
  return width > 0 ? `${head.trimEnd()}\u2026` : "";
}
var fitting = (wordings, width) => clip(wordings.find((text) => columns(printable(text, 500)) <= width) ?? wordings.at(-1) ?? "", width);
var modelName = (ref) => printable(nameOf(ref));
var shortModel = (name) => name.slice(name.lastIndexOf("/") + 1);
var liveReason = (reason) => printable(explainReason(reason, nowFor(reason)));
var ordinal = (place) => `${place}${SUFFIXES[ordinals.select(place)] ?? "th"}`;
function clockTime(at) {
  const [then, today] = [new Date(at), new Date];
  const time = then.toTimeString().slice(0, 5);
  if (then.toDateString() === today.toDateString())
    return time;
  const day = at - today.getTime() < 6 * DAY_MS ? { weekday: "short" } : { day: "numeric", month: "short" };
  return `${then.toLocaleDateString("en-GB", day)} ${time}`;
}
function ago(at) {
  const ms = Date.now() - at;
  return ms < 60000 ? "just now" : `${duration(ms).split(" ")[0]} ago`;
}
var slotsUsed = ({ active, cap }) => typeof cap === "number" ? `${active}/${cap}` : `${active}`;
function counters(gate) {
  const { rerouted, denied, queued } = gate;
  return [slotsUsed(gate), `\u21AA ${rerouted}`, denied && `\u2717 ${denied}`, queued && `\u25CC ${queued}`].filter(Boolean).join(" \xB7 ");
}

// src/tui/menu.ts
var LARGE = 88;
var MARGINS = 12;
function fit({ id, title, description, ending = "", footer, footerColor, category }, width) {
  const right = footer && clip(footer, Math.max(width - columns(title) - 2, Math.floor(width / 2)));
  const room = width - (right ? columns(right) + 2 : 0);
  const share = Math.max(room - columns(title) - 1, Math.floor(room * 0.7));
  const note = description && clip(description, share - columns(ending)) + ending;
  const name = clip(title, Math.min(60, room - (note ? columns(note) + 1 : 0)));
  return { value: id, title: name, description: note, footer: right, footerColor, category };
}
async function choose({ shell }, menu) {
  const chosen = Promise.withResolvers();
  const press = (key, id) => {
    if (key.leaves)
      chosen.resolve(() => key.run(id));
    else
      Promise.resolve(key.run(id)).catch(chosen.reject);
  };
  const selected = shell.select({
    ...menu,
    rows: () => menu.items().map((item) => fit(item, Math.min(LARGE, shell.columns() - 2) - MARGINS)),
    keys: () => menu.keys?.().map((key) => ({ ...key, onTrigger: (id) => press(key, id) })) ?? []
  });
  const stepOf = (id) => menu.items().find((item) => item.id === id)?.run ?? (() => {});
  return Promise.race([chosen.promise, selected.then((id) => id === undefined ? undefined : stepOf(id))]);
}
async function browse(app, menu) {
  while (app.alive() && menu.isWanted?.() !== false) {
    const step = await choose(app, menu);
    if (!step || await step() === "close")
      return;
  }
}
async function pick(app, menu) {
  await (await choose(app, menu))?.();
}
async function save({ toast, call, refresh }, key, value) {
  const { problem } = await call("save", { key, value });
  if (problem)
    toast({ variant: "error", message: `Not saved: ${printable(problem, 400)}` });
  await refresh();
  return !problem;
}
var problemItems = ({ shell, snapshot }) => (snapshot()?.problems ?? []).map((problem, index) => ({
  id: `problem ${index}`,
  category: "Problems",
  title: "\u2717",
  description: problem,
  run: () => shell.alert({ title: "Problem", message: printable(problem, 1000) })
}));

// src/tui/models.ts
var usd = (amount) => `$${Number(amount.toFixed(2))}`;
function facts({ local, tools, price }) {
  const cost = price && `${usd(price.input)} in \xB7 ${usd(price.output)} out`;
  return [tools ? "" : "no tools", local ? "local" : cost].filter(Boolean).join(" \xB7 ");
}
var modelItem = (model, category, run) => ({
  id: model.model,
  title: model.model,
  footer: facts(model),
  category,
  run: () => run(model.model)
});

// src/tui/chain-editor.ts
var chainOf = (app) => app.snapshot()?.settings.fallback_models ?? [];
var edits = Promise.resolve();
function edit(app, change) {
  edits = edits.catch(() => {}).then(() => save(app, "fallback_models", change(chainOf(app))));
  return edits;
}
var remove = (app, name) => chainOf(app).includes(name) && edit(app, (chain) => chain.filter((other) => other !== name));
var move = (app, name, by) => chainOf(app).includes(name) && edit(app, (chain) => {
  const index = chain.indexOf(name);
  return index < 0 ? chain : chain.toSpliced(index, 1).toSpliced(Math.max(0, index + by), 0, name);
});
var appendToChain = (app, name) => edit(app, (chain) => chain.includes(name) ? chain : [...chain, name]);
async function addModel(app) {
  const { models, chosen } = await app.call("models", subjectOf(app));
  const taken = chainOf(app).map((name) => nameOf(parseRef(name)));
  const add = (name) => appendToChain(app, name);
  const items = models.filter(({ model }) => !taken.includes(model)).toSorted((a, b) => Number(a.model === chosen) - Number(b.model === chosen)).map((model) => {
    const category = model.twin ? "Same model, other provider" : model.model === chosen ? "Chosen model" : "Models";
    return modelItem(model, category, add);
  });
  await pick(app, { title: () => "Add to the chain", items: () => items });
}
function changeModel(app, name) {
  const items = [
    { id: "up", title: "Move up", run: () => move(app, name, -1) },
    { id: "down", title: "Move down", run: () => move(app, name, 1) },
    { id: "remove", title: "Remove", run: () => remove(app, name) }
  ];
  return pick(app, { title: () => clip(name, 60), items: () => items });
}
function chainEditor(app, routed) {
  const clear = {
    id: "clear",
    title: "Clear the saved chain",
    description: "back to opencode.json",
    run: () => edit(app, () => null)
  };
  return browse(app, {
    title: () => routed ? "Edit the chain (a route overrides it in this session)" : "Edit the chain",
    follows: true,
    items: () => [
      { id: "add", title: "Add a model", run: () => addModel(app) },
      ...chainOf(app).map((name, index) => ({
        id: name,
        title: `${index + 1}. ${name}`,
        run: () => changeModel(app, name)
      })),
      ...app.snapshot()?.saved.includes("fallback_models") ? [clear] : []
    ],
    keys: () => [
      { bind: "shift+up", title: "move up", run: (name) => move(app, name, -1) },
      { bind: "shift+down", title: "move down", run: (name) => move(app, name, 1) },
      { bind: "ctrl+d", title: "remove", run: (name) => remove(app, name) }
    ]
  });
}

// src/tui/recent.ts
function loadSessions({ shell }, entries) {
  for (const id of new Set(entries.map(({ sessionID }) => sessionID)))
    if (!shell.session(id))
      shell.loadSession(id);
}
function entryItem({ shell, toast }, { sessionID, at, type }, what, category) {
  const session = shell.session(sessionID);
  return {
    id: `${type} ${sessionID} ${at}`,
    category,
    title: session ? splitTitle(session.title).title || "Untitled" : "Unknown session",
    description: what,
    ending: ` \xB7 ${ago(at)}`,
    run() {
      if (!session)
        return toast({ message: "That session was deleted, or belongs to another OpenCode." });
      shell.openSession(sessionID);
      return "close";
    }
  };
}

// src/tui/fallback-rows.ts
function stateText({ state, reason }, check) {
  if (check === "checking")
    return "checking\u2026";
  const known = reason ? `${state === "skipped" ? "skipped: " : ""}${liveReason(reason)}` : state;
  if (!check || state === "skipped")
    return known;
  if ("ms" in check)
    return reason ? known : `${known} \xB7 \u2713 ${Math.round(check.ms)} ms`;
  return `\u2717 ${check.reason.kind === reason?.kind ? known : label(check.reason)}`;
}
function chainItem({ shell }, row, check, otherwise) {
  const { model, state, reason } = row;
  const { warning, success } = shell.colors();
  const trouble = typeof check === "object" && "reason" in check ? check.reason : reason;
  const color = trouble ? warning : state === "in use" ? success : undefined;
  const explain = (reason) => shell.alert({ title: modelName(model), message: printable(explainModel(model, reason, Date.now()), 600) });
  return {
    id: `model ${formatRef(model)}`,
    title: formatRef(model),
    footer: stateText(row, check),
    footerColor: check === "checking" ? undefined : color,
    run: trouble ? () => explain(trouble) : otherwise
  };
}
var movesOf = ({ snapshot }) => snapshot()?.moves ?? [];
function happened(entry) {
  if (entry.type === "wait")
    return `waited for ${modelName(entry.to)} \xB7 ${label(entry.reason)}`;
  if (entry.type !== "move")
    return "\u2717 no model could answer";
  const why = entry.cause === "recovery" ? "recovered" : entry.reason && label(entry.reason);
  return [`\u2192 ${modelName(entry.to)}`, why].filter(Boolean).join(" \xB7 ");
}
function historyItems(app) {
  const category = "Recent moves";
  const { spentToday = 0, settings } = app.snapshot() ?? {};
  const budget = settings?.daily_budget_usd;
  const moves = movesOf(app).map((entry) => entryItem(app, entry, happened(entry), category));
  if (moves.length === 0 && spentToday === 0 && budget === undefined)
    return [];
  const footer = `$${spentToday.toFixed(2)}${budget === undefined ? "" : ` of $${budget.toFixed(2)}`}`;
  return [...moves, { id: "spend", category, title: "Spent on moved work today", footer }];
}

// src/tui/limits.tsx
import { insert as _$insert2 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { setProp as _$setProp } from "opentui:runtime-module:%40opentui%2Fsolid";
import { effect as _$effect } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createTextNode as _$createTextNode } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insertNode as _$insertNode } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createElement as _$createElement2 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createComponent as _$createComponent } from "opentui:runtime-module:%40opentui%2Fsolid";
import { Index, Show } from "opentui:runtime-module:solid-js";

// src/tui/measured.tsx
import { insert as _$insert } from "opentui:runtime-module:%40opentui%2Fsolid";
import { spread as _$spread } from "opentui:runtime-module:%40opentui%2Fsolid";
import { mergeProps as _$mergeProps } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createElement as _$createElement } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createSignal as createSignal3, splitProps } from "opentui:runtime-module:solid-js";
function Measured(props) {
  const [own, rest] = splitProps(props, ["children"]);
  const [width, setWidth] = createSignal3(200);
  function resized() {
    queueMicrotask(() => setWidth(this.width));
  }
  return (() => {
    var _el$ = _$createElement("box");
    _$spread(_el$, _$mergeProps(rest, {
      "onSizeChange": resized
    }), true);
    _$insert(_el$, () => own.children(width));
    return _el$;
  })();
}

// src/tui/limits.tsx
var NEARLY_USED = 90;
var SIDEBAR_ROWS = 6;
var plansOf = ({
  snapshot
}) => snapshot()?.plans ?? [];
var providersOf = ({
  snapshot
}) => snapshot()?.limits.filter(({
  cloud
}) => cloud) ?? [];
var resets = ({
  resetsAt
}) => resetsAt ? ` \xB7 resets ${clockTime(resetsAt)}` : "";
var planItems = (app) => plansOf(app).map((plan, index) => ({
  id: `plan ${index}`,
  category: "Plans",
  title: `${plan.name} ${plan.window}`,
  footer: `${plan.usedPercent}% used${resets(plan)}`,
  footerColor: plan.usedPercent >= NEARLY_USED ? app.shell.colors().warning : undefined
}));
function limitItem({
  shell
}, row) {
  const {
    name,
    limit,
    from,
    active,
    waiting,
    loaded
  } = row;
  const load = [`${active} running`, waiting.length > 0 && `${waiting.length} queued`].filter(Boolean).join(" \xB7 ");
  const facts = [limit, from].filter(Boolean).join(", ");
  const description = loaded.length > 0 ? `${facts} \xB7 ${loaded.join(", ")} loaded` : facts;
  return {
    id: `limit ${name}`,
    category: "Limits",
    title: name,
    description,
    footer: load,
    run: () => shell.alert({
      title: clip(name, 50),
      message: `${clip(description, 400)}
${load}`
    })
  };
}
var providerItems = (app) => providersOf(app).map((row) => limitItem(app, row));
function LimitsPanel(props) {
  const {
    app
  } = props;
  const {
    colors
  } = app.shell;
  const rows = () => [...plansOf(app).map((plan) => ({
    name: `${plan.name} ${plan.window}`,
    state: `${plan.usedPercent}%${resets(plan).replace(" resets", "")}`,
    warns: plan.usedPercent >= NEARLY_USED
  })), ...providersOf(app).toSorted((a, b) => b.active - a.active).map(({
    name,
    limit,
    waiting
  }) => ({
    name,
    state: waiting.length > 0 ? `\u25CC ${waiting.length} \xB7 ${limit}` : limit,
    warns: waiting.length > 0
  }))].slice(0, SIDEBAR_ROWS);
  return _$createComponent(Show, {
    get when() {
      return rows().length > 0;
    },
    get children() {
      return _$createComponent(Measured, {
        onMouseUp: () => app.shell.command("fallback"),
        children: (width) => [(() => {
          var _el$ = _$createElement2("text"), _el$2 = _$createElement2("b");
          _$insertNode(_el$, _el$2);
          _$insertNode(_el$2, _$createTextNode(`Limits`));
          _$effect((_$p) => _$setProp(_el$, "fg", colors().text, _$p));
          return _el$;
        })(), _$createComponent(Index, {
          get each() {
            return rows();
          },
          children: (row) => {
            const state = () => clip(row().state, Math.max(width() - columns(row().name) - 2, 20));
            return (() => {
              var _el$4 = _$createElement2("box"), _el$5 = _$createElement2("text"), _el$6 = _$createElement2("text");
              _$insertNode(_el$4, _el$5);
              _$insertNode(_el$4, _el$6);
              _$setProp(_el$4, "flexDirection", "row");
              _$setProp(_el$4, "justifyContent", "space-between");
              _$setProp(_el$5, "wrapMode", "none");
              _$setProp(_el$5, "selectable", false);
              _$insert2(_el$5, () => clip(row().name, width() - columns(state()) - 2));
              _$setProp(_el$6, "wrapMode", "none");
              _$setProp(_el$6, "selectable", false);
              _$insert2(_el$6, state);
              _$effect((_p$) => {
                var _v$ = colors().muted, _v$2 = row().warns ? colors().warning : colors().muted;
                _v$ !== _p$.e && (_p$.e = _$setProp(_el$5, "fg", _v$, _p$.e));
                _v$2 !== _p$.t && (_p$.t = _$setProp(_el$6, "fg", _v$2, _p$.t));
                return _p$;
              }, {
                e: undefined,
                t: undefined
              });
              return _el$4;
            })();
          }
        })]
      });
    }
  });
}

// src/tui/question.tsx
import { createComponent as _$createComponent2 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { effect as _$effect2 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insert as _$insert3 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { setProp as _$setProp2 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createElement as _$createElement3 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createEffect, createRoot, For, untrack } from "opentui:runtime-module:solid-js";
function questionOf(app, sessionID) {
  if (!sessionID)
    return;
  const wait = app.snapshot()?.sessions[sessionID]?.waiting;
  if (wait?.question)
    return {
      ...wait.question,
      sessionID,
      heldUntil: wait.until
    };
  return questionOf(app, app.shell.session(sessionID)?.parentID);
}
var send = ({
  call
}, {
  sessionID
}, answer) => call("answer", {
  sessionID,
  ...answer
});
function acknowledgeQuestions(app) {
  createEffect(() => {
    const held = questionOf(app, app.shell.shownSession());
    if (held && !held.seen)
      send(app, held, {
        choice: "seen"
      }).catch(() => {});
  });
}
async function pickModel(app, held, saves) {
  const {
    models,
    chosen
  } = await app.call("models", {
    sessionID: held.sessionID
  });
  async function use(name) {
    if (saves)
      await appendToChain(app, name);
    await send(app, held, {
      choice: "model",
      model: parseRef(name)
    });
    await app.refresh();
  }
  const items = models.filter(({
    model,
    usable
  }) => usable && model !== chosen).map((model) => modelItem(model, model.twin ? "Same model, other provider" : "Models", use));
  if (items.length === 0)
    return app.toast({
      message: "No other model can take this turn. /connect adds a provider."
    });
  await pick(app, {
    title: () => saves ? "Continue on, and add to the chain" : "Continue on",
    items: () => items
  });
}
function choices(app, held) {
  const answer = (choice) => () => send(app, held, {
    choice
  }).then(app.refresh);
  const wait = held.resetsAt && {
    id: "wait",
    title: `Continue at ${clockTime(held.resetsAt)}`,
    run: answer("wait")
  };
  return [...wait ? [{
    ...wait,
    description: `on ${modelName(held.model)}`
  }] : [], {
    id: "model",
    title: "Continue on another model",
    description: "in this session only",
    run: () => pickModel(app, held, false)
  }, {
    id: "save",
    title: "Continue on another model, and add it to the chain",
    run: () => pickModel(app, held, true)
  }, {
    id: "stop",
    title: "Stop",
    run: answer("stop")
  }];
}
async function questionDialog(app, held, showChain) {
  const isOpen = () => questionOf(app, held.sessionID) !== undefined;
  const dispose = createRoot((dispose) => {
    createEffect(() => isOpen() || untrack(app.shell.closeDialog));
    return dispose;
  });
  const chain = {
    id: "chain",
    title: "See the chain",
    run: showChain
  };
  await browse(app, {
    title: () => `${shortModel(held.model.id)}: ${label(held.reason)}`,
    items: () => [...choices(app, held), chain],
    isWanted: isOpen
  }).finally(dispose);
}
function headline({
  model,
  reason,
  resetsAt
}, width) {
  const when = resetsAt ? ` until ${clockTime(resetsAt)} (${duration(resetsAt - now())})` : "";
  const names = [modelName(model), shortModel(model.id)];
  return fitting(names.map((name) => `\u26A0 ${name}: ${label(reason)}${when}`), width);
}
function QuestionPanel(props) {
  const {
    colors
  } = props.app.shell;
  const buttons = () => choices(props.app, props.held).filter(({
    id
  }) => id !== "save");
  const click = (id) => {
    const run = buttons().find((button) => button.id === id)?.run;
    Promise.resolve(run?.()).catch(() => {});
  };
  return [(() => {
    var _el$ = _$createElement3("text");
    _$setProp2(_el$, "wrapMode", "none");
    _$insert3(_el$, () => headline(props.held, props.width));
    _$effect2((_$p) => _$setProp2(_el$, "fg", colors().warning, _$p));
    return _el$;
  })(), (() => {
    var _el$2 = _$createElement3("box");
    _$setProp2(_el$2, "flexDirection", "row");
    _$setProp2(_el$2, "flexWrap", "wrap");
    _$setProp2(_el$2, "columnGap", 2);
    _$setProp2(_el$2, "paddingLeft", 2);
    _$insert3(_el$2, _$createComponent2(For, {
      get each() {
        return buttons().map(({
          id
        }) => id);
      },
      children: (id) => (() => {
        var _el$4 = _$createElement3("text");
        _$setProp2(_el$4, "selectable", false);
        _$setProp2(_el$4, "onMouseUp", () => click(id));
        _$insert3(_el$4, () => `[${buttons().find((button) => button.id === id)?.title}]`);
        _$effect2((_$p) => _$setProp2(_el$4, "fg", colors().text, _$p));
        return _el$4;
      })()
    }));
    return _el$2;
  })(), (() => {
    var _el$3 = _$createElement3("text");
    _$setProp2(_el$3, "wrapMode", "none");
    _$setProp2(_el$3, "marginLeft", 2);
    _$insert3(_el$3, () => fitting([`Click one, or type /fallback. The turn is held for ${duration(props.held.heldUntil - now())}.`], props.width - 2));
    _$effect2((_$p) => _$setProp2(_el$3, "fg", colors().muted, _$p));
    return _el$3;
  })()];
}

// src/tui/fallback.ts
function liveChain(app, subject, first) {
  const [chain, setChain] = createSignal4(first);
  const reload = async () => void setChain(await app.call("chain", subject));
  const quietly = () => void reload().catch(() => {});
  return createRoot2((dispose) => {
    createEffect2(on(app.snapshot, quietly, { defer: true }));
    createEffect2(() => {
      const soonest = untilNextProbe(chain().rows, Date.now());
      const timer = soonest < 2 ** 30 ? setTimeout(quietly, soonest + 50) : undefined;
      onCleanup2(() => clearTimeout(timer));
    });
    return { chain, reload, dispose };
  });
}
function fallbackDialog(app) {
  const held = questionOf(app, app.shell.shownSession());
  return held ? questionDialog(app, held, () => chainDialog(app)) : chainDialog(app);
}
async function chainDialog(app) {
  const subject = subjectOf(app);
  const { sessionID } = subject;
  const { chain, reload, dispose } = liveChain(app, subject, await app.call("chain", subject));
  const [checks, setChecks] = createSignal4({});
  async function edit() {
    await chainEditor(app, chain().routed);
    await reload();
  }
  async function start() {
    await addModel(app);
    if (app.snapshot()?.settings.fallback_models.length)
      await edit();
  }
  async function check({ model }) {
    const show = (result) => setChecks((all) => ({ ...all, [nameOf(model)]: result }));
    if (checks()[nameOf(model)] === "checking")
      return;
    show("checking");
    const { rows } = await app.call("check", { ...subject, only: model });
    await reload();
    show(rows[0]);
  }
  async function control(sessionID, action) {
    const waits = app.snapshot()?.sessions[sessionID]?.waiting;
    await app.call("control", { sessionID, action });
    await reload();
    const message = waits ? "Trying the chosen model now." : "The next prompt tries the chosen model.";
    if (action === "retry")
      app.toast({ message });
  }
  function chainItems() {
    const { rows, routed } = chain();
    const models = rows.map((row) => chainItem(app, row, checks()[nameOf(row.model)], edit));
    if (routed || app.snapshot()?.settings.fallback_models.length)
      return models;
    return [{ id: "start", title: "Add a fallback model", description: "nothing stands in yet", run: start }, ...models];
  }
  const sessionKeys = (id) => [
    { bind: "ctrl+r", title: "retry", run: () => control(id, "retry") },
    chain().enabled ? { bind: "ctrl+o", title: "turn off", run: () => control(id, "disable") } : { bind: "ctrl+o", title: "turn on", run: () => control(id, "enable") }
  ];
  loadSessions(app, movesOf(app));
  await browse(app, {
    title: () => chain().enabled ? "Model fallback" : `Model fallback: off${sessionID ? " in this session" : ""}`,
    items: () => [
      ...chainItems(),
      ...problemItems(app),
      ...planItems(app),
      ...providerItems(app),
      ...historyItems(app)
    ],
    keys: () => [
      { bind: "ctrl+e", title: "edit", run: edit, leaves: true },
      { bind: "ctrl+t", title: "check", run: () => Promise.all(chain().rows.map(check)) },
      ...sessionID ? sessionKeys(sessionID) : []
    ]
  }).finally(dispose);
}

// src/tui/settings.ts
var overflowText = (targets) => targets.map((name) => name === "auto" ? "Auto" : name).join(", ") || "Off (queue)";
async function ask(app, { key, empty, ...prompt }) {
  const typed = await app.shell.prompt({ ...prompt, value: printable(prompt.value, 2000) });
  if (typed === undefined || await save(app, key, typed.trim() || empty))
    return;
  await ask(app, { key, empty, ...prompt, value: typed });
}
async function pickTarget(app) {
  const { models, auto, localOnly } = await app.call("models", subjectOf(app));
  const set = (value) => save(app, "reroute_model", value);
  const { settings, saved = [] } = app.snapshot() ?? {};
  const clear = { id: "clear", title: "Clear", description: "back to opencode.json", run: () => set(null) };
  const description = auto ? `now ${auto}` : "no cloud model now";
  const cheapest = { id: "auto", title: "Auto", description, run: () => set(["auto"]) };
  const items = [
    { id: "off", title: "Off (queue)", description: "overflow waits for a slot", run: () => set([]) },
    ...localOnly ? [] : [cheapest],
    ...saved.includes("reroute_model") ? [clear] : [],
    ...models.toSorted((a, b) => Number(a.local) - Number(b.local)).map((model) => modelItem(model, model.local ? "Local" : "Cloud", (name) => set([name])))
  ];
  await pick(app, { title: () => "Reroute model", items: () => items, current: settings?.reroute_model[0] ?? "off" });
}
function settingItems(app) {
  const snapshot = app.snapshot();
  if (!snapshot)
    return [];
  const { cap, reroute_model, extra_cloud_providers, debug } = snapshot.settings;
  const providers = extra_cloud_providers.join(", ");
  const item = (id, title, footer, run) => {
    return { id, title, footer, run, description: snapshot.saved.includes(id) ? "(saved)" : undefined };
  };
  const askCap = () => ask(app, {
    key: "cap",
    title: "Cap",
    description: "Local subagents at once: 1\u201332, auto or off. Leave it empty to go back to opencode.json.",
    value: String(cap ?? ""),
    empty: null
  });
  const askProviders = () => ask(app, {
    key: "extra_cloud_providers",
    title: "Extra cloud providers",
    description: "Provider ids that count as cloud, separated by commas.",
    value: providers,
    empty: []
  });
  return [
    item("cap", "Cap", String(cap ?? "per server"), askCap),
    item("reroute_model", "Reroute model", overflowText(reroute_model), () => pickTarget(app)),
    item("extra_cloud_providers", "Extra cloud providers", providers || "none", askProviders),
    item("debug", "Debug logging", debug ? "on" : "off", () => save(app, "debug", !debug))
  ];
}
function settingsDialog(app) {
  const clear = (id) => {
    const key = app.snapshot()?.saved.find((saved) => saved === id);
    return key && save(app, key, null);
  };
  return browse(app, {
    title: () => "Gate settings",
    items: () => [...settingItems(app), ...problemItems(app)],
    keys: () => [{ bind: "ctrl+d", title: "clear saved value", run: clear }]
  });
}

// src/tui/gate.ts
function summary(app) {
  const snapshot = app.snapshot();
  if (!snapshot?.gated)
    return [];
  const { gate, settings } = snapshot;
  const rows = [
    ["Local subagents", `${slotsUsed(gate)} active \xB7 ${gate.queued} queued`],
    ["Overflow", `${gate.rerouted} rerouted \xB7 ${gate.denied} denied`],
    ["Reroute model", overflowText(settings.reroute_model)],
    ["Extra cloud providers", settings.extra_cloud_providers.join(", ")],
    ["Local only", settings.local_only ? "on" : ""],
    ["Debug logging", settings.debug ? "on" : ""]
  ];
  return rows.flatMap(([title = "", footer]) => footer ? { id: title, title, footer, run: () => settingsDialog(app) } : []);
}
function gateDialog(app) {
  const entries = () => app.snapshot()?.overflow ?? [];
  const recent = () => entries().map((entry) => {
    const what = entry.type === "move" ? `\u2192 ${modelName(entry.to)}` : "\u2717 denied";
    return entryItem(app, entry, what, "Recent reroutes and denials");
  });
  const limits = () => app.snapshot()?.limits.map((row) => limitItem(app, row)) ?? [];
  loadSessions(app, entries());
  return browse(app, {
    title: () => "Gate",
    items: () => [...summary(app), ...problemItems(app), ...limits(), ...planItems(app), ...recent()]
  });
}

// src/tui/commands.ts
var COMMANDS = [
  { name: "fallback", title: "Model fallback", description: "See, edit and check the chain", open: fallbackDialog },
  {
    name: "gate",
    title: "Subagent gate",
    description: "Slots, limits, reroutes and denials",
    open: gateDialog,
    applies: ({ gated, limits, plans }) => gated || limits.length + plans.length > 0
  },
  {
    name: "gate-settings",
    title: "Gate settings",
    description: "The cap and the overflow",
    open: settingsDialog,
    applies: ({ gated }) => gated
  }
];
var UNREACHABLE = "The server half of opencode-spillover is not answering. Check that opencode.json lists it.";
async function run(app, open) {
  try {
    await app.refresh();
    await open(app);
  } catch {
    app.toast({ variant: "error", message: UNREACHABLE });
  }
}
var commandsOf = (app) => COMMANDS.map(({ open, applies, ...texts }) => ({
  ...texts,
  id: commandID(texts.name),
  enabled() {
    const snapshot = app.snapshot();
    return !snapshot || !applies || applies(snapshot);
  },
  run: () => void run(app, open)
}));
var commandID = (name) => `spillover.${name}`;

// src/tui/composer.tsx
import { effect as _$effect6 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insert as _$insert7 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { setProp as _$setProp6 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createElement as _$createElement7 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createComponent as _$createComponent6 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { memo as _$memo3 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { useTerminalDimensions } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createMemo, Show as Show5 } from "opentui:runtime-module:solid-js";

// src/tui/counters.tsx
import { effect as _$effect3 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insert as _$insert4 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createTextNode as _$createTextNode2 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insertNode as _$insertNode2 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { setProp as _$setProp3 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createElement as _$createElement4 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createComponent as _$createComponent3 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { memo as _$memo } from "opentui:runtime-module:%40opentui%2Fsolid";
import { Show as Show2 } from "opentui:runtime-module:solid-js";
function Counters(props) {
  const {
    colors
  } = props.app.shell;
  return _$createComponent3(Show2, {
    get when() {
      return _$memo(() => !!(props.heading || props.app.snapshot()?.gated))() && props.app.snapshot();
    },
    children: (snapshot) => (() => {
      var _el$ = _$createElement4("text"), _el$2 = _$createElement4("span"), _el$4 = _$createTextNode2(` `);
      _$insertNode2(_el$, _el$2);
      _$insertNode2(_el$, _el$4);
      _$setProp3(_el$, "flexShrink", 1);
      _$insertNode2(_el$2, _$createTextNode2(`Subagents`));
      _$insert4(_el$, (() => {
        var _c$ = _$memo(() => !!snapshot().gated);
        return () => _c$() ? counters(snapshot().gate) : "";
      })(), null);
      _$effect3((_p$) => {
        var _v$ = colors().muted, _v$2 = {
          fg: props.heading ? colors().text : colors().muted,
          bold: props.heading
        };
        _v$ !== _p$.e && (_p$.e = _$setProp3(_el$, "fg", _v$, _p$.e));
        _v$2 !== _p$.t && (_p$.t = _$setProp3(_el$2, "style", _v$2, _p$.t));
        return _p$;
      }, {
        e: undefined,
        t: undefined
      });
      return _el$;
    })()
  });
}

// src/tui/rows.tsx
import { mergeProps as _$mergeProps2 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createComponent as _$createComponent4 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { effect as _$effect4 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { memo as _$memo2 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createTextNode as _$createTextNode3 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insertNode as _$insertNode3 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insert as _$insert5 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { setProp as _$setProp4 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createElement as _$createElement5 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createSignal as createSignal5, Index as Index2, Show as Show3 } from "opentui:runtime-module:solid-js";
var MARKS = {
  running: "\u25CF",
  queued: "\u25CC",
  finished: "\u25CB"
};
function Row(props) {
  const {
    shell
  } = props.app;
  const [hovered, setHovered] = createSignal5(false);
  const route = () => props.subagent.movedTo ? `\u2192 ${shortModel(props.subagent.movedTo)}` : "";
  const note = () => {
    const {
      place
    } = props.subagent;
    if (place)
      return ` (${ordinal(place)} in line)`;
    return props.compact && route() ? ` ${clip(route(), Math.floor(props.width / 2))}` : "";
  };
  const markColor = () => {
    const {
      success,
      warning,
      muted
    } = shell.colors();
    return {
      running: success,
      queued: warning,
      finished: muted
    }[props.subagent.state];
  };
  const dim = () => props.subagent.state === "finished" && !hovered();
  return (() => {
    var _el$ = _$createElement5("box"), _el$2 = _$createElement5("text"), _el$3 = _$createElement5("span"), _el$4 = _$createTextNode3(` `), _el$5 = _$createElement5("span");
    _$insertNode3(_el$, _el$2);
    _$setProp4(_el$, "onMouseOver", () => setHovered(true));
    _$setProp4(_el$, "onMouseOut", () => setHovered(false));
    _$setProp4(_el$, "onMouseUp", () => shell.openSession(props.subagent.id));
    _$insertNode3(_el$2, _el$3);
    _$insertNode3(_el$2, _el$4);
    _$insertNode3(_el$2, _el$5);
    _$setProp4(_el$2, "wrapMode", "none");
    _$setProp4(_el$2, "selectable", false);
    _$insert5(_el$3, () => MARKS[props.subagent.state]);
    _$insert5(_el$5, () => clip(props.subagent.title, props.width - 2 - columns(note())));
    _$insert5(_el$2, note, null);
    _$insert5(_el$, _$createComponent4(Show3, {
      get when() {
        return _$memo2(() => !!!props.compact)() && route();
      },
      get children() {
        var _el$6 = _$createElement5("text");
        _$setProp4(_el$6, "wrapMode", "none");
        _$setProp4(_el$6, "selectable", false);
        _$insert5(_el$6, () => `  ${clip(route(), props.width - 2)}`);
        _$effect4((_$p) => _$setProp4(_el$6, "fg", shell.colors().muted, _$p));
        return _el$6;
      }
    }), null);
    _$effect4((_p$) => {
      var _v$ = shell.colors().muted, _v$2 = {
        fg: markColor()
      }, _v$3 = {
        fg: dim() ? shell.colors().muted : shell.colors().text
      };
      _v$ !== _p$.e && (_p$.e = _$setProp4(_el$2, "fg", _v$, _p$.e));
      _v$2 !== _p$.t && (_p$.t = _$setProp4(_el$3, "style", _v$2, _p$.t));
      _v$3 !== _p$.a && (_p$.a = _$setProp4(_el$5, "style", _v$3, _p$.a));
      return _p$;
    }, {
      e: undefined,
      t: undefined,
      a: undefined
    });
    return _el$;
  })();
}
function Rows(props) {
  return _$createComponent4(Index2, {
    get each() {
      return props.subagents;
    },
    children: (subagent) => _$createComponent4(Row, _$mergeProps2(props, {
      get subagent() {
        return subagent();
      }
    }))
  });
}
function QueueHint(props) {
  const {
    shell
  } = props.app;
  const queues = () => props.subagents.some(({
    mayReroute
  }) => mayReroute);
  const wordings = ["Overflow is queued. Reroute it in /gate-settings", "Reroute overflow: /gate-settings"];
  return _$createComponent4(Show3, {
    get when() {
      return queues();
    },
    get children() {
      var _el$7 = _$createElement5("text");
      _$setProp4(_el$7, "wrapMode", "none");
      _$setProp4(_el$7, "onMouseUp", () => shell.command("gate-settings"));
      _$insert5(_el$7, () => fitting(wordings, props.width));
      _$effect4((_$p) => _$setProp4(_el$7, "fg", shell.colors().muted, _$p));
      return _el$7;
    }
  });
}

// src/tui/stand-in.tsx
import { mergeProps as _$mergeProps3 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { effect as _$effect5 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insert as _$insert6 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createTextNode as _$createTextNode4 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insertNode as _$insertNode4 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { setProp as _$setProp5 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createElement as _$createElement6 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createComponent as _$createComponent5 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { Show as Show4 } from "opentui:runtime-module:solid-js";
function standInOf({
  snapshot
}, sessionID) {
  const view = sessionID ? snapshot()?.sessions[sessionID] : undefined;
  return view?.standIn && !view.waiting && !view.inLine ? {
    ...view,
    standIn: view.standIn
  } : undefined;
}
var RETURNS = {
  "when-back": "",
  "prompt-when-back": ", at a prompt",
  "next-step": " \xB7 back at the next step",
  "next-prompt": " \xB7 back at the next prompt",
  "when-room": " \xB7 back when it has room",
  never: " \xB7 until you pick a model"
};
function whyAndNext({
  reason,
  returns
}) {
  const why = reason && (returns === "never" ? label(reason) : liveReason(reason));
  return `${why ? `: ${why}` : ""}${returns ? RETURNS[returns] : ""}`;
}
function wordings(view, width) {
  const {
    chosen,
    standIn
  } = view;
  const why = whyAndNext(view);
  const short = (ref) => chosen.id === standIn.id ? ref.providerID : shortModel(ref.id);
  return [`${modelName(standIn)} stands in for ${modelName(chosen)}${why}`, `${short(standIn)} stands in for ${short(chosen)}${why}`, `${clip(short(standIn), Math.max(10, width - columns(` stands in${why}`)))} stands in${why}`];
}
function StandInLine(props) {
  const {
    shell
  } = props.app;
  return _$createComponent5(Show4, {
    get when() {
      return standInOf(props.app, props.sessionID);
    },
    children: (view) => (() => {
      var _el$ = _$createElement6("text"), _el$2 = _$createElement6("span"), _el$4 = _$createTextNode4(` `);
      _$insertNode4(_el$, _el$2);
      _$insertNode4(_el$, _el$4);
      _$setProp5(_el$, "wrapMode", "none");
      _$setProp5(_el$, "onMouseUp", () => shell.command("fallback"));
      _$insertNode4(_el$2, _$createTextNode4(`\u21AA`));
      _$insert6(_el$, () => fitting(wordings(view(), props.width - 2), props.width - 2), null);
      _$effect5((_p$) => {
        var _v$ = shell.colors().muted, _v$2 = {
          fg: shell.colors().warning
        };
        _v$ !== _p$.e && (_p$.e = _$setProp5(_el$, "fg", _v$, _p$.e));
        _v$2 !== _p$.t && (_p$.t = _$setProp5(_el$2, "style", _v$2, _p$.t));
        return _p$;
      }, {
        e: undefined,
        t: undefined
      });
      return _el$;
    })()
  });
}
function UnderPrompt(props) {
  const applies = () => {
    const view = standInOf(props.app, props.sessionID);
    const shown = props.app.shell.shownModel();
    return sameModel(shown, view?.chosen) || sameModel(shown, view?.standIn);
  };
  return _$createComponent5(Show4, {
    get when() {
      return applies();
    },
    get children() {
      return _$createComponent5(Measured, {
        position: "absolute",
        top: 1,
        left: 0,
        right: 0,
        height: 1,
        children: (width) => _$createComponent5(StandInLine, _$mergeProps3(props, {
          get width() {
            return width();
          }
        }))
      });
    }
  });
}

// src/tui/subagents.ts
function descendants(shell, sessionID) {
  const below = (id) => {
    const parentID = shell.session(id)?.parentID;
    return parentID !== undefined && (parentID === sessionID || below(parentID));
  };
  const created = (id) => shell.session(id)?.created ?? 0;
  return shell.family(sessionID).filter(below).toReversed().sort((a, b) => created(b) - created(a));
}
function subagentsOf({ shell, snapshot }, sessionID) {
  const views = snapshot()?.sessions ?? {};
  const shown = descendants(shell, sessionID).filter((id) => snapshot()?.gated || views[id]);
  return shown.map((id) => {
    const { place, mayReroute } = views[id]?.inLine ?? {};
    const state = place ? "queued" : shell.isRunning(id) ? "running" : "finished";
    const { title, routedTo } = splitTitle(shell.session(id)?.title ?? "");
    return { id, title: title || "Untitled", state, place, mayReroute, movedTo: views[id]?.standIn?.id ?? routedTo };
  });
}
function foremost(subagents, limit) {
  const rank = ({ state, place }) => state === "running" ? 0 : place ?? Number.MAX_SAFE_INTEGER;
  const kept = new Set(subagents.toSorted((a, b) => rank(a) - rank(b)).slice(0, limit));
  return subagents.filter((subagent) => kept.has(subagent));
}

// src/tui/composer.tsx
var HOUR_MS = 3600000;
function waitText({
  shell,
  snapshot
}, sessionID, width) {
  const {
    waiting,
    inLine
  } = snapshot()?.sessions[sessionID] ?? {};
  const fit = (who, model, state) => {
    const names = [` for ${modelName(model)}`, ` for ${shortModel(model.id)}`, ""];
    return fitting(names.map((name) => `\u26A0 ${who}${name}: ${state}`), width);
  };
  if (inLine)
    return fit("Waiting", inLine.model, `${ordinal(inLine.place)} in line \xB7 ${inLine.limit}`);
  const waits = waiting ? [waiting] : descendants(shell, sessionID).flatMap((id) => snapshot()?.sessions[id]?.waiting ?? []);
  const [first] = waits.filter(({
    question
  }) => !question).sort((a, b) => a.until - b.until);
  if (!first)
    return;
  const who = waiting ? "Waiting" : waits.length === 1 ? "A subagent is waiting" : `${waits.length} subagents are waiting`;
  return fit(who, first.to, `${label(first.reason)} \xB7 ${whatFollows(first)}`);
}
function whatFollows({
  until,
  reason
}) {
  const left = until - now();
  if (left <= 0)
    return "being tried again";
  if (reason.guessed)
    return `next try in ${duration(left)}`;
  return `continues ${left > HOUR_MS ? `at ${clockTime(until)}, ` : ""}in ${duration(left)}`;
}
function ComposerPanel(props) {
  const {
    app
  } = props;
  const {
    shell
  } = app;
  const terminal = useTerminalDimensions();
  const live = createMemo(() => subagentsOf(app, props.sessionID).filter(({
    state
  }) => state !== "finished"));
  const shown = createMemo(() => foremost(live(), terminal().height < 32 ? 3 : 6));
  const waits = createMemo(() => waitText(app, props.sessionID, Infinity) !== undefined);
  const held = createMemo(() => {
    const question = questionOf(app, props.sessionID);
    return question?.seen ? question : undefined;
  });
  const standsIn = () => props.withStandIn && standInOf(app, props.sessionID) !== undefined;
  return _$createComponent6(Show5, {
    get when() {
      return _$memo3(() => !!app.snapshot())() && (live().length > 0 || waits() || held() || standsIn());
    },
    get children() {
      return _$createComponent6(Measured, {
        marginLeft: 3,
        marginRight: 2,
        marginBottom: 1,
        flexShrink: 0,
        children: (width) => [_$createComponent6(Show5, {
          get when() {
            return live().length > 0;
          },
          get children() {
            return [(() => {
              var _el$ = _$createElement7("box");
              _$setProp6(_el$, "flexDirection", "row");
              _$setProp6(_el$, "justifyContent", "space-between");
              _$setProp6(_el$, "gap", 2);
              _$insert7(_el$, _$createComponent6(Counters, {
                app,
                heading: true
              }), null);
              _$insert7(_el$, _$createComponent6(Show5, {
                get when() {
                  return live().length > shown().length;
                },
                get children() {
                  var _el$2 = _$createElement7("text");
                  _$insert7(_el$2, () => `+ ${live().length - shown().length} more`);
                  _$effect6((_$p) => _$setProp6(_el$2, "fg", shell.colors().muted, _$p));
                  return _el$2;
                }
              }), null);
              return _el$;
            })(), _$createComponent6(Rows, {
              app,
              get width() {
                return width();
              },
              get subagents() {
                return shown();
              },
              compact: true
            }), _$createComponent6(QueueHint, {
              app,
              get width() {
                return width();
              },
              get subagents() {
                return live();
              }
            })];
          }
        }), _$createComponent6(Show5, {
          get when() {
            return waits();
          },
          get children() {
            var _el$3 = _$createElement7("text");
            _$setProp6(_el$3, "wrapMode", "none");
            _$insert7(_el$3, () => waitText(app, props.sessionID, width()));
            _$effect6((_$p) => _$setProp6(_el$3, "fg", shell.colors().warning, _$p));
            return _el$3;
          }
        }), _$createComponent6(Show5, {
          get when() {
            return held();
          },
          children: (question) => _$createComponent6(QuestionPanel, {
            app,
            get held() {
              return question();
            },
            get width() {
              return width();
            }
          })
        }), _$createComponent6(Show5, {
          get when() {
            return standsIn();
          },
          get children() {
            return _$createComponent6(StandInLine, {
              app,
              get sessionID() {
                return props.sessionID;
              },
              get width() {
                return width();
              }
            });
          }
        })]
      });
    }
  });
}

// src/tui/notices.ts
import { createEffect as createEffect3, untrack as untrack2 } from "opentui:runtime-module:solid-js";
var PROBLEMS_PER_TOAST = 3;
var LONG_MS = 15000;
var HOST_TOAST_MS = 250;
var safe = (lines) => lines.map((line) => printable(line, 400)).join(`
`);
function showNotices({ shell, on, snapshot, toast: show }) {
  let advice;
  function tell(problems) {
    const told = untrack2(() => [...shell.told.list()]);
    const fresh = problems.filter((problem) => !told.includes(problem));
    if (fresh.length === 0)
      return;
    shell.told.set([...told, ...fresh].slice(-500));
    const more = fresh.length - PROBLEMS_PER_TOAST;
    const lines = [...fresh.slice(0, PROBLEMS_PER_TOAST), ...more > 0 ? [`/fallback lists ${more} more.`] : []];
    show({ variant: "error", message: safe(lines), duration: LONG_MS });
  }
  createEffect3(() => tell(snapshot()?.problems ?? []));
  on("notice", ({ topic, message, variant, sessionID }) => {
    if (topic === "problem")
      return tell(message.split(`
`));
    const advises = message.includes("/fallback");
    const toast = {
      message: safe(message.split(`
`)),
      variant,
      sessionID,
      duration: advises ? LONG_MS : undefined
    };
    advice = advises ? { toast, until: Date.now() + LONG_MS } : undefined;
    show(toast);
  });
  shell.onTurnFailed((sessionID) => {
    if (advice?.toast.sessionID !== sessionID || advice.until < Date.now())
      return;
    const { toast } = advice;
    advice = undefined;
    setTimeout(() => show(toast), HOST_TOAST_MS);
  });
}

// src/tui/sidebar.tsx
import { effect as _$effect7 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insertNode as _$insertNode5 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insert as _$insert8 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { setProp as _$setProp7 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createElement as _$createElement8 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createComponent as _$createComponent7 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { memo as _$memo4 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createMemo as createMemo2, createSignal as createSignal6, Show as Show6 } from "opentui:runtime-module:solid-js";
var ROWS = 10;
function SidebarPanel(props) {
  const {
    app
  } = props;
  const {
    isOpen,
    toggle
  } = app.shell.sidebar;
  const [unfolded, setUnfolded] = createSignal6();
  const subagents = createMemo2(() => subagentsOf(app, props.sessionID));
  const all = () => unfolded() === props.sessionID;
  return _$createComponent7(Show6, {
    get when() {
      return _$memo4(() => !!app.snapshot())() && subagents().length > 0;
    },
    get children() {
      return _$createComponent7(Measured, {
        children: (width) => [(() => {
          var _el$ = _$createElement8("box"), _el$2 = _$createElement8("text");
          _$insertNode5(_el$, _el$2);
          _$setProp7(_el$, "flexDirection", "row");
          _$setProp7(_el$, "gap", 1);
          _$setProp7(_el$, "onMouseDown", toggle);
          _$setProp7(_el$2, "flexShrink", 0);
          _$insert8(_el$2, () => isOpen() ? "\u25BC" : "\u25B6");
          _$insert8(_el$, _$createComponent7(Counters, {
            app,
            heading: true
          }), null);
          _$effect7((_$p) => _$setProp7(_el$2, "fg", app.shell.colors().text, _$p));
          return _el$;
        })(), _$createComponent7(Show6, {
          get when() {
            return isOpen();
          },
          get children() {
            return [_$createComponent7(Rows, {
              app,
              get width() {
                return width();
              },
              get subagents() {
                return _$memo4(() => !!all())() ? subagents() : foremost(subagents(), ROWS);
              }
            }), _$createComponent7(Show6, {
              get when() {
                return subagents().length > ROWS;
              },
              get children() {
                var _el$3 = _$createElement8("text");
                _$setProp7(_el$3, "selectable", false);
                _$setProp7(_el$3, "onMouseUp", () => setUnfolded(all() ? undefined : props.sessionID));
                _$insert8(_el$3, (() => {
                  var _c$ = _$memo4(() => !!all());
                  return () => _c$() ? "  Show fewer" : `  + ${subagents().length - ROWS} more`;
                })());
                _$effect7((_$p) => _$setProp7(_el$3, "fg", app.shell.colors().muted, _$p));
                return _el$3;
              }
            }), _$createComponent7(QueueHint, {
              app,
              get width() {
                return width();
              },
              get subagents() {
                return subagents();
              }
            })];
          }
        })]
      });
    }
  });
}

// src/tui/v1/shell.tsx
import { setProp as _$setProp9 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { effect as _$effect9 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insert as _$insert10 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createElement as _$createElement10 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createComponent as _$createComponent9 } from "opentui:runtime-module:%40opentui%2Fsolid";

// src/tui/v1/model.ts
import { readFileSync } from "fs";
import { join } from "path";
import { createMemo as createMemo3 } from "opentui:runtime-module:solid-js";
function lastPicked({ state }) {
  try {
    const { providerID, modelID } = JSON.parse(readFileSync(join(state.path.state, "model.json"), "utf8")).recent[0];
    return { providerID, id: modelID };
  } catch {
    return;
  }
}
function homeModel(api) {
  const atStart = createMemo3(() => lastPicked(api));
  return () => {
    if (api.route.current.name !== "home")
      return;
    const picked = lastPicked(api);
    const { agent, default_agent = "build", model } = api.state.config;
    const configured = agent?.[default_agent]?.model ?? model;
    return configured && (!picked || sameModel(picked, atStart())) ? parseRef(configured) : picked;
  };
}

// src/tui/v1/select.tsx
import { effect as _$effect8 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createTextNode as _$createTextNode5 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insertNode as _$insertNode6 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { insert as _$insert9 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { setProp as _$setProp8 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createComponent as _$createComponent8 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createElement as _$createElement9 } from "opentui:runtime-module:%40opentui%2Fsolid";
import { createEffect as createEffect4, createMemo as createMemo4, For as For2, on as on2, onCleanup as onCleanup3, Show as Show7 } from "opentui:runtime-module:solid-js";
function SelectDialog(props) {
  const {
    api,
    select
  } = props;
  const rows = createMemo4(select.rows);
  const keys = createMemo4(select.keys);
  let cursor = select.current ?? rows()[0]?.value ?? "";
  createEffect4(() => {
    const bindings = keys().map(({
      bind,
      onTrigger
    }) => ({
      key: bind,
      cmd: () => onTrigger(cursor)
    }));
    onCleanup3(api.keymap.registerLayer({
      priority: 10,
      bindings
    }));
  });
  function findCursor() {
    const wanted = cursor;
    api.keymap.dispatchCommand("dialog.select.prev");
    for (let left = rows().length;left >= 0; left--) {
      api.keymap.dispatchCommand("dialog.select.next");
      if (cursor === wanted)
        return;
    }
  }
  const order = createMemo4(() => JSON.stringify(rows().map(({
    value
  }) => value)));
  createEffect4(on2(order, () => queueMicrotask(findCursor), {
    defer: true
  }));
  return (() => {
    var _el$ = _$createElement9("box");
    _$insert9(_el$, _$createComponent8(api.ui.DialogSelect, {
      get title() {
        return select.title();
      },
      get options() {
        return rows();
      },
      get current() {
        return select.current;
      },
      onMove: ({
        value
      }) => {
        cursor = value;
      },
      onSelect: ({
        value
      }) => props.chose(value)
    }), null);
    _$insert9(_el$, _$createComponent8(Show7, {
      get when() {
        return keys().length > 0;
      },
      get children() {
        var _el$2 = _$createElement9("box");
        _$setProp8(_el$2, "flexDirection", "row");
        _$setProp8(_el$2, "gap", 2);
        _$setProp8(_el$2, "paddingLeft", 4);
        _$setProp8(_el$2, "paddingBottom", 1);
        _$setProp8(_el$2, "marginTop", -1);
        _$insert9(_el$2, _$createComponent8(For2, {
          get each() {
            return keys();
          },
          children: ({
            title,
            bind,
            onTrigger
          }) => (() => {
            var _el$3 = _$createElement9("text"), _el$4 = _$createElement9("span"), _el$5 = _$createTextNode5(` `);
            _$insertNode6(_el$3, _el$4);
            _$insertNode6(_el$3, _el$5);
            _$setProp8(_el$3, "onMouseUp", () => onTrigger(cursor));
            _$insert9(_el$4, title);
            _$insert9(_el$3, bind, null);
            _$effect8((_p$) => {
              var _v$ = api.theme.current.textMuted, _v$2 = {
                fg: api.theme.current.text
              };
              _v$ !== _p$.e && (_p$.e = _$setProp8(_el$3, "fg", _v$, _p$.e));
              _v$2 !== _p$.t && (_p$.t = _$setProp8(_el$4, "style", _v$2, _p$.t));
              return _p$;
            }, {
              e: undefined,
              t: undefined
            });
            return _el$3;
          })()
        }));
        return _el$2;
      }
    }), null);
    return _el$;
  })();
}

// src/tui/v1/sessions.ts
import { createSignal as createSignal7 } from "opentui:runtime-module:solid-js";
var SUFFIX = / \(@\S+ subagent\)/;
var WRITERS = ["title", "compaction"];
function followSessions(api) {
  const known = new Map;
  const [sessions, changed] = createSignal7(known, { equals: false });
  const listed = new Set;
  function note({ id, title, parentID, agent = "", time }) {
    if (WRITERS.includes(agent))
      known.delete(id);
    else
      known.set(id, { title: title.replace(SUFFIX, ""), parentID, created: time.created });
    changed(known);
  }
  async function listChildren(sessionID) {
    if (listed.has(sessionID))
      return;
    listed.add(sessionID);
    const { data = [] } = await api.client.session.children({ sessionID });
    for (const child of data)
      note(child);
    await Promise.all(data.map(({ id }) => listChildren(id)));
  }
  api.event.on("session.created", ({ properties }) => note(properties.info));
  api.event.on("session.updated", ({ properties }) => note(properties.info));
  api.event.on("session.deleted", ({ properties }) => known.delete(properties.info.id) && changed(known));
  return {
    session: (id) => sessions().get(id),
    loadSession(sessionID) {
      api.client.session.get({ sessionID }).then(({ data }) => data && note(data), () => {});
    },
    family(id) {
      listChildren(id).catch(() => listed.delete(id));
      return [...sessions().keys()];
    }
  };
}

// src/tui/v1/shell.tsx
var SIDEBAR_KEY = "spillover.sidebar";
function show({
  ui
}, render) {
  const {
    promise,
    resolve
  } = Promise.withResolvers();
  function answer(value) {
    resolve(value);
    ui.dialog.clear();
  }
  ui.dialog.replace(() => render(answer), () => resolve(undefined));
  return promise;
}
function createShell(api) {
  const {
    ui,
    route,
    kv
  } = api;
  const isOpen = () => kv.get(SIDEBAR_KEY, true);
  let told = [];
  return {
    ...followSessions(api),
    colors() {
      const {
        text,
        textMuted,
        success,
        warning
      } = api.theme.current;
      return {
        text,
        muted: textMuted,
        success,
        warning
      };
    },
    columns: () => api.renderer.width,
    toast: (toast) => ui.toast({
      ...toast,
      duration: toast.duration ?? 5000
    }),
    select(select) {
      const selected = show(api, (chose) => _$createComponent9(SelectDialog, {
        api,
        select,
        chose
      }));
      ui.dialog.setSize("large");
      return selected;
    },
    prompt: ({
      title,
      value,
      description
    }) => show(api, (answer) => _$createComponent9(ui.DialogPrompt, {
      title,
      value,
      description: () => (() => {
        var _el$ = _$createElement10("text");
        _$insert10(_el$, description);
        _$effect9((_$p) => _$setProp9(_el$, "fg", api.theme.current.textMuted, _$p));
        return _el$;
      })(),
      onConfirm: answer
    })),
    alert: (alert) => show(api, () => _$createComponent9(ui.DialogAlert, alert)),
    closeDialog: () => ui.dialog.clear(),
    command: (name) => api.keymap.dispatchCommand(commandID(name)),
    shownSession() {
      const {
        current
      } = route;
      return current.name === "session" && "params" in current ? String(current.params?.sessionID) : undefined;
    },
    shownModel: homeModel(api),
    openSession: (sessionID) => route.navigate("session", {
      sessionID
    }),
    isRunning: (id) => (api.state.session.status(id)?.type ?? "idle") !== "idle",
    onTurnFailed: (handler) => api.event.on("session.error", ({
      properties
    }) => handler(properties.sessionID ?? "")),
    sidebar: {
      isOpen,
      toggle: () => kv.set(SIDEBAR_KEY, !isOpen())
    },
    told: {
      list: () => told,
      set(problems) {
        told = problems;
      }
    }
  };
}

// src/tui/v1/transport.ts
import { createEffect as createEffect5, on as on3 } from "opentui:runtime-module:solid-js";

// src/broadcast.ts
var COMMAND_EVENT = "tui.command.execute";
var PREFIX = "spillover:";
var envelope = (message) => ({ type: COMMAND_EVENT, properties: { command: PREFIX + JSON.stringify(message) } });
var messageIn = (command) => command.startsWith(PREFIX) ? JSON.parse(command.slice(PREFIX.length)) : undefined;

// src/tui/v1/transport.ts
var ANSWER_MS = 5000;
var CHECK_MS = 30000;
function createTransport(api) {
  const hear = (handler) => api.event.on(COMMAND_EVENT, ({ properties }) => {
    const message = messageIn(properties.command);
    if (message)
      handler(message);
  });
  async function call(message) {
    const { promise, resolve, reject } = Promise.withResolvers();
    const stop = hear((answer) => {
      if (answer.is !== "answer" || answer.id !== message.id)
        return;
      if (answer.error === undefined)
        resolve(answer.output);
      else
        reject(new Error(answer.error));
    });
    let timer;
    api.client.tui.publish({ body: envelope(message) }).then(() => {
      timer = setTimeout(reject, message.method === "check" ? CHECK_MS : ANSWER_MS, new Error("No answer")).unref();
    }, reject);
    return promise.finally(() => {
      stop();
      clearTimeout(timer);
    });
  }
  return {
    call: (method, input) => call({ is: "call", id: crypto.randomUUID(), method, input }),
    on(name, handler) {
      hear((message) => {
        if (message.is === "event" && message.name === name && message.directory === api.state.path.directory)
          handler(message.data);
      });
    },
    onChange(handler) {
      createEffect5(on3(() => api.state.path.directory, handler));
      api.event.on("server.connected", handler);
      api.event.on("server.instance.disposed", handler);
    }
  };
}

// src/tui-v1.tsx
var SIDEBAR_ORDER = 150;
function setup(api) {
  const app = createRoot3((dispose) => {
    api.lifecycle.onDispose(dispose);
    const app = connect(createShell(api), createTransport(api));
    showNotices(app);
    acknowledgeQuestions(app);
    return app;
  });
  api.slots.register({
    order: SIDEBAR_ORDER,
    slots: {
      sidebar_content: () => _$createComponent10(LimitsPanel, {
        app
      })
    }
  });
  api.slots.register({
    order: SIDEBAR_ORDER + 1,
    slots: {
      home_prompt_right: () => (() => {
        var _el$ = _$createElement11("box");
        _$insert11(_el$, _$createComponent10(Counters, {
          app
        }));
        return _el$;
      })(),
      sidebar_content: (_, input) => _$createComponent10(SidebarPanel, {
        app,
        get sessionID() {
          return input.session_id;
        }
      }),
      app_bottom: () => (() => {
        var _el$2 = _$createElement11("box");
        _$insert11(_el$2, _$createComponent10(Show8, {
          get when() {
            return app.shell.shownSession();
          },
          keyed: true,
          children: (sessionID) => _$createComponent10(ComposerPanel, {
            app,
            sessionID,
            withStandIn: true
          })
        }));
        return _el$2;
      })()
    }
  });
  api.keymap.registerLayer({
    commands: commandsOf(app).map(({
      id,
      name,
      title,
      description,
      enabled,
      run
    }) => ({
      namespace: "palette",
      category: "Spillover",
      name: id,
      slashName: name,
      title,
      desc: description,
      enabled,
      run
    }))
  });
}
export {
  setup
};
