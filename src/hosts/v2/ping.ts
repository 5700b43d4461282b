import type { SessionHooks } from "@opencode/plugin/promise/session"
import type { Evidence } from "../../failure/failure"
import type { Ref } from "../../options/ref"
import { systemClock } from "../../support/clock"
import { readError } from "../../wire/refusal"
import { Reply } from "../../wire/reply"
import { type Watcher, watch } from "../../wire/watch"
import type { Context } from "./context"

const CHECK_MS = 20_000
const CHECK_OVER = "The chain check is over"

/** A check's reply is read for an error only. */
const UNHEEDED: Watcher["attempt"] = {
  content() {},
  usage() {},
  end() {},
  stallMs: 0,
  mayEndForStall: () => false,
  needsContent: false,
}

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
      // Some providers refuse a request without instructions.
      Object.assign(e, { system: [{ type: "text", text: "Be brief." }], tools: {}, messages: e.messages.slice(-1) })
    }),
    on("http.request", leaving),
    on("experimental.ws.send", leaving),
    on("http.response", async (e) => {
      const end = async (evidence: Evidence): Promise<Error> => {
        failed(evidence)
        return new Error(CHECK_OVER)
      }
      if (!e.response.ok) {
        const { evidence, cut } = await readError(e.response, systemClock)
        cut()
        throw await end(evidence)
      }
      e.response = watch(e.response, {
        url: e.request.url,
        attempt: UNHEEDED,
        clock: systemClock,
        failed: end,
        fault() {},
      })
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
  const { id: sessionID } = await ctx.session.create({ title: "Chain check", model })
  const outcome = Promise.withResolvers<Evidence | undefined>()
  const hooks = await singleRequestHooks(ctx, sessionID, outcome.resolve)
  const cancel = systemClock.after(CHECK_MS, () => outcome.resolve({ error: "No answer in 20 s", hint: "stall" }))
  void ctx.session
    .generate({ sessionID, prompt: "Reply with the word OK." })
    .then(
      () => outcome.resolve(undefined),
      (error) => outcome.resolve({ error }),
    )
    // The hooks stay for as long as the host may try again.
    .then(() => Promise.allSettled(hooks.map((hook) => hook.dispose())))
  const evidence = await outcome.promise
  cancel()
  await ctx.session.remove({ sessionID }).catch(() => {})
  return evidence
}
