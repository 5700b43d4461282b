import { SETTINGS } from "../../engine/settings"
import { chainView, checkChain, modelsView } from "../../routing/chain-view"
import { control, retry } from "../../routing/control"
import { untilNextProbe } from "../../routing/decision"
import type { Notice } from "../../routing/journal"
import type { Router } from "../../routing/router"
import { type Snapshot, snapshot } from "../../routing/snapshot"
import { type Events, type Methods, plain, RPC } from "../../rpc"
import { systemClock } from "../../support/clock"
import { guard } from "../runtime"
import type { Context } from "./context"
import { ping } from "./ping"

/** Changes come in bursts, and one snapshot serves them all. */
const COALESCE_MS = 40

type Emit = <Name extends keyof Events>(name: Name, data: Events[Name]) => Promise<void>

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

  async register(ctx: Context, router: Router, noteClient: () => void): Promise<void> {
    const { project, machine } = router
    this.#publish = guard(router, "a snapshot", async () => {
      // The models are not read from a timer, which may fire while the host reloads its plugins.
      machine.store.refresh()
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
        await (action === "retry" ? retry(project, sessionID) : control(project, sessionID, action))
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
      async (input: never) => {
        noteClient()
        return plain(await method(input))
      },
    ])
    const { events } = await ctx.rpc.register(RPC, Object.fromEntries(handlers))
    this.#emit = events.emit as Emit
    // A UI that outlived a reload of this half does not ask again unless it is told to.
    if (project.watched) this.#emit("reloaded", {}).catch(() => {})
  }

  dispose(): void {
    this.#cancel?.()
    this.#cancelExpiry?.()
    for (const stop of this.#stops.splice(0)) stop()
  }

  /** A cooldown ends without a write to the store, so the snapshot that shows one sets the time for the next. */
  #take({ project }: Router): Snapshot {
    const taken = snapshot(project)
    const soonest = untilNextProbe(Object.values(taken.sessions), systemClock.now())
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
