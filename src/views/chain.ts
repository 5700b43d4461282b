import type { Candidates } from "../core/candidates"
import type { Model } from "../core/catalog"
import type { Reason } from "../core/decision"
import { isLocal, isPrivate } from "../core/locality"
import { pick } from "../core/pick"
import { currentOf, newSession, type Selection } from "../core/session"
import { findSession } from "../engine/lookup"
import type { Project } from "../engine/project"
import { nameOf, type Ref, sameModel } from "../options/ref"

/** A session, or on the home screen the model and agent that a new one would have. */
export type Subject = { sessionID?: string; model?: Ref; agent?: string }

export type ChainRow = { model: Ref; state: "in use" | "ready" | "cooling" | "skipped"; reason?: Reason }

export type ChainView = {
  enabled: boolean
  /** The chosen model, then its chain. */
  rows: ChainRow[]
  /** A route names this session's chain, so the saved chain does not apply to it. */
  routed: boolean
}

export type ModelRow = { model: string; name: string; local: boolean; tools: boolean; price?: Model["price"] }

export type ModelsView = {
  /** The same model as the chosen one, on other providers, comes first. */
  models: (ModelRow & { twin: boolean; usable: boolean })[]
  /** Only private models are listed. */
  localOnly: boolean
  chosen: string
  /** What `"auto"` would pick now. */
  auto?: string
}

/** The model that has the turn's work, or between turns the one that would get the next prompt. */
export function modelInUse(candidates: Candidates): Ref | undefined {
  if (candidates.session.turn) return currentOf(candidates.session)
  const picked = pick(candidates)
  return picked.type === "use" ? picked.to : undefined
}

export function chainView(candidates: Candidates): ChainView {
  const inUse = modelInUse(candidates)
  const rows = candidates.chain().map((model): ChainRow => {
    const used = sameModel(model, inUse)
    const reason = used && !candidates.failoverActive ? candidates.ban(model) : candidates.obstacle(model)
    if (reason) return { model, reason, state: reason.probeAt === undefined ? "skipped" : "cooling" }
    return { model, state: used ? "in use" : "ready" }
  })
  const routed = candidates.options.fallback_models !== candidates.facts.options.fallback_models
  return { enabled: candidates.enabled, rows: rows.filter(({ model }) => model.id !== ""), routed }
}

export function modelsView(candidates: Candidates): ModelsView {
  const { chosen } = candidates.session
  const family = (id: string): string =>
    id
      .replace(/^.*\//, "")
      .replace(/[^a-z0-9]/gi, "")
      .toLowerCase()
  const { options, facts } = candidates
  const allowed = facts.catalog.models.filter((model) => !options.local_only || isPrivate(model, options))
  const models = allowed.map((model) => ({
    model: nameOf(model),
    name: model.name,
    local: isLocal(model, options),
    tools: model.tools,
    price: model.price,
    usable: !candidates.obstacle(model),
    twin: model.providerID !== chosen.providerID && family(model.id) === family(chosen.id),
  }))
  const auto = candidates.targets(["auto"]).find((ref) => !candidates.obstacle(ref))
  return {
    models: models.sort((a, b) => Number(b.twin) - Number(a.twin)),
    localOnly: options.local_only,
    chosen: nameOf(chosen),
    auto: auto && nameOf(auto),
  }
}

/** `copyOf` is the session whose stand-in the home screen may be showing. */
export async function candidatesOf(project: Project, subject: Subject, copyOf?: Selection): Promise<Candidates> {
  const { sessionID, model, agent } = subject
  await project.ready()
  const known = sessionID ? (await findSession(project, sessionID))?.session : undefined
  if (known && (known.turn || known.parentID || !model || sameModel(model, known.chosen)))
    return project.candidates(known)
  // The model on display is the next prompt's: a pick that has yet to be sent, or a stand-in that was carried along.
  const source = known ?? copyOf
  const chosen =
    source && sameModel(source.standIn?.model, model) ? source.chosen : (model ?? { providerID: "", id: "" })
  const session = known ?? { ...newSession("", { chosen, placed: chosen }), agent }
  return project.candidates({
    ...session,
    chosen,
    standIn: sameModel(chosen, session.chosen) ? session.standIn : undefined,
  })
}
