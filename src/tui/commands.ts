import type { Snapshot } from "../views/snapshot"
import { fallbackDialog } from "./fallback"
import { gateDialog } from "./gate"
import type { App } from "./link"
import { settingsDialog } from "./settings"

export type Command = { id: string; name: string; title: string; description: string; enabled(): boolean; run(): void }

const COMMANDS = [
  { name: "fallback", title: "Model fallback", description: "See, edit and check the chain", open: fallbackDialog },
  {
    name: "gate",
    title: "Subagent gate",
    description: "Slots, limits, reroutes and denials",
    open: gateDialog,
    applies: ({ gated, limits, plans }: Snapshot) => gated || limits.length + plans.length > 0,
  },
  {
    name: "gate-settings",
    title: "Gate settings",
    description: "The cap and the overflow",
    open: settingsDialog,
    applies: ({ gated }: Snapshot) => gated,
  },
]

const UNREACHABLE = "The server half of opencode-spillover is not answering. Check that opencode.json lists it."

async function run(app: App, open: (app: App) => Promise<void>): Promise<void> {
  try {
    await app.refresh()
    await open(app)
  } catch {
    app.toast({ variant: "error", message: UNREACHABLE })
  }
}

export const commandsOf = (app: App): Command[] =>
  COMMANDS.map(({ open, applies, ...texts }) => ({
    ...texts,
    id: commandID(texts.name),
    enabled() {
      const snapshot = app.snapshot()
      // Without a snapshot, the command says what is wrong.
      return !snapshot || !applies || applies(snapshot)
    },
    run: () => void run(app, open),
  }))

export const commandID = (name: string): string => `spillover.${name}`
