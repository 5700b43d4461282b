import type { ModelRequest, Outcome, Provider, Reply } from "../test/rig"
import { average, type Score } from "./scoreboard"
import type { Stage } from "./stage"
import { readNote } from "./stepper"

/** One request, as a provider saw it. Times are seconds since the turn's first request. */
export type Attempt = { on: "chosen" | "stand-in"; step: number; start: number; end: number; answered: boolean }

/** What a trouble's author can use while the turn runs, and afterwards to score it. */
export type Scene = {
  seed: number
  /** Those of the measured turn that have ended. */
  attempts: Attempt[]
  providers: Provider[]
  now(): number
  /** Runs a turn in another conversation, whose attempts are not recorded. */
  converse(prompt: string): Promise<Outcome>
}

export type Trouble = {
  /** The failure that this request meets, if any. */
  meet(request: ModelRequest, on: Attempt["on"]): Reply | undefined | Promise<Reply | undefined>
  /** Figures of its own, once the turn has ended. */
  score?(): Partial<Score> | Promise<Partial<Score>>
}

export type Shape = { steps: number; stepSeconds?: number; seeds?: number }

const MEASURED = "measured"

/** Each seed has a project and two providers of its own, so that its trouble cools nothing for the others. */
async function prepare(stage: Stage, seed: number) {
  const provider = (id: string) => stage.provider({ id: `${id}${seed}`, script: () => "ready" })
  const [chosen, standIn] = [await provider("a"), await provider("b")]
  // They are on loopback, but stand for cloud providers.
  const options = { fallback_models: [`${standIn.id}/m`], extra_cloud_providers: [chosen.id, standIn.id] }
  return { seed, chosen, standIn, settings: { providers: [chosen, standIn], options } }
}

/** A turn of equal steps, with a chain of one stand-in and otherwise default options. Gives the mean over the seeds. */
export const troubledTurn =
  ({ steps, stepSeconds = 1, seeds = 1 }: Shape, troubleIn: (scene: Scene) => Trouble) =>
  async (stage: Stage): Promise<Score> => {
    const worlds = await Promise.all(Array.from({ length: seeds }, (_, seed) => prepare(stage, seed)))
    const host = await stage.host(worlds[0]?.settings)

    async function play({ seed, chosen, standIn, settings }: (typeof worlds)[number]): Promise<Score> {
      const project = seed === 0 ? host : await host.project(settings)
      await Bun.write(`${project.directory}/note.txt`, "A line that the agent reads.\n")
      const converse = async (prompt: string) => (await host.session({ project })).prompt(prompt)
      await converse("warm up")

      let first: number | undefined
      const now = () => (performance.now() - (first ?? Number.NaN)) / 1000
      const attempts: Attempt[] = []
      const trouble = troubleIn({ seed, attempts, providers: [chosen, standIn], now, converse })
      const script = (on: Attempt["on"]) => async (request: ModelRequest) => {
        first ??= request.at
        const { step, prompt } = request
        const [start, failure] = [now(), await trouble.meet(request, on)]
        if (!failure) await Bun.sleep(stepSeconds * 1000)
        if (prompt === MEASURED) attempts.push({ on, step, start, end: now(), answered: !failure })
        return failure ?? (step + 1 < steps ? { tools: [readNote] } : "done")
      }
      chosen.script = script("chosen")
      standIn.script = script("stand-in")

      const { text, error } = await converse(MEASURED)
      return {
        finished: !error && text === "done",
        seconds: now(),
        standIn: attempts.filter(({ on, answered }) => answered && on === "stand-in").length,
        refused: attempts.filter(({ answered }) => !answered).length,
        ...(await trouble.score?.()),
      }
    }
    return average(await Promise.all(worlds.map(play)))
  }
