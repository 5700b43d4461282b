import { report } from "./report"

process.exit((await report()) ? 0 : 1)
