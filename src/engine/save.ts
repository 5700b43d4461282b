import { isPrivate } from "../core/locality"
import { readSetting } from "../options/read"
import type { Project } from "./project"
import { SETTINGS, type Setting } from "./settings"

/** Saves a setting from the UI, or clears it with `null`. Returns the problem when the value is refused. */
export function saveSetting(project: Project, key: Setting, input: unknown): string | undefined {
  if (!SETTINGS.includes(key)) return `expected one of ${SETTINGS.join(", ")}`
  const forbidden = newCloudTarget(project, key, input)
  return forbidden ? `local_only does not allow ${forbidden}` : project.settings.save(key, input)
}

/** A cloud model that is on the list already may stay, or the list could not be edited. It gets no work either way. */
function newCloudTarget({ options, catalog }: Project, key: Setting, input: unknown): string | undefined {
  if (!options.local_only || input === null || (key !== "fallback_models" && key !== "reroute_model")) return undefined
  const read = readSetting(key, input)
  const added = "value" in read ? (read.value as string[]).filter((name) => !options[key].includes(name)) : []
  return added.find((name) => {
    const model = catalog.get(catalog.resolve(name))
    return !model || !isPrivate(model, options)
  })
}
