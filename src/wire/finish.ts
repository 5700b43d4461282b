/**
 * How a reply ended. `limit` is the most that the model may write, and `continued` goes on in another request.
 * `odd` is a reason that says neither that all is well nor that it is not.
 */
export type Finish = "stop" | "call" | "limit" | "continued" | "refusal" | "fault" | "odd"

const FINISHES: [RegExp, Finish][] = [
  [/^(stop|stop_sequence|end_turn|completed?)$/i, "stop"],
  [/^(tool.calls?|tool_use|function_call|requires_action)$/i, "call"],
  [/length$|max_\w*tokens|context_window|^incomplete$/i, "limit"],
  [/^(continuation|pause_turn|compaction)$/i, "continued"],
  [/filter|safety|refusal|recitation|blocklist|prohibited|spii|guardrail|sensitive/i, "refusal"],
  [/error|fail|insufficient|malformed|unexpected|missing|too_many|abort|cancel|time.?out|overload|^other$/i, "fault"],
]

/** Providers share most of their words for it, so one table serves every protocol. */
export const finishOf = (reason: string): Finish => FINISHES.find(([words]) => words.test(reason))?.[1] ?? "odd"
