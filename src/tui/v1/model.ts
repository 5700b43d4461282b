import { readFileSync } from "node:fs"
import { join } from "node:path"
import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import { createMemo } from "solid-js"
import { parseRef, type Ref, sameModel } from "../../options/ref"

function lastPicked({ state }: TuiPluginApi): Ref | undefined {
  try {
    const { providerID, modelID } = JSON.parse(readFileSync(join(state.path.state, "model.json"), "utf8")).recent[0]
    return { providerID, id: modelID }
  } catch {
    return undefined
  }
}

/**
 * V1 does not tell which model the home screen shows, so this follows its rule: a pick made in this window, then the
 * configured model, then the last pick. In a session the server half knows better.
 */
export function homeModel(api: TuiPluginApi): () => Ref | undefined {
  // Read again only when the host learns its paths.
  const atStart = createMemo(() => lastPicked(api))
  return () => {
    if (api.route.current.name !== "home") return undefined
    const picked = lastPicked(api)
    const { agent, default_agent = "build", model } = api.state.config
    const configured = agent?.[default_agent]?.model ?? model
    return configured && (!picked || sameModel(picked, atStart())) ? parseRef(configured) : picked
  }
}
