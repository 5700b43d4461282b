import { explainPlan, type Plan } from "../admission/learnt/plans"
import type { Action, Move } from "../core/decision"
import { explain } from "../core/explain"
import type { Session } from "../core/session"
import { nameOf, type Ref } from "../options/ref"
import type { Options } from "../options/schema"
import { printable, redact } from "../support/redact"
import type { Outlet } from "./host"
import type { Machine } from "./machine"

const NO_CHAIN = "Name models to stand in, under fallback_models or with /fallback, and such a turn will go on."

const oneLine = (text: string): string => printable(text.replaceAll("\n", "; "), 2000)

/** Tells what was decided: to the log of decisions, in lines of text and in toasts. */
export class Journal {
  /** For each chosen model, the stand-ins that the user has been told of since it was last healthy. */
  readonly #announced = new Map<string, Set<string>>()
  readonly #said = new Set<string>()
  readonly #burst = new Set<string>()

  constructor(
    readonly machine: Machine,
    readonly options: () => Options,
    readonly outlet: () => Outlet,
  ) {}

  trace(session: Session, text: string, topic: "failover" | "gate" = "failover"): void {
    if (!this.options().debug) return
    const prefix = topic === "gate" ? "[gate]" : "[model-fallback]"
    this.outlet().log(`${prefix} session ${session.id}: ${oneLine(text)}`)
  }

  record(session: Session, decision: Action): void {
    const { clock, log, counts } = this.machine
    const at = clock.now()
    const text = explain(decision, at)
    const rerouted = decision.type === "move" && decision.cause === "reroute"
    const topic = rerouted || decision.type === "deny" ? "gate" : "failover"
    this.trace(session, text, topic)
    // The host shows why a turn has failed.
    if (!this.options().debug && decision.type !== "give-up") this.#report(session, text)

    if (rerouted) counts.rerouted++
    if (decision.type === "deny") counts.denied++
    log.append({ ...decision, sessionID: session.id, at })
    if (topic === "gate") this.oncePerBurst(session, decision.type, text)
    else if (decision.type === "move") this.#moved(session, decision, text)
    else if (decision.type === "wait") this.#toast("failover", text, session)
  }

  /** The chosen model answers, so whoever was told of its stand-in is told of its return. */
  recovered(session: Session): void {
    const { chosen } = session
    if (!this.#announced.delete(nameOf(chosen))) return
    this.#toast("failover", explain({ type: "move", cause: "recovery", from: chosen, to: chosen }), session)
  }

  oncePerBurst(session: Session, what: string, text: string): void {
    if (this.#burst.has(what)) return
    this.#burst.add(what)
    this.#toast("gate", text, session)
  }

  burstEnded(): void {
    this.#burst.clear()
  }

  /** Told once for each model, since the views show a line for as long as it lasts. */
  providerFull(session: Session, model: Ref): void {
    const text = `${nameOf(model)} is at its provider's limit, so requests wait their turn`
    this.trace(session, text)
    if (this.#isNew(text)) this.#toast("gate", text, session)
  }

  planNearlyUsed(session: Session, { providerID }: Ref, plan: Plan): void {
    this.#toast("failover", `${providerID}: ${explainPlan(plan, this.machine.clock.now())}`, session)
  }

  suggestChain(session: Session, failure: string): void {
    if (this.#isNew(NO_CHAIN)) this.#toast("failover", `${failure}\n${NO_CHAIN}`, session)
  }

  /** Problems are told once, whatever `notify` says: they are about the user's own setup. */
  problems(problems: string[]): void {
    this.logProblems(problems)
    const fresh = problems.filter((problem) => this.#isNew(problem))
    if (fresh.length === 0) return
    this.outlet().notify({ topic: "problem", message: fresh.join("\n"), variant: "error" })
  }

  /** At start-up no UI is listening yet, so the toast comes with the first prompt. */
  logProblems(problems: string[]): void {
    for (const line of problems.map((problem) => `[spillover] ${problem}`))
      if (this.#isNew(line)) this.outlet().log(line)
  }

  fault(where: string, error: unknown): void {
    this.logProblems([`fault in ${where}, carrying on without it: ${redact(String(error))}`])
  }

  #report({ parentID }: Session, text: string): void {
    this.outlet().report?.(`[spillover] ${parentID ? "Subagent: " : ""}${oneLine(text)}`)
  }

  #moved(session: Session, { from, to, cause, reason }: Move, text: string): void {
    if (cause === "recovery") return
    // Overflow comes and goes with every step, while the chosen model is well.
    if (reason?.kind === "full") return void (this.#isNew(text) && this.#toast("failover", text, session))
    const told = this.#announced.get(nameOf(session.chosen)) ?? new Set()
    this.#announced.set(nameOf(session.chosen), told)
    if (told.has(nameOf(to))) return
    told.delete(nameOf(from))
    told.add(nameOf(to))
    this.#toast("failover", text, session)
  }

  #toast(topic: "failover" | "gate", message: string, session: Session): void {
    if (!this.options().notify) return
    const variant = topic === "gate" ? "info" : "warning"
    this.outlet().notify({ topic, message, variant, sessionID: session.id })
  }

  #isNew(text: string): boolean {
    if (this.#said.has(text) || this.#said.size >= 500) return false
    this.#said.add(text)
    return true
  }
}
