import { mkdtempSync, realpathSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

// Exit handlers miss a killed or crashed runner, but its end always closes this pipe.
const script = `
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`

function hire() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "spillover-")))
  const shell = Bun.spawn(["sh", "-c", script, "janitor", root], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  })
  shell.unref()
  return { root, shell }
}

let janitor: ReturnType<typeof hire> | undefined
const groups = new Set<number>()

function report() {
  janitor ??= hire()
  void janitor.shell.stdin.write(`${[...groups].join(" ")}\n`)
  void janitor.shell.stdin.flush()
}

/** A new directory that outlives this process by no more than a moment. */
export function tempDirectory(name: string) {
  janitor ??= hire()
  return mkdtempSync(join(janitor.root, `${name}-`))
}

/** Ends a detached child's process group if it is still running when this process ends. */
export function supervise(child: Bun.Subprocess) {
  groups.add(child.pid)
  report()
  void child.exited.then(() => {
    groups.delete(child.pid)
    report()
  })
}
