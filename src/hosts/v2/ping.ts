import type { SessionHooks } from "@opencode/plugin/promise/session"
import type { Evidence } from "../../failure/failure"
import type { Ref } from "../../options/ref"
import { Reply } from "../../wire/reply"
import { CHECK, CHECK_OVER, checkOutcome, UNHEEDED, watchCheck } from "../check"
import type { Context } from "./context"

/** Hooks that strip a session's request down to its prompt, let it leave once, and report how it failed. */
function singleRequestHooks(ctx: Context, sessionID: string, failed: (evidence: Evidence) => void) {
  const on = <Name extends keyof SessionHooks>(name: Name, hook: (e: SessionHooks[Name]) => unknown) =>
    ctx.session.hook(name, async (e) => void (e.sessionID === sessionID && (await hook(e))))
  const socket = new Reply(UNHEEDED, () => {})
  let sent = false
  const leaving = (): void => {
    // The host tries again, so the first try failed. No hook hears of a failure that had no response.
    if (sent) failed({ error: "The server did not respond", hint: "unreachable" })
    if (sent) throw new Error(CHECK_OVER)
    sent = true
  }
  return Promise.all([
    on("generate", (e) => {
      Object.assign(e, { system: [{ type: "text", text: CHECK.system }], tools: {}, messages: e.messages.slice(-1) })
    }),
    on("http.request", leaving),
    on("experimental.ws.send", leaving),
    on("http.response", async (e) => {
      e.response = await watchCheck(e.request.url, e.response, failed)
    }),
    on("experimental.ws.receive", (e) => {
      const evidence = socket.event(e.frame)
      if (evidence) failed(evidence)
    }),
  ])
}

/**
 * Sends one tiny request, and gives what went wrong, if anything did. `generate.text` would sit out a 429 and try three
 * more times, past every hook, so the request goes through a session that lasts only as long as it does.
 */
export async function ping(ctx: Context, model: Ref): Promise<Evidence | undefined> {
  const { id: sessionID } = await ctx.session.create({ title: CHECK.title, model })
  const outcome = checkOutcome()
  const hooks = await singleRequestHooks(ctx, sessionID, outcome.resolve)
  void ctx.session
    .generate({ sessionID, prompt: CHECK.prompt })
    .then(
      () => outcome.resolve(undefined),
      (error) => outcome.resolve({ error }),
    )
    // The hooks stay for as long as the host may try again.
    .then(() => Promise.allSettled(hooks.map((hook) => hook.dispose())))
  const evidence = await outcome.promise
  await ctx.session.remove({ sessionID }).catch(() => {})
  return evidence
}
