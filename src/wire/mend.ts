import { createHash } from "node:crypto"
import { protocolAt } from "./events"
import type { Repair } from "./protocols"

export type Target = { providerID: string; url: string; headers: Pick<Headers, "get"> }

/** Whether a request can be mended at all. A changed body would no longer match its signature or its encoding. */
export const mayMend = ({ url, headers }: Target): boolean =>
  !!protocolAt(url)?.repairs && !headers.get("content-encoding") && !headers.get("authorization")?.startsWith("AWS4")

/** A request's body with what its vendor is known to refuse mended. It is the same string when nothing needs it. */
export function mendBody({ providerID, url }: Target, text: string): string {
  const body = JSON.parse(text)
  const vendor = `${providerID} ${url.split("?")[0]} ${body.model ?? ""}`.trim()
  const repairs = protocolAt(url)?.repairs?.filter((repair) => applies(repair, vendor)) ?? []
  for (const repair of repairs) repair.mend(body)
  return repairs.length > 0 ? JSON.stringify(body) : text
}

const MISTRAL = /(?:mi[sx]|minis|magis|devs|codes|pix)tral/i

/** The ids that a vendor refuses, or that a host would cut down until two are alike. */
const REFUSED_IDS: { to: RegExp; unless?: RegExp; refuses(id: string, uses: number): boolean }[] = [
  { to: MISTRAL, refuses: (id) => !/^[a-z\d]{9}$/i.test(id) },
  // Gateways carry Gemini's signatures inside long ids.
  { to: /^/, unless: /gemini/i, refuses: (id) => id.length > 40 },
  // Kimi numbers its calls, and may begin again at each prompt.
  { to: /^/, unless: /kimi|moonshot/i, refuses: (_, uses) => uses > 0 },
]

/**
 * Gives the id under which each tool call of one history is sent to `vendor`, when asked in their order. A new id is nine
 * letters and digits, which suit every vendor. The same history always gets the same ids, so that prompt caches hold.
 */
export function callIDs(vendor: string): (id: string) => string {
  const rules = REFUSED_IDS.filter((rule) => applies(rule, vendor))
  const seen = new Map<string, number>()
  return (id) => {
    const uses = seen.get(id) ?? 0
    seen.set(id, uses + 1)
    if (!rules.some(({ refuses }) => refuses(id, uses))) return id
    return createHash("sha256").update(`${uses} ${id}`).digest("base64url").replace(/[-_]/g, "").slice(0, 9)
  }
}

const applies = ({ to, unless }: Pick<Repair, "to" | "unless">, vendor: string): boolean =>
  to.test(vendor) && !unless?.test(vendor)
