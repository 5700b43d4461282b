/** Does `work` at the first call, and gives its result at every call. */
export function once<Result>(work: () => Result): () => Result {
  let done: { result: Result } | undefined
  return () => {
    done ??= { result: work() }
    return done.result
  }
}

/** Does `work` once for each key, and keeps the result for as long as the key lives. */
export function oncePer<Key extends object, Result>(work: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>()
  return (key) => {
    if (!results.has(key)) results.set(key, work(key))
    return results.get(key) as Result
  }
}
