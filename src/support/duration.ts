/** The two largest units, rounded up so that a countdown ends on 1s. */
export function duration(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000))
  const [d, h, m, s] = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(Math.floor)
  const [large, small] = d
    ? [`${d}d`, h && `${h}h`]
    : h
      ? [`${h}h`, m && `${m}m`]
      : m
        ? [`${m}m`, s && `${s}s`]
        : [`${s}s`]
  return small ? `${large} ${small}` : large
}
