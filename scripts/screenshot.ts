import { join } from "node:path"
import { scene } from "../demo/ui"
import { never } from "../test/rig"
import { picture } from "../test/ui/picture"
import { openWindow } from "../test/ui/terminal"

const target = join(import.meta.dir, "..", "docs", "screenshot.png")

const { host, directory, stop } = await scene({ limitedSeconds: 250, work: () => never })
const ui = openWindow(host, { directory, cols: 130, rows: 39 })
try {
  await ui.see("Subagents 0/2", "Build · Claude")
  await ui.prompt("Review the project")
  await ui.click("✕")
  await ui.gone("Getting started")
  // The toast covers the top of the sidebar until it goes.
  await ui.see("▼ Subagents 2/2 · ↪ 3 · ◌ 1", "stands in", "~/project")
  await ui.gone("Model Fallback")
  await Bun.write(target, picture(ui.term))
  console.log("Wrote docs/screenshot.png")
} finally {
  await ui.close()
  await stop()
}
