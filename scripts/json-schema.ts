import { toJsonSchema } from "@valibot/to-json-schema"
import { DEFAULTS, FIELDS, type Field, LIMIT_FIELDS, MAX_ITEMS, ROUTE_FIELDS } from "../src/options/schema"

/** The JSON Schema of the options in their clean form, for editors. The reader accepts more. */
export const jsonSchema = (): object => ({
  $schema: "https://json-schema.org/draft/2020-12/schema",
  title: "opencode-spillover options",
  ...objectOf(FIELDS, DEFAULTS),
})

function objectOf(fields: Record<string, Field>, defaults: Record<string, unknown>): object {
  const properties = Object.entries(fields).flatMap(([key, field]) => {
    const camel = key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())
    const property = { description: field.about, default: defaults[key], ...fieldOf(field) }
    return [key, camel].map((name) => [name, property])
  })
  return { type: "object", properties: Object.fromEntries(properties), additionalProperties: false }
}

function fieldOf(field: Field): object {
  if (field.shape === "routes") return { type: "array", items: objectOf(ROUTE_FIELDS, {}), maxItems: MAX_ITEMS }
  if (field.shape === "limits") return { type: "object", additionalProperties: objectOf(LIMIT_FIELDS, {}) }
  const { $schema: _, ...value } = toJsonSchema(field.value.schema, { ignoreActions: ["check"] })
  if (field.shape === "one") return value
  if (field.shape === "map") return { type: "object", additionalProperties: value }
  return { anyOf: [{ type: "array", items: value, maxItems: MAX_ITEMS }, value] }
}
