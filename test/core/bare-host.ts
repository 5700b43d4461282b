/** One with no status is a refused, dropped or cut connection. */
type Failure = { status?: number; statedMs?: number }

/** What a host does with a step that keeps failing. `test/e2e/bare-host.test.ts` holds this to the real hosts. */
export type BareHost = {
  retries: number
  /** The pause before retry number `retry`, counted from 0. `luck` is its jitter, from 0 to 1. */
  pauseMs(retry: number, luck: number, failure: Failure): number
}

export const BARE_HOSTS = {
  v2: {
    retries: 10,
    pauseMs: (retry, luck, { statedMs = 0 }) =>
      Math.max(Math.min(2000 * 2 ** retry, 10_000) * (0.8 + 0.4 * luck), Math.min(statedMs, 900_000)),
  },
  v1: {
    retries: 5,
    pauseMs: (retry, luck, { status, statedMs }) =>
      statedMs ?? Math.min(2000 * 2 ** retry * (1 + 0.25 * luck), status ? Infinity : 30_000),
  },
} satisfies Record<string, BareHost>

export const isRetried = ({ status }: Failure) => !status || status === 408 || status === 429 || status >= 500
