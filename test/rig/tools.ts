export type Call = { name: string; input: object }

/** The hosts name their tools differently, so a call is spelled out only once the offered names are known. */
export type ToolCall = (offered: string[]) => Call

export type Subagent = {
  agent?: string
  description?: string
  prompt: string
  background?: boolean
  /** Continues this child instead of starting one. */
  sessionID?: string
  /** V1's tool has no such argument. */
  model?: string
}

export function tool(name: string, input: object = {}): ToolCall {
  return () => ({ name, input })
}

export function shell(command: string): ToolCall {
  return (offered) =>
    offered.includes("bash")
      ? { name: "bash", input: { command, description: "Run a command" } }
      : { name: "shell", input: { command } }
}

export function subagent({ agent = "general", sessionID, model, ...rest }: Subagent): ToolCall {
  const shared = { ...rest, description: rest.description ?? rest.prompt }
  return (offered) =>
    offered.includes("task")
      ? { name: "task", input: { ...shared, subagent_type: agent, task_id: sessionID } }
      : { name: "subagent", input: { ...shared, agent, sessionID, model } }
}
