import type { Option } from "@clack/prompts"
import type { Model } from "../core/catalog"
import { nameOf, type Ref, sameModel } from "../options/ref"
import { printable } from "../support/redact"
import { Stop } from "./stop"

const DONE = ""
const KEEP = " "

/** Only a question needs it, and every other run would wait for it to load. */
const prompts = (): Promise<typeof import("@clack/prompts")> => import("@clack/prompts")

class Cancelled extends Stop {
  override readonly exitCode = 130
}

function answered<Value>(answer: Value | symbol): Value {
  if (typeof answer === "symbol") throw new Cancelled("Cancelled. Nothing was changed.")
  return answer
}

export const agreed = async (message: string): Promise<boolean> =>
  answered<boolean>(await (await prompts()).confirm({ message }))

/** Asks for the stand-ins one by one, since their order counts. Gives nothing if the `present` chain is kept. */
export async function pickChain(models: Model[], present: string[], usual?: Ref): Promise<string[] | undefined> {
  // A stand-in at another provider outlasts an outage or a spent account, so those come first.
  const rank = (model: Model): number =>
    Number(model.providerID === usual?.providerID) + Number(sameModel(model, usual))
  const usable = models.filter((model) => model.tools && !model.deprecated).toSorted((a, b) => rank(a) - rank(b))
  const validate = (value: unknown): string | undefined => (value === undefined ? "No model matches." : undefined)
  const chain: string[] = []
  while (chain.length < usable.length) {
    const rows = usable.filter((model) => !chain.includes(nameOf(model))).map((model) => rowOf(model, usual))
    const options: Option<string>[] =
      chain.length > 0
        ? [{ value: DONE, label: "Done" }, ...rows]
        : [
            ...(present.length > 0 ? [{ value: KEEP, label: `Keep ${printable(present.join(", "), 60)}` }] : []),
            ...rows,
            { value: DONE, label: "None", hint: "only wait for limits to reset" },
          ]
    const message =
      chain.length > 0 ? "And if that one fails too?" : "When your model fails, which one should stand in?"
    const picked = answered<string>(await (await prompts()).autocomplete({ message, options, maxItems: 10, validate }))
    if (picked === KEEP) return undefined
    if (picked === DONE) break
    chain.push(picked)
  }
  return chain.length > 0 || present.length > 0 ? chain : undefined
}

function rowOf(model: Model, usual: Ref | undefined): Option<string> {
  const { price, context } = model
  const facts = [
    sameModel(model, usual) && "your default",
    context > 0 && `${Math.round(context / 1000)}k`,
    price && (price.input + price.output > 0 ? `$${price.input} in, $${price.output} out` : "no charge"),
  ]
  return { value: nameOf(model), label: printable(nameOf(model)), hint: facts.filter(Boolean).join(" · ") || undefined }
}
