import type { BoxRenderable } from "@opentui/core"
import type { BoxProps, JSX } from "@opentui/solid"
import { type Accessor, createSignal, splitProps } from "solid-js"

/** A box that tells its content how wide it is, so that text can be cut at its end and between characters. */
export function Measured(
  props: Omit<BoxProps, "children"> & { children: (width: Accessor<number>) => JSX.Element },
): JSX.Element {
  const [own, rest] = splitProps(props, ["children"])
  // Until the first layout, the box itself cuts what is too long.
  const [width, setWidth] = createSignal(200)
  function resized(this: BoxRenderable): void {
    // The renderer calls this in the middle of its layout.
    queueMicrotask(() => setWidth(this.width))
  }
  return (
    <box {...rest} onSizeChange={resized}>
      {own.children(width)}
    </box>
  )
}
