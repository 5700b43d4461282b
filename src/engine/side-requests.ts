import type { Candidates } from "../core/candidates"
import { explainModel } from "../core/explain"
import type { Evidence } from "../failure/failure"
import { type Ref, sameModel } from "../options/ref"
import { readFailure } from "./attempt"
import type { Engine } from "./engine"

// A side request is a small one beside the turn: a title, a side question, a summary ahead of need.

/** Whether it needs another model, because `ref` is out or has just given `evidence`. */
export function needsStandIn(engine: Engine, sessionID: string, ref: Ref, evidence?: Evidence): boolean {
  const candidates = candidatesFor(engine, sessionID)
  const model = engine.model(ref)
  if (!candidates || !model) return false
  const failing = evidence ? readFailure(engine.project, model, evidence).moves : !isWell(engine, candidates, ref)
  return candidates.isUnavailable(ref) || (candidates.failoverActive && failing)
}

/** The model that takes it. It is never a probe, so it lets the turn find out first which models answer. */
export async function standInFor(engine: Engine, sessionID: string, ref: Ref): Promise<Ref | undefined> {
  await engine.project.machine.waiters.until({ ready: () => engine.session(sessionID)?.turn?.produced ?? true })
  const candidates = candidatesFor(engine, sessionID)
  return candidates?.chain().find((other) => !sameModel(other, ref) && isWell(engine, candidates, other))
}

/** Why it must not leave, when it cannot be sent to another model. */
export function refusalOf(engine: Engine, sessionID: string, ref: Ref): string | undefined {
  engine.project.machine.store.refresh()
  const candidates = candidatesFor(engine, sessionID)
  if (!candidates || !sameModel(ref, candidates.session.chosen)) return undefined
  const reason = candidates.failoverActive ? candidates.obstacle(ref) : candidates.ban(ref)
  return reason && reason.kind !== "missing" ? explainModel(ref, reason, candidates.facts.now) : undefined
}

/** Whether work that can wait may go to `ref` while the session's own runs. Under a cap it would need a second slot. */
export function mayRunBeside(engine: Engine, sessionID: string, ref: Ref): boolean {
  const { project } = engine
  const [session, model] = [engine.session(sessionID), engine.model(ref)]
  const limited = session && model && project.machine.admission.isLimited(project.claim(session, model))
  return !limited && !needsStandIn(engine, sessionID, ref)
}

/** It carries none of the session's history. */
function candidatesFor(engine: Engine, sessionID: string): Candidates | undefined {
  const session = engine.session(sessionID)
  return session && engine.project.candidates({ ...session, turn: undefined }, { tokens: 0, inputs: new Set() })
}

function isWell(engine: Engine, candidates: Candidates, ref: Ref): boolean {
  const model = engine.model(ref)
  return !!model && !candidates.obstacle(ref) && engine.project.machine.cooldowns.isWell(model)
}
