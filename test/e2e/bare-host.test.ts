import { expect } from "bun:test"
import { BARE_HOSTS, isRetried } from "../core/bare-host"
import { scenario } from "../rig/scenario"

/** A host's own work between two requests, on a busy machine. */
const WORK_MS = 2500

const FAILURES = [
  ...[400, 401, 402, 404, 408, 429, 500, 503].map((status) => ({ status, stated: undefined })),
  ...[1, 12].map((stated) => ({ status: 429, stated })),
  { status: undefined, stated: undefined },
]

// It takes two minutes, so it runs only with CALIBRATE=1: do that after upgrading a host.
scenario(
  "the model of a bare host retries as the real one does",
  async (t) => {
    const a = await t.provider({
      id: "a",
      script({ prompt }) {
        const { status, stated } = FAILURES[Number(prompt)]
        const headers = stated ? { "retry-after": `${stated}` } : undefined
        return status ? { status, headers, body: { error: { message: "No" } } } : { drop: true }
      },
    })
    const host = await t.host({ plugin: false })
    await Promise.all(FAILURES.map(async (_, index) => (await host.session()).prompt(`${index}`)))

    const { retries, pauseMs } = BARE_HOSTS[t.version]
    for (const [index, { status, stated }] of FAILURES.entries()) {
      const times = a.requests.filter(({ prompt }) => prompt === `${index}`).map(({ at }) => at)
      const pauses = times.slice(1).map((at, retry) => at - times[retry])
      const modelled = (retry, luck) => pauseMs(retry, luck, { status, statedMs: stated && stated * 1000 })
      const unlike = pauses.filter((ms, retry) => ms < modelled(retry, 0) - 100 || ms > modelled(retry, 1) + WORK_MS)
      expect({ status, retries: pauses.length, unlike }).toEqual({
        status,
        retries: isRetried({ status }) ? retries : 0,
        unlike: [],
      })
    }
  },
  { hosts: process.env.CALIBRATE ? undefined : [], timeoutMs: 200_000 },
)
