import type { Model } from "../../core/catalog"
import type { Session } from "../../core/session"
import type { Description, Host, Outlet, SwitchModel } from "../../engine/host"
import { unlessDeleted } from "../runtime"
import { tokensUsed, toRef } from "../translate"
import type { Context } from "./context"
import { handOver, handoverOf } from "./handover"
import { toModel } from "./model-info"

/** A request to this address fails without leaving, and the host then calls `retry`. Undocumented. */
export const NOWHERE = "data:,"

/** The host publishes the model as it is given, so nothing but its name may be on it. */
export const switchModelOn =
  (ctx: Context, sessionID: string): SwitchModel =>
  (model) =>
    ctx.session.switchModel({ sessionID, model: toRef(model) }).catch(unlessDeleted)

/** The compaction that the session is waiting for. */
export async function runningCompaction(ctx: Context, sessionID: string): Promise<{ reason: string } | undefined> {
  const history = await ctx.session.context({ sessionID })
  return history.filter((message) => message.type === "compaction").find(({ status }) => status === "running")
}

export function createHost(ctx: Context, outlet: Outlet, known: (sessionID?: string) => Session | undefined): Host {
  return {
    ...outlet,
    async models() {
      const models = (await ctx.model.list()).data.filter((model) => model.enabled).map(toModel)
      const keyless = Map.groupBy(
        models.filter((model) => model.apiKey === undefined),
        (model) => model.providerID,
      )
      const name = async ([provider, its]: [string, Model[]]): Promise<void> => {
        const account = await activeAccount(ctx, provider)
        for (const model of its) Object.assign(model, account)
      }
      await Promise.all([...keyless].map(name))
      return models
    },
    async describe(sessionID) {
      const { forkOf, ...described } = await describe(ctx, sessionID)
      if (described.parentID || known(sessionID)) return described
      const handover = handoverOf(ctx.location.directory, described.model)
      if (handover && !forkOf) handOver(ctx.location.directory, undefined)
      return { ...described, copyOf: known(forkOf) ?? handover }
    },
    async history(sessionID) {
      const content = await ctx.session.context({ sessionID })
      const last = content.findLast(
        (message) => message.type === "compaction" || ("tokens" in message && message.tokens?.input),
      )
      const used = last?.type === "assistant" ? last.tokens : undefined
      return { content, tokens: tokensUsed(used) }
    },
    async retitle(sessionID, change) {
      const { title = "" } = await ctx.session.get({ sessionID })
      await ctx.session.update({ sessionID, title: change(title) })
    },
    async plugins() {
      const { data } = await ctx.plugin.list()
      return data.flatMap(({ source }) => ("target" in source ? source.target : "path" in source ? source.path : []))
    },
  }
}

/** A session may name no model or agent. The host then takes the agent's model, or else the default one. */
async function describe(ctx: Context, sessionID: string): Promise<Description & { forkOf?: string }> {
  const session = await ctx.session.get({ sessionID })
  const { parentID, fork } = session
  if (session.agent && session.model && !parentID)
    return { agent: session.agent, model: toRef(session.model), forkOf: fork?.sessionID }
  // The host lists its default agent first.
  const { data: agents } = await ctx.agent.list()
  const agent = agents.find(({ id, mode, hidden }) =>
    session.agent ? id === session.agent : mode !== "subagent" && !hidden,
  )
  const model = session.model ?? agent?.model ?? (await ctx.model.default()).data
  const described = { parentID, agent: session.agent ?? agent?.id, inherits: !agent?.model, forkOf: fork?.sessionID }
  return { ...described, model: model ? toRef(model) : undefined }
}

/** Keys from the environment or a login are not in a model's settings. OAuth tokens change, so they name no account. */
async function activeAccount(ctx: Context, provider: string): Promise<Pick<Model, "apiKey" | "login">> {
  const connection = await ctx.integration.connection.active(provider)
  if (!connection) return {}
  if (connection.type !== "env" && connection.method !== "key") return { login: connection.id }
  const credential = await ctx.integration.connection.resolve(connection).catch(() => undefined)
  return { apiKey: credential?.type === "key" ? credential.key : undefined }
}
