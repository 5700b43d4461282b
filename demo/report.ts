import { splitTitle } from "../src/core/explain"
import { type Host, type ModelRequest, startHost } from "../test/rig"
import { AT_ONCE, CAP, CHOSEN, FALLBACK, FULL, LOCAL, OVERFLOW, type Stage, stage, TASKS } from "./stage"

const LIMITED_SECONDS = 30
const WORK_MS = 1500

const ms = (from = Number.NaN, to = Number.NaN): string => `${Math.round(to - from)} ms`.padStart(8)

function verdict(held: boolean, claim: string): boolean {
  console.log(`   ${held ? "✓" : "✗ Did not happen:"} ${claim}`)
  return held
}

async function failover(host: Host, { anthropic, openai }: Stage): Promise<boolean> {
  console.log(`\n1. A turn meets a rate limit (fallback_models: ${FALLBACK})\n`)
  const session = await host.session()
  const start = performance.now()
  const { text, error } = await session.prompt("Hello")
  const end = performance.now()
  const [refused] = anthropic.requests
  const [moved] = openai.requests
  if (refused) console.log(`   ${ms(start, refused.endedAt)}  ${CHOSEN} answers 429, retry-after: ${LIMITED_SECONDS}`)
  if (moved) console.log(`   ${ms(start, moved.at)}  the same turn goes on with ${FALLBACK}`)
  console.log(`   ${ms(start, end)}  ${error ?? `"${text}"`}\n`)
  const prompts = (await session.messages()).filter(({ role }) => role === "user")
  return verdict(
    !error && anthropic.requests.length === 1 && openai.requests.length === 1 && prompts.length === 1,
    `moved in ${ms(refused?.endedAt, moved?.at).trim()}, with one failed request and the prompt stored once`,
  )
}

async function burst(host: Host, { anthropic, llama }: Stage): Promise<boolean> {
  console.log(`\n2. ${TASKS.length} subagents start at once on ${LOCAL} (cap: ${CAP}, reroute_model: ${OVERFLOW})\n`)
  const session = await host.session()
  const start = performance.now()
  const { error } = await session.prompt("Review the project")
  const children = await session.children()
  const rerouted = anthropic.requests.filter(({ parentID }) => parentID)
  for (const { id, title } of children) {
    const request = [...llama.requests, ...rerouted].find(({ sessionID }) => sessionID === id)
    console.log(`   ${ms(start, request?.at)} to ${ms(start, request?.endedAt)}  ${title}`)
  }
  console.log(error ? `   ${error}\n` : "")
  const tagged = children.filter(({ title = "" }) => splitTitle(title).routedTo === OVERFLOW)
  const overflow = TASKS.length - CAP
  return verdict(
    !error && llama.peak === CAP && rerouted.length === overflow && tagged.length === overflow,
    `the local server had at most ${llama.peak} requests at once, and ${tagged.length} subagents were rerouted`,
  )
}

async function full(host: Host, { groq, openai }: Stage): Promise<boolean> {
  console.log(`\n3. ${TASKS.length} subagents start on ${FULL}, which takes ${AT_ONCE} at once and does not say so\n`)
  const start = performance.now()
  const { error } = await (await host.session()).prompt("Audit the project")
  const isAnswered = ({ at, endedAt = at }: ModelRequest): boolean => endedAt - at > WORK_MS / 2
  for (const request of groq.requests) {
    const outcome = isAnswered(request) ? request.prompt : `${request.prompt}: refused, and joins the line`
    console.log(`   ${ms(start, request.at)} to ${ms(start, request.endedAt)}  ${outcome}`)
  }
  console.log(error ? `   ${error}\n` : "")
  const answered = groq.requests.filter(isAnswered).length
  return verdict(
    !error && answered === TASKS.length && !openai.requests.some(({ parentID }) => parentID),
    `the limit was learnt: ${answered} subagents finished on their own model, and none on the stand-in`,
  )
}

/** Runs each job on the real host, prints what happened, and says whether all worked. */
export async function report(): Promise<boolean> {
  console.log("Starting OpenCode in a throwaway home, against mock providers.")
  const mocks = await stage({ limitedSeconds: LIMITED_SECONDS, work: () => Bun.sleep(WORK_MS) })
  const host = await startHost(mocks.setup)
  try {
    const results = [await failover(host, mocks), await burst(host, mocks), await full(host, mocks)]
    console.log("\nTo try it in the terminal UI: npm run demo -- --ui")
    return results.every(Boolean)
  } finally {
    await host.stop()
    await mocks.stop()
  }
}
