/** A promise that stays pending, for replies that are held for good. */
export const never = new Promise<never>(() => {})

/** How often a boot is polled, since the benchmark times it. */
export const BOOT_POLL_MS = 4

/** Polls until `condition` gives something truthy, and returns that. */
export async function until<T>(condition: () => T | Promise<T>, label: string, timeoutMs = 30_000, everyMs = 40) {
  const deadline = performance.now() + timeoutMs
  for (let pause = 2; performance.now() < deadline; pause = Math.min(pause * 2, everyMs)) {
    const value = await condition()
    if (value) return value
    await Bun.sleep(pause)
  }
  throw new Error(`Timed out after ${timeoutMs} ms waiting until ${label}`)
}
