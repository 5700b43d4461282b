import { type Host, until } from "../rig"
import type { HostEvent } from "../rig/driver"

const MARKER = "end_of_test"

const isToast = ({ type }: HostEvent) => /^(rpc\.spillover\.notice|tui\.toast\.show)$/.test(type)
const toastSaying = (host: Host, text: string) =>
  until(
    () => host.events.find((event) => isToast(event) && event.data.message.includes(text)),
    `a toast says "${text}"`,
  )

export const toast = async (host: Host, text: string): Promise<string> => (await toastSaying(host, text)).data.message

export const logged = (host: Host, text: string, times = 1) =>
  until(() => host.stderr().split(text).length > times, `stderr says "${text}" ${times} times`)

/**
 * All that the host has told so far, for a test that counts or expects nothing. Events and stderr lag the API, so this
 * waits for a marker that comes the same way: the report of an unknown option, in a project of its own.
 */
export async function told(host: Host) {
  const project = await host.project({ options: { [MARKER]: true }, plugin: undefined, config: undefined })
  const session = await host.session({ project, model: "no/model" })
  await session.prompt("go")
  const [marker] = await Promise.all([toastSaying(host, MARKER), logged(host, MARKER)])
  const events = host.events.slice(0, host.events.indexOf(marker)).filter(({ data }) => data?.sessionID !== session.id)
  return {
    stderr: host.stderr().split(`[spillover] ${MARKER}`)[0],
    toasts: events.filter(isToast).map(({ data }) => data.message),
    /** A compaction that is run again, rather than answered in place, has failed its first run. */
    failedRuns: events.filter(({ type }) => /^session\.(execution\.failed|error)$/.test(type)),
  }
}
