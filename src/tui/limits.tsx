import type { JSX } from "@opentui/solid"
import { Index, Show } from "solid-js"
import type { LimitRow } from "../views/limits"
import type { PlanRow } from "../views/snapshot"
import type { App } from "./link"
import { Measured } from "./measured"
import type { Item } from "./menu"
import { clip, clockTime, columns } from "./text"

const NEARLY_USED = 90
const SIDEBAR_ROWS = 6

const plansOf = ({ snapshot }: App): PlanRow[] => snapshot()?.plans ?? []

const providersOf = ({ snapshot }: App): LimitRow[] => snapshot()?.limits.filter(({ cloud }) => cloud) ?? []

const resets = ({ resetsAt }: PlanRow): string => (resetsAt ? ` · resets ${clockTime(resetsAt)}` : "")

export const planItems = (app: App): Item[] =>
  plansOf(app).map((plan, index) => ({
    id: `plan ${index}`,
    category: "Plans",
    title: `${plan.name} ${plan.window}`,
    footer: `${plan.usedPercent}% used${resets(plan)}`,
    footerColor: plan.usedPercent >= NEARLY_USED ? app.shell.colors().warning : undefined,
  }))

export function limitItem({ shell }: App, row: LimitRow): Item {
  const { name, limit, from, active, waiting, loaded } = row
  const load = [`${active} running`, waiting.length > 0 && `${waiting.length} queued`].filter(Boolean).join(" · ")
  const facts = [limit, from].filter(Boolean).join(", ")
  const description = loaded.length > 0 ? `${facts} · ${loaded.join(", ")} loaded` : facts
  return {
    id: `limit ${name}`,
    category: "Limits",
    title: name,
    description,
    footer: load,
    // A narrow terminal cuts the row.
    run: () => shell.alert({ title: clip(name, 50), message: `${clip(description, 400)}\n${load}` }),
  }
}

export const providerItems = (app: App): Item[] => providersOf(app).map((row) => limitItem(app, row))

/** Each plan's use and each provider's limit, once there are any. */
export function LimitsPanel(props: { app: App }): JSX.Element {
  const { app } = props
  const { colors } = app.shell
  const rows = () =>
    [
      ...plansOf(app).map((plan) => ({
        name: `${plan.name} ${plan.window}`,
        state: `${plan.usedPercent}%${resets(plan).replace(" resets", "")}`,
        warns: plan.usedPercent >= NEARLY_USED,
      })),
      ...providersOf(app)
        .toSorted((a, b) => b.active - a.active)
        .map(({ name, limit, waiting }) => ({
          name,
          state: waiting.length > 0 ? `◌ ${waiting.length} · ${limit}` : limit,
          warns: waiting.length > 0,
        })),
    ].slice(0, SIDEBAR_ROWS)
  return (
    <Show when={rows().length > 0}>
      <Measured onMouseUp={() => app.shell.command("fallback")}>
        {(width) => (
          <>
            <text fg={colors().text}>
              <b>Limits</b>
            </text>
            <Index each={rows()}>
              {(row) => {
                const state = (): string => clip(row().state, Math.max(width() - columns(row().name) - 2, 20))
                return (
                  <box flexDirection="row" justifyContent="space-between">
                    <text fg={colors().muted} wrapMode="none" selectable={false}>
                      {clip(row().name, width() - columns(state()) - 2)}
                    </text>
                    <text fg={row().warns ? colors().warning : colors().muted} wrapMode="none" selectable={false}>
                      {state()}
                    </text>
                  </box>
                )
              }}
            </Index>
          </>
        )}
      </Measured>
    </Show>
  )
}
