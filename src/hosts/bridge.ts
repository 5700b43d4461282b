import { untilNextProbe } from "../core/decision"
import type { Selection } from "../core/session"
import { checkModel, type Ping } from "../engine/check"
import type { Engine } from "../engine/engine"
import type { Notice } from "../engine/host"
import { saveSetting } from "../engine/save"
import { type Ref, sameModel } from "../options/ref"
import { type Events, type Methods, plain } from "../rpc"
import { systemClock } from "../support/clock"
import { candidatesOf, chainView, modelsView, type Subject } from "../views/chain"
import { type Snapshot, snapshot } from "../views/snapshot"
import { guard, shared } from "./runtime"

/** Changes come in bursts, and one snapshot serves them all. */
const COALESCE_MS = 40

export type Emit = <Name extends keyof Events>(name: Name, data: Events[Name]) => Promise<unknown>

/** What differs between the hosts. `copyOf` gives the session that a model on the home screen was carried from. */
export type Means = { ping: Ping; copyOf?(model: Ref | undefined): Selection | undefined }

/** The engines that a terminal UI has asked about. They outlast a reload, as the UI does. */
const watched = shared<WeakSet<Engine>>("watched")

/** The server's side of the terminal UI. */
export class Bridge {
  #emit?: Emit
  #publish?: () => unknown
  #cancel?: () => void
  #cancelExpiry?: () => void
  #stopWatching?: () => void
  #last = ""

  connect(engine: Engine, emit: Emit): void {
    this.#emit = emit
    this.#publish = guard(engine, "a snapshot", async () => {
      // The models are not read from a timer, which may fire while the host reloads its plugins.
      engine.project.machine.store.refresh()
      const text = JSON.stringify(this.#take(engine))
      if (text === this.#last) return
      this.#last = text
      await emit("changed", JSON.parse(text))
    })
    // A UI that outlived a reload of this half does not ask again unless it is told to.
    if (watched.value?.has(engine)) emit("reloaded", {}).catch(() => {})
  }

  /** A terminal UI has asked for a snapshot. */
  get watched(): boolean {
    return this.#stopWatching !== undefined
  }

  notify(notice: Notice): void {
    // The panels show what the gate does.
    if (notice.topic !== "gate") this.#emit?.("notice", plain(notice)).catch(() => {})
  }

  changed(): void {
    if (!this.#stopWatching || this.#cancel) return
    this.#cancel = systemClock.after(COALESCE_MS, () => {
      this.#cancel = undefined
      this.#publish?.()
    })
  }

  methods(engine: Engine, { ping, copyOf }: Means): Omit<Methods, "leave"> {
    const { project } = engine
    const about = (subject: Subject) => candidatesOf(project, subject, copyOf?.(subject.model))
    return {
      snapshot: async () => {
        this.#watch(engine)
        await project.ready()
        // What this UI now knows may differ from the last event, so the next one is sent even if it repeats that.
        this.#last = ""
        return this.#take(engine)
      },
      chain: async (subject) => chainView(await about(subject)),
      models: async (subject) => modelsView(await about(subject)),
      async check({ only, ...subject }) {
        const candidates = await about(subject)
        const refs = candidates.chain().filter((ref) => (only ? sameModel(ref, only) : ref.id !== ""))
        return { rows: await Promise.all(refs.map((ref) => checkModel(project, candidates, ref, ping))) }
      },
      async control({ sessionID, action }) {
        await engine.control(sessionID, action)
        return {}
      },
      async answer({ sessionID, ...answer }) {
        engine.answer(sessionID, answer)
        return {}
      },
      save: async ({ key, value }) => ({ problem: saveSetting(project, key, value) }),
    }
  }

  dispose(): void {
    this.#cancel?.()
    this.#cancelExpiry?.()
    this.#stopWatching?.()
    this.#stopWatching = undefined
  }

  /** A cooldown ends without a write to the store, so the snapshot that shows one sets the time for the next. */
  #take({ project }: Engine): Snapshot {
    const taken = snapshot(project)
    const soonest = untilNextProbe(Object.values(taken.sessions), systemClock.now())
    this.#cancelExpiry?.()
    this.#cancelExpiry = Number.isFinite(soonest) ? systemClock.after(soonest, () => this.changed()) : undefined
    return taken
  }

  /** Until a UI has asked, nothing is spent on telling it. */
  #watch(engine: Engine): void {
    watched.value ??= new WeakSet()
    watched.value.add(engine)
    this.#stopWatching ??= engine.project.machine.watch(() => this.changed())
  }
}
