export type ServerSettings = {
  /** A gateway tells nothing of itself. */
  kind: "llama.cpp" | "router" | "llama-swap" | "Ollama" | "vLLM" | "gateway"
  /** For each model. */
  slots: number
  /** A cache that loses its slot is kept in RAM. */
  ramCache: boolean
  /** Without it, the usage always says that no token was cached. */
  reportsCached: boolean
  /** How many models fit in memory, and how long loading one takes. */
  holds: number
  loadMs: number
}

/** A prefix that all conversations share, then the conversation's own tokens. */
export type Prompt = { model: string; conversation: string; shared: number; own: number }

/** A model server, simulated or real. */
export type Server = {
  /** Resolves at the first content, with the number of cached tokens. `finished` resolves at the last. */
  answer(prompt: Prompt): Promise<{ cached: number; finished: Promise<unknown> }>
  /** Answers a question about the server. */
  get(url: URL): Promise<Response>
  loads(): number
}

/** The paths that the plugin may ask for. */
export const QUESTIONS = ["/running", "/props", "/models", "/v1/models", "/api/ps", "/api/v1/models"]
