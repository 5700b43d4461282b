import { type Model, serverOf } from "../../core/catalog"
import type { Store, Table } from "../../state/store"
import { renew } from "../../support/bounded"
import type { Clock } from "../../support/clock"
import { askServer, type Fetch, type Heard, type Report } from "./server-kinds"

const MODELS = 200
const FRESH_MS = 10_000
/** Each question is five lines in the log of a server that does not know them. */
const UNKNOWN_MS = 5 * 60_000

/** The parts of the gate that a question concerns. */
export type Listener = {
  /** Whether no request for another model of this server is under way. */
  isQuiet(model: Model): boolean
  heard(server: string, loaded: string[]): void
}

type Asked = { first?: Promise<unknown>; latest?: Promise<unknown>; nextAt: number; kind?: Report["kind"] }

/** What each local server says of its models. It is stored, since any process may serve any waiter. */
export class Discovery {
  readonly #reports: Table<Report>
  readonly #asked = new Map<string, Asked>()
  /** When each server that we do not know is asked again, whichever of its models is wanted. */
  readonly #unknown = new Map<string, number>()

  constructor(
    store: Store,
    readonly clock: Clock,
    readonly fetch: Fetch,
    readonly listener: Listener,
  ) {
    this.#reports = store.table("server-reports", MODELS)
  }

  report(server: string, name: string): Report | undefined {
    return this.#reports.get(`${server}/${name}`)
  }

  /** Only the first question is waited for. Later ones, which notice a restart or a loaded model, run behind. */
  async learn(model: Model): Promise<void> {
    const nextAt = Math.max(this.#asked.get(keyOf(model))?.nextAt ?? 0, this.#unknown.get(serverOf(model)) ?? 0)
    if (this.clock.uptime() >= nextAt) void this.ask(model)
    await this.#asked.get(keyOf(model))?.first
  }

  /** Asks now. It never rejects. */
  ask(model: Model): Promise<Heard | undefined> {
    const asked = this.#asked.get(keyOf(model)) ?? { nextAt: 0 }
    asked.nextAt = this.clock.uptime() + FRESH_MS
    renew(this.#asked, keyOf(model), asked, MODELS)
    const answer = this.#ask(model, asked).catch(() => undefined)
    asked.first ??= answer
    asked.latest = answer
    return answer
  }

  latest(model: Model): Promise<unknown> | undefined {
    return this.#asked.get(keyOf(model))?.latest
  }

  async #ask(model: Model, asked: Asked): Promise<Heard | undefined> {
    const key = keyOf(model)
    const stored = this.#reports.get(key)
    // The server may have been given other settings since an earlier process asked.
    const before = asked.kind ? stored : stored && { ...stored, kind: undefined, slots: undefined }
    const answer = await askServer(model, this.fetch, { before, quiet: () => this.listener.isQuiet(model) })
    if (!answer) return undefined
    if (answer === "unknown") {
      asked.nextAt = 0
      if (!asked.kind) renew(this.#unknown, serverOf(model), this.clock.uptime() + UNKNOWN_MS, MODELS)
      asked.kind = undefined
      if (stored) this.#reports.remove(key)
      return undefined
    }
    asked.kind = answer.kind
    const { loaded, ...report } = answer
    if (JSON.stringify(report) !== JSON.stringify(stored)) this.#reports.put(key, report)
    if (loaded) this.listener.heard(serverOf(model), loaded)
    return answer
  }
}

const keyOf = (model: Model): string => `${serverOf(model)}/${model.apiID}`
