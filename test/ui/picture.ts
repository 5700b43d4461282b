import { Resvg } from "@resvg/resvg-js"
import type { IBufferCell, Terminal } from "@xterm/headless"

const FONT = "DejaVu Sans Mono"
const [WIDTH, HEIGHT, SIZE, MARGIN] = [9, 19, 15, 10]

/** A font leaves gaps between these, so they are drawn: x, y, width and height, as shares of the cell. */
const BLOCKS: Record<string, [number, number, number, number]> = {
  "█": [0, 0, 1, 1],
  "▀": [0, 0, 1, 0.5],
  "▄": [0, 0.5, 1, 0.5],
  "┃": [0.35, 0, 0.3, 1],
  "╹": [0.35, 0, 0.3, 0.5],
  "⬝": [0.35, 0.45, 0.25, 0.12],
}

const hex = (color: number): string => `#${color.toString(16).padStart(6, "0")}`
const backgroundOf = (cell?: IBufferCell): string => (cell?.isBgRGB() ? hex(cell.getBgColor()) : "#0a0a0a")

const rect = (x: number, y: number, width: number, height: number, fill: string): string =>
  `<rect x="${x * WIDTH}" y="${y * HEIGHT}" width="${width * WIDTH}" height="${height * HEIGHT}" fill="${fill}"/>`

function glyph(cell: IBufferCell, x: number, y: number): string {
  const chars = cell.getChars()
  const fill = cell.isFgRGB() ? hex(cell.getFgColor()) : "#eeeeee"
  const block = BLOCKS[chars]
  if (block) return rect(x + block[0], y + block[1], block[2], block[3], fill)
  if (!chars.trim()) return ""
  const weight = cell.isBold() ? "bold" : "normal"
  const place = `x="${x * WIDTH}" y="${(y + 0.76) * HEIGHT}"`
  return `<text ${place} fill="${fill}" font-weight="${weight}">${Bun.escapeHTML(chars)}</text>`
}

/** The screen as a PNG. It needs DejaVu Sans Mono on the machine. */
export function picture(term: Terminal): Buffer {
  const backgrounds: string[] = []
  const glyphs: string[] = []
  for (let y = 0; y < term.rows; y++)
    for (let x = 0; x < term.cols; x++) {
      const cell = term.buffer.active.getLine(y)?.getCell(x)
      if (!cell?.getWidth()) continue
      backgrounds.push(rect(x, y, cell.getWidth(), 1, backgroundOf(cell)))
      glyphs.push(glyph(cell, x, y))
    }
  const size = `width="${term.cols * WIDTH + 2 * MARGIN}" height="${term.rows * HEIGHT + 2 * MARGIN}"`
  const style = `font-family="${FONT}" font-size="${SIZE}" shape-rendering="crispEdges"`
  const content = `<g transform="translate(${MARGIN} ${MARGIN})" ${style}>${backgrounds.join("")}${glyphs.join("")}</g>`
  const background = backgroundOf(term.buffer.active.getLine(term.rows - 1)?.getCell(0))
  return new Resvg(`<svg xmlns="http://www.w3.org/2000/svg" ${size}>${content}</svg>`, { background }).render().asPng()
}
