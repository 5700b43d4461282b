import type { SessionHooks } from "@opencode/plugin/promise/session"
import type { Evidence } from "../../failure/failure"
import { Reply } from "../../failure/reply"
import type { Ref } from "../../options/ref"
import { SETTINGS } from "../../options/saved"
import { chainView, checkChain, modelsView } from "../../routing/chain-view"
import { systemClock } from "../../routing/clock"
import { control, findSession, retry } from "../../routing/control"
import type { Notice } from "../../routing/journal"
import type { Router } from "../../routing/router"
import { type Snapshot, snapshot } from "../../routing/snapshot"
import { type Events, type Methods, RPC } from "../../rpc"
import { readError, type Watcher, watch } from "../response"
import { guard } from "../runtime"
import type { Context } from "./host"

/** Changes come in bursts, and one snapshot serves them all. */
const COALESCE_MS = 40
const CHECK_MS = 20_000
const CHECK_OVER = "The chain check is over"

type Emit = <Name extends keyof Events>(name: Name, data: Events[Name]) => Promise<void>

/** The host refuses `undefined` in what it sends. */
const plain = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value))

/** A check's reply is read for an error only. */
const UNHEEDED: Watcher["flight"] = {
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
      if (!e.response.ok) throw await end((await readError(e.response, systemClock)).evidence)
      e.response = watch(e.response, { flight: UNHEEDED, clock: systemClock, failed: end, fault() {} })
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
async function ping(ctx: Context, model: Ref): Promise<Evidence | undefined> {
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

/** The server's side of the terminal UI. */
export class Bridge {
  #emit?: Emit
  #publish?: () => unknown
  #cancel?: () => void
  #cancelExpiry?: () => void
  #last = ""
  #stops: (() => void)[] = []

  notify(notice: Notice): void {
    // The panels show what the gate does.
    if (notice.topic !== "gate") this.#emit?.("notice", plain(notice)).catch(() => {})
  }

  changed(): void {
    if (this.#stops.length === 0 || this.#cancel) return
    this.#cancel = systemClock.after(COALESCE_MS, () => {
      this.#cancel = undefined
      this.#publish?.()
    })
  }

  async register(ctx: Context, router: Router): Promise<void> {
    const { project, machine } = router
    this.#publish = guard(router, "a snapshot", async () => {
      await project.ready()
      const text = JSON.stringify(this.#take(router))
      if (text === this.#last) return
      this.#last = text
      await this.#emit?.("changed", JSON.parse(text))
    })
    const methods: Methods = {
      snapshot: async () => {
        this.#listen(router)
        await project.ready()
        // What this UI now knows may differ from the last event, so the next one is sent even if it repeats that.
        this.#last = ""
        return this.#take(router)
      },
      chain: (subject) => chainView(project, subject),
      models: (subject) => modelsView(project, subject),
      check: async (subject) => ({ rows: await checkChain(project, subject, (model) => ping(ctx, model)) }),
      async control({ sessionID, action }) {
        const session = await findSession(project, sessionID)
        if (action !== "retry") await control(project, sessionID, action)
        else if (session) retry(project, session)
        return {}
      },
      save: async ({ key, value }) => ({
        problem: SETTINGS.includes(key) ? project.settings.save(key, value) : `expected one of ${SETTINGS.join(", ")}`,
      }),
      async leave({ sessionID }) {
        const session = machine.sessions.get(sessionID)
        project.handover = session && { chosen: session.chosen, placed: session.placed, standIn: session.standIn }
        return {}
      },
    }
    const handlers = Object.entries(methods).map(([name, method]) => [
      name,
      async (input: never) => plain(await method(input)),
    ])
    const { events } = await ctx.rpc.register(RPC, Object.fromEntries(handlers))
    this.#emit = events.emit as Emit
    // A UI that outlived a reload of this half does not ask again.
    if (project.watched) this.#listen(router)
    this.changed()
  }

  dispose(): void {
    this.#cancel?.()
    this.#cancelExpiry?.()
    for (const stop of this.#stops.splice(0)) stop()
  }

  /** A cooldown ends without a write to the store, so the snapshot that shows one sets the time for the next. */
  #take({ project }: Router): Snapshot {
    const taken = snapshot(project)
    const waits = Object.values(taken.sessions).map(({ reason }) => (reason?.probeAt ?? 0) - systemClock.now())
    const soonest = Math.min(...waits.filter((ms) => ms > 0))
    this.#cancelExpiry?.()
    this.#cancelExpiry = Number.isFinite(soonest) ? systemClock.after(soonest, () => this.changed()) : undefined
    return taken
  }

  /** Until a UI has asked, nothing is spent on telling it. */
  #listen({ project, machine }: Router): void {
    project.watched = true
    if (this.#stops.length > 0) return
    const changed = (): void => this.changed()
    this.#stops = [machine.store.onChange(changed), machine.store.backend.watch(changed)]
  }
}
