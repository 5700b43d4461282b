import { shared, TAG } from "../runtime"

/** Sends the request on. `signal` is added to the caller's own, and `body` replaces it. */
export type Send = (signal: AbortSignal, body?: string) => Promise<Response>
export type Call = { url: string; headers: Headers; body(): Response; signal?: AbortSignal | null; send: Send }
export type Handler = (tag: string, call: Call) => Promise<Response> | undefined

type Wrap = { handlers: Set<Handler>; inner: typeof fetch; wrapper: typeof fetch }

/**
 * V1 has no hook that sees a response. The global `fetch` does, beneath any auth plugin's, so it is wrapped: once per
 * process, for as long as any project has a handler. Returns the way to take the handler out.
 */
export function intercept(handler: Handler): () => void {
  const slot = shared<Wrap>("v1-fetch")
  slot.value ??= install()
  const wrap = slot.value
  wrap.handlers.add(handler)
  return () => {
    wrap.handlers.delete(handler)
    // Under another plugin's wrapper ours has to stay, or that one's would be lost.
    if (wrap.handlers.size > 0 || globalThis.fetch !== wrap.wrapper) return
    globalThis.fetch = wrap.inner
    slot.value = undefined
  }
}

function install(): Wrap {
  const inner = globalThis.fetch
  const handlers = new Set<Handler>()
  const intercepting = (input: string | URL | Request, init?: RequestInit): Promise<Response> => {
    const request = input instanceof Request ? input : undefined
    const given = init?.headers ?? request?.headers
    const read = readable(given)
    const tag = read?.get(TAG)
    if (!read || !tag) return inner(input, init)
    // Bedrock signs every header, and refuses a request that lacks one of them.
    if (![...read.values()].some((value) => value.includes(TAG))) read.delete(TAG)
    // Another plugin's wrapper may lie beneath, and expect the shape that the host gives.
    const headers = given instanceof Headers ? read : Object.fromEntries(read)
    const own = init?.signal ?? request?.signal
    const call: Call = {
      url: request?.url ?? String(input),
      headers: read,
      body: () => new Response(init?.body ?? request?.clone().body, { headers: read }),
      signal: own,
      send: (signal, body) =>
        inner((request?.clone() as Request | undefined) ?? input, {
          ...init,
          ...(body && { body }),
          headers,
          signal: own ? AbortSignal.any([own, signal]) : signal,
        }),
    }
    for (const handler of handlers) {
      const response = handler(tag, call)
      if (response) return response
    }
    return inner(input, { ...init, headers })
  }
  const wrapper = Object.assign(intercepting, inner)
  globalThis.fetch = wrapper
  return { handlers, inner, wrapper }
}

/** Headers that cannot be read are not ours, and `fetch` has its own way to refuse them. */
function readable(headers: RequestInit["headers"]): Headers | undefined {
  try {
    return headers && new Headers(headers)
  } catch {
    return undefined
  }
}
