import type { Claim, Permit } from "../../src/admission/claim"
import { Gate } from "../../src/admission/local/gate"
import { DEFAULTS } from "../../src/options/schema"
import { Store } from "../../src/state/store"
import { sharedMemory } from "./backend"
import { FakeClock } from "./clock"
import { model } from "./world"

/** How often the engine looks at the line while anything waits. */
const POLL_MS = 25

/** The gate with no engine, on a fake clock. `get` answers its questions to any server. */
export function gateWorld(get: (url: URL, init: RequestInit) => Promise<Response>) {
  const clock = new FakeClock()
  const store = new Store(sharedMemory().backend(), clock)
  const gate = new Gate(store, clock, (url, init) => get(new URL(url), init))
  const waiters = new Map<string, () => void>()
  let polling = false

  store.onChange(() =>
    queueMicrotask(() => {
      for (const [id, wake] of waiters) if (!gate.slots.isQueued(id) && waiters.delete(id)) wake()
    }),
  )

  async function poll() {
    if (polling) return
    for (polling = true; waiters.size > 0; gate.slots.tick()) await clock.sleep(POLL_MS)
    polling = false
  }

  const claim = (sessionID: string, name: string, parentID?: string, options: object = {}): Claim => ({
    ...{ sessionID, parentID, model: model(name), tokens: () => 0 },
    options: { ...DEFAULTS, ...options },
  })

  /** Waits in line until the request may leave. */
  async function permit(claim: Claim): Promise<Permit> {
    for (;;) {
      await gate.prepare(claim)
      const answer = gate.acquire(claim)
      if (answer.is === "permit") return answer
      await new Promise<void>((wake) => {
        waiters.set(claim.sessionID, wake)
        void poll()
      })
    }
  }

  return { clock, store, gate, claim, permit }
}
