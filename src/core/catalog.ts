import { createHash } from "node:crypto"
import { nameOf, parseRef, type Ref } from "../options/ref"
import { oncePer } from "../support/once"

/** What routing needs to know of a model that the host has. */
export type Model = {
  providerID: string
  id: string
  /** The name that its server knows it by. */
  apiID: string
  name: string
  baseURL?: string
  /** Never to be logged, stored or sent anywhere but to `baseURL`. */
  apiKey?: string
  /** The values of the headers that the user configured for it, which are as secret. */
  headers?: string[]
  /** The host's id for a login that has no lasting key. */
  login?: string
  tools: boolean
  /** Such as `text`, `image` and `pdf`. */
  inputs: readonly string[]
  /** In tokens; 0 when unknown. */
  context: number
  output: number
  /** US dollars per million tokens; absent when unknown, which is not free. */
  price?: { input: number; output: number }
  variants: string[]
  deprecated: boolean
}

export class Catalog {
  readonly #exact: Map<string, Model>
  readonly #selections = new Map<string, Model[]>()
  #loose?: Map<string, Model>

  constructor(readonly models: Model[]) {
    this.#exact = new Map(models.map((model) => [nameOf(model), model]))
  }

  get(ref: Ref): Model | undefined {
    return this.#exact.get(nameOf(ref))
  }

  /** The host's spelling of a name from the options. It keeps `variant` where the name has none and the model has it. */
  resolve(text: string, variant?: string): Ref {
    const ref = parseRef(text)
    const model = this.get(ref) ?? this.#ignoringCase().get(nameOf(ref).toLowerCase())
    if (!model) return ref
    const wanted = (ref.variant ?? variant)?.toLowerCase()
    const found = model.variants.find((known) => known.toLowerCase() === wanted)
    return { providerID: model.providerID, id: model.id, ...(found ? { variant: found } : {}) }
  }

  /** Keeps what `select` makes of the models, since a catalog can hold thousands. */
  selection(key: string, select: (models: Model[]) => Model[]): Model[] {
    const selected = this.#selections.get(key) ?? select(this.models)
    this.#selections.set(key, selected)
    return selected
  }

  #ignoringCase(): Map<string, Model> {
    this.#loose ??= new Map(this.models.map((model) => [nameOf(model).toLowerCase(), model]))
    return this.#loose
  }
}

export const urlOf = oncePer((model: Model): Readonly<URL> | undefined =>
  model.baseURL && URL.canParse(model.baseURL) ? new URL(model.baseURL) : undefined,
)

/** One name for one server, however a project spells its address. */
export const serverOf = (model: Model): string =>
  urlOf(model)?.host.replace(/^(localhost|\[::1\]|0\.0\.0\.0)(?=:|$)/, "127.0.0.1") ?? model.providerID

/** Health is kept by account, so that one project's empty balance does not bench another's. */
export const accountOf = oncePer((model: Model): string => {
  const parts = [serverOf(model), urlOf(model)?.pathname.replace(/\/+$/, ""), model.apiKey ?? model.login]
  return `${model.providerID}@${createHash("sha256").update(parts.join("\n")).digest("hex").slice(0, 16)}`
})

export const priceOf = (model: Model): number | undefined => model.price && model.price.input + model.price.output
