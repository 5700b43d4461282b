// Installs the dependencies, unless they are newer than the lockfile. So a second run needs no network.
import { execSync } from "node:child_process"
import { statSync, writeFileSync } from "node:fs"

const STAMP = "node_modules/.installed"
const changed = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

if (changed(STAMP) < changed("package-lock.json")) {
  execSync("npm ci --include=dev --prefer-offline --no-audit --no-fund --loglevel=error", { stdio: "inherit" })
  writeFileSync(STAMP, "")
}
