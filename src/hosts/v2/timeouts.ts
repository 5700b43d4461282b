import { mayEndForStall } from "../../routing/failover"
import { CLOUD_STALL_MS } from "../../routing/flight"
import type { Router } from "../../routing/router"
import { currentOf, type Session } from "../../routing/session"
import type { Context } from "./host"

const HOST_DEFAULTS = { headerTimeout: 300_000, chunkTimeout: 900_000 }

/**
 * A plugin cannot abort a request that has no headers yet, nor one over WebSocket. So `stall_ms` goes into each
 * provider's own timeouts, below what the user set there, and is taken out again while a session has nowhere to go.
 */
export class Timeouts {
  /** The providers whose timeouts we shorten, and those on which that is suspended. */
  readonly #shortened = new Set<string>()
  readonly #suspended = new Set<string>()

  constructor(
    readonly ctx: Context,
    readonly router: Router,
  ) {}

  async install(): Promise<void> {
    await this.ctx.provider.transform((editor) => {
      const configured = this.router.project.options.stall_ms
      this.#shortened.clear()
      for (const { provider } of editor.list()) {
        const socket = provider.settings?.transport === "websocket"
        const limit = configured ?? (socket ? CLOUD_STALL_MS : 0)
        if (limit === 0) continue
        // Silence inside an HTTP stream is watched by the plugin itself, which knows a keep-alive from content.
        const ours = {
          headerTimeout: limit,
          chunkTimeout: socket ? limit : Math.max(limit, HOST_DEFAULTS.chunkTimeout),
        }
        const patient = {
          headerTimeout: Math.max(limit, HOST_DEFAULTS.headerTimeout),
          chunkTimeout: Math.max(limit, HOST_DEFAULTS.chunkTimeout),
        }
        if (ours.headerTimeout < patient.headerTimeout || ours.chunkTimeout < patient.chunkTimeout)
          this.#shortened.add(provider.id)
        editor.update(provider.id, (draft) => {
          draft.settings = { ...(this.#suspended.has(provider.id) ? patient : ours), ...draft.settings }
        })
      }
    })
  }

  /** Suits the timeouts to the session's next request. The host reads them before any hook of that request runs. */
  async suit(sessionID: string): Promise<void> {
    const { machine, project } = this.router
    const session = machine.sessions.get(sessionID)
    const provider = session && currentOf(session).providerID
    if (!provider || !this.#shortened.has(provider)) return
    const stuck = (other: Session): boolean =>
      other.turn !== undefined && currentOf(other).providerID === provider && !mayEndForStall(project.choice(other))
    const suspend = machine.sessions.in(project.directory).some(stuck)
    if (suspend === this.#suspended.has(provider)) return
    if (suspend) this.#suspended.add(provider)
    else this.#suspended.delete(provider)
    await this.ctx.provider.reload()
  }
}
