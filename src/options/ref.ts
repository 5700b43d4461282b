/** A model as the user names it: `provider/model` or `provider/model#variant`. */
export type Ref = { providerID: string; id: string; variant?: string }

/** Splits at the first slash, since model ids hold slashes of their own. */
export function parseRef(text: string): Ref {
  const [name = "", variant] = text.split("#")
  const [providerID = "", ...id] = name.split("/")
  return { providerID, id: id.join("/"), ...(variant ? { variant } : {}) }
}

export const nameOf = (ref: Ref): string => `${ref.providerID}/${ref.id}`

export const formatRef = (ref: Ref): string => (ref.variant ? `${nameOf(ref)}#${ref.variant}` : nameOf(ref))

/** Variants of one model are one model: they fail, fill and cost together. */
export const sameModel = (a: Ref | undefined, b: Ref | undefined): boolean =>
  a !== undefined && a.providerID === b?.providerID && a.id === b.id

export const sameRef = (a: Ref | undefined, b: Ref | undefined): boolean => sameModel(a, b) && a?.variant === b?.variant
