/** Enough for a few windows of a busy minute, and little enough to store with every request. */
export const LOG_LENGTH = 200

export type Cause = "concurrency" | "rate"

/** One request in an account's log. */
export type Sent = {
  id: string
  model: string
  at: number
  tokens: number
  /** How many ran with it, itself included: on its model, and on the whole account. */
  running: [model: number, account: number]
  /** How many of those ended just after it left, perhaps before it arrived. */
  ended?: number
  /** Its reply's headers have been read, so the gauges count it. */
  heard?: true
  /** An `explained` refusal teaches nothing: its headers account for it, the provider is failing, or the limit rose. */
  refused?: Cause | "explained"
}

/** How long a request may take to reach its provider. */
export const TRAVEL_MS = 250

export const withSent = (log: Sent[], ...sent: Sent[]): Sent[] =>
  [...log, ...sent].sort((a, b) => a.at - b.at).slice(-LOG_LENGTH)

/** The latest request with this id. */
export const find = (log: Sent[], id: string): Sent | undefined => log.findLast((sent) => sent.id === id)

export function withChange(log: Sent[], id: string, change: Partial<Sent>): Sent[] {
  const own = find(log, id)
  return log.map((sent) => (sent === own ? { ...sent, ...change } : sent))
}

export const withEnd = (log: Sent[], id: string, now: number): Sent[] =>
  log.map((sent) => (sent.id !== id && now - sent.at < TRAVEL_MS ? { ...sent, ended: (sent.ended ?? 0) + 1 } : sent))

/**
 * Requests that leave together arrive in any order. So a refused one is moved behind those that left before its
 * refusal came back, and they no longer count it as running.
 */
export function withRefusal(log: Sent[], own: Sent, refused: Sent["refused"]): Sent[] {
  const index = log.indexOf(own)
  const running: Sent["running"] = [...own.running]
  const later = log.slice(index + 1).map((sent): Sent => {
    if (sent.refused) return sent
    const [model, account] = sent.running
    const same = sent.model === own.model
    if (same) running[0] = Math.max(running[0], model)
    running[1] = Math.max(running[1], account)
    return { ...sent, running: [Math.max(1, model - Number(same)), Math.max(1, account - 1)] }
  })
  return [...log.slice(0, index), ...later, { ...own, at: later.at(-1)?.at ?? own.at, running, refused }]
}
