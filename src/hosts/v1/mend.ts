import type { Engine } from "../../engine/engine"
import { callIDs, mayMend, mendBody } from "../../wire/mend"
import { guard } from "../runtime"
import { vendorOf } from "../translate"
import type { Call } from "./fetch"
import { refOf, type Stored } from "./host"

/** The hook does not name the model that will be asked. The latest user message does. */
export function mendHistory(engine: Engine, sessionID: string, history: Stored[]): void {
  const asked = history.findLast(({ info }) => info.role === "user")?.info.model
  const target = asked && engine.model(refOf(asked))
  if (!target || !engine.hasMoved(sessionID)) return
  const idFor = callIDs(vendorOf(target))
  for (const [index, { info, parts }] of history.entries()) {
    const renamed = parts.map((part) =>
      part.callID && !part.metadata?.providerExecuted ? { ...part, callID: idFor(part.callID) } : part,
    )
    history[index] = { info, parts: renamed }
  }
}

/** The same call, sending what the model's vendor takes. */
export function mended(engine: Engine, sessionID: string, providerID: string, call: Call): Call {
  const target = { providerID, url: call.url, headers: call.headers }
  if (!engine.hasMoved(sessionID) || !mayMend(target) || call.headers.has("content-length")) return call
  const mend = guard(engine, "mending a request", async () => mendBody(target, await call.body().text()))
  return { ...call, send: async (signal) => call.send(signal, await mend()) }
}
