import type { Candidates } from "../core/candidates"
import type { Reason } from "../core/decision"
import type { Evidence } from "../failure/failure"
import type { Ref } from "../options/ref"
import { readFailure } from "./attempt"
import type { Project } from "./project"

export type CheckRow = { model: Ref; ms: number } | { model: Ref; reason: Reason }

/** Sends one tiny request, and gives what went wrong, if anything did. */
export type Ping = (ref: Ref) => Promise<Evidence | undefined>

/** Tries a model that work may go to. One that answers stops cooling. */
export async function checkModel(project: Project, candidates: Candidates, ref: Ref, ping: Ping): Promise<CheckRow> {
  const { clock, cooldowns, sessions } = project.machine
  const ban = candidates.ban(ref, { fit: false })
  const model = project.catalog.get(ref)
  if (!model || ban) return { model: ref, reason: ban ?? { kind: "missing" } }
  const start = clock.uptime()
  const evidence = await ping(ref)
  if (evidence) {
    const { kind, text } = readFailure(project, model, evidence)
    return { model: ref, reason: { kind, text } }
  }
  cooldowns.lift(model)
  const tracked = sessions.get(candidates.session.id)
  if (tracked) project.dispatch(tracked, { is: "checked", model })
  return { model: ref, ms: clock.uptime() - start }
}
