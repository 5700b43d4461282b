import { createOpenAICompatible } from "@ai-sdk/openai-compatible"

/** It leaves the host's `fetch` unused, so V2's HTTP hooks see as little of it as they do of Claude Agent. */
export const createUnseen = ({ fetch: _, ...options }) => createOpenAICompatible({ ...options, includeUsage: true })
