import type { ModelsView } from "../views/chain"
import type { Item } from "./menu"

type Model = ModelsView["models"][number]

const usd = (amount: number): string => `$${Number(amount.toFixed(2))}`

function facts({ local, tools, price }: Model): string {
  const cost = price && `${usd(price.input)} in · ${usd(price.output)} out`
  return [tools ? "" : "no tools", local ? "local" : cost].filter(Boolean).join(" · ")
}

/** One row a model. The title holds the provider, so that the search finds either. */
export const modelItem = (model: Model, category: string, run: (name: string) => unknown): Item => ({
  id: model.model,
  title: model.model,
  footer: facts(model),
  category,
  run: () => run(model.model),
})
