/** Keeps a Map or Set that has just grown by one within `limit`, by dropping what was added longest ago. */
export function bound<Key>(collection: Map<Key, unknown> | Set<Key>, limit: number): void {
  if (collection.size > limit) collection.delete(collection.keys().next().value as Key)
}

/** Sets `key` as the newest entry, so that it is the last to be dropped. */
export function renew<Key, Value>(map: Map<Key, Value>, key: Key, value: Value, limit: number): void {
  map.delete(key)
  map.set(key, value)
  bound(map, limit)
}
