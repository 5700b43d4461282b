import { ending, fields, filled, first, type Protocol, tokens } from "./protocols"

export const chunk = (content: string, finish_reason: string | null): object => ({
  ...{ id: "0", created: 0, model: "" },
  choices: [{ index: 0, delta: { role: "assistant", content }, finish_reason }],
})

/** OpenAI Chat Completions, which most providers and local servers speak. */
export const chat: Protocol = {
  path: /\/chat\/completions$|\/mistralai\/.*:streamRawPredict$/,
  recognises: (event) => !!event.choices,
  read(event) {
    const choice = first(event.choices)
    if (filled(choice.error) || choice.finish_reason === "error") return { is: "error" }
    const { role, ...delta } = fields(choice.delta ?? choice.message)
    const finish = ending(choice.finish_reason)
    const usage = fields(event.usage)
    const cached = fields(usage.prompt_tokens_details).cached_tokens ?? fields(event.timings).cache_n
    const is = Object.values(delta).some(filled) ? "content" : finish || event.usage ? "alive" : "silence"
    return { is, finish, usage: event.usage ? tokens(usage.prompt_tokens, cached, usage.completion_tokens) : undefined }
  },
  answer: (text) => [chunk(text, null), chunk("", "stop")],
}
