import { join } from "node:path"
import { Terminal } from "@xterm/headless"
import { type Host, type Sandbox, until } from "../rig"
import { supervise } from "../rig/janitor"
import { terminate } from "../rig/process"

const PATIENCE_MS = Number(process.env.UI_TIMEOUT_MS ?? 30_000)

const KEYS = {
  enter: "\r",
  // A lone escape byte could be the start of a sequence; this form cannot.
  escape: "\x1b[27u",
  up: "\x1b[A",
  down: "\x1b[B",
  "shift+up": "\x1b[1;2A",
  "shift+down": "\x1b[1;2B",
  "ctrl+d": "\x04",
  "ctrl+e": "\x05",
  "ctrl+o": "\x0f",
  "ctrl+r": "\x12",
  "ctrl+t": "\x14",
  "ctrl+u": "\x15",
}

export type WindowOptions = {
  cols?: number
  rows?: number
  sessionID?: string
  directory?: string
  pollMs?: number
  /** Runs a server of its own, as plain `opencode` does on V1, whose output then shares the terminal. */
  standalone?: boolean
}
export type Window = ReturnType<typeof openWindow>
type Pattern = string | RegExp

/** Writes the terminal UI's own settings. */
export const configureUI = (box: Sandbox, settings: object): Promise<number> =>
  Bun.write(
    join(box.home, ".config", "opencode", box.version === "v2" ? "cli.json" : "tui.json"),
    JSON.stringify(settings),
  )

/** How to start the real UI as a client of `host`. */
export function clientOf(host: Host, { sessionID, directory = host.directory, standalone }: WindowOptions = {}) {
  const { url, password } = host.server()
  const { binary, env } = host.sandbox
  const v2 = host.version === "v2"
  const attached = v2 ? ["--server", url] : ["attach", url, "--dir", directory]
  const alone = v2 ? ["--standalone"] : []
  return {
    cmd: [binary, ...(standalone ? alone : attached), ...(sessionID ? ["--session", sessionID] : [])],
    cwd: directory,
    env: {
      ...env,
      OPENCODE_PASSWORD: password,
      OPENCODE_SERVER_PASSWORD: password,
      TERM: "xterm-256color",
      COLORTERM: "truecolor",
      LANG: "C.UTF-8",
    },
  }
}

/** The real UI in a pty, read through a terminal emulator. */
export function openWindow(host: Host, options: WindowOptions = {}) {
  const { cols = 140, rows = 40 } = options
  const term = new Terminal({ cols, rows, allowProposedApi: true })
  const output: Uint8Array[] = []
  const child = Bun.spawn({
    ...clientOf(host, options),
    detached: true,
    terminal: { cols, rows, data: (_, bytes) => void (output.push(bytes.slice()) && term.write(bytes)) },
  })
  supervise(child)
  const write = (text: string): void => void (child.exitCode === null && child.terminal?.write(text))
  term.onData(write)

  const lines = (): string[] =>
    Array.from(
      { length: term.rows },
      (_, row) => term.buffer.active.getLine(row)?.translateToString(true).trimEnd() ?? "",
    )
  const text = (): string => lines().join("\n")
  const shows = (pattern: Pattern): boolean =>
    typeof pattern === "string" ? text().includes(pattern) : pattern.test(text())
  /** A frame arrives in pieces, and only a whole one is worth judging. */
  const wait = (condition: () => boolean, label: string) =>
    until(() => !term.modes.synchronizedOutputMode && condition(), label, PATIENCE_MS, options.pollMs).catch(
      (error) => {
        throw new Error(`${error.message}\n${text()}`)
      },
    )

  const window = {
    term,
    text,
    shows,
    /** All that has reached the terminal, including what was drawn over since. */
    written: (): string => Buffer.concat(output).toString(),
    see: (...patterns: Pattern[]) => wait(() => patterns.every(shows), `the screen shows ${patterns.join(" and ")}`),
    /** Waits until the prompt names a model. */
    ready: () => window.see(/Build · \S/),
    gone: (pattern: Pattern) => wait(() => !shows(pattern), `the screen no longer shows ${pattern}`),
    press: (...keys: (keyof typeof KEYS)[]): void => write(keys.map((key) => KEYS[key]).join("")),

    /** Types into the field that has the focus. A dialog's field gets it a moment after the dialog appears. */
    async type(typed: string) {
      const { active } = term.buffer
      const before = (): string => active.getLine(active.cursorY)?.translateToString(false, 0, active.cursorX) ?? ""
      write(typed)
      await wait(() => before().endsWith(typed), `the field holds "${typed}"`)
    },

    /** Waits until the cursor is in the field that holds, or has the placeholder, `content`. */
    focused(content: string) {
      const line = (): string => lines()[term.buffer.active.cursorY] ?? ""
      return wait(() => line().includes(content), `the cursor is at "${content}"`)
    },

    async prompt(typed: string) {
      await window.focused("┃")
      await window.type(typed)
      window.press("enter")
    },

    /** Runs a slash command, once its suggestion is there. */
    async command(name: string) {
      await window.focused("┃")
      await window.type(`/${name}`)
      await window.see(new RegExp(`┃ /${name} {2,}\\S`))
      window.press("enter")
    },

    /** Picks the row of the open menu that a search for `query` puts first. */
    async choose(query: string) {
      await window.focused("Search")
      await window.type(query)
      window.press("enter")
    },

    /** Replaces the value in the open prompt that says `question`. */
    async answer(question: string, typed: string) {
      await window.see(question)
      await wait(
        () =>
          (lines()[term.buffer.active.cursorY - 2] ?? "").includes(question) ||
          (lines()[term.buffer.active.cursorY - 3] ?? "").includes(question),
        "the field has the focus",
      )
      window.press("ctrl+e", "ctrl+u")
      await window.type(typed)
      window.press("enter")
    },

    async escape(title: Pattern) {
      await window.see(title)
      window.press("escape")
      await window.gone(title)
    },

    /** Clicks the last place where `target` shows. */
    async click(target: string) {
      await window.see(target)
      const row = lines().findLastIndex((line) => line.includes(target))
      const line = lines()[row] ?? ""
      const at = `${Bun.stringWidth(line.slice(0, line.lastIndexOf(target))) + 1};${row + 1}`
      // The pointer then leaves, since a toast under it would never go.
      write(`\x1b[<0;${at}M\x1b[<0;${at}m\x1b[<35;1;1M`)
    },

    resize(cols: number, rows: number): void {
      term.resize(cols, rows)
      child.terminal?.resize(cols, rows)
      child.kill("SIGWINCH")
    },

    async close() {
      await terminate(child)
      child.terminal?.close()
    },
  }
  return window
}
