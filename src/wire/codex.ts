/** Over a WebSocket, Codex sends as a frame what it otherwise sends as headers. Any other frame gives nothing. */
export function headersOfFrame(frame: string): Record<string, string> | undefined {
  if (frame.length > 8192 || !frame.includes('"codex.rate_limits"')) return undefined
  try {
    const { type, rate_limits: windows } = JSON.parse(frame)
    if (type !== "codex.rate_limits") return undefined
    const entries = ["primary", "secondary"].flatMap((rank) =>
      Object.entries(windows[rank] ?? {}).map(([key, value]) => [
        `x-codex-${rank}-${key.replace("_", "-")}`,
        `${value}`,
      ]),
    )
    return Object.fromEntries(entries)
  } catch {
    return undefined
  }
}
