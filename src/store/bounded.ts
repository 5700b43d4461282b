/** Keeps a Map or Set that has just grown by one within `limit`, by dropping what was added longest ago. */
export function bound<Key>(collection: Map<Key, unknown> | Set<Key>, limit: number): void {
  if (collection.size > limit) collection.delete(collection.keys().next().value as Key)
}
