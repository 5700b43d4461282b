import { expect, test } from "bun:test"
import { model } from "../../test/core/world"
import { isLocal, isPrivate } from "./locality"

const price = { input: 1, output: 2 }
const options = { local_providers: ["mine"], extra_cloud_providers: ["mine", "gateway"] }

test.each([
  ["Mine/m", "https://api.example.com", price, "private"],
  ["gateway/m", "http://localhost:4000", undefined, "cloud"],
  ["ollama/big:cloud", "http://127.0.0.1:11434/v1", undefined, "cloud"],
  ["box/big:120b-cloud", "http://10.0.0.2/v1", undefined, "cloud"],
  ["ollama/word-cloud:7b", "http://127.0.0.1:11434/v1", undefined, "private"],
  ["openai/m", "http://127.0.0.1:8080", undefined, "cloud"],
  ["claude-agent/opus", undefined, undefined, "cloud"],
  ["vendor/m", "https://api.example.com", price, "cloud"],
  ["vendor/m", undefined, price, "cloud"],
  ["vendor/m", "https://api.example.com", undefined, "local"],
  ["vendor/m", "http://[::1]:8080", price, "private"],
  ["vendor/m", "http://[::ffff:192.168.1.5]", price, "private"],
  ["vendor/m", "http://100.100.1.1", price, "private"],
  ["vendor/m", "http://studio.local:1234", price, "private"],
  ["vendor/m", "http://gpubox:8080", price, "private"],
  ["vendor/m", "http://localhost.example.com", undefined, "local"],
  ["vendor/m", "http://203.0.114.7", undefined, "local"],
  ["vendor/m", "not a url", undefined, "local"],
])("%s at %s, priced %j, is %s", (name, baseURL, price, expected) => {
  const subject = model(name, { baseURL, price })
  expect(isPrivate(subject, options) ? "private" : isLocal(subject, options) ? "local" : "cloud").toBe(expected)
})
