/** Ends the command with a message for the user, and no stack trace. */
export class Stop extends Error {
  readonly exitCode: number = 1
}

/** The command was called wrongly. */
export class WrongCall extends Stop {
  override readonly exitCode = 2
}
