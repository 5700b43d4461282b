import type { Model } from "../core/catalog"
import { withoutKey } from "../core/catalog"
import { isLocal } from "../core/locality"
import { classify } from "../failure/classify"
import type { Evidence } from "../failure/failure"
import { nameOf, type Ref, sameModel } from "../options/ref"
import type { Choice } from "./choice"
import { findSession } from "./control"
import type { Reason } from "./decision"
import type { Project } from "./project"
import { currentOf, newSession } from "./session"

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
  models: (ModelRow & { twin: boolean })[]
  chosen: string
  /** What `"auto"` would pick now. */
  auto?: string
}

export type CheckRow = { model: Ref; ms: number } | { model: Ref; reason: Reason }

export async function chainView(project: Project, subject: Subject): Promise<ChainView> {
  const choice = await choiceFor(project, subject)
  const reasons = choice.chain().map((model) => ({ model, reason: choice.obstacle(model) }))
  const { turn, standIn } = choice.session
  const keeps = turn || (standIn && !choice.options.recover_original_model)
  const inUse = keeps ? currentOf(choice.session) : reasons.find(({ reason }) => !reason)?.model
  const rows = reasons.map(({ model, reason }): ChainRow => {
    if (reason) return { model, reason, state: reason.probeAt === undefined ? "skipped" : "cooling" }
    return { model, state: sameModel(model, inUse) ? "in use" : "ready" }
  })
  const routed = choice.options.fallback_models !== project.options.fallback_models
  return { enabled: choice.enabled, rows: rows.filter(({ model }) => model.id !== ""), routed }
}

export async function modelsView(project: Project, subject: Subject): Promise<ModelsView> {
  const choice = await choiceFor(project, subject)
  const { chosen } = choice.session
  const family = (id: string): string =>
    id
      .replace(/^.*\//, "")
      .replace(/[^a-z0-9]/gi, "")
      .toLowerCase()
  const models = project.catalog.models.map((model) => ({
    model: nameOf(model),
    name: model.name,
    local: isLocal(model, choice.options),
    tools: model.tools,
    price: model.price,
    twin: model.providerID !== chosen.providerID && family(model.id) === family(chosen.id),
  }))
  const auto = choice.targets(["auto"]).find((ref) => !choice.obstacle(ref))
  return {
    models: models.sort((a, b) => Number(b.twin) - Number(a.twin)),
    chosen: nameOf(chosen),
    auto: auto && nameOf(auto),
  }
}

/** Sends one tiny request to each model of the chain that work may go to. One that answers stops cooling. */
export async function checkChain(
  project: Project,
  { only, ...subject }: Subject & { only?: Ref },
  ping: (ref: Ref) => Promise<Evidence | undefined>,
): Promise<CheckRow[]> {
  const choice = await choiceFor(project, subject)
  const { clock, health } = project.machine
  const check = async (ref: Ref): Promise<CheckRow> => {
    const obstacle = choice.obstacle(ref, { fit: false })
    const model = project.catalog.get(ref)
    if (!model || (obstacle && obstacle.probeAt === undefined))
      return { model: ref, reason: obstacle ?? { kind: "missing" } }
    const start = clock.uptime()
    const evidence = await ping(ref)
    if (evidence) {
      const { kind, text } = classify(evidence, ref.providerID, choice.options, clock.now())
      return { model: ref, reason: { kind, text: withoutKey(text, model) } }
    }
    health.lift(model)
    return { model: ref, ms: clock.uptime() - start }
  }
  return Promise.all(
    choice
      .chain()
      .filter((ref) => (only ? sameModel(ref, only) : ref.id !== ""))
      .map(check),
  )
}

async function choiceFor(project: Project, { sessionID, model, agent }: Subject): Promise<Choice> {
  await project.ready()
  const known = sessionID ? await findSession(project, sessionID) : undefined
  if (known && (known.turn || known.parentID || !model || sameModel(model, known.chosen))) return project.choice(known)
  // The model on display is the next prompt's: a pick that has yet to be sent, or a stand-in that `/new` carried along.
  const source = known ?? project.handover
  const chosen =
    source && sameModel(source.standIn?.model, model) ? source.chosen : (model ?? { providerID: "", id: "" })
  const session = known ?? { ...newSession("", project.directory, { chosen, placed: chosen }), agent }
  return project.choice({
    ...session,
    chosen,
    standIn: sameModel(chosen, session.chosen) ? session.standIn : undefined,
  })
}
