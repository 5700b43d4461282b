import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import { createRoot, Show } from "solid-js"
import { commandsOf } from "./tui/commands"
import { ComposerPanel } from "./tui/composer"
import { Counters } from "./tui/counters"
import { LimitsPanel } from "./tui/limits"
import { connect } from "./tui/link"
import { showNotices } from "./tui/notices"
import { acknowledgeQuestions } from "./tui/question"
import { SidebarPanel } from "./tui/sidebar"
import { createShell } from "./tui/v1/shell"
import { createTransport } from "./tui/v1/transport"

/** Between the host's own Context and MCP sections. */
const SIDEBAR_ORDER = 150

/** Puts the views into V1's terminal UI. */
export function setup(api: TuiPluginApi): void {
  const app = createRoot((dispose) => {
    api.lifecycle.onDispose(dispose)
    const app = connect(createShell(api), createTransport(api))
    showNotices(app)
    acknowledgeQuestions(app)
    return app
  })
  api.slots.register({ order: SIDEBAR_ORDER, slots: { sidebar_content: () => <LimitsPanel app={app} /> } })
  api.slots.register({
    order: SIDEBAR_ORDER + 1,
    slots: {
      home_prompt_right: () => (
        <box>
          <Counters app={app} />
        </box>
      ),
      sidebar_content: (_, input) => <SidebarPanel app={app} sessionID={input.session_id} />,
      // The only slot above the prompt replaces the prompt, and two plugins that used it would draw two prompts.
      app_bottom: () => (
        <box>
          <Show when={app.shell.shownSession()} keyed>
            {(sessionID: string) => <ComposerPanel app={app} sessionID={sessionID} withStandIn />}
          </Show>
        </box>
      ),
    },
  })
  api.keymap.registerLayer({
    commands: commandsOf(app).map(({ id, name, title, description, enabled, run }) => ({
      namespace: "palette",
      category: "Spillover",
      name: id,
      slashName: name,
      title,
      desc: description,
      enabled,
      run,
    })),
  })
}
