import { report } from "./report"
import { tryOut } from "./ui"

const args = process.argv.slice(2)
if (args.some((arg) => arg !== "--ui")) {
  console.error("Usage: npm run demo [-- --ui]")
  process.exit(2)
}
process.exit((await (args.length > 0 ? tryOut() : report())) ? 0 : 1)
