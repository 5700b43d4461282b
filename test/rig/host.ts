import type { HostEvent, Selection } from "./driver"
import type { Json } from "./json"
import { type Launched, launch, terminate } from "./process"
import { type ProjectOptions, type SandboxOptions, sandbox } from "./sandbox"
import { type Server, serve } from "./server"
import { v1 } from "./v1"
import { located, v2 } from "./v2"

export type Host = Awaited<ReturnType<typeof startHost>>

export type Project = {
  directory: string
  /** Replaces the given settings and keeps the others. The host is left to notice. */
  edit(changes: Partial<ProjectOptions>): Promise<unknown>
  reload(): Promise<void>
  /** Edits, and reloads the project with its plugins. */
  configure(changes: Partial<ProjectOptions>): Promise<void>
}

export type SessionOptions = Selection & {
  /** `null` lets the host ask a model for one. */
  title?: string | null
  project?: Project
}

/** Starts a real OpenCode server in a sandbox. It behaves the same on every version. */
export async function startHost(options: SandboxOptions) {
  const box = await sandbox(options)
  const events: HostEvent[] = []
  const servers: Server[] = []
  const runs: Launched[] = []
  const current = () => servers.at(-1) as Server
  const api = (method: string, path: string, body?: unknown) => current().api(method, path, body)
  const driver = (box.version === "v2" ? v2 : v1)({ api, events })
  const stderr = () => [...servers, ...runs].map(({ output }) => output.stderr).join("")

  async function boot() {
    servers.push(await serve(box))
    await current().subscribe(driver.eventPath, (raw) => events.push({ ...driver.event(raw), at: performance.now() }))
    await driver.load(box.directory)
  }

  async function stop() {
    await Promise.all([...servers, ...runs].map(({ child }) => terminate(child)))
    await box.remove()
  }

  function projectAt(directory: string, initial: ProjectOptions): Project {
    const settings = { ...initial }
    const edit = (changes: Partial<ProjectOptions>) => box.configure(directory, Object.assign(settings, changes))
    const reload = () => driver.reload(directory)
    return { directory, edit, reload, configure: (changes) => edit(changes).then(reload) }
  }

  await boot().catch(async (cause) => {
    await stop()
    throw new Error(`The host did not start: ${cause.message}\n${stderr()}`, { cause })
  })
  const main = projectAt(box.directory, options)

  return {
    ...main,
    version: box.version,
    home: box.home,
    sandbox: box,
    /** Everything from the event stream, of every project and across restarts. */
    events,
    api,
    stderr,
    /** The running server: its `url`, `password` and `child`. */
    server: current,
    open: driver.open,

    session: ({ project = main, title = "Test session", ...selection }: SessionOptions = {}) =>
      driver.create(project.directory, { ...selection, title: title ?? undefined }),

    /** Another project in the same process. What is not given is as the host was started with. */
    async project(changes: Partial<ProjectOptions> = {}) {
      const directory = await box.newDirectory()
      await box.configure(directory, { ...options, ...changes })
      await driver.load(directory)
      return projectAt(directory, { ...options, ...changes })
    },

    /** Calls a plugin's RPC method. V2 only. */
    async rpc(id: string, method: string, input: unknown = {}, project = main): Promise<Json> {
      return (await api("POST", located(`/api/rpc/${id}/${method}`, project.directory), { input })).output
    },

    /** `opencode run`, as a process of its own in the same home and project. */
    run(text: string, args: string[] = []) {
      const title = args.includes("--title") ? [] : ["--title", "Test run"]
      // V1 quotes an argument that has spaces in it, so the prompt goes word by word, as typed in a shell.
      const command = [box.binary, "run", ...text.split(" "), ...driver.runArgs, ...title, ...args]
      const run = launch(command, { cwd: box.directory, env: { ...box.env, PWD: box.directory } })
      runs.push(run)
      return run.done
    },

    /** Ends the server gracefully, unless it has been killed, and starts it again. Session handles stay valid. */
    async restart() {
      await terminate(current().child, "SIGTERM")
      await boot()
    },

    kill: () => terminate(current().child, "SIGKILL"),

    /** Ends every process and removes the sandbox. */
    stop,
  }
}
