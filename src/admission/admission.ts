import type { Store } from "../state/store"
import type { Clock } from "../support/clock"
import type { Claim, Line, Permit, Place } from "./claim"
import { Plans } from "./learnt/plans"
import { Providers } from "./learnt/providers"
import { Gate } from "./local/gate"
import type { Fetch } from "./local/server-kinds"

export type { Claim, Fetch, Line, Permit, Place }

/** Who may send now, on the whole machine. */
export class Admission {
  readonly gate: Gate
  readonly providers: Providers
  readonly plans: Plans

  /** `fetch` asks local servers about themselves. */
  constructor(store: Store, clock: Clock, fetch: Fetch) {
    this.gate = new Gate(store, clock, fetch)
    this.providers = new Providers(store, clock)
    this.plans = new Plans(store, clock)
  }

  /** Asks the model's server for its limit, where that is needed. Call it before the other methods. */
  prepare(claim: Claim): Promise<void> {
    return this.gate.prepare(claim)
  }

  isLimited(claim: Claim): boolean {
    return this.gate.isLimited(claim) || this.providers.isLimited(claim)
  }

  /** Whether a newcomer could send at once. */
  hasRoom(claim: Claim): boolean {
    return this.gate.hasRoom(claim) && this.providers.hasRoom(claim)
  }

  /** Promises a slot to a subagent that starts. If there is none, it gives the line that the subagent would join. */
  reserve(claim: Claim, parentWaits: boolean): Place | undefined {
    return this.gate.reserve(claim, parentWaits)
  }

  /** Never waits. A session that is given a place asks again once `isQueued` is false. */
  acquire(claim: Claim): Permit | Place {
    // Whoever holds a turn at a provider has a request in flight and waits for nothing, so the two cannot deadlock.
    const slot = this.gate.acquire(claim)
    if (slot.is === "queued") {
      this.providers.leave(claim.sessionID)
      return slot
    }
    const turn = this.providers.acquire(claim)
    if (turn?.is !== "permit") return turn ?? slot
    return {
      ...slot,
      headers: turn.headers,
      refused: (failure) => slot.refused(failure) || turn.refused(failure),
      release(usage) {
        turn.release(usage)
        slot.release(usage)
      },
    }
  }

  /** Cheap, since every waiter asks after every change. */
  isQueued(sessionID: string): boolean {
    return this.gate.slots.isQueued(sessionID) || this.providers.isQueued(sessionID)
  }

  /** Gives up the session's slot or its place in line. */
  leave(sessionID: string): void {
    this.gate.leave(sessionID)
    this.providers.leave(sessionID)
  }

  /** Applies what time has changed. The engine calls it every few milliseconds while anything waits. */
  tick(): void {
    this.gate.slots.tick()
    this.providers.tick()
  }

  /** For the views. It writes nothing. */
  lines(): Line[] {
    return this.gate.lines()
  }
}
