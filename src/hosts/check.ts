import type { Evidence } from "../failure/failure"
import { systemClock } from "../support/clock"
import { readError } from "../wire/refusal"
import { type Watcher, watch } from "../wire/watch"

/** What the chain check sends on both hosts. Some providers refuse a request without instructions. */
export const CHECK = { title: "Chain check", system: "Be brief.", prompt: "Reply with the word OK." }
export const CHECK_OVER = "The chain check is over"

const CHECK_MS = 20_000

/** A check's reply is read for an error only. */
export const UNHEEDED: Watcher["attempt"] = {
  content() {},
  usage() {},
  end() {},
  stallMs: 0,
  mayEndForStall: () => false,
  needsContent: false,
}

/** Gives `response` back to be read. It throws, or its body does, once `failed` has been told why. */
export async function watchCheck(
  url: string,
  response: Response,
  failed: (evidence: Evidence) => void,
): Promise<Response> {
  const end = async (evidence: Evidence): Promise<Error> => {
    failed(evidence)
    return new Error(CHECK_OVER)
  }
  if (response.ok) return watch(response, { url, attempt: UNHEEDED, clock: systemClock, failed: end, fault() {} })
  const { evidence, cut } = await readError(response, systemClock)
  cut()
  throw await end(evidence)
}

/** What went wrong with a check, if anything did. Silence counts. */
export function checkOutcome(): PromiseWithResolvers<Evidence | undefined> {
  const outcome = Promise.withResolvers<Evidence | undefined>()
  const cancel = systemClock.after(CHECK_MS, () => outcome.resolve({ error: "No answer in 20 s", hint: "stall" }))
  void outcome.promise.then(cancel)
  return outcome
}
