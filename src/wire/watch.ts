import type { Evidence } from "../failure/failure"
import { AWS_EVENTS, eventOfFrame, frameReader, type Reader } from "./aws-events"
import { type Listener, Reply } from "./reply"
import { stallTimer, type Timed } from "./stall"

/** Far more chunks than lie between a finish and the end of its stream. */
const MAX_HELD = 1000

/** How an adapter ends a stream that has failed: as the provider did, cleanly after a last event, or with an error. */
export type Ending = "pass" | { close: string } | Error

export type Watcher = Timed & {
  /** The request's address. */
  url: string
  attempt: Listener & { end(whole: boolean): void }
  /** `broken` says that reading the stream threw. */
  failed(evidence: Evidence, broken: boolean): Promise<Ending | undefined>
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
  const reply = new Reply(attempt, timer.heard, watcher.url)
  const read = (chunk: Uint8Array): Evidence | undefined =>
    framed ? reply.event(eventOfFrame(chunk)) : reply.read(chunk)
  const safely = <Result>(work: () => Result): Result | undefined => {
    try {
      return work()
    } catch (error) {
      return void watcher.fault(error)
    }
  }
  safely(() => attempt.headers?.(Object.fromEntries(response.headers)))
  let reported = false
  let cancelled = false
  let mayAppend = true

  /** What came after a finish that had no answer before it. The host would end the turn on that finish. */
  const held: Uint8Array[] = []

  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const chunk = await reader.read().catch((error: unknown) => ({ error, value: undefined }))
    if (cancelled) return
    const broken = "error" in chunk
    const { value } = chunk
    const seen = value ? safely(() => read(value)) : broken || stall ? undefined : safely(() => reply.close())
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
    if (value && reply.doubtful && held.length < MAX_HELD) {
      held.push(value)
      return pull(controller)
    }
    for (const earlier of held.splice(0)) controller.enqueue(earlier)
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
