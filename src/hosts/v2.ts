import type { SessionHooks } from "@opencode/plugin/promise/session"
import type { Model } from "../core/catalog"
import type { Session } from "../core/session"
import type { Engine } from "../engine/engine"
import { once } from "../support/once"
import { textOf } from "../wire/text"
import { Bridge } from "./bridge"
import { attach, guard, Refusal } from "./runtime"
import { CONTROL_TOOL, control } from "./tool"
import { BackgroundSummaries } from "./v2/background"
import type { Context } from "./v2/context"
import { endTurn, listen } from "./v2/events"
import { createHost, switchModelOn } from "./v2/host"
import { lingers } from "./v2/lingering"
import { leaveDeadLogins } from "./v2/login"
import { mendHistory, mendRequest } from "./v2/mend"
import { Models } from "./v2/models"
import { createOutlet } from "./v2/outlet"
import { Requests } from "./v2/requests"
import { retry } from "./v2/retry"
import { serveWindows } from "./v2/rpc"
import { SdkCalls, wrapLanguage } from "./v2/sdk"
import { SideRequests } from "./v2/side-requests"
import { Timeouts } from "./v2/timeouts"

/** The entry that OpenCode V2 calls, once per project. */
export async function setup(ctx: Context): Promise<() => void> {
  const bridge = new Bridge()
  const outlet = createOutlet(bridge)
  const host = createHost(ctx, outlet, (sessionID): Session | undefined => engine.session(sessionID))
  const listening = new AbortController()
  // The host's start-up is full of events, and until its models are read none of them is news.
  const hear = once(() => {
    listen(ctx, engine, models, listening.signal).catch((error) => {
      if (!listening.signal.aborted) engine.fault("the event stream", error)
    })
  })
  // The host's list of models is half made until all plugins are set up, which prompts, steps, `generate` and RPC await.
  let called = false
  const listModels = async (): Promise<Model[] | undefined> => {
    if (!called) return undefined
    hear()
    const list = await host.models()
    // The plugins after this one go first, and take their providers with them.
    return listening.signal.aborted ? undefined : list
  }
  const models = new Models(listModels, (): Engine => engine)
  const { engine, lead, detach } = attach(
    ctx.location.directory,
    { ...host, models: () => models.read() },
    ctx.options,
    lingers(ctx),
  )
  // An instance may have missed the news that its project lingers, but no client reaches such a one.
  const noteClient = (): void => {
    called = true
    lead()
  }
  const timeouts = new Timeouts(ctx, engine)
  const resumeTimeouts = guard(engine, "setting timeouts", (sessionID: string) => timeouts.resume(sessionID))
  const checkLogin = guard(engine, "renewing a login", (sessionID: string) => leaveDeadLogins(ctx, engine, sessionID))
  const sideRequests = new SideRequests(ctx, engine)
  const background = new BackgroundSummaries(ctx, engine)
  const requests = new Requests(ctx, engine, sideRequests)
  const calls = new SdkCalls(engine, requests)
  const on = <Name extends keyof SessionHooks>(name: Name, hook: (e: SessionHooks[Name]) => unknown) => {
    const guarded = guard(engine, name, hook)
    return ctx.session.hook(name, async (e) => {
      called ||= name === "context" || name === "compaction" || ("kind" in e && e.kind === "generate")
      await guarded(e)
    })
  }

  const prompt = async ({ sessionID, prompt: content }: SessionHooks["prompt"]): Promise<void> => {
    const at = Date.now()
    noteClient()
    await engine.switched(sessionID)
    const description = await host.describe(sessionID)
    const denial = await engine.prompt(
      { sessionID, description, content, clientFollows: true, at },
      switchModelOn(ctx, sessionID),
    )
    if (denial) throw new Refusal(denial.message)
    await checkLogin(sessionID)
    await timeouts.suit(sessionID)
  }

  await Promise.all([
    on("prompt", prompt),
    ...(["context", "compaction", "generate"] as const).map((name) => on(name, (e) => mendHistory(engine, e))),
    on("http.request", (e) => mendRequest(engine, e)),
    on("context", (e) => requests.context(e)),
    on("compaction", (e) => background.compaction(e)),
    on("model.request", (e) => {
      if (background.owns(e)) return undefined
      calls.tag(e)
      return requests.modelRequest(e)
    }),
    on("http.request", (e) => (background.owns(e) ? background : requests).httpRequest(e)),
    on("http.response", (e) => (background.owns(e) ? background : requests).httpResponse(e)),
    on("experimental.ws.handshake", (e) => requests.socketHandshake(e)),
    on("experimental.ws.send", (e) => requests.socketSend(e)),
    on("experimental.ws.receive", (e) => requests.socketReceive(e)),
    on("retry", (e) => background.ownsFailure(e) || retry(ctx, engine, timeouts, e)),
    on("retry", (e) => e.decision.retry && checkLogin(e.sessionID)),
    on("title", (e) => sideRequests.title(e)),
    // Undocumented. It runs before any client hears that the turn is over, so none finds the session on its stand-in.
    on("experimental.idle" as "prompt", (e) => endTurn(ctx, engine, e.sessionID, Date.now())),
    ctx.aisdk.hook("language", guard(engine, "language", wrapLanguage)),
    ctx.tool.hook(
      "execute.before",
      guard(engine, "execute.before", ({ tool, sessionID, input }) => {
        if (tool !== "subagent") return undefined
        const { background, model } = input as { background?: boolean; model?: string }
        return void engine.launching(sessionID, { waits: !background, model })
      }),
    ),
    ctx.tool.hook(
      "execute.after",
      guard(engine, "execute.after", async (e) => {
        await checkLogin(e.sessionID)
        await resumeTimeouts(e.sessionID)
        if (e.tool !== "subagent" || e.status !== "completed") return
        const text = engine.noteFor(e.result.metadata?.sessionID)
        if (!text) return
        const { content = "" } = e.result
        const files = typeof content === "string" ? [] : content.filter((part) => part.type !== "text")
        // As one text, since some providers are sent a result of several parts as JSON.
        e.result = { ...e.result, content: [{ type: "text", text: `${textOf(content)}\n${text}` }, ...files] }
      }),
    ),
    ctx.tool.transform((tools) =>
      tools.add({
        name: CONTROL_TOOL.name,
        description: CONTROL_TOOL.description,
        input: { type: "object", properties: CONTROL_TOOL.args, required: ["action"] },
        options: { codemode: false },
        execute: async (input, { sessionID }) => ({
          content: await control(engine, sessionID, (input as { action?: unknown }).action),
        }),
      }),
    ),
    timeouts.install(),
    serveWindows(ctx, engine, bridge, noteClient),
  ])

  // After a reload.
  const sessions = engine.sessions()
  if (sessions.length > 0) hear()
  for (const { id, turn } of sessions) if (turn) void resumeTimeouts(id)
  return () => {
    listening.abort()
    bridge.dispose()
    detach()
  }
}
