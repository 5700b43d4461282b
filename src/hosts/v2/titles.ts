import type { SessionHooks } from "@opencode/plugin/promise/session"
import { type Ref, sameModel } from "../../options/ref"
import { modelForAside } from "../../routing/aside"
import { systemClock } from "../../routing/clock"
import type { Router } from "../../routing/router"
import { cannedReply } from "../canned"
import { readError } from "../response"
import { type Context, toRef } from "./host"

/** Title requests never reach `retry`, and may use a model other than the session's. */
export class Titles {
  readonly #prompts = new Map<string, string>()

  constructor(
    readonly ctx: Context,
    readonly router: Router,
  ) {}

  async title(e: SessionHooks["title"]): Promise<void> {
    const parts = [...e.system, ...e.messages.flatMap((message) => message.content)]
    const prompt = parts.flatMap((part) => ("text" in part ? part.text : [])).join("\n\n")
    const model = modelForAside(this.router.project, e.sessionID, toRef(e.model))
    if (!sameModel(model, e.model)) {
      // An empty title is none, and the host asks again at the next prompt.
      e.result = model ? await this.#generate(model, prompt) : ""
      return
    }
    this.#prompts.set(e.sessionID, prompt)
    // A request that gets no response leaves its prompt behind.
    if (this.#prompts.size > 100) this.#prompts.delete(this.#prompts.keys().next().value ?? "")
  }

  async httpResponse(e: SessionHooks["http.response"]): Promise<void> {
    const prompt = this.#prompts.get(e.sessionID)
    this.#prompts.delete(e.sessionID)
    if (e.response.ok || !prompt) return
    const { evidence, response } = await readError(e.response, systemClock)
    e.response = response
    const model = modelForAside(this.router.project, e.sessionID, toRef(e.model), evidence)
    const title = model && !sameModel(model, e.model) && (await this.#generate(model, prompt))
    e.response = (title && cannedReply(e.request.url, title)) || response
  }

  async #generate({ providerID, id }: Ref, prompt: string): Promise<string> {
    const reply = await this.ctx.generate.text({ model: { providerID, id }, prompt }).catch(() => undefined)
    return reply?.text.trim().split("\n")[0] ?? ""
  }
}
