import { currentOf, type Session } from "../../core/session"
import type { Engine } from "../../engine/engine"
import type { Context } from "./context"

const HOST_DEFAULTS = { headerTimeout: 300_000, chunkTimeout: 900_000 }

type Settings = Partial<typeof HOST_DEFAULTS>

/**
 * A plugin cannot abort a request that has no headers yet, nor one over WebSocket. So `stall_ms` goes into the
 * provider's own timeouts, beneath any that the user set, and comes out again while a session has nowhere to go.
 */
export class Timeouts {
  readonly #settings = new Map<string, Settings>()
  readonly #sockets = new Map<string, boolean>()
  #reloading?: Promise<void>

  constructor(
    readonly ctx: Context,
    readonly engine: Engine,
  ) {}

  /** Providers from the config are added after this runs, so they cannot be listed here, only named. */
  async install(): Promise<void> {
    await this.ctx.provider.transform((editor) => {
      for (const [provider, settings] of this.#settings)
        editor.update(provider, (draft) => {
          draft.settings = { ...settings, ...draft.settings }
        })
    })
  }

  /** Suits the timeouts to the session's next request. The host reads them before any hook of that request runs. */
  async suit(sessionID: string): Promise<void> {
    const providerID = this.#providerOf(sessionID)
    if (!providerID) return
    const settings = await this.#wanted(providerID)
    if (JSON.stringify(settings) !== JSON.stringify(this.#settings.get(providerID) ?? {})) {
      this.#settings.set(providerID, settings)
      this.#reloading = this.ctx.provider.reload().catch((error) => this.engine.fault("setting timeouts", error))
    }
    await this.#reloading
  }

  /** For a turn under way. A reload drops the timeouts, and a session that had nowhere to go may have by now. */
  async resume(sessionID: string): Promise<void> {
    const inForce = this.#settings.get(this.#providerOf(sessionID) ?? "") ?? {}
    if (Object.keys(inForce).length === 0) await this.suit(sessionID)
  }

  #providerOf(sessionID: string): string | undefined {
    const session = this.engine.session(sessionID)
    return session && this.engine.model(currentOf(session))?.providerID
  }

  async #wanted(providerID: string): Promise<Settings> {
    // The default is left out: the host's own header timeout is the same, and a socket may be silent while a model thinks.
    const limit = this.engine.project.options.stall_ms
    if (!limit) return {}
    const socket = this.#sockets.get(providerID) ?? (await this.#usesSocket(providerID))
    const stuck = (session: Session): boolean =>
      session.turn !== undefined && currentOf(session).providerID === providerID && !this.engine.mayEndForStall(session)
    const shorten = !this.engine.sessions().some(stuck)
    const headers = limit > HOST_DEFAULTS.headerTimeout || (shorten && limit < HOST_DEFAULTS.headerTimeout)
    // Silence inside an HTTP stream is watched by the plugin itself, which knows a keep-alive from content.
    const chunks = limit > HOST_DEFAULTS.chunkTimeout || (shorten && socket)
    return { ...(headers && { headerTimeout: limit }), ...(chunks && { chunkTimeout: limit }) }
  }

  async #usesSocket(providerID: string): Promise<boolean> {
    // A failure may arrive during a reload, when the host lacks the config's providers.
    const provider = await this.ctx.provider.get({ providerID }).catch(() => undefined)
    const socket = provider?.data.settings?.transport === "websocket"
    if (provider) this.#sockets.set(providerID, socket)
    return socket
  }
}
