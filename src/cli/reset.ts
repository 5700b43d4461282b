import { resetMachine } from "../engine/reset"
import { didYouMean, nearest } from "../options/nearest"
import { printable } from "../support/redact"
import type { Call } from "./call"
import { withMachine } from "./machine"
import { printJson } from "./print"
import { WrongCall } from "./stop"

export function reset({ argument, flags }: Call): number {
  const wanted = argument
    ?.replace(/#.*|\s+/g, "")
    .replace(/\/$/, "")
    .toLowerCase()
  if (wanted === "") throw new WrongCall("Name a provider or a model, or nothing to reset everything.")
  const { lifted, forgotten, others } = withMachine((machine) => resetMachine(machine, wanted))
  const list = (names: string[]): string => printable(names.join(", "), 2000)
  if (flags.json) printJson({ lifted, forgotten })
  else if (lifted.length + forgotten.length === 0)
    console.log(
      wanted
        ? `Nothing to reset for ${printable(wanted)}.${didYouMean(
            nearest(
              wanted,
              others.map((name) => printable(name)),
            ),
          )}`
        : "Nothing to reset.",
    )
  else {
    if (lifted.length > 0) console.log(`No longer cooling: ${list(lifted)}`)
    if (forgotten.length > 0) console.log(`Limits forgotten: ${list(forgotten)}`)
  }
  return 0
}
