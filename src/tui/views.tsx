import { createRoot } from "solid-js"
import { ComposerPanel } from "./composer"
import { Counters } from "./counters"
import { fallbackDialog } from "./fallback"
import { gateDialog } from "./gate"
import { followHandover } from "./handover"
import { type App, type Context, connect } from "./link"
import { showNotices } from "./notices"
import { settingsDialog } from "./settings"
import { SidebarPanel } from "./sidebar"
import { UnderPrompt } from "./stand-in"

const COMMANDS = [
  { name: "fallback", title: "Model fallback", description: "See, edit and check the chain", open: fallbackDialog },
  { name: "gate", title: "Subagent gate", description: "Slots, reroutes and denials", open: gateDialog },
  { name: "gate-settings", title: "Gate settings", description: "The cap and the overflow", open: settingsDialog },
]

const UNREACHABLE = "The server half of opencode-spillover is not answering. Check that /plugins lists it."

async function run(app: App, open: (app: App) => Promise<void>): Promise<void> {
  try {
    await app.refresh()
    await open(app)
  } catch {
    app.ctx.ui.toast.show({ variant: "error", title: "Spillover", message: UNREACHABLE })
  }
}

export function setup(ctx: Context): () => void {
  // The host's own calls stay outside this root, since they need the host's context.
  const { app, left, dispose } = createRoot((dispose) => {
    const app = connect(ctx)
    showNotices(app)
    return { app, left: followHandover(app), dispose }
  })
  const { slot } = ctx.ui
  slot({ append: "home.footer.status", render: () => <Counters app={app} /> })
  slot({ append: "sidebar.content", render: (input) => <SidebarPanel app={app} sessionID={input.sessionID} /> })
  slot({ append: "session.composer.top", render: (input) => <ComposerPanel app={app} sessionID={input.sessionID} /> })
  slot({ append: "prompt.footer", render: (input) => <UnderPrompt app={app} sessionID={input.sessionID ?? left()} /> })
  ctx.keymap.layer(() => ({
    mode: "global",
    commands: COMMANDS.map(({ name, open, ...texts }) => ({
      ...texts,
      id: `spillover.${name}`,
      group: "Spillover",
      palette: true,
      slash: { name },
      run: () => void run(app, open),
    })),
  }))
  return dispose
}
