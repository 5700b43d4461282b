import type { Answer } from "./core/ask"
import type { CheckRow } from "./engine/check"
import type { Notice } from "./engine/host"
import type { Setting } from "./engine/settings"
import type { Ref } from "./options/ref"
import type { ChainView, ModelsView, Subject } from "./views/chain"
import type { Snapshot } from "./views/snapshot"

export const ID = "opencode-spillover"

/** What the terminal UI may ask of the server half. */
export type Methods = {
  snapshot(input: object): Promise<Snapshot>
  chain(input: Subject): Promise<ChainView>
  models(input: Subject): Promise<ModelsView>
  /** Checks the whole chain, or `only` that model of it. */
  check(input: Subject & { only?: Ref }): Promise<{ rows: CheckRow[] }>
  /** `retry` gives the chosen model one real try: now if the turn is waiting, else at the next prompt. */
  control(input: { sessionID: string; action: "enable" | "disable" | "retry" }): Promise<object>
  /** Answers the question that holds a turn. */
  answer(input: { sessionID: string } & Answer): Promise<object>
  /** Takes a value as typed. `null` clears the setting back to the options. */
  save(input: { key: Setting; value: unknown }): Promise<{ problem?: string }>
  /** The user left `sessionID` for the home screen with its stand-in still shown. Without an id, that no longer holds. */
  leave(input: { sessionID?: string }): Promise<object>
}

export type Events = { changed: Snapshot; notice: Notice; reloaded: object }

const object = { type: "object" } as const
const event = { schema: object }
const method = (properties: object = {}, required: string[] = []) => ({
  input: { ...object, properties, required },
  output: object,
})
const text = { type: "string" }
const model = { ...object, properties: { providerID: text, id: text, variant: text }, required: ["providerID", "id"] }
const subject = { sessionID: text, agent: text, model }

export const RPC = {
  id: "spillover",
  methods: {
    snapshot: method(),
    chain: method(subject),
    models: method(subject),
    check: method({ ...subject, only: model }),
    control: method({ sessionID: text, action: { enum: ["enable", "disable", "retry"] } }, ["sessionID", "action"]),
    answer: method({ sessionID: text, choice: { enum: ["seen", "wait", "model", "stop"] }, model }, [
      "sessionID",
      "choice",
    ]),
    save: method({ key: text, value: {} }, ["key", "value"]),
    leave: method({ sessionID: text }),
  } satisfies Record<keyof Methods, object>,
  events: { changed: event, notice: event, reloaded: event } satisfies Record<keyof Events, object>,
}

/** The host refuses `undefined` in what it sends. */
export const plain = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value))
