import { type Evidence, MAX_BODY } from "../failure/failure"
import type { Clock } from "../support/clock"
import { duration } from "../support/duration"
import { AWS_EVENTS, eventOfFrame, frameReader, type Reader } from "./aws-events"
import { type Listener, Reply } from "./reply"

/** An error's body follows its headers at once, or it is not worth waiting for. */
const ERROR_BODY_MS = 1000

/** How an adapter ends a stream that has failed: as the provider did, cleanly after a last event, or with an error. */
export type Ending = "pass" | { close: string } | Error

export type Watcher = {
  attempt: Listener & { end(whole: boolean): void; readonly stallMs: number; mayEndForStall(): boolean }
  clock: Clock
  /** `broken` says that reading the stream threw. */
  failed(evidence: Evidence, broken: boolean): Promise<Ending | undefined>
  fault(error: unknown): void
}

/** Reads a bounded prefix of an error response. The host gets that prefix in place of a body that may never end. */
export async function readError(response: Response, clock: Clock): Promise<{ evidence: Evidence; response: Response }> {
  const chunks: Uint8Array[] = []
  const reader = response.body?.getReader()
  const stop = (): void => void reader?.cancel().catch(() => {})
  const cancel = clock.after(ERROR_BODY_MS, stop)
  for (let size = 0; reader && size < MAX_BODY; ) {
    const chunk = await reader.read().catch(() => undefined)
    if (!chunk?.value) break
    chunks.push(chunk.value)
    size += chunk.value.length
  }
  cancel()
  stop()
  const body = Buffer.concat(chunks).subarray(0, MAX_BODY).toString()
  const headers = new Headers(response.headers)
  for (const name of ["content-length", "content-encoding"]) headers.delete(name)
  const { status, statusText } = response
  return {
    evidence: { status, headers: Object.fromEntries(headers), body },
    response: new Response(body || null, { status, statusText, headers }),
  }
}

/** Calls `stalled` once `attempt.stallMs` has passed since the last `heard()`, if the attempt may be ended for it. */
export function stallTimer({ attempt, clock, fault }: Watcher, stalled: (evidence: Evidence) => void) {
  const limit = attempt.stallMs
  let last = clock.uptime()
  const check = (): void => {
    const left = last + limit - clock.uptime()
    try {
      if (left <= 0 && attempt.mayEndForStall()) stalled({ observed: "stall", error: `Silent for ${duration(limit)}` })
      else cancel = clock.after(left > 0 ? left : Math.min(limit, 1000), check)
    } catch (error) {
      fault(error)
    }
  }
  let cancel = limit > 0 ? clock.after(limit, check) : () => {}
  return {
    heard(): void {
      last = clock.uptime()
    },
    stop: (): void => cancel(),
  }
}

/** Passes a reply through unchanged while looking for what a status cannot show: errors, silence, a cut, nothing at all. */
export function watch(response: Response, watcher: Watcher): Response {
  const bytes: Reader | undefined = response.body?.getReader()
  if (!bytes) return response
  const framed = response.headers.get("content-type")?.startsWith(AWS_EVENTS)
  const reader = framed ? frameReader(bytes) : bytes
  const { attempt } = watcher
  let stall: Evidence | undefined
  const timer = stallTimer(watcher, (evidence) => {
    stall = evidence
    release()
  })
  const release = (): void => {
    timer.stop()
    reader.cancel().catch(() => {})
  }
  const reply = new Reply(attempt, timer.heard)
  const read = (chunk: Uint8Array): Evidence | undefined =>
    framed ? reply.event(eventOfFrame(chunk)) : reply.read(chunk)
  const safely = <Result>(work: () => Result): Result | undefined => {
    try {
      return work()
    } catch (error) {
      return void watcher.fault(error)
    }
  }
  let reported = false
  let cancelled = false
  let mayAppend = true

  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const chunk = await reader.read().catch((error: unknown) => ({ error, value: undefined }))
    if (cancelled) return
    const broken = "error" in chunk
    const { value } = chunk
    const seen = value ? safely(() => read(value)) : broken || stall ? undefined : reply.close()
    const evidence = reply.whole
      ? undefined
      : (stall ?? (broken ? { error: chunk.error, hint: "unreachable" as const } : seen))
    if (evidence && !reported) {
      reported = true
      const ending = (await watcher.failed(evidence, broken)) ?? "pass"
      if (cancelled) return
      if (ending !== "pass") {
        release()
        if (ending instanceof Error) return controller.error(ending)
        if (ending.close && mayAppend) controller.enqueue(Buffer.from(ending.close))
        return controller.close()
      }
    }
    if (value) {
      // Half an event is dropped at the end of a stream, but would be read along with one that follows it.
      mayAppend = !reply.whole && /\n\r?\n$/.test(String.fromCharCode(...value.subarray(-3)))
      return controller.enqueue(value)
    }
    timer.stop()
    safely(() => attempt.end(!reported))
    if (broken && !reply.whole) return controller.error(chunk.error)
    if (stall && !reply.whole) return controller.error(new Error(`Timed out: ${stall.error}`))
    controller.close()
  }
  const cancel = (): void => {
    cancelled = true
    release()
    // The host often stops reading as soon as it has the last event.
    safely(() => attempt.end(reply.whole))
  }
  const { status, statusText, headers } = response
  return new Response(new ReadableStream({ pull, cancel }, { highWaterMark: 0 }), { status, statusText, headers })
}
