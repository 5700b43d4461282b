import { once } from "./once"

// Most first turns need none of these, so each loads at its first use and not while the host starts.
export const addresses = once((): typeof import("ipaddr.js") => require("ipaddr.js"))
const durations = once((): typeof import("parse-duration") => require("parse-duration"))
export const globs = once((): typeof import("picomatch") => require("picomatch"))
export const spelling = once((): typeof import("fastest-levenshtein") => require("fastest-levenshtein"))

export const parseDuration = (text: string): number | null => durations().default(text)
