import { basename, resolve } from "node:path"
import { pathToFileURL } from "node:url"

export function attachment(directory: string, file: string) {
  const inline = /^data:([^;,]+)/.exec(file)?.[1]
  if (inline) return { url: file, name: "attachment", mime: inline }
  const path = resolve(directory, file)
  const { type } = Bun.file(path)
  const mime = /^image\/|\/pdf$/.test(type) ? type : "text/plain"
  return { url: pathToFileURL(path).href, name: basename(path), mime }
}
