import type { Limit } from "../../options/schema"
import { duration } from "../../support/duration"
import type { Known, Told } from "./account"
import type { Gauge } from "./gauges"
import { type Guess, standing } from "./guesses"
import { MINUTE, type Unit } from "./measures"

/** One limit in plain words, such as "3 at once". `atOnce` is its number, if it is one on concurrency. */
export type Found = { text: string; from: "limits" | "headers" | "refusals"; atOnce?: number }

function rate(count: number, unit: Unit, ms = MINUTE): string {
  const rounded = unit === "tokens" ? Number(count.toPrecision(3)) : Math.max(1, Math.round(count))
  const period = { 1000: "a second", [MINUTE]: "a minute" }[ms] ?? `in ${duration(ms)}`
  return `${rounded.toLocaleString("en")} ${rounded === 1 ? unit.slice(0, -1) : unit} ${period}`
}

const atOnce = (count: number, from: Found["from"]): Found => ({ text: `${count} at once`, from, atOnce: count })

function ofLimit({ concurrency, rpm, tpm }: Limit = {}): Found[] {
  const rates = [rpm && rate(rpm, "requests"), tpm && rate(tpm, "tokens")]
  return [
    ...(concurrency ? [atOnce(concurrency, "limits")] : []),
    ...rates.flatMap((text): Found | [] => (text ? { text, from: "limits" } : [])),
  ]
}

/** Headers do not say over what time a limit runs, but a bucket's refill does. */
function ofGauge({ unit, limit, perMs, fixed }: Gauge): Found {
  const perMinute = Math.abs((perMs * MINUTE) / limit - 1) < 0.2 ? limit : perMs * MINUTE
  return { text: fixed ? `${limit.toLocaleString("en")} ${unit} a window` : rate(perMinute, unit), from: "headers" }
}

function ofGuess({ measure, taken, refused }: Guess): Found {
  const most = taken || refused - 1
  if (measure.by === "running") return atOnce(most, "refusals")
  const text = measure.by === "window" ? rate(most, measure.unit, measure.ms) : rate(taken || refused / 2, measure.unit)
  return { text: `about ${text}`, from: "refusals" }
}

/** Of several guesses the most usual is shown, and of several gauges the emptiest. */
export function describe({ pace, gauges = {} }: Known, told: Told): Found[] {
  const [emptiest] = Object.values(gauges).sort((a, b) => a.remaining / a.limit - b.remaining / b.limit)
  const guessed = Object.values(pace?.guesses ?? {}).flatMap((guesses) => standing(guesses).slice(0, 1).map(ofGuess))
  const all = [...ofLimit(told.model), ...ofLimit(told.account), ...(emptiest ? [ofGauge(emptiest)] : []), ...guessed]
  return all.filter(({ text }, index) => all.findIndex((other) => other.text === text) === index)
}
