// biome-ignore lint/suspicious/noExplicitAny: the hosts' and providers' JSON is read where it is used, not validated
export type Json = any

const isRecord = (value: unknown) => typeof value === "object" && value !== null && !Array.isArray(value)

/** Objects merge at every depth; anything else in `over`, arrays and `undefined` too, replaces. */
export function merge(base: Json, over: Json): Json {
  if (!isRecord(base) || !isRecord(over)) return over
  return { ...base, ...Object.fromEntries(Object.keys(over).map((key) => [key, merge(base[key], over[key])])) }
}

/** The text of a message's content, which every API gives as either a string or a list of parts. */
export function textOf(content: Json): string {
  if (!Array.isArray(content)) return content ?? ""
  return content.flatMap((part) => part.text ?? []).join("\n")
}
