import type { Evidence } from "../failure/failure"
import type { Clock } from "../support/clock"

/** An error may repeat the whole request before it says what is wrong. */
const MAX_ERROR = 8 * 2 ** 20
/** How long to wait for the body of a 429 or a 5xx, whose status says nearly enough, and for any other. */
const SHORT_WAIT_MS = 2000
const LONG_WAIT_MS = 10_000

/** An error response that has been read. The caller must take it in one of two forms, which frees its connection. */
export type Refused = {
  evidence: Evidence
  /** As the provider sends it, for an error that is left to the host. */
  whole(): Response
  /** As far as it was read, since the body may never end. */
  cut(): Response
}

export async function readError(response: Response, clock: Clock): Promise<Refused> {
  const { status, statusText } = response
  const reader = response.body?.getReader()
  const read = (): Promise<Uint8Array | undefined> =>
    Promise.resolve(reader?.read()).then(
      (chunk) => chunk?.value,
      () => undefined,
    )
  const late = Promise.withResolvers<undefined>()
  const cancel = clock.after(status === 429 || status >= 500 ? SHORT_WAIT_MS : LONG_WAIT_MS, () =>
    late.resolve(undefined),
  )
  const chunks: Uint8Array[] = []
  let next = read()
  for (let size = 0; size < MAX_ERROR; next = read()) {
    const chunk = await Promise.race([late.promise, next])
    if (!chunk) break
    chunks.push(chunk)
    size += chunk.length
  }
  cancel()

  const start = Buffer.concat(chunks)
  const headers = new Headers(response.headers)
  for (const name of ["content-length", "content-encoding"]) headers.delete(name)
  const stop = (): void => void reader?.cancel().catch(() => {})
  const rest = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const chunk = await next
    if (!chunk) return controller.close()
    controller.enqueue(chunk)
    next = read()
  }
  const respond = (body: ReadableStream | Uint8Array): Response =>
    new Response(reader ? body : null, { status, statusText, headers })
  return {
    evidence: { status, headers: Object.fromEntries(headers), body: start.toString() },
    whole: () =>
      respond(new ReadableStream({ start: (controller) => controller.enqueue(start), pull: rest, cancel: stop })),
    cut() {
      stop()
      return respond(start)
    },
  }
}
