import { createRoot } from "solid-js"
import { commandsOf } from "./tui/commands"
import { ComposerPanel } from "./tui/composer"
import { Counters } from "./tui/counters"
import { LimitsPanel } from "./tui/limits"
import { connect } from "./tui/link"
import { showNotices } from "./tui/notices"
import { acknowledgeQuestions } from "./tui/question"
import { SidebarPanel } from "./tui/sidebar"
import { UnderPrompt } from "./tui/stand-in"
import { followHandover } from "./tui/v2/handover"
import { type Context, createShell } from "./tui/v2/shell"
import { createTransport } from "./tui/v2/transport"

/** Puts the views into V2's terminal UI. */
export function setup(ctx: Context): () => void {
  // The host's own calls stay outside this root, since they need the host's context.
  const { app, left, dispose } = createRoot((dispose) => {
    const app = connect(createShell(ctx), createTransport(ctx))
    showNotices(app)
    acknowledgeQuestions(app)
    return { app, left: followHandover(ctx, app), dispose }
  })
  const { slot } = ctx.ui
  slot({ append: "home.footer.status", render: () => <Counters app={app} /> })
  slot({ append: "sidebar.content", render: () => <LimitsPanel app={app} /> })
  slot({ append: "sidebar.content", render: (input) => <SidebarPanel app={app} sessionID={input.sessionID} /> })
  slot({
    append: "session.composer.top",
    // A subagent's screen has no prompt to put its stand-in under.
    render: (input) => (
      <ComposerPanel
        app={app}
        sessionID={input.sessionID}
        withStandIn={app.shell.session(input.sessionID)?.parentID !== undefined}
      />
    ),
  })
  slot({ append: "prompt.footer", render: (input) => <UnderPrompt app={app} sessionID={input.sessionID ?? left()} /> })
  ctx.keymap.layer(() => ({
    mode: "global",
    commands: commandsOf(app).map(({ name, ...command }) => ({
      ...command,
      group: "Spillover",
      palette: true,
      slash: { name },
    })),
  }))
  return dispose
}
